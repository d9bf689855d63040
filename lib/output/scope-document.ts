// The parts of a report about its scopes.
import { listFrames } from '../analysis/findings/wording.js';
import type { Cadence } from '../analysis/scopes/cadence.js';
import type { SlowCall } from '../analysis/scopes/frame-totals.js';
import { ELAPSED } from '../analysis/scopes/passes.js';
import type { ScopeReport } from '../analysis/scopes/scope-report.js';
import { sumBy } from '../base/collections.js';
import { formatCount, formatPercent, formatTime } from '../base/numbers.js';
import { counted } from '../base/words.js';
import { type Cause, causeColumn } from '../protocol/causes.js';
import { type Labels, labelWords } from '../protocol/labels.js';
import { scopeTitle } from '../recording/scope-data.js';
import { type Cell, figure, frameCell, type Panel, type Section, sectionCell, type Table } from './document.js';
import { formatterOf } from './format.js';
import { hottestTable, mainFunction } from './function-tables.js';
import {
  correlationTable,
  lateWords,
  markedIf,
  shortLabel,
  SHOWN_STATS,
  statsCells,
  whatIfTable,
} from './shared-tables.js';
import { printable, shortened } from './terminal.js';

const SHOWN_COLUMNS = { brief: 3, all: 6 };
export const SHOWN_FUNCTIONS = { brief: 5, all: 20 };
const SHOWN_KINDS = 8;
const TEXT_WIDTH = 28;
const SPARE_STATS = ['p95', 'min', 'mean'];
// A cause under this share of the time is listed only with all the details.
const LEAST_SHARE = 0.005;

type Detail = 'brief' | 'all';

export interface ScopeLayout {
  all: boolean;
  limit: number;
  nameOfThread: (label: string) => string;
}

function label(scope: ScopeReport, metric: string): string {
  return Object.hasOwn(scope.estimates, metric) ? `${metric} ~` : metric;
}

function statsTable(scope: ScopeReport, detail: Detail): Table {
  const rows: Cell[][] = Object.entries(scope.metrics).flatMap(([name, stats]) =>
    stats ? [[label(scope, name), ...statsCells(stats, formatterOf(name))]] : [],
  );
  // Intervals get no total, since it would only be the time that passed.
  if (scope.interval) rows.splice(1, 0, ['interval', '', ...statsCells(scope.interval, formatTime).slice(1)]);
  return { header: ['', ...SHOWN_STATS], rows, spareColumns: detail === 'all' ? [] : SPARE_STATS };
}

function derivedTable({ derived }: ScopeReport): Table {
  const rows = Object.entries(derived).map(([name, { formula, overall, perCall, estimated }]) => {
    const format = name.includes('-rate') ? formatPercent : formatCount;
    return [
      estimated ? `${name} ~` : name,
      formula,
      figure(overall, format),
      figure(perCall.min, format),
      figure(perCall.p50, markedIf(perCall.approximate, format)),
      figure(perCall.max, format),
    ];
  });
  return { header: ['', 'formula', 'overall', 'min', 'p50', 'max'], rows, textColumns: 2 };
}

function causeLabel(scope: ScopeReport, cause: Cause): string {
  return Object.hasOwn(scope.estimates, causeColumn(cause)) ? `${cause} ~` : cause;
}

const hasCauses = ({ causes = {} }: ScopeReport): boolean => Object.keys(causes).some((cause) => cause !== 'unknown');

function cadenceLine({ periodNs, missed, driftNs }: Cadence): string {
  const drift =
    driftNs === undefined ? '' : `, ${formatTime(Math.abs(driftNs))} ${driftNs < 0 ? 'ahead' : 'behind'} at the end`;
  return `Cadence: every ${formatTime(periodNs)}, ${counted(missed, 'missed tick')}${drift}.`;
}

function groupTable({ groups }: ScopeReport): Table {
  const shown = ['total', 'p50', 'p99', 'max'] as const;
  const differing = (labels: Labels): Labels =>
    Object.fromEntries(
      Object.entries(labels).filter(([name, text]) => groups.some((other) => other.labels[name] !== text)),
    );
  const rows = (groups.length > 1 ? groups : []).map(({ labels, calls, elapsed }) => [
    printable(labelWords(differing(labels))) || '(others)',
    figure(calls, formatCount),
    ...statsCells(elapsed, formatTime, shown),
  ]);
  return { header: ['kind', 'calls', ...shown], rows, brief: rows.slice(0, SHOWN_KINDS) };
}

function causeLines(scope: ScopeReport, detail: Detail, limit: number): Panel {
  const { causes = {}, lateFrames = [], late } = scope;
  const totalNs = sumBy(Object.values(causes), (ns) => ns);
  const parts = (Object.entries(causes) as [Cause, number][])
    .filter(([, ns]) => ns > (detail === 'all' ? 0 : LEAST_SHARE * totalNs))
    .sort(([, a], [, b]) => b - a)
    .map(([cause, ns]) => `${causeLabel(scope, cause)} ${formatTime(ns)} (${formatPercent(ns / totalNs)})`);
  const lines = [
    hasCauses(scope) && parts.length > 0 && `Causes: ${parts.join(', ')}.`,
    scope.isDelayed && "Its codec holds several pictures at once, so a call's time may be an earlier picture's.",
    scope.cadence && cadenceLine(scope.cadence),
    late && late.calls > 0 && `Late, worst first: ${listFrames(lateFrames, 3 * limit)}`,
  ];
  return { notes: lines.filter((line) => typeof line === 'string') };
}

/** Whether to name a call's function. If it awaited a timer, a request or the like, its samples do not explain it. */
const isTold = ({ cause, steps }: SlowCall): boolean =>
  cause !== 'awaited' ||
  !steps
    .slice(0, 1)
    .some(({ kind, name }) => ['timer', 'request', 'child', 'socket'].includes(kind) || name === 'wait');

function slowestTable(scope: ScopeReport, detail: Detail, nameOfThread: ScopeLayout['nameOfThread']): Table {
  const { slowest, runs } = scope;
  const names = Object.keys(scope.metrics)
    .filter((name) => name !== 'elapsed' && scope.metrics[name])
    .slice(0, SHOWN_COLUMNS[detail]);
  const clipped = (text: string): string => (detail === 'all' ? text : shortened(printable(text), TEXT_WIDTH));
  const columns: [heading: string, isShown: boolean, cellOf: (call: SlowCall) => Cell][] = [
    [
      'frame',
      true,
      ({ frame, run, thread, start, elapsed }) =>
        frameCell(scopeTitle(scope), frame, { run, thread, start, figure: [ELAPSED, elapsed] }),
    ],
    [
      'label',
      slowest.some(({ labels }) => labelWords(labels)),
      ({ labels }) => (detail === 'all' ? labelWords(labels) : shortLabel(labels)),
    ],
    ['run', runs > 1, ({ run }) => figure(run, String)],
    ['thread', true, ({ thread }) => nameOfThread(thread)],
    ['start', slowest.some(({ start }) => start !== null), ({ start }) => figure(start, formatTime)],
    ['elapsed', true, ({ elapsed }) => figure(elapsed, formatTime)],
    ['cause', hasCauses(scope), ({ cause }) => causeLabel(scope, cause)],
    ['its part', hasCauses(scope), ({ cause, causes }) => figure(causes[cause] ?? null, formatTime)],
    ['longest step', slowest.some(({ steps }) => steps.length > 0), ({ steps }) => clipped(steps.at(0)?.name ?? '')],
    ['function', slowest.some(({ samples }) => samples), (call) => (isTold(call) ? mainFunction(call.functions) : '')],
    [
      'GC',
      slowest.some(({ gcNs }) => gcNs) && (detail === 'all' || !hasCauses(scope)),
      ({ gcNs = null }) => figure(gcNs, formatTime),
    ],
    [
      "worker's GC",
      slowest.some(({ workerGc }) => workerGc),
      ({ workerGc }) => figure(workerGc?.ns ?? null, formatTime),
    ],
    ...names.map((name): (typeof columns)[number] => [
      label(scope, name),
      true,
      ({ values }) => figure(values[name] ?? null, formatterOf(name)),
    ]),
  ];
  const shown = columns.filter(([, isShown]) => isShown);
  const hasTexts = shown.some(([heading]) => heading === 'label' || heading === 'longest step');
  return {
    title: 'Slowest frames',
    header: shown.map(([heading]) => heading),
    textColumns: 0,
    spareColumns:
      detail === 'all'
        ? []
        : [
            ...names.map((name) => label(scope, name)).reverse(),
            ...(hasTexts ? ['start', 'its part', 'thread'] : scope.functions ? ['start', 'its part'] : []),
          ],
    rows: slowest.map((call) => shown.map(([, , cellOf]) => cellOf(call))),
  };
}

/** Only the page passes `flames`, and it then gets the full what-if table too. */
export function scopeSection(scope: ScopeReport, { all, limit, nameOfThread }: ScopeLayout, flames?: Panel): Section {
  const detail = all ? 'all' : 'brief';
  const marks = scope.marks > 0 ? ` and ${counted(scope.marks, 'mark')}` : '';
  const failed = scope.failed > 0 ? `, ${formatCount(scope.failed)} failed` : '';
  const folded = [
    whatIfTable(scope.whatIf, false, flames !== undefined),
    correlationTable("What goes with time (Pearson's r)", scope.correlations),
  ].map((table) =>
    scope.runs > 1
      ? { ...table, title: `${table.title}, in one run with each frame's median of ${scope.runs} runs` }
      : table,
  );
  return {
    title: `${scopeTitle(scope)}: ${counted(scope.calls, 'call')}${marks} in ${counted(scope.runs, 'run')}${failed}${lateWords(scope.late)}`,
    name: scopeTitle(scope),
    panels: [
      statsTable(scope, detail),
      derivedTable(scope),
      groupTable(scope),
      causeLines(scope, detail, limit),
      ...(scope.kind === 'frames' ? [slowestTable(scope, detail, nameOfThread)] : []),
      ...(flames ? [flames] : []),
      hottestTable(scope.functions ?? [], SHOWN_FUNCTIONS[detail]),
      ...(scope.kind === 'frames' && all ? [{ summary: 'What-if and correlations', folded }] : []),
    ],
  };
}

const totalNs = ({ metrics }: ScopeReport): number => metrics.elapsed?.total ?? 0;

/** Most time lost first. Among scopes that lost none, the one with the most total time comes first. */
export const byTimeLost = (scopes: ScopeReport[]): ScopeReport[] =>
  scopes.toSorted((a, b) => (b.lost?.ns ?? 0) - (a.lost?.ns ?? 0) || totalNs(b) - totalNs(a));

export function overviewTable(scopes: ScopeReport[]): Table {
  const shown = ['total', 'p50', 'p99', 'max'] as const;
  const rows = scopes.map(({ calls, lost, metrics: { elapsed }, ...scope }) => [
    sectionCell(scopeTitle(scope)),
    figure(calls, formatCount),
    figure(lost?.ns ?? null, (ns) => (lost?.isLowerBound ? 'over ' : '') + formatTime(ns)),
    ...(elapsed ? statsCells(elapsed, formatTime, shown) : shown.map(() => figure(null, formatTime))),
  ]);
  return { header: ['scope', 'calls', 'lost in slow calls', ...shown], rows };
}
