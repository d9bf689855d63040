import { ascendingOrder } from '../base/order.js';
import type { CallTable } from './model.js';

/**
 * Splits each stretch of an axis evenly among the intervals that cover it. Returns what each
 * interval gets, so the results add up to the length of the intervals' union.
 */
export function evenShares(starts: Float64Array, lengths: Float64Array): Float64Array {
  const count = starts.length;
  const points = new Float64Array(2 * count);
  for (let index = 0; index < count; index++) {
    points[index] = starts[index];
    points[count + index] = starts[index] + lengths[index];
  }
  const shares = new Float64Array(count);
  let [open, previous, sharedSoFar] = [0, 0, 0];
  for (const point of ascendingOrder(points)) {
    // Starting afresh after each gap keeps an interval that overlaps nothing exact.
    sharedSoFar = open === 0 ? 0 : sharedSoFar + (points[point] - previous) / open;
    previous = points[point];
    if (point < count) shares[point] = sharedSoFar;
    else shares[point - count] = sharedSoFar - shares[point - count];
    open += point < count ? 1 : -1;
  }
  return shares;
}

/** 1 for each interval that overlaps another. */
export function findOverlapping(starts: Float64Array, lengths: Float64Array): Uint8Array {
  const overlapping = new Uint8Array(starts.length);
  let [furthest, furthestEnd] = [0, -Infinity];
  for (const index of ascendingOrder(starts)) {
    if (starts[index] < furthestEnd) overlapping[index] = overlapping[furthest] = 1;
    if (starts[index] + lengths[index] > furthestEnd) [furthest, furthestEnd] = [index, starts[index] + lengths[index]];
  }
  return overlapping;
}

/** The time during which any call of a table was open. Calls of different lanes count apart. */
export function coveredNs({ start, elapsed, length }: CallTable, lanes?: Uint32Array): number {
  const reaches = new Map<number, number>();
  let covered = 0;
  for (let row = 0; row < length; row++) {
    const lane = lanes?.[row] ?? 0;
    const [from, end] = [Math.max(start[row], reaches.get(lane) ?? -Infinity), start[row] + elapsed[row]];
    if (end <= from) continue;
    covered += end - from;
    reaches.set(lane, end);
  }
  return covered;
}
