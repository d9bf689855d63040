// Calls that overlap on the same counters each saw the others' work too.
import { gather } from '../base/order.js';
import { type CallTable, type Column, Estimate, metricOf, type ScopeData } from './model.js';
import { evenShares, findOverlapping } from './overlap.js';
import { markEstimate } from './table.js';

const SPLIT = 'shared: calls overlapped, and what was counted meanwhile is split evenly among them';
const ACROSS_SCOPES =
  'shared: calls of another scope were open too, and that scope counts the same work. Do not add the scopes up';

/** The rows of one table that read the same counters: one thread's, or one process's. */
export interface Sharers {
  scope: ScopeData;
  table: CallTable;
  rows: Uint32Array;
  /** By event. */
  origins: Map<string, Float64Array>;
}

function splitColumn({ table, rows }: Sharers, column: Column, origins: Float64Array, timeShares: Float64Array): void {
  const { values, estimates } = column;
  // Scaled counts and the raw totals are on different scales, so those are split by time.
  if (rows.some((row) => Number.isNaN(values[row]) || (estimates?.[row] ?? 0) & Estimate.scaled)) {
    rows.forEach((row, index) => {
      if (table.elapsed[row] > 0) values[row] *= timeShares[index] / table.elapsed[row];
    });
    return;
  }
  const shares = evenShares(gather(origins, rows), gather(values, rows));
  rows.forEach((row, index) => (values[row] = shares[index]));
}

function markRows({ scope, table, origins }: Sharers, rows: Uint32Array, reason: string): void {
  for (const [name, column] of table.columns) {
    const counted = origins.has(name) ? rows.filter((row) => !Number.isNaN(column.values[row])) : [];
    for (const row of counted) markEstimate(column, row, Estimate.shared);
    if (counted.length > 0) metricOf(scope, name, 'event').estimatedBecause.add(reason);
  }
}

/** Splits the counts of one scope's overlapping calls. Returns 1 for each row that overlapped. */
function splitWithinScope(all: Sharers): Uint8Array {
  const { table } = all;
  const overlapping = findOverlapping(gather(table.start, all.rows), gather(table.elapsed, all.rows));
  const rows = all.rows.filter((_, index) => overlapping[index]);
  const timeShares = evenShares(gather(table.start, rows), gather(table.elapsed, rows));
  for (const [name, column] of table.columns) {
    const origins = all.origins.get(name);
    if (origins) splitColumn({ ...all, rows }, column, origins, timeShares);
  }
  markRows(all, rows, SPLIT);
  return overlapping;
}

/**
 * Within a scope, overlapping calls split what they counted, so its total holds nothing twice.
 * Between scopes they are only marked: one may enclose the other, and then rightly includes it.
 */
export function shareCounts(scopes: Sharers[]): void {
  const withinScope = scopes.map(splitWithinScope);
  if (scopes.length < 2) return;
  const length = scopes.reduce((sum, { rows }) => sum + rows.length, 0);
  const [starts, lengths] = [new Float64Array(length), new Float64Array(length)];
  let offset = 0;
  for (const { table, rows } of scopes) {
    starts.set(gather(table.start, rows), offset);
    lengths.set(gather(table.elapsed, rows), offset);
    offset += rows.length;
  }
  const overlapping = findOverlapping(starts, lengths);
  offset = 0;
  for (const [position, sharers] of scopes.entries()) {
    const first = offset;
    markRows(
      sharers,
      sharers.rows.filter((_, index) => overlapping[first + index] && !withinScope[position][index]),
      ACROSS_SCOPES,
    );
    offset += sharers.rows.length;
  }
}
