import { withCauseColumns } from '../analysis/paths/cause-columns.js';
import { estimatedIn, labelNames, metricColumns } from '../analysis/scopes/call-rows.js';
import { countEstimates } from '../analysis/scopes/metric-totals.js';
import { getOrAdd } from '../base/collections.js';
import { labelColumn } from '../protocol/labels.js';
import { ESTIMATED_COLUMN, FAILED_COLUMN, FIXED_COLUMNS, type Recording } from '../recording/model.js';
import { type ScopeData, scopeTitle } from '../recording/scope-data.js';
import { inScopeOrder } from '../recording/scope-order.js';
import { frameKey } from '../recording/tables.js';
import { threadLabel } from '../recording/thread-data.js';
import { numberCell, textCell } from './csv.js';

interface LastColumns {
  hasFailures: boolean;
  hasEstimates: boolean;
}

function lastColumnsOf(recording: Recording, scopes: ScopeData[]): LastColumns {
  const found = { hasFailures: false, hasEstimates: false };
  for (const { calls } of recording.read(scopes)) {
    for (const [scope, table] of calls) {
      found.hasFailures ||= table.failed?.includes(1) ?? false;
      found.hasEstimates ||= [...withCauseColumns(scope, table).columns.values()].some(countEstimates);
    }
    if (found.hasFailures && found.hasEstimates) break;
  }
  return found;
}

function* lines(
  recording: Recording,
  scopes: ScopeData[],
  { hasFailures, hasEstimates }: LastColumns,
): Generator<string> {
  const [names, labels] = [metricColumns(scopes), labelNames(scopes)];
  const last = [...(hasFailures ? [FAILED_COLUMN] : []), ...(hasEstimates ? [ESTIMATED_COLUMN] : [])];
  yield [...FIXED_COLUMNS, ...names, ...labels.map(labelColumn), ...last].map(textCell).join(',');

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
        const texts = labels.length > 0 ? new Map(Object.entries(table.labels?.[row] ?? {})) : undefined;
        for (const name of labels) line += `,${textCell(texts?.get(name) ?? '')}`;
        if (hasFailures) line += `,${table.failed?.[row] ?? 0}`;
        if (hasEstimates) {
          const estimated = estimatedIn(table, row);
          line += `,${getOrAdd(estimateCells, estimated, () => textCell(estimated))}`;
        }
        yield line;
      }
    }
  }
}

/** One line for each call. The last columns mark the calls that failed, and name the estimates in each row. */
export function framesCsv(recording: Recording, scopes: ScopeData[]): Generator<string> {
  return lines(recording, scopes, lastColumnsOf(recording, scopes));
}
