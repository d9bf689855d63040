// Every call as a row: what `export --format frames` writes, and `calls()` gives.
import { orNull } from '../../base/stats.js';
import { labelColumn } from '../../protocol/labels.js';
import { FAILED_COLUMN, type Recording } from '../../recording/model.js';
import { type ScopeData, scopeTitle } from '../../recording/scope-data.js';
import { inScopeOrder } from '../../recording/scope-order.js';
import { type CallTable, frameKey } from '../../recording/tables.js';
import { threadLabel } from '../../recording/thread-data.js';
import { causeNames, withCauseColumns } from '../paths/cause-columns.js';

/** One call. Its events, fields, causes and labels follow under their own names, with `null` for a missing value. */
export interface CallRow {
  [metric: string]: string | number | null | undefined;
  scope: string;
  run: number;
  pass: number;
  /** The index of the call in its scope and thread. */
  call: number;
  /** An id beyond 2^53 is a string. */
  frame: number | string;
  thread: string;
  start: number | null;
  elapsed: number | null;
  /** Absent unless the call failed. */
  'outcome:failed'?: 1;
  /** The names of the row's values that are estimates, with spaces between. Absent if there are none. */
  estimated?: string;
}

export function rowScopes({ scopes }: Recording, withRanges = false): ScopeData[] {
  return scopes.filter(({ kind }) => withRanges || kind === 'frames');
}

/** The events of all the scopes, then their fields, and then their causes. */
export function metricColumns(scopes: ScopeData[]): string[] {
  const withRole = (role: string): string[] =>
    scopes.flatMap(({ metrics }) => [...metrics].flatMap(([name, notes]) => (notes.role === role ? name : [])));
  return [...new Set([...withRole('event'), ...withRole('field'), ...causeNames(scopes)])];
}

export const labelNames = (scopes: ScopeData[]): string[] => [...new Set(scopes.flatMap(({ labels }) => [...labels]))];

export function estimatedIn(table: CallTable, row: number): string {
  let names = '';
  for (const [name, { values, estimates }] of table.columns) {
    if (estimates?.[row] && !Number.isNaN(values[row])) names += names ? ` ${name}` : name;
  }
  return names;
}

function* rowsOf(scope: string, table: CallTable, names: string[], threads: string[]): Generator<CallRow> {
  const columns = names.map((name) => table.columns.get(name)?.values);
  // With every name in it from the start, even a field named __proto__ is a plain property.
  const blank = Object.fromEntries(names.map((name) => [name, null]));
  for (let row = 0; row < table.length; row++) {
    const call: CallRow = {
      scope,
      run: table.run,
      pass: table.pass,
      call: table.call[row],
      frame: frameKey(table.frame[row], table.frameRest?.[row]),
      thread: threads[table.thread[row]],
      start: orNull(table.start[row]),
      elapsed: orNull(table.elapsed[row]),
      ...blank,
    };
    for (let index = 0; index < names.length; index++) call[names[index]] = orNull(columns[index]?.[row] ?? NaN);
    for (const [name, text] of Object.entries(table.labels?.[row] ?? {})) call[labelColumn(name)] = text;
    if (table.failed?.[row]) call[FAILED_COLUMN] = 1;
    const estimated = estimatedIn(table, row);
    if (estimated) call.estimated = estimated;
    yield call;
  }
}

export function* callRows(recording: Recording, scopes: ScopeData[]): Generator<CallRow> {
  const [names, threads] = [
    [...metricColumns(scopes), ...labelNames(scopes).map(labelColumn)],
    recording.threads.map(threadLabel),
  ];
  for (const [scope, tables] of inScopeOrder(recording, scopes, ({ calls }) => calls))
    for (const table of tables) yield* rowsOf(scopeTitle(scope), withCauseColumns(scope, table), names, threads);
}
