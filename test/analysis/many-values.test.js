// The statistics that come a column at a time, against plain arithmetic on all the values.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { normal, uniformFrom } from '../../bench/synthetic.mjs';
import { CoveredTime } from '../../lib/analysis/stats/covered-time.ts';
import { Distribution } from '../../lib/analysis/stats/distribution.ts';
import { Ranking } from '../../lib/analysis/stats/ranking.ts';
import { largestRows } from '../../lib/base/select.ts';
import { statsOf } from '../../lib/base/stats.ts';

const SHAPES = {
  skewed: (random) => 1e6 * Math.exp(normal(random)),
  signed: (random) => Math.round(1e4 * normal(random)),
  counts: (random) => Math.floor(9 * random() ** 8),
  steady: (random) => 1e15 + Math.round(100 * random()),
  constant: () => 0.1,
  gappy: (random) => (random() < 0.5 ? NaN : random()),
};
const columns = fc
  .tuple(
    fc.constantFrom(...Object.keys(SHAPES)),
    fc.nat(),
    fc.array(fc.integer({ min: 2, max: 9000 }), { minLength: 2, maxLength: 4 }),
  )
  .map(([shape, seed, lengths]) => {
    const random = uniformFrom(seed);
    return lengths.map((length) => Float64Array.from({ length }, () => SHAPES[shape](random)));
  });
const fewRuns = () => ({ numRuns: fc.readConfigureGlobal().numRuns / 4 });
const PERCENTILES = ['p25', 'p50', 'p75', 'p90', 'p95', 'p99'];

function expectNear(actual, expected, share, scale = Math.abs(expected)) {
  expect(Math.abs(actual - expected)).toBeLessThanOrEqual(share * scale + 1e-9);
}

test.for([Infinity, 100])('a distribution that holds %d values has true statistics, or marks them', (mostHeld) => {
  fc.assert(
    fc.property(columns, (parts) => {
      const distribution = new Distribution(mostHeld);
      for (const part of parts) distribution.add(part);
      const [stats, expected] = [distribution.finish(), statsOf(...parts)];
      if (!expected) return void expect(stats).toBe(null);
      if (mostHeld === Infinity) expect(stats.approximate).toBeUndefined();
      expect([stats.count, stats.min, stats.max]).toEqual([expected.count, expected.min, expected.max]);
      expectNear(stats.total, expected.total, 1e-12);
      expectNear(stats.std, expected.std, expected.min > 1e14 ? 1e-2 : 1e-9);
      for (const name of PERCENTILES) expectNear(stats[name], expected[name], stats.approximate ? 0.001 : 0);
    }),
    fewRuns(),
  );
});

function pearson(pairs) {
  const [meanX, meanY] = [0, 1].map((side) => pairs.reduce((sum, pair) => sum + pair[side], 0) / pairs.length);
  const sumOf = (term) => pairs.reduce((sum, [x, y]) => sum + term(x - meanX, y - meanY), 0);
  return sumOf((x, y) => x * y) / Math.sqrt(sumOf((x) => x * x) * sumOf((_, y) => y * y));
}

test.for([
  [Infinity, 1e-9, 1e-6],
  [20_000, 0.001, 0.02],
])('a ranking that holds %d frames agrees with a sort', ([mostHeld, amountError, rError]) => {
  fc.assert(
    fc.property(fc.nat(), fc.constantFrom(1, 1e5), (seed, step) => {
      const [random, ranking, all] = [uniformFrom(seed), new Ranking(mostHeld), []];
      for (let part = 0; part < 3; part++) {
        // A coarse step makes many ties, which only an exact ranking takes in order.
        const grain = mostHeld === Infinity ? step : 1;
        const times = Float64Array.from({ length: 9000 }, () => grain * Math.ceil(SHAPES.skewed(random) / grain));
        const values = times.map((ns) => ns * (1 + random()));
        ranking.add(times, new Map([['x', [times, values]]]));
        times.forEach((ns, row) => all.push([ns, values[row]]));
      }
      all.sort(([a], [b]) => b - a);
      expect(ranking.isApproximate).toBe(mostHeld < Infinity);
      for (const percent of [100, 50, 25, 20, 10, 5, 1]) {
        const slowest = all.slice(0, 270 * percent);
        expect(ranking.framesIn(percent)).toBe(slowest.length);
        expectNear(
          ranking.amountIn(percent),
          slowest.reduce((sum, [ns]) => sum + ns, 0),
          amountError,
        );
        if (![50, 25].includes(percent)) expectNear(ranking.pearson('x', percent), pearson(slowest), rError, 1);
      }
    }),
    { numRuns: 10 },
  );
});

test('the largest of many rows are those of a stable sort', () => {
  fc.assert(
    fc.property(columns, fc.nat(300), ([values], count) => {
      const rows = [...values.keys()].filter((row) => !Number.isNaN(values[row])).sort((a, b) => values[b] - values[a]);
      expect([...largestRows(values, count)]).toEqual(rows.slice(0, count));
    }),
    fewRuns(),
  );
});

test('covered time is the union of the intervals, in whatever order they come', () => {
  fc.assert(
    fc.property(fc.array(fc.tuple(fc.nat(200), fc.nat(20))), (intervals) => {
      const covered = new CoveredTime();
      for (const [start, length] of intervals) covered.add(start, start + length);
      expect(covered.ns).toBe(
        new Set(intervals.flatMap(([start, length]) => Array.from({ length }, (_, step) => start + step))).size,
      );
    }),
  );
});
