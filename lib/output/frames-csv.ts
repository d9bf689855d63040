import { getOrAdd } from '../base/collections.js';
import {
  type CallTable,
  ESTIMATED_COLUMN,
  FIXED_COLUMNS,
  frameKey,
  type Recording,
  type ScopeData,
  threadLabel,
} from '../recording/model.js';
import { numberCell, textCell } from './csv.js';

function estimatedIn(table: CallTable, row: number): string {
  let names = '';
  for (const [name, { values, estimates }] of table.columns) {
    if (estimates?.[row] && !Number.isNaN(values[row])) names += names ? ` ${name}` : name;
  }
  return names;
}

/** One line for each call. A last column names the estimates in each row, if there are any. */
export function* framesCsv(recording: Recording, scopes: ScopeData[]): Generator<string> {
  const withRole = (role: string): string[] =>
    scopes.flatMap(({ metrics }) => [...metrics].flatMap(([name, metric]) => (metric.role === role ? name : [])));
  const names = [...new Set([...withRole('event'), ...withRole('field')])];
  const hasEstimates = scopes.some(({ tables }) =>
    tables.some(({ columns }) => [...columns.values()].some(({ estimates }) => estimates)),
  );
  yield [...FIXED_COLUMNS, ...names, ...(hasEstimates ? [ESTIMATED_COLUMN] : [])].map(textCell).join(',');

  const threads = recording.threads.map((thread) => textCell(threadLabel(thread)));
  const estimateCells = new Map<string, string>();
  for (const scope of scopes) {
    for (const table of scope.tables) {
      const prefix = `${textCell(scope.device === undefined ? scope.name : `${scope.name} on ${scope.device}`)},${table.run},${table.pass}`;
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
