import { sumBy } from './collections.js';
import { valuesAtRanks } from './select.js';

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
  /** There were too many values to hold, so the percentiles are within 0.1%. The rest is exact. */
  approximate?: true;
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

/** The sum of the squared distances from the mean. Missing values are left out. */
export function squaresAbout(values: Float64Array, mean: number): number {
  let squares = 0;
  for (let row = 0; row < values.length; row++) {
    const distance = values[row] - mean;
    if (!Number.isNaN(distance)) squares += distance * distance;
  }
  return squares;
}

/** The same column with NaN for infinities. */
export function finiteOnly(values: Float64Array): Float64Array {
  const hasInfinity = values.includes(Infinity) || values.includes(-Infinity);
  return hasInfinity ? values.map((value) => (Number.isFinite(value) ? value : NaN)) : values;
}

/** `squares` are about the mean, and `valuesAt` tells what stands at some ranks. Percentiles interpolate between two. */
export function toStats(count: number, total: number, squares: number, valuesAt: (ranks: number[]) => number[]): Stats {
  const positions = QUANTILES.map((share) => share * (count - 1));
  const around = valuesAt(positions.flatMap((position) => [Math.floor(position), Math.ceil(position)]));
  const [min, p25, p50, p75, p90, p95, p99, max] = positions.map((position, index) => {
    const [below, above] = [around[2 * index], around[2 * index + 1]];
    return below + (above - below) * (position - Math.floor(position));
  });
  const std = count > 1 ? Math.sqrt(squares / (count - 1)) : null;
  return { count, total, mean: total / count, std, min, p25, p50, p75, p90, p95, p99, max };
}

/** The statistics of all the columns' values together. Null if every one is missing. */
export function statsOf(...columns: Float64Array[]): Stats | null {
  const values = present(...columns);
  if (values.length === 0) return null;
  const total = sum(values);
  return toStats(values.length, total, squaresAbout(values, total / values.length), (ranks) =>
    valuesAtRanks(values, ranks),
  );
}

export function countPresent(values: Float64Array): number {
  let count = 0;
  for (let row = 0; row < values.length; row++) if (!Number.isNaN(values[row])) count++;
  return count;
}

export function orNull(value: number): number | null {
  return Number.isFinite(value) ? value : null;
}

/** NaN if there is no value. */
export const medianOf = (values: number[]): number => statsOf(Float64Array.from(values))?.p50 ?? NaN;
