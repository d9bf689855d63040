import { ascendingOrder, gather } from './order.js';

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

/** The same for values that equal the pivot, among none that are smaller. */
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

/** Rearranges the values so that each of the ranks holds what it would if they were sorted. No NaN. */
export function placeRanks(values: Float64Array, ranks: readonly number[]): void {
  place(values, 0, values.length - 1, ranks, 64);
}

/** The rows of the `count` largest values, largest first, ties in their own order. Missing ones are left out. */
export function largestRows(values: Float64Array, count: number): Uint32Array {
  const scratch = values.includes(NaN) ? values.filter((value) => !Number.isNaN(value)) : values.slice();
  const taken = Math.min(count, scratch.length);
  if (taken === 0) return new Uint32Array();
  placeRanks(scratch, [scratch.length - taken]);
  const least = scratch[scratch.length - taken];
  const rows = new Uint32Array(taken);
  let found = 0;
  for (let row = 0; row < values.length; row++) if (values[row] > least) rows[found++] = row;
  for (let row = 0; found < taken; row++) if (values[row] === least) rows[found++] = row;
  return gather(rows, ascendingOrder(gather(values, rows).map((value) => -value)));
}
