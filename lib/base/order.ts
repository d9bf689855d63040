function merge(
  values: Float64Array,
  from: Uint32Array,
  to: Uint32Array,
  start: number,
  middle: number,
  end: number,
): void {
  let left = start;
  let right = middle;
  let out = start;
  while (left < middle && right < end) {
    to[out++] = values[from[right]] < values[from[left]] ? from[right++] : from[left++];
  }
  while (left < middle) to[out++] = from[left++];
  while (right < end) to[out++] = from[right++];
}

export function identityOrder(length: number): Uint32Array {
  const order = new Uint32Array(length);
  for (let row = 0; row < length; row++) order[row] = row;
  return order;
}

export function isAscending(values: Float64Array): boolean {
  for (let row = 1; row < values.length; row++) if (values[row] < values[row - 1]) return false;
  return true;
}

// Records are stored in the order of their ends, so most are only a few places out when sorted by start.
const MOST_PLACES_BACK = 32;

/** Sorts by insertion for as long as that is cheap. Returns where each stretch that it has put in order begins. */
function orderStretches(values: Float64Array, order: Uint32Array): number[] {
  const bounds = [0];
  let first = 0;
  for (let row = 1; row < values.length; row++) {
    const value = values[row];
    if (!(value < values[order[row - 1]])) continue;
    if (row - first > MOST_PLACES_BACK && value < values[order[row - MOST_PLACES_BACK]]) {
      bounds.push((first = row));
      continue;
    }
    let slot = row;
    for (; slot > first && value < values[order[slot - 1]]; slot--) order[slot] = order[slot - 1];
    order[slot] = row;
  }
  return bounds;
}

/**
 * The rows in ascending order of value, ties in their own order. It merges the stretches that are
 * nearly in order already, which in a recording are whole threads.
 */
export function ascendingOrder(values: Float64Array): Uint32Array {
  let from = identityOrder(values.length);
  let bounds = orderStretches(values, from);
  let to: Uint32Array = new Uint32Array(bounds.length > 1 ? values.length : 0);
  while (bounds.length > 1) {
    for (let stretch = 0; stretch < bounds.length; stretch += 2) {
      merge(
        values,
        from,
        to,
        bounds[stretch],
        bounds.at(stretch + 1) ?? values.length,
        bounds.at(stretch + 2) ?? values.length,
      );
    }
    bounds = bounds.filter((_, stretch) => stretch % 2 === 0);
    [from, to] = [to, from];
  }
  return from;
}

export function rowsWhere(length: number, passes: (row: number) => boolean): Uint32Array {
  const rows = new Uint32Array(length);
  let found = 0;
  for (let row = 0; row < length; row++) if (passes(row)) rows[found++] = row;
  return rows.subarray(0, found);
}

export type NumberArray = Float64Array | Uint32Array | Uint8Array;

export function gather<T extends NumberArray>(values: T, rows: Uint32Array): T {
  const result = new (values.constructor as new (length: number) => T)(rows.length);
  for (let index = 0; index < rows.length; index++) result[index] = values[rows[index]];
  return result;
}
