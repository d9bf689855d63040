import { ascendingOrder } from '../base/order.js';

export function endsOf(starts: Float64Array, lengths: Float64Array): Float64Array {
  const ends = new Float64Array(starts.length);
  for (let index = 0; index < ends.length; index++) ends[index] = starts[index] + lengths[index];
  return ends;
}

/**
 * Splits each stretch of an axis evenly among the intervals that cover it. Returns what each
 * interval gets, so the results add up to the length of the intervals' union.
 */
export function evenShares(starts: Float64Array, lengths: Float64Array): Float64Array {
  const count = starts.length;
  const ends = endsOf(starts, lengths);
  const [byStart, byEnd] = [ascendingOrder(starts), ascendingOrder(ends)];
  const shares = new Float64Array(count);
  let previous = 0;
  let sharedSoFar = 0;
  for (let begun = 0, ended = 0; ended < count;) {
    const isStart = begun < count && starts[byStart[begun]] <= ends[byEnd[ended]];
    const index = isStart ? byStart[begun] : byEnd[ended];
    const point = isStart ? starts[index] : ends[index];
    // Starting afresh after each gap keeps an interval that overlaps nothing exact.
    sharedSoFar = begun === ended ? 0 : sharedSoFar + (point - previous) / (begun - ended);
    previous = point;
    shares[index] = isStart ? sharedSoFar : sharedSoFar - shares[index];
    if (isStart) begun++;
    else ended++;
  }
  return shares;
}

/** 1 for each interval that overlaps another. */
export function findOverlapping(starts: Float64Array, lengths: Float64Array): Uint8Array {
  const overlapping = new Uint8Array(starts.length);
  const order = ascendingOrder(starts);
  let furthest = 0;
  let furthestEnd = -Infinity;
  for (let at = 0; at < order.length; at++) {
    const index = order[at];
    if (starts[index] < furthestEnd) overlapping[index] = overlapping[furthest] = 1;
    if (starts[index] + lengths[index] <= furthestEnd) continue;
    furthest = index;
    furthestEnd = starts[index] + lengths[index];
  }
  return overlapping;
}
