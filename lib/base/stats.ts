import { sumBy } from './collections.js';
import { placeRanks } from './select.js';

export interface Stats {
  count: number;
  total: number;
  mean: number;
  /** The sample standard deviation. One value has none. */
  std: number | null;
  min: number;
  p25: number;
  p50: number;
  p75: number;
  p90: number;
  p95: number;
  p99: number;
  max: number;
}

const QUANTILES = [0, 0.25, 0.5, 0.75, 0.9, 0.95, 0.99, 1];

/** Keeps what each addition rounds away, so that differences which cancel still add up right. */
export function sum(values: Float64Array): number {
  let total = 0;
  let lost = 0;
  for (let index = 0; index < values.length; index++) {
    const value = values[index];
    const next = total + value;
    const added = next - total;
    lost += total - (next - added) + (value - added);
    total = next;
  }
  return total + lost;
}

/** A copy of the values that are not missing. */
export function present(...columns: Float64Array[]): Float64Array {
  const values = new Float64Array(sumBy(columns, ({ length }) => length));
  let count = 0;
  for (const column of columns) {
    for (let row = 0; row < column.length; row++) if (!Number.isNaN(column[row])) values[count++] = column[row];
  }
  return values.subarray(0, count);
}

export function sampleVariance(values: Float64Array, mean: number): number {
  let squares = 0;
  for (let index = 0; index < values.length; index++) squares += (values[index] - mean) ** 2;
  return squares / (values.length - 1);
}

/** Interpolates linearly between ranks, and leaves the values rearranged. No NaN. */
function quantiles(values: Float64Array, shares: readonly number[]): number[] {
  const positions = shares.map((share) => share * (values.length - 1));
  placeRanks(
    values,
    positions.flatMap((position) => [Math.floor(position), Math.ceil(position)]),
  );
  return positions.map((position) => {
    const below = values[Math.floor(position)];
    return below + (values[Math.ceil(position)] - below) * (position - Math.floor(position));
  });
}

/** The statistics of all the columns' values together. Null if every one is missing. */
export function statsOf(...columns: Float64Array[]): Stats | null {
  const values = present(...columns);
  const count = values.length;
  if (count === 0) return null;
  const total = sum(values);
  const mean = total / count;
  const std = count > 1 ? Math.sqrt(sampleVariance(values, mean)) : null;
  const [min, p25, p50, p75, p90, p95, p99, max] = quantiles(values, QUANTILES);
  return { count, total, mean, std, min, p25, p50, p75, p90, p95, p99, max };
}

export function countPresent(values: Float64Array): number {
  let count = 0;
  for (let row = 0; row < values.length; row++) if (!Number.isNaN(values[row])) count++;
  return count;
}

export function orNull(value: number): number | null {
  return Number.isFinite(value) ? value : null;
}
