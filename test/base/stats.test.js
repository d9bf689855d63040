import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ascendingOrder } from '../../lib/base/order.ts';
import { largestRows } from '../../lib/base/select.ts';
import { statsOf } from '../../lib/base/stats.ts';
import { evenShares, findOverlapping } from '../../lib/recording/overlap.ts';

const numbers = fc.array(fc.oneof(fc.integer({ min: -5, max: 5 }), fc.integer()), {
  minLength: 1,
  maxLength: 400,
  size: 'max',
});
const rowsOf = (values) => values.map((_, row) => row);

test('the statistics of a known sample', () => {
  expect(statsOf(Float64Array.of(4, NaN, 1), Float64Array.of(3, 2, 10))).toEqual({
    count: 5,
    total: 20,
    mean: 4,
    std: Math.sqrt(12.5),
    min: 1,
    p25: 2,
    p50: 3,
    p75: 4,
    p90: expect.closeTo(7.6, 12),
    p95: expect.closeTo(8.8, 12),
    p99: expect.closeTo(9.76, 12),
    max: 10,
  });
});

test('one value has no deviation, and no value has no statistics', () => {
  expect([statsOf(Float64Array.of(3)).std, statsOf(Float64Array.of(NaN))]).toEqual([null, null]);
});

test('percentiles are those of the sorted values', () => {
  fc.assert(
    fc.property(numbers, (values) => {
      const sorted = values.toSorted((a, b) => a - b);
      const stats = statsOf(Float64Array.from(values));
      for (const [name, share] of Object.entries({
        min: 0,
        p25: 0.25,
        p50: 0.5,
        p75: 0.75,
        p90: 0.9,
        p95: 0.95,
        p99: 0.99,
        max: 1,
      })) {
        const at = share * (values.length - 1);
        expect(stats[name]).toBeCloseTo(sorted[Math.floor(at)] * (1 - (at % 1)) + sorted[Math.ceil(at)] * (at % 1), 4);
      }
    }),
  );
});

test('ordering and selection agree with a stable sort', () => {
  fc.assert(
    fc.property(numbers, fc.nat(50), (values, count) => {
      const column = Float64Array.from(values);
      expect([...ascendingOrder(column)]).toEqual(rowsOf(values).sort((a, b) => values[a] - values[b]));
      expect([...largestRows(column, count)]).toEqual(
        rowsOf(values)
          .sort((a, b) => values[b] - values[a])
          .slice(0, count),
      );
    }),
  );
});

test('overlapping intervals split each unit evenly', () => {
  fc.assert(
    fc.property(fc.array(fc.tuple(fc.nat(60), fc.integer({ min: 1, max: 20 }))), (intervals) => {
      const [starts, lengths] = [0, 1].map((part) => Float64Array.from(intervals, (interval) => interval[part]));
      const openAt = (unit) => intervals.filter(([start, length]) => unit >= start && unit < start + length).length;
      const [shares, overlapping] = [evenShares(starts, lengths), findOverlapping(starts, lengths)];
      intervals.forEach(([start, length], index) => {
        const expected = Array.from({ length }, (_, step) => 1 / openAt(start + step)).reduce((a, b) => a + b);
        expect(shares[index]).toBeCloseTo(expected, 9);
        expect(overlapping[index]).toBe(expected < length ? 1 : 0);
      });
    }),
  );
});
