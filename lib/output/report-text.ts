import type { Report, ScopeReport } from '../analysis/report.js';
import { counted } from '../analysis/scope-warnings.js';
import { groupBy, sumBy } from '../collections.js';
import { formatCount, formatMetric, formatPercent, formatTime } from './format.js';
import { paragraph, printable, sections, shellWords, table } from './terminal.js';

const SHOWN_STATS = ['total', 'mean', 'std', 'min', 'p50', 'p95', 'p99', 'max'] as const;
const SHOWN_THREADS = 12;
const SHOWN_COLUMNS = 6;

function heading({ processes }: Report): string[] {
  const first = processes.at(0);
  if (!first) return [];
  const { command, cpu, cores, kernel, node } = first;
  return [
    printable(shellWords(command)),
    printable(`${cpu}, ${counted(cores, 'core')}, Linux ${kernel}, Node ${node}`),
  ];
}

function label(scope: ScopeReport, metric: string): string {
  return Object.hasOwn(scope.estimates, metric) ? `${metric} ~` : metric;
}

function statsTable(scope: ScopeReport): string[] {
  const rows = Object.entries(scope.metrics).flatMap(([name, stats]) =>
    stats ? [[label(scope, name), ...SHOWN_STATS.map((key) => formatMetric(name, stats[key]))]] : [],
  );
  return rows.length === 0 ? [] : table([['', ...SHOWN_STATS], ...rows]);
}

function derivedTable({ derived }: ScopeReport): string[] {
  const rows = Object.entries(derived).map(([name, { formula, overall, perCall, estimated }]) => {
    const format = name.includes('-rate') ? formatPercent : formatCount;
    return [estimated ? `${name} ~` : name, formula, ...[overall, perCall.min, perCall.p50, perCall.max].map(format)];
  });
  return rows.length === 0 ? [] : table([['', '', 'overall', 'min', 'p50', 'max'], ...rows], 2);
}

/** Each thing that a reader must know of a metric, said once for all that it holds for. */
export function caveats(scope: ScopeReport): string[] {
  const remarks = [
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
  ];
  return [...groupBy(remarks, ([, remark]) => remark)].map(
    ([remark, named]) => `${named.map(([name]) => name).join(', ')}: ${remark}.`,
  );
}

function slowestTable(scope: ScopeReport): string[] {
  const { slowest, runs } = scope;
  if (scope.kind !== 'frames' || slowest.length === 0) return [];
  const names = Object.keys(slowest[0].values)
    .filter((name) => scope.metrics[name])
    .slice(0, SHOWN_COLUMNS);
  const rows = slowest.map(({ frame, run, thread, elapsed, values }) => [
    String(frame),
    ...(runs > 1 ? [String(run)] : []),
    thread,
    formatTime(elapsed),
    ...names.map((name) => formatMetric(name, values[name] ?? null)),
  ]);
  const header = [
    'frame',
    ...(runs > 1 ? ['run'] : []),
    'thread',
    'elapsed',
    ...names.map((name) => label(scope, name)),
  ];
  return ['  Slowest frames', ...table([header, ...rows], 0)];
}

function scopeSection(scope: ScopeReport): string[] {
  const marks = scope.marks > 0 ? ` and ${counted(scope.marks, 'mark')}` : '';
  const title = printable(`${scope.name}: ${counted(scope.calls, 'call')}${marks} in ${counted(scope.runs, 'run')}`);
  return sections(
    [title, ...statsTable(scope)],
    derivedTable(scope),
    caveats(scope).flatMap((caveat) => paragraph(caveat, '  ', '    ')),
    slowestTable(scope),
  );
}

function threadSection({ threads }: Report): string[] {
  const byName = [
    ...groupBy(
      threads.filter(({ cpuNs }) => cpuNs !== null),
      ({ name }) => name,
    ),
  ]
    .map(([name, alike]) => ({ name, alike, cpuNs: sumBy(alike, ({ cpuNs }) => cpuNs ?? 0) }))
    .sort((a, b) => b.cpuNs - a.cpuNs);
  if (byName.length === 0) return [];
  const rows = byName
    .slice(0, SHOWN_THREADS)
    .map(({ name, alike, cpuNs }) => [
      name,
      counted(alike.length, 'thread'),
      `${alike.some(({ cpuIsLowerBound }) => cpuIsLowerBound) ? 'at least ' : ''}${formatTime(cpuNs)}`,
    ]);
  const more =
    byName.length > SHOWN_THREADS
      ? [`  and ${counted(byName.length - SHOWN_THREADS, 'more name')}, which --json lists`]
      : [];
  return ['CPU time by thread name', ...table(rows), ...more];
}

export function reportText(report: Report): string[] {
  return sections(heading(report), ...report.scopes.map(scopeSection), threadSection(report));
}
