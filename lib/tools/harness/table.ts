// The results table and page. Both are made afresh from the rows' outcomes.
import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { checkIsFree, ensureFolder, replaceFile } from '../../base/new-file.js';
import { commandLine } from '../../base/command-line.js';
import { formatTime } from '../../base/numbers.js';
import { numberCell, textCell } from '../../output/csv.js';
import { type ListedResult, resultsPage } from '../../output/page/results-page.js';
import type { Matrix, Row } from './matrix.js';
import { type Outcome, outcomesOf } from './outcome.js';

const FIGURES = [
  'encode_time',
  'timed_by',
  'output_size',
  'nsys_report_path',
  'osrt_total_ms',
  'cpu_sampling_top1_func',
  'frame_scope',
  'frames',
  'frame_p50',
  'frame_p90',
  'frame_p95',
  'frame_p99',
  'bottleneck',
];
// These figures are nanoseconds, which the page shows with a unit.
const TIMES = /^(encode_time|frame_p\d+)$/;
const LEADING = ['id', 'job', 'platform', 'input', 'repeat'];
const TRAILING = ['status', ...FIGURES, 'error', 'notes'];

export interface Finished {
  row: Row;
  outcome: Outcome;
}

const pathsOf = ({ folder }: Matrix): string[] => ['results.csv', 'index.html'].map((name) => join(folder, name));

/** The table and the page are replaced only in a folder that an earlier run made. */
export function claimFolder(matrix: Matrix): void {
  const jobs = join(matrix.folder, 'jobs');
  if (!existsSync(jobs)) pathsOf(matrix).forEach(checkIsFree);
  ensureFolder(jobs);
}

function csvOf(finished: Finished[], parameters: string[]): string {
  const cell = (value: string | number | null = null): string =>
    typeof value === 'string' ? textCell(value) : numberCell(value ?? NaN);
  const header = [
    ...LEADING,
    ...parameters.map((name) => ([...LEADING, ...TRAILING].includes(name) ? `parameter:${name}` : name)),
    ...TRAILING,
  ];
  const lines = finished.map(({ row, outcome: { platform, status, figures, error, notes } }) => [
    ...[row.id, row.job, platform, row.input, row.repeat].map((value) => cell(value)),
    ...parameters
      .map((name) => (Object.hasOwn(row.parameters, name) ? row.parameters[name] : ''))
      .map((value) => (/^-?\d+(\.\d+)?$/.test(value) ? value : cell(value))),
    ...[status, ...FIGURES.map((name) => figures[name]), error, notes.join('; ')].map((value) => cell(value)),
  ]);
  return [header.map(textCell), ...lines].map((cells) => `${cells.join()}\n`).join('');
}

export function titleOf({ job, input, parameters, repeat }: Row): string {
  return [
    job,
    input.includes('://') ? input : basename(input),
    ...Object.entries(parameters).map(([name, value]) => `${name}=${value}`),
    `#${repeat}`,
  ]
    .filter(Boolean)
    .join(' ');
}

function toListed({
  row,
  outcome: { platform, status, command, figures, error, notes, profile, archive, reports, counted },
}: Finished): ListedResult {
  const numberOf = (name: string): number | null => (typeof figures[name] === 'number' ? figures[name] : null);
  const shown = (name: string): string =>
    TIMES.test(name) && numberOf(name) !== null ? formatTime(numberOf(name)) : String(figures[name] ?? '');
  const facts = {
    command: commandLine(command),
    error,
    notes: notes.join('; '),
    ...Object.fromEntries(FIGURES.map((name) => [name, shown(name)])),
  };
  return {
    title: `${titleOf(row)} on ${platform}`,
    status,
    timeNs: numberOf('encode_time'),
    bytes: numberOf('output_size'),
    profile,
    archive,
    reports,
    counted,
    facts: Object.entries(facts),
  };
}

/** Takes in every outcome in the folder, whichever shard or platform left it. */
export function writeTable(matrix: Matrix): { finished: Finished[]; paths: string[] } {
  const finished = matrix.rows.flatMap((row) => outcomesOf(matrix, row).map((outcome) => ({ row, outcome })));
  const paths = pathsOf(matrix);
  replaceFile(
    paths[0],
    csvOf(finished, [...new Set(matrix.rows.flatMap(({ parameters }) => Object.keys(parameters)))]),
  );
  replaceFile(paths[1], resultsPage(`framescope bench: ${matrix.tag}`, finished.map(toListed)));
  return { finished, paths };
}
