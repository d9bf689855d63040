// Makes a recording of CSV files. A file is one run, unless it has a column that says otherwise.
import { invalid } from '../../base/checks.js';
import { getOrAdd, sumBy } from '../../base/collections.js';
import { FramescopeError } from '../../base/errors.js';
import { decodeText } from '../../base/text.js';
import type { Warning } from '../../base/warnings.js';
import { causeColumn, CAUSES } from '../../protocol/causes.js';
import { labelOfColumn } from '../../protocol/labels.js';
import { checkCsvSize } from '../limits.js';
import { ESTIMATED_COLUMN, FAILED_COLUMN, newPortion, newRecording, type Portion, type Recording } from '../model.js';
import { hasCalls, newScope, notesOf, type ScopeData } from '../scope-data.js';
import { type CallTable, Estimate, filterRows, markEstimate, selectRows, splitLargeId } from '../tables.js';
import { boundsOf, isInside, type Window } from '../window.js';
import type { ChosenColumn } from './chosen-columns.js';
import { findHeader } from './header.js';
import type { DecimalMark } from './numbers.js';
import { type CsvColumn, readSheet, type Sheet } from './rows.js';

const DEFAULT_SCOPE = ':frames';
const LEAST_RISING_ROWS = 10;
const MAX_TABLES = 100_000;

const find = ({ columns }: Sheet, wanted: string): CsvColumn | undefined => columns.find(({ name }) => name === wanted);
/** An empty cell has no index, and counts as one more text. */
const textIndexes = ({ values, texts }: CsvColumn): Uint32Array =>
  Uint32Array.from(values, (index) => (Number.isNaN(index) ? texts.size : index));

function markEstimates(table: CallTable, estimated: CsvColumn): void {
  const causes = new Map([...(table.causes ?? [])].map(([cause, column]) => [causeColumn(cause), column]));
  const columnsByText = [...estimated.texts.keys()].map((text) =>
    text.split(' ').flatMap((name) => table.columns.get(name) ?? causes.get(name) ?? []),
  );
  estimated.values.forEach((index, row) => {
    if (!Number.isNaN(index))
      for (const column of columnsByText[index]) markEstimate(column, row, Estimate.approximate);
  });
}

/** Moves the columns of causes apart from the counters. Where a row's do not add up to its time, that is unknown. */
function takeCauses(table: CallTable): void {
  const given = CAUSES.flatMap((cause) => {
    const column = table.columns.get(causeColumn(cause));
    table.columns.delete(causeColumn(cause));
    return column ? [[cause, column] as const] : [];
  });
  if (given.length === 0) return;
  const causes = (table.causes = new Map(given));
  const unknown = getOrAdd(causes, 'unknown', () => ({ values: new Float64Array(table.length) }));
  table.elapsed.forEach((ns, row) => {
    const partsNs = sumBy(given, ([, { values }]) => (values[row] ||= 0));
    const isSound = partsNs <= ns && given.every(([, { values }]) => values[row] >= 0);
    if (!isSound) for (const [, { values }] of given) values[row] = 0;
    unknown.values[row] += ns - (isSound ? partsNs : 0) || 0;
  });
}

function labelsOf({ columns, length }: Sheet): CallTable['labels'] {
  const labelled = columns.flatMap(({ name, values, texts }) => {
    const label = labelOfColumn(name);
    return label === undefined ? [] : { label, values, texts: [...texts.keys()] };
  });
  if (labelled.length === 0) return undefined;
  return Array.from({ length }, (_, row) =>
    Object.fromEntries(
      labelled.flatMap(({ label, values, texts }) => (Number.isNaN(values[row]) ? [] : [[label, texts[values[row]]]])),
    ),
  );
}

function addThreads(recording: Recording, sheet: Sheet, run: number): Uint32Array {
  const column = find(sheet, 'thread');
  const first = recording.threads.length;
  for (const name of [...(column?.texts.keys() ?? []), '']) {
    // Our export gives the id of a thread that has no name.
    const tid = /^\d+$/.test(name) ? Number(name) : null;
    recording.threads.push({
      run,
      pass: 0,
      pid: null,
      tid,
      name,
      named: tid === null && name !== '',
      cpuNs: null,
      cpuIsLowerBound: false,
    });
  }
  return column ? textIndexes(column).map((index) => first + index) : new Uint32Array(sheet.length).fill(first);
}

function wholeTable(recording: Recording, sheet: Sheet, run: number): CallTable {
  const { length, columns, largeIds } = sheet;
  const numbers = (name: string): Float64Array => find(sheet, name)?.values ?? new Float64Array(length).fill(NaN);
  const table: CallTable = {
    run,
    pass: 0,
    length,
    call: numbers('call'),
    frame: numbers('frame'),
    thread: addThreads(recording, sheet, run),
    start: numbers('start'),
    elapsed: numbers('elapsed'),
    labels: labelsOf(sheet),
    columns: new Map(columns.filter(({ kind }) => kind === 'counter').map(({ name, values }) => [name, { values }])),
  };
  for (const [row, id] of largeIds) {
    const [nearest, rest] = splitLargeId(id);
    table.frame[row] = nearest;
    if (rest !== 0) (table.frameRest ??= new Float64Array(length))[row] = rest;
  }
  takeCauses(table);
  const failed = find(sheet, FAILED_COLUMN);
  if (failed) table.failed = Uint8Array.from(failed.values, (value) => (value ? 1 : 0));
  const estimated = find(sheet, ESTIMATED_COLUMN);
  if (estimated) markEstimates(table, estimated);
  return table;
}

interface Part {
  scope: string;
  run: number;
  pass: number;
  rows: number[];
}

/** The rows of each scope, run and pass. A sole part need not list its rows. */
function partsOf(path: string, sheet: Sheet): Part[] {
  const [scope, run, pass] = ['scope', 'run', 'pass'].map((name) => find(sheet, name));
  if (!scope && !run && !pass) return [{ scope: DEFAULT_SCOPE, run: 0, pass: 0, rows: [] }];
  const names = [...(scope?.texts.keys() ?? []), DEFAULT_SCOPE];
  const scopes = scope && textIndexes(scope);
  const parts = new Map<string, Part>();
  let part: Part | undefined;
  for (let row = 0; row < sheet.length; row++) {
    const place = {
      scope: names[scopes?.[row] ?? 0],
      run: Number(run?.values[row]) || 0,
      pass: Number(pass?.values[row]) || 0,
    };
    if (part?.scope !== place.scope || part.run !== place.run || part.pass !== place.pass) {
      part = getOrAdd(parts, `${place.run} ${place.pass} ${place.scope}`, () => ({ ...place, rows: [] }));
      if (parts.size > MAX_TABLES)
        throw new FramescopeError(
          'limit-exceeded',
          `${path} has over ${MAX_TABLES} different scopes, runs and passes. Rename the column that is not one of those.`,
        );
    }
    part.rows.push(row);
  }
  return [...parts.values()].sort((a, b) => a.run - b.run || a.pass - b.pass);
}

/** Without a column for it, a call's index is its place among its thread's rows. */
function numberCalls({ call, thread, length }: CallTable): void {
  const counts: number[] = [];
  for (let row = 0; row < length; row++)
    if (Number.isNaN(call[row])) call[row] = (counts[thread[row]] = (counts.at(thread[row]) ?? 0) + 1) - 1;
}

/** MangoHud's `elapsed` is the time since its log began. Frames' own times are almost never in rising order. */
function runningClockWarnings(path: string, sheet: Sheet): Warning[] {
  const times = find(sheet, 'elapsed')?.values ?? [];
  if (times.length < LEAST_RISING_ROWS || !times.every((ns, row) => row === 0 || ns > times[row - 1])) return [];
  return [
    {
      code: 'running-clock',
      message: `${path}: the column elapsed only rises, as a running clock does. If it is one, these figures are wrong. Name the column with each frame's own time, as in --columns elapsed=frametime:ms.`,
    },
  ];
}

function noteTable(scope: ScopeData, table: CallTable): void {
  for (const [name, { values, estimates }] of table.columns) {
    const notes = notesOf(scope, name, 'event');
    notes.missingBecause.add('its cells in the CSV file are empty');
    if (estimates) notes.estimatedBecause.add('marked so in the CSV file');
    // Another pass may have it.
    if (values.every(Number.isNaN)) table.columns.delete(name);
  }
  for (const [cause, { estimates }] of table.causes ?? []) {
    scope.causes.measured.add(cause);
    if (estimates?.some(Boolean)) scope.causes.inferred.set(cause, 'marked so in the CSV file');
  }
  for (const labels of table.labels ?? []) for (const name of Object.keys(labels ?? {})) scope.labels.add(name);
  table.causes?.delete('cpu');
  const { run, pass, length, columns } = table;
  scope.executions.push({ run, pass, calls: length, hasSpans: false, metrics: new Set(columns.keys()) });
}

type ScopeTable = [ScopeData, CallTable];

/** The window counts from 0 in the start column, and an execution ends with its last call. */
function insideWindow(source: string, tables: ScopeTable[], window: Window): ScopeTable[] {
  const endsNs = new Map<string, number>();
  for (const [, { run, pass, start, elapsed }] of tables) {
    if (start.includes(NaN))
      throw invalid(`A window needs to know when each call began. Give every row of ${source} a column named start.`);
    const endNs = start.reduce((latest, ns, row) => Math.max(latest, ns + (elapsed[row] || 0)), 0);
    endsNs.set(`${run} ${pass}`, Math.max(endNs, endsNs.get(`${run} ${pass}`) ?? 0));
  }
  return tables.map(([scope, table]) => {
    const bounds = boundsOf(window, endsNs.get(`${table.run} ${table.pass}`) ?? 0);
    return [scope, filterRows(table, (row) => isInside(bounds, table.start[row]))];
  });
}

/** The tables are in memory already, so each is a portion. */
function* portionsOf(tables: ScopeTable[], wanted: Set<ScopeData>): Generator<Portion> {
  for (const table of tables) if (wanted.has(table[0])) yield { ...newPortion(), calls: new Map([table]) };
}

/** DOS ends a file with Ctrl-Z, and Excel on a Mac can end each line with a return alone. */
function withLineFeeds(text: string): string {
  const lines = text.endsWith('\x1a') ? text.slice(0, -1) : text;
  return lines.includes('\n') ? lines : lines.replaceAll('\r', '\n');
}

export function importCsv(
  source: string,
  files: Iterable<[path: string, bytes: Buffer]>,
  mark?: DecimalMark,
  window?: Window,
  chosen?: ChosenColumn[],
): Recording {
  let tables: ScopeTable[] = [];
  const recording = newRecording((wanted) => portionsOf(tables, new Set(wanted)));
  const scopes = new Map<string, ScopeData>();
  let [runs, records] = [0, 0];
  for (const [path, bytes] of files) {
    checkCsvSize(path, 'bytes in one file', bytes.length);
    const text = Buffer.from(withLineFeeds(decodeText(bytes)));
    const sheet = readSheet(path, text, findHeader(path, text, chosen), mark);
    if (sheet.length === 0) throw new FramescopeError('recording-empty', `${path} has a header and no rows.`);
    checkCsvSize(source, 'records', (records += sheet.length));
    recording.warnings.push(...sheet.warnings, ...runningClockWarnings(path, sheet));
    const whole = wholeTable(recording, sheet, runs);
    const parts = partsOf(path, sheet);
    const runNumbers = new Map<number, number>();
    for (const { scope, run, pass, rows } of parts) {
      const table = parts.length === 1 ? whole : selectRows(whole, Uint32Array.from(rows));
      numberCalls(table);
      if (!find(sheet, 'frame')) table.frame = table.frame.map((_, row) => row);
      tables.push([
        getOrAdd(scopes, scope, () => newScope(scope, 'frames')),
        { ...table, run: getOrAdd(runNumbers, run, () => runs++), pass },
      ]);
    }
  }
  if (window) tables = insideWindow(source, tables, window).filter(([, { length }]) => length > 0);
  for (const [scope, table] of tables) noteTable(scope, table);
  recording.scopes = [...scopes.values()].filter(hasCalls);
  recording.window = window;
  return recording;
}
