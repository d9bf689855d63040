import { describe, expect } from 'vitest';
import { normal, uniformFrom } from '../../bench/synthetic.mjs';
import { judge } from '../../lib/analysis/compare/verdict/judge.ts';
import { compareTexts, runText, steadyRuns } from '../support/comparing.js';
import { expectBetween, test } from '../support/project.js';

const QUIET = [10, 10.1, 9.9, 10.05, 9.95];
// All that these runs differ by is time in the run queue, which the CPU time of sides that ran together lacks.
const figuresOf = (values, arePairs, { together }) =>
  values.map((value, run) => ({ run, value, heldNs: together ? 0 : value, pair: arePairs ? `${run}` : undefined }));
const judgeValues = (base, next, { arePairs, ...terms } = {}) =>
  judge(
    { base: figuresOf(base, arePairs, terms), new: figuresOf(next, arePairs, terms) },
    { tolerance: 0.05, ...terms },
  );

describe('on seeded simulations', () => {
  const NOISES = {
    normal: (random) => Math.exp(0.02 * normal(random)),
    skewed: (random) => 1 - 0.1 * Math.log(random()),
    'heavy-tailed': (random) => 1 + 0.05 * Math.exp(normal(random)),
    'skewed, with wild runs': (random) => (1 - 0.02 * Math.log(random())) * (random() < 0.1 ? 1.3 + 2 * random() : 1),
  };
  const WAYS = { apart: {}, interleaved: { arePairs: true }, together: { arePairs: true, together: true } };
  const TRIALS = 400;

  function shareOf(verdicts, noise, way, runs, slowdown) {
    const random = uniformFrom(runs);
    const side = (factor) => Array.from({ length: runs }, () => factor * NOISES[noise](random));
    const judged = Array.from({ length: TRIALS }, () => judgeValues(side(1), side(slowdown), WAYS[way]).verdict);
    return judged.filter((verdict) => verdicts.includes(verdict)).length / TRIALS;
  }

  test.for(Object.keys(NOISES).flatMap((noise) => Object.keys(WAYS).map((way) => [noise, way])))(
    'with %s noise and runs %s, identical sides seldom differ, and a tenth more is seldom the same',
    ([noise, way]) => {
      for (const runs of [2, 3, 5, 20]) {
        expect(shareOf(['slower', 'faster'], noise, way, runs, 1), `${runs} runs`).toBeLessThanOrEqual(0.05);
        expect(shareOf(['same'], noise, way, runs, 1.1), `${runs} runs`).toBeLessThanOrEqual(0.02);
      }
    },
  );

  test.for(Object.keys(NOISES))(
    'with %s noise, identical sides seldom differ in the whole run or in any of 8 scopes',
    (noise) => {
      const random = uniformFrom(7);
      const side = () => Array.from({ length: 5 }, () => NOISES[noise](random));
      const differs = (among) =>
        ['slower', 'faster'].includes(judgeValues(side(), side(), { arePairs: true, together: true, among }).verdict);
      const alarms = Array.from({ length: 1000 }, () => [2, 2, ...Array(8).fill(8)].some(differs)).filter(Boolean);
      expect(alarms.length).toBeLessThanOrEqual(50);
    },
  );

  test('ten quiet runs a side find 5%, and call identical sides the same', () => {
    expect(shareOf(['slower'], 'normal', 'apart', 10, 1.05)).toBeGreaterThan(0.95);
    expect(shareOf(['same'], 'normal', 'apart', 10, 1)).toBeGreaterThan(0.95);
  });

  test('the runs that an inconclusive verdict asks for mostly settle it', () => {
    const random = uniformFrom(1);
    const trial = (runs) =>
      judgeValues(...[1, 1].map(() => Array.from({ length: runs }, () => Math.exp(0.05 * normal(random)))));
    const needed = Array.from({ length: 200 }, () => trial(5).runsNeeded).filter(Boolean);
    expect(needed.length).toBeGreaterThan(150);
    expectBetween(needed.filter((runs) => trial(runs).verdict !== 'unknown').length / needed.length, 0.6, 0.97);
  });
});

test('same needs an interval within 5%, or within the figure that is given', () => {
  const noisy = steadyRuns([10, 10.5, 9.5, 10.2, 9.8]);
  expect(compareTexts(steadyRuns(QUIET), steadyRuns(QUIET)).verdict).toBe('same');
  expect(compareTexts(noisy, noisy)).toMatchObject({ verdict: 'unknown', unknownBecause: 'noise' });
  expect(compareTexts(noisy, noisy, { failAbove: 10 }).verdict).toBe('same');
  expect(compareTexts(steadyRuns(QUIET), steadyRuns(QUIET), { failAbove: 1 }).verdict).toBe('unknown');
});

test('runs that are all alike have an interval of nothing', () => {
  expect(judgeValues([7, 7, 7], [7, 7, 7])).toMatchObject({
    verdict: 'same',
    change: { estimate: 0, low: 0, high: 0 },
  });
});

describe('a wild run', () => {
  // The frames of a run over 20 ms spend `heldMs` in the run queue.
  const held = (times, heldMs) =>
    times.map((ms) => `elapsed_ms,cause:run-queue\n${`${ms},${ms > 20 ? 1e6 * heldMs : 0}\n`.repeat(20)}`);

  test.for([
    ['new', QUIET, [13, 13.1, 26, 12.9, 13.05], 'slower'],
    ['base', [10, 10.1, 26, 10.05, 9.95], [13, 13.1, 13, 12.9, 13.05], 'slower'],
    ['new', QUIET, [10, 10.1, 26, 10.05, 9.95], 'same'],
  ])('of the %s side is left out if it waited for a CPU, and counts if it worked', ([side, base, next, verdict]) => {
    expect(compareTexts(held(base, 13), held(next, 13))).toMatchObject({
      verdict,
      oddRuns: [{ side, run: 2, value: 20 * 26e6 }],
      codes: ['odd-run'],
    });
    expect(compareTexts(held(base, 3), held(next, 3))).toMatchObject({ verdict: 'unknown', oddRuns: [] });
  });

  test('that would fit the other side counts', () => {
    expect(judgeValues([10, 10.02, 10.01, 13], [13, 13.02, 12.98, 13])).toMatchObject({
      verdict: 'unknown',
      oddRuns: [],
    });
  });

  test.for([{}, { arePairs: true, together: true }])('counts among three, with %j', (terms) => {
    expect(judgeValues([10, 10, 7], [10, 10, 14], terms)).toMatchObject({ verdict: 'unknown', oddRuns: [] });
  });

  test('counts if one side keeps having them', () => {
    const [base, next] = [0, 4].map((wild) =>
      Array.from({ length: 16 }, (_, run) => (run < wild ? 20 : QUIET[run % 5])),
    );
    expect(judgeValues(base, next)).toMatchObject({ verdict: 'unknown', oddRuns: [] });
  });
});

test('interleaved runs are judged as pairs where the machine drifts, and not where it does not', () => {
  const drifting = [10, 11, 12, 13, 14];
  const slower = drifting.map((ms, run) => ms * 1.04 * (QUIET[run] / 10));
  expect(judgeValues(drifting, slower).verdict).toBe('unknown');
  expect(judgeValues(drifting, slower, { arePairs: true })).toMatchObject({
    verdict: 'slower',
    change: { paired: true },
  });
  expect(judgeValues(QUIET, QUIET.toReversed(), { arePairs: true }).change.paired).toBe(false);
});

test.for([
  [1, 100, 'unknown'],
  [49, 100, 'unknown'],
  [50, 100, 'faster'],
  [100, 1001, 'unknown'],
  [100, 1000, 'faster'],
])('with %i of %i frames matched, the verdict is %s', ([matched, frames, verdict]) => {
  const scope = compareTexts(steadyRuns(QUIET, frames), steadyRuns([5, 5.1, 4.9], matched));
  expect(scope.verdict).toBe(verdict);
  expect(scope.change.estimate === null).toBe(verdict === 'unknown');
});

describe('the number of calls', () => {
  const judged = (ms, frames) =>
    compareTexts(
      steadyRuns(QUIET, 100),
      steadyRuns(
        QUIET.map((each) => (each * ms) / 10),
        frames,
      ),
    );

  test.for([
    ['twice as many are slower', 10, 200, 'slower', 1],
    ['so are twenty times as many, of which few match', 10, 2000, 'slower', 19],
    ['more that are quicker are the same', 5, 200, 'same', 0],
    ['fewer are faster', 10, 80, 'faster', -0.2],
    ['fewer that fill the same time are slower', 12.5, 80, 'slower', 0.25],
  ])('%s', ([, ms, frames, verdict, change]) => {
    expect(judged(ms, frames)).toMatchObject({
      verdict,
      change: { estimate: expect.closeTo(change, 6) },
      calls: { base: 100, new: frames },
    });
  });

  test('one run with more of them is not passed over', () => {
    const next = QUIET.map((ms, run) => runText(run === 2 ? 30 : 20, () => ms));
    expect(compareTexts(steadyRuns(QUIET), next)).toMatchObject({ verdict: 'unknown', isOfAllCalls: true });
  });
});

describe('the tail', () => {
  const withStalls = (stalls) =>
    QUIET.map((ms, run) => runText(200, (frame) => (frame >= 30 * run && frame < 30 * run + stalls ? ms + 100 : ms)));

  test('a percentile is taken in each run, so stalls at other frames show in it', () => {
    const judged = (statistic) => compareTexts(withStalls(0), withStalls(4), { statistic });
    expect(['total', 'p50', 'p95', 'p99'].map((statistic) => judged(statistic).verdict)).toEqual([
      'slower',
      'same',
      'same',
      'slower',
    ]);
    expect(judged('p99').judged.byRun.new.map(({ value }) => value)).toEqual(
      QUIET.map((ms) => expect.closeTo(1e6 * (ms + 100), 3)),
    );
  });

  test('random stalls are listed, and neither a slow frame nor a slow run is one', () => {
    const { randomStalls } = compareTexts(withStalls(0), withStalls(2));
    expect(randomStalls).toMatchObject({
      base: { calls: 0, lostNs: 0 },
      new: { calls: 2, lostNs: expect.closeTo(200e6, -6) },
    });
    expect(randomStalls.longest.map(({ run, frame }) => frame - 30 * run).sort()).toEqual([
      0, 0, 0, 0, 0, 1, 1, 1, 1, 1,
    ]);
    const slowFrame = QUIET.map((ms) => runText(20, (frame) => (frame === 7 ? 100 : ms)));
    expect(compareTexts(steadyRuns([10, 10, 30]), slowFrame).randomStalls.longest).toEqual([]);
  });

  test('a counter is judged under any of its names, also where it is 0', () => {
    const runs = (header, counts) => counts.map((count) => `frame,elapsed,${header}\n0,5,${count}\n1,5,0`);
    const judged = (base, next) => compareTexts(runs('faults', base), runs('page-faults', next), { metric: 'Faults' });
    expect(judged([100, 101, 99], [200, 201, 199])).toMatchObject({
      verdict: 'slower',
      change: { estimate: expect.closeTo(1, 3) },
      judged: { metric: 'page-faults' },
      slowest: [{ frame: 0, diff: 100 }, { frame: 1 }],
    });
    expect(judged([0, 0, 0], [0, 0, 0]).verdict).toBe('same');
    expect(judged([0, 0, 0], [50, 51, 49])).toMatchObject({ verdict: 'slower', change: { estimate: null } });
    expect(judged([50, 51, 49], [0, 0, 0])).toMatchObject({ verdict: 'faster', change: { estimate: -1 } });
    expect(compareTexts(runs('faults', [1, 1]), runs('cycles', [1, 1]), { metric: 'faults' })).toMatchObject({
      verdict: 'unknown',
      unknownBecause: 'not-measured',
    });
    expect(() => compareTexts(runs('faults', [1]), runs('faults', [1]), { metric: 'fault' })).toThrow(
      /Did you mean .faults/,
    );
  });
});
