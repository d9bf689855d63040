import { ascendingOrder, gather } from './order.js';
import { inChunks } from './chunks.js';

const SORT_BELOW = 24;

function medianOfThree(a: number, b: number, c: number): number {
  return Math.max(Math.min(a, b), Math.min(Math.max(a, b), c));
}

export function insertionSort(values: Float64Array, low: number, high: number): void {
  for (let next = low + 1; next <= high; next++) {
    const value = values[next];
    let slot = next;
    for (; slot > low && values[slot - 1] > value; slot--) values[slot] = values[slot - 1];
    values[slot] = value;
  }
}

/** Moves the values below the bound to the front, without a branch to mispredict. Returns where the rest begin. */
function partition(values: Float64Array, low: number, high: number, bound: number): number {
  let split = low;
  for (let at = low; at <= high; at++) {
    const value = values[at];
    values[at] = values[split];
    values[split] = value;
    split += Number(value < bound);
  }
  return split;
}

/** Like `partition`, for the values that equal the pivot. None in the range may be smaller. */
function partitionEqual(values: Float64Array, low: number, high: number, pivot: number): number {
  let split = low;
  for (let at = low; at <= high; at++) {
    const value = values[at];
    values[at] = values[split];
    values[split] = value;
    split += Number(value === pivot);
  }
  return split;
}

function place(values: Float64Array, low: number, high: number, ranks: readonly number[], depthLeft: number): void {
  if (!ranks.some((rank) => rank >= low && rank <= high)) return;
  if (high - low < SORT_BELOW) {
    insertionSort(values, low, high);
    return;
  }
  if (depthLeft === 0) {
    values.subarray(low, high + 1).sort(); // unlucky pivots must not make this quadratic
    return;
  }
  const quarter = (high - low) >>> 2;
  const pivot = medianOfThree(values[low + quarter], values[low + 2 * quarter], values[high - quarter]);
  const split = partition(values, low, high, pivot);
  place(values, low, split - 1, ranks, depthLeft - 1);
  place(values, split === low ? partitionEqual(values, low, high, pivot) : split, high, ranks, depthLeft - 1);
}

/** What would stand at these ranks if the values were sorted. It leaves them rearranged. No NaN. */
export function valuesAtRanks(values: Float64Array, ranks: readonly number[]): number[] {
  place(values, 0, values.length - 1, ranks, 64);
  return ranks.map((rank) => values[rank]);
}

/** Adds the rows whose value is above `floor`. */
function addRowsAbove(rows: number[], values: Float64Array, floor: number, from: number, to: number): void {
  for (let row = from; row < to; row++) if (values[row] > floor) rows.push(row);
}

/** The rows of the `count` largest values above `floor`, largest first, ties in their own order. */
export function largestRows(values: Float64Array, count: number, floor = -Infinity): Uint32Array {
  let rows: number[] = [];
  let least = floor;
  // Once there are enough rows, a later one has to beat the least of the best so far.
  const keepBest = (): void => {
    const kept = gather(values, new Uint32Array(rows));
    [least] = valuesAtRanks(kept, [rows.length - count]);
    let ties = count - kept.filter((value) => value > least).length;
    rows = rows.filter((row) => values[row] > least || (values[row] === least && ties-- > 0));
  };
  inChunks(count > 0 ? values.length : 0, (from, to) => {
    addRowsAbove(rows, values, least, from, to);
    if (rows.length > 2 * count) keepBest();
  });
  if (rows.length > count) keepBest();
  const best = new Uint32Array(rows);
  return gather(best, ascendingOrder(gather(values, best).map((value) => -value)));
}
