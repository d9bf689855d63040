// Causes as the exports have them: columns named `cause:NAME`, beside the events and fields.
import { type Cause, causeColumn, CAUSES } from '../../protocol/causes.js';
import type { ScopeData } from '../../recording/scope-data.js';
import type { CallTable, Column } from '../../recording/tables.js';
import { isEstimate } from './call.js';

export function causeNames(scopes: readonly ScopeData[]): string[] {
  return CAUSES.filter((cause) => scopes.some(({ causes }) => causes.measured.has(cause))).map(causeColumn);
}

/** Which rows are estimates. Only CSV marks them row by row; in a capture, they follow from the kind of call. */
function estimatesOf(
  scope: ScopeData,
  table: CallTable,
  cause: Cause,
  { values, estimates }: Column,
): Column['estimates'] {
  if (estimates ?? !scope.causes.inferred.has(cause)) return estimates;
  const [ofCall, ofSpan] = [false, true].map((isSpan) => isEstimate(scope, cause, isSpan));
  return Uint8Array.from(values, (ns, row) => Number(ns > 0 && (table.isSpan?.[row] ? ofSpan : ofCall)));
}

/** A cause's time in each call. Undefined if it took no time in any. */
export function causeValues(
  { causes, elapsed }: Pick<CallTable, 'causes' | 'elapsed'>,
  cause: Cause,
): Float64Array | undefined {
  if (!causes || cause !== 'cpu') return causes?.get(cause)?.values;
  const cpu = elapsed.slice();
  for (const { values } of causes.values()) for (let row = 0; row < cpu.length; row++) cpu[row] -= values[row];
  return cpu;
}

/** The table with a column for each cause that its scope measures. */
export function withCauseColumns(scope: ScopeData, table: CallTable): CallTable {
  if (!table.causes) return table;
  const none = { values: new Float64Array(table.length) };
  const columns = new Map(table.columns);
  for (const cause of scope.causes.measured) {
    const values = causeValues(table, cause);
    const estimates = values && estimatesOf(scope, table, cause, { ...table.causes.get(cause), values });
    columns.set(causeColumn(cause), values ? { values, estimates } : none);
  }
  return { ...table, columns };
}
