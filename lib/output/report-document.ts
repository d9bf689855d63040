import { join as shellCommand } from 'shlex';
import { scopeTitle } from '../analysis/call-rows.js';
import { type Folded, foldTables } from '../analysis/fold.js';
import { keyOrder, threadNamesOf } from '../analysis/match.js';
import { keysAt } from '../analysis/pairing.js';
import type { Report, ScopeReport } from '../analysis/report.js';
import { groupBy, sumBy } from '../base/collections.js';
import { counted } from '../base/words.js';
import type { Recording } from '../recording/model.js';
import { figure, frameCell, type Panel, type Section, type Table } from './document.js';
import { formatCount, formatPercent, formatterOf, formatTime } from './format.js';
import { drawCharts, frameCharts } from './frame-charts.js';
import { detailedScopes, overviewSections } from './overview.js';
import { pipelineSections } from './pipeline-document.js';
import {
  correlationTable,
  markedIf,
  remarksPanel,
  SHOWN_STATS,
  statsCells,
  whatIfTable,
  windowLines,
} from './shared-tables.js';

const SHOWN_THREADS = 12;
const SHOWN_COLUMNS = 6;

function heading({ processes, window }: Report): Section {
  const lines = processes
    .slice(0, 1)
    .flatMap(({ command, cpu, cores, kernel, node }) => [
      shellCommand(command),
      `${cpu}, ${counted(cores, 'core')}, Linux ${kernel}, Node ${node}`,
    ]);
  return { panels: [{ verbatim: [...lines, ...windowLines(window)] }] };
}

function label(scope: ScopeReport, metric: string): string {
  return Object.hasOwn(scope.estimates, metric) ? `${metric} ~` : metric;
}

function statsTable(scope: ScopeReport): Table {
  const rows = Object.entries(scope.metrics).flatMap(([name, stats]) =>
    stats ? [[label(scope, name), ...statsCells(stats, formatterOf(name))]] : [],
  );
  return { header: ['', ...SHOWN_STATS], rows };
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

function pauseRemarks({ gc }: ScopeReport): string[][] {
  const remarks = [
    gc?.calls && `paused ${counted(gc.calls, 'call')} for ${formatTime(gc.pausedNs)} of their time`,
    gc?.unobserved &&
      `unknown for the last ${counted(gc.unobserved, 'call')}, because Node tells of it only when the event loop turns`,
  ].filter(Boolean);
  return remarks.length > 0 ? [['garbage collection', remarks.join('; ')]] : [];
}

function caveats(scope: ScopeReport): Panel {
  return remarksPanel([
    ...Object.entries(scope.unavailable).map(([name, reason]) => [name, `not measured: ${reason}`]),
    ...Object.entries(scope.missing).map(([name, { calls, reason }]) => [
      name,
      `missing for ${counted(calls, 'call')}: ${reason}`,
    ]),
    ...Object.entries(scope.estimates).map(([name, { calls, reason }]) => [
      name,
      `~ an estimate for ${counted(calls, 'call')}, ${reason}`,
    ]),
    ...Object.entries(scope.notes),
    ...pauseRemarks(scope),
  ]);
}

function slowestTable(scope: ScopeReport): Table {
  const { slowest, runs } = scope;
  const names = Object.keys(scope.metrics)
    .filter((name) => name !== 'elapsed' && scope.metrics[name])
    .slice(0, SHOWN_COLUMNS);
  const hasPauses = slowest.some(({ gcNs }) => gcNs);
  return {
    title: 'Slowest frames',
    header: [
      'frame',
      ...(runs > 1 ? ['run'] : []),
      'thread',
      'elapsed',
      ...(hasPauses ? ['GC'] : []),
      ...names.map((name) => label(scope, name)),
    ],
    textColumns: 0,
    rows: slowest.map(({ frame, run, thread, elapsed, gcNs = null, values }) => [
      frameCell(frame, thread),
      ...(runs > 1 ? [figure(run, String)] : []),
      thread,
      figure(elapsed, formatTime),
      ...(hasPauses ? [figure(gcNs, formatTime)] : []),
      ...names.map((name) => figure(values[name] ?? null, formatterOf(name))),
    ]),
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

function scopeSection(scope: ScopeReport, isForPage: boolean, chart?: Panel): Section {
  const marks = scope.marks > 0 ? ` and ${counted(scope.marks, 'mark')}` : '';
  const ofFrames = [
    slowestTable(scope),
    whatIfTable(scope.whatIf, false, isForPage),
    correlationTable("What goes with time (Pearson's r)", scope.correlations),
  ];
  return {
    title: `${scopeTitle(scope)}: ${counted(scope.calls, 'call')}${marks} in ${counted(scope.runs, 'run')}`,
    panels: [
      statsTable(scope),
      derivedTable(scope),
      caveats(scope),
      ...(chart ? [chart] : []),
      ...(scope.kind === 'frames' ? ofFrames : []),
    ],
  };
}

function threadSection({ threads, processes }: Report): Section {
  const rows = [
    ...groupBy(
      threads.filter(({ cpuNs }) => cpuNs !== null),
      ({ name }) => name,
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
  const more = rows.length > SHOWN_THREADS ? [[`and ${counted(rows.length - SHOWN_THREADS, 'more name')}`]] : [];
  const childNs = sumBy(processes, ({ childCpuNs }) => childCpuNs ?? 0);
  const notes =
    childNs > 0 ? [`Child processes used ${formatTime(childNs)}, which their parent's counters leave out.`] : [];
  return {
    title: 'CPU time by thread name',
    panels: [
      { header: ['', 'threads', 'CPU time'], rows, brief: [...rows.slice(0, SHOWN_THREADS), ...more] },
      { notes },
    ],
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

function pageSections({ scopes }: Report, recording: Recording): Section[] {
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
    ...detailed.map((scope) => scopeSection(scope, true, drawn.get(scope))),
  ];
}

/** With the recording it is for the page, and has charts. */
export function reportDocument(report: Report, recording?: Recording): Section[] {
  const scopes = recording ? pageSections(report, recording) : report.scopes.map((scope) => scopeSection(scope, false));
  return [heading(report), ...scopes, ...pipelineSections(report), threadSection(report)];
}
