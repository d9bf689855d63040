import { estimatedIn, metricColumns, scopeTitle } from '../analysis/scopes/call-rows.js';
import { withCauseColumns } from '../analysis/paths/cause-columns.js';
import { countEstimates } from '../analysis/scopes/metric-totals.js';
import { getOrAdd } from '../base/collections.js';
import { ESTIMATED_COLUMN, FIXED_COLUMNS, type Recording, type ScopeData, threadLabel } from '../recording/model.js';
import { inScopeOrder } from '../recording/scope-order.js';
import { frameKey } from '../recording/tables.js';
import { numberCell, textCell } from './csv.js';

function hasAnyEstimate(recording: Recording, scopes: ScopeData[]): boolean {
  for (const { calls } of recording.read(
    scopes.filter(({ metrics, causes }) => metrics.size + causes.inferred.size > 0),
  ))
    for (const [scope, table] of calls)
      if ([...withCauseColumns(scope, table).columns.values()].some(countEstimates)) return true;
  return false;
}

function* lines(recording: Recording, scopes: ScopeData[], hasEstimates: boolean): Generator<string> {
  const names = metricColumns(scopes);
  yield [...FIXED_COLUMNS, ...names, ...(hasEstimates ? [ESTIMATED_COLUMN] : [])].map(textCell).join(',');

  const threads = recording.threads.map((thread) => textCell(threadLabel(thread)));
  const estimateCells = new Map<string, string>();
  for (const [scope, tables] of inScopeOrder(recording, scopes, ({ calls }) => calls)) {
    for (const plain of tables) {
      const table = withCauseColumns(scope, plain);
      const prefix = `${textCell(scopeTitle(scope))},${table.run},${table.pass}`;
      const columns = [table.start, table.elapsed, ...names.map((name) => table.columns.get(name)?.values)];
      for (let row = 0; row < table.length; row++) {
        let line = `${prefix},${table.call[row]},${frameKey(table.frame[row], table.frameRest?.[row])},${threads[table.thread[row]]}`;
        for (const values of columns) line += values ? `,${numberCell(values[row])}` : ',';
        if (hasEstimates) {
          const estimated = estimatedIn(table, row);
          line += `,${getOrAdd(estimateCells, estimated, () => textCell(estimated))}`;
        }
        yield line;
      }
    }
  }
}

/** One line for each call. A last column names the estimates in each row, if there are any. */
export function framesCsv(recording: Recording, scopes: ScopeData[]): Generator<string> {
  return lines(recording, scopes, hasAnyEstimate(recording, scopes));
}
