import { join as shellCommand } from 'shlex';
import { scopeTitle } from '../analysis/call-rows.js';
import { describeBusy } from '../analysis/causes/other-threads.js';
import { listFrames } from '../analysis/findings/wording.js';
import { type Folded, foldTables } from '../analysis/fold.js';
import type { SlowCall } from '../analysis/frame-totals.js';
import { DEFAULT_LIMIT } from '../analysis/listing.js';
import { keyOrder, threadNamesOf } from '../analysis/match.js';
import { keysAt } from '../analysis/pairing.js';
import type { Report } from '../analysis/report.js';
import type { ScopeReport } from '../analysis/scope-report.js';
import { groupBy, sumBy } from '../base/collections.js';
import { formatCount, formatPercent, formatTime } from '../base/numbers.js';
import { counted } from '../base/words.js';
import { type Cause, causeColumn } from '../protocol/causes.js';
import type { Recording } from '../recording/model.js';
import { childSection } from './children-document.js';
import { type Cell, figure, frameCell, type Panel, type Section, type Table } from './document.js';
import { findingSection, journeySection, lateWords, stallSection, threadNamer } from './findings-document.js';
import { formatterOf } from './format.js';
import { drawCharts, frameCharts } from './frame-charts.js';
import { hottestTable, mainFunction, openCallSection, stacksSection } from './function-tables.js';
import { gapNotes, noticeSection } from './notices.js';
import { detailedScopes, overviewSections } from './overview.js';
import { pipelineSections } from './pipeline-document.js';
import { correlationTable, markedIf, SHOWN_STATS, statsCells, whatIfTable, windowLines } from './shared-tables.js';

const SHOWN_THREADS = { brief: 4, all: 12 };
const SHOWN_COLUMNS = { brief: 3, all: 6 };
const SHOWN_FUNCTIONS = { brief: 5, all: 20 };
const SPARE_STATS = ['p95', 'min', 'mean'];
// A cause under this share of the time is listed only with all the details.
const LEAST_SHARE = 0.005;

export interface ReportLayout {
  /** Also what-if, correlations and the built-in gauges. */
  all?: boolean;
  /** The terminal gets one line for each scope, and the details of only one. */
  brief?: boolean;
  limit?: number;
}

type Detail = 'brief' | 'all';

interface Layout extends ReportLayout {
  nameOfThread: (label: string) => string;
}

function footing({ processes }: Report): Section {
  const lines = processes
    .slice(0, 1)
    .flatMap(({ command, cpu, cores, kernel, node }) => [
      shellCommand(command),
      `${cpu}, ${counted(cores, 'core')}, Linux ${kernel}, Node ${node}`,
    ]);
  return { panels: [{ verbatim: lines, mayBeCut: true }] };
}

function label(scope: ScopeReport, metric: string): string {
  return Object.hasOwn(scope.estimates, metric) ? `${metric} ~` : metric;
}

function statsTable(scope: ScopeReport, detail: Detail): Table {
  const rows: Cell[][] = Object.entries(scope.metrics).flatMap(([name, stats]) =>
    stats ? [[label(scope, name), ...statsCells(stats, formatterOf(name))]] : [],
  );
  // Intervals add up to no more than the time that passed.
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

function causeLines(scope: ScopeReport, detail: Detail, limit: number): Panel {
  const { causes = {}, busyThreads, lateFrames = [], late } = scope;
  const totalNs = sumBy(Object.values(causes), (ns) => ns);
  const parts = (Object.entries(causes) as [Cause, number][])
    .filter(([, ns]) => ns > (detail === 'all' ? 0 : LEAST_SHARE * totalNs))
    .sort(([, a], [, b]) => b - a)
    .map(([cause, ns]) => `${causeLabel(scope, cause)} ${formatTime(ns)} (${formatPercent(ns / totalNs)})`);
  const lines = [
    hasCauses(scope) && parts.length > 0 && `Causes: ${parts.join(', ')}.`,
    busyThreads && `Meanwhile ${describeBusy(busyThreads)} of the time.`,
    late && late.calls > 0 && `Late, worst first: ${listFrames(lateFrames, 3 * limit)}`,
  ];
  return { notes: lines.filter((line) => typeof line === 'string') };
}

function slowestTable(scope: ScopeReport, detail: Detail, nameOfThread: Layout['nameOfThread']): Table {
  const { slowest, runs } = scope;
  const names = Object.keys(scope.metrics)
    .filter((name) => name !== 'elapsed' && scope.metrics[name])
    .slice(0, SHOWN_COLUMNS[detail]);
  const columns: [heading: string, isShown: boolean, cellOf: (call: SlowCall) => Cell][] = [
    ['frame', true, ({ frame, thread }) => frameCell(frame, thread)],
    ['run', runs > 1, ({ run }) => figure(run, String)],
    ['thread', true, ({ thread }) => nameOfThread(thread)],
    ['start', slowest.some(({ start }) => start !== null), ({ start }) => figure(start, formatTime)],
    ['elapsed', true, ({ elapsed }) => figure(elapsed, formatTime)],
    ['cause', hasCauses(scope), ({ cause }) => causeLabel(scope, cause)],
    ['its part', hasCauses(scope), ({ cause, causes }) => figure(causes[cause] ?? null, formatTime)],
    ['function', slowest.some(({ samples }) => samples), ({ functions }) => mainFunction(functions)],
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
  return {
    title: 'Slowest frames',
    header: shown.map(([heading]) => heading),
    textColumns: 0,
    spareColumns:
      detail === 'all'
        ? []
        : [...names.map((name) => label(scope, name)).reverse(), ...(scope.functions ? ['start', 'its part'] : [])],
    rows: slowest.map((call) => shown.map(([, , cellOf]) => cellOf(call))),
  };
}

function charts(folded: Folded, scope: ScopeReport): Panel {
  const rows = keyOrder(folded);
  const metrics = [...folded.metrics.keys()].filter((name) => scope.metrics[name]);
  return frameCharts(
    keysAt(folded, rows),
    [{ label: 'time', folded, rows, nameOf: (name) => name }],
    metrics,
    scope.correlations,
    Object.keys(scope.estimates),
  );
}

function scopeSection(
  scope: ScopeReport,
  { all, limit = DEFAULT_LIMIT, nameOfThread }: Layout,
  isForPage: boolean,
  chart?: Panel,
): Section {
  const detail = all ? 'all' : 'brief';
  const marks = scope.marks > 0 ? ` and ${counted(scope.marks, 'mark')}` : '';
  const further = [
    whatIfTable(scope.whatIf, false, isForPage),
    correlationTable("What goes with time (Pearson's r)", scope.correlations),
  ];
  return {
    title: `${scopeTitle(scope)}: ${counted(scope.calls, 'call')}${marks} in ${counted(scope.runs, 'run')}${lateWords(scope.late)}`,
    panels: [
      statsTable(scope, detail),
      derivedTable(scope),
      causeLines(scope, detail, limit),
      ...(chart ? [chart] : []),
      ...(scope.kind === 'frames' ? [slowestTable(scope, detail, nameOfThread), ...(all ? further : [])] : []),
      hottestTable(scope.functions ?? [], SHOWN_FUNCTIONS[detail]),
    ],
  };
}

function threadSection({ threads, processes }: Report, most: number): Section {
  const rows = [
    ...groupBy(
      threads.filter(({ cpuNs }) => cpuNs !== null),
      ({ name, tid, pid }) => (tid === pid ? `${name} (main)` : name),
    ),
  ]
    .map(([name, alike]) => ({ name, alike, cpuNs: sumBy(alike, ({ cpuNs }) => cpuNs ?? 0) }))
    .sort((a, b) => b.cpuNs - a.cpuNs)
    .map(({ name, alike, cpuNs }) => [
      name,
      figure(alike.length, formatCount),
      {
        value: cpuNs,
        text: `${alike.some(({ cpuIsLowerBound }) => cpuIsLowerBound) ? 'at least ' : ''}${formatTime(cpuNs)}`,
      },
    ]);
  const more = rows.length > most ? [[`and ${counted(rows.length - most, 'more name')}`]] : [];
  const childNs = sumBy(processes, ({ childCpuNs }) => childCpuNs ?? 0);
  const notes =
    childNs > 0 ? [`Child processes used ${formatTime(childNs)}, which their parent's counters leave out.`] : [];
  return {
    title: 'CPU time by thread name',
    panels: [{ header: ['', 'threads', 'CPU time'], rows, brief: [...rows.slice(0, most), ...more] }, { notes }],
  };
}

const totalNs = ({ metrics }: ScopeReport): number => metrics.elapsed?.total ?? 0;

function overviewTable(scopes: ScopeReport[]): Table {
  const shown = ['total', 'p50', 'p99', 'max'] as const;
  const rows = scopes
    .toSorted((a, b) => totalNs(b) - totalNs(a))
    .map((scope) => [
      scopeTitle(scope),
      figure(scope.calls, formatCount),
      ...(scope.metrics.elapsed ? statsCells(scope.metrics.elapsed, formatTime, shown) : []),
    ]);
  return { header: ['scope', 'calls', ...shown], rows };
}

function pageSections({ scopes }: Report, layout: Layout, recording: Recording): Section[] {
  const detailed = detailedScopes(scopes, totalNs);
  const threadNames = threadNamesOf(recording);
  const drawn = drawCharts(
    [recording],
    detailed.filter(({ metrics }) => metrics.elapsed),
    (scope) => [recording.scopes[scopes.indexOf(scope)]],
    ({ metrics }) => Object.values(metrics).filter(Boolean).length,
    (scope, [tables]) => charts(foldTables(tables, threadNames), scope),
  );
  return [
    ...overviewSections(scopes.length, 'that took most time', () => overviewTable(scopes)),
    ...detailed.map((scope) => scopeSection(scope, layout, true, drawn.get(scope))),
  ];
}

function textSections({ scopes, findings }: Report, layout: Layout): Section[] {
  if (!layout.brief || scopes.length <= 1) return scopes.map((scope) => scopeSection(scope, layout, false));
  const byTime = scopes.toSorted((a, b) => totalNs(b) - totalNs(a));
  const main = byTime.find(({ name }) => name === findings.at(0)?.scope) ?? byTime[0];
  return [{ title: 'Scopes', panels: [overviewTable(scopes)] }, scopeSection(main, layout, false)];
}

/** With the recording it is for the page, which has charts and all the details. */
export function reportDocument(report: Report, asked: ReportLayout, recording?: Recording): Section[] {
  const layout = { ...asked, ...(recording && { all: true }), nameOfThread: threadNamer(report) };
  const { all = false, limit = DEFAULT_LIMIT } = layout;
  return [
    { panels: [{ verbatim: windowLines(report.window) }, { notes: gapNotes(report) }] },
    findingSection(report),
    openCallSection(report.openCalls, limit, layout.nameOfThread),
    ...report.journeys.map(journeySection),
    ...(recording ? pageSections(report, layout, recording) : textSections(report, layout)),
    stallSection(report, limit, all),
    ...pipelineSections(report, all),
    stacksSection(report.stacks, SHOWN_FUNCTIONS[all ? 'all' : 'brief']),
    threadSection(report, SHOWN_THREADS[all ? 'all' : 'brief']),
    childSection(report, SHOWN_THREADS[all ? 'all' : 'brief']),
    noticeSection(report.scopes),
    footing(report),
  ];
}
