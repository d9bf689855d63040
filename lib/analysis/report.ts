import { groupBy, sumBy } from '../base/collections.js';
import { largestRows } from '../base/select.js';
import { orNull, present, type Stats, statsOf, sum } from '../base/stats.js';
import {
  type CallTable,
  type DeviceFit,
  frameKey,
  type ProcessData,
  type Recording,
  type ScopeData,
  threadLabel,
  type Warning,
} from '../recording/model.js';
import { type Correlation, correlator } from './correlation.js';
import { type Derived, deriveMetrics } from './derived.js';
import { foldRuns } from './fold.js';
import { callsAtOnce, ELAPSED, type JoinedRun, joinedRuns, tablesWith, valuesOf } from './passes.js';
import { type GcReport, pauseFinder, reportPauses } from './pauses.js';
import {
  findBottleneck,
  firstPasses,
  type GaugeReport,
  reportGauges,
  reportStages,
  type StageReport,
  unseenStages,
} from './pipeline.js';
import { recordingWarnings } from './scope-warnings.js';
import { whatIf, type WhatIf } from './what-if.js';

const SLOWEST_CALLS = 10;
const NOTABLE_OVERLAP = 1.05;

export interface SlowCall {
  frame: number | string;
  run: number;
  thread: string;
  elapsed: number;
  /** How long the garbage collector paused it. */
  gcNs?: number | null;
  /** Its events and fields. */
  values: Record<string, number | null>;
}

/** How many of a metric's calls something holds for, and why. */
export interface Caveat {
  calls: number;
  reason: string;
}

export interface ScopeReport {
  name: string;
  device?: string;
  kind: ScopeData['kind'];
  calls: number;
  runs: number;
  dropped: number;
  /** Of the calls, those that `maxOverhead` left without a record. */
  thinned: number;
  marks: number;
  metrics: Record<string, Stats | null>;
  /** Why a metric is `null`. */
  unavailable: Record<string, string>;
  /** Metrics that only some calls lack. */
  missing: Record<string, Caveat>;
  estimates: Record<string, Caveat>;
  notes: Record<string, string>;
  derived: Record<string, Derived>;
  slowest: SlowCall[];
  gc?: GcReport;
  /** These two are of frames, each folded over the runs by its median. */
  whatIf: WhatIf[];
  correlations: Correlation[];
}

export interface ThreadReport {
  tid: number | null;
  name: string;
  cpuNs: number | null;
  cpuIsLowerBound: boolean;
  pid: number | null;
  run: number;
}

export interface Report {
  scopes: ScopeReport[];
  stages: StageReport[];
  gauges: GaugeReport[];
  devices: DeviceFit[];
  bottleneck: string | null;
  threads: ThreadReport[];
  processes: ProcessData[];
  warnings: Warning[];
}

function slowestCalls(recording: Recording, runs: JoinedRun[], paused?: Float64Array[]): SlowCall[] {
  const calls = runs.flatMap(({ first: table, values }, run) =>
    Array.from(largestRows(table.elapsed, SLOWEST_CALLS), (row) => ({
      frame: frameKey(table.frame[row], table.frameRest?.[row]),
      run: table.run,
      thread: threadLabel(recording.threads[table.thread[row]]),
      elapsed: table.elapsed[row],
      gcNs: paused && orNull(paused[run][row]),
      values: Object.fromEntries(
        [...values].flatMap(([name, column]) => (name === ELAPSED ? [] : [[name, orNull(column[row])] as const])),
      ),
    })),
  );
  return calls.sort((a, b) => b.elapsed - a.elapsed).slice(0, SLOWEST_CALLS);
}

function countEstimates(table: CallTable, name: string): number {
  const column = table.columns.get(name);
  return (
    column?.estimates?.reduce((count, why, row) => count + Number(why !== 0 && !Number.isNaN(column.values[row])), 0) ??
    0
  );
}

function reportMetrics(
  scope: ScopeData,
): Pick<ScopeReport, 'metrics' | 'unavailable' | 'missing' | 'estimates' | 'notes'> {
  const metrics = new Map([[ELAPSED, statsOf(...tablesWith(scope, ELAPSED).map(({ elapsed }) => elapsed))]]);
  const [unavailable, notes] = [new Map<string, string>(), new Map<string, string>()];
  const [missing, estimates] = [new Map<string, Caveat>(), new Map<string, Caveat>()];
  if (scope.tables.length === 0)
    unavailable.set(
      ELAPSED,
      scope.thinned + scope.dropped > 0 ? 'every call was thinned out or dropped' : 'no call ended',
    );
  const atOnce = callsAtOnce(scope);
  if (atOnce > NOTABLE_OVERLAP)
    notes.set(
      ELAPSED,
      `calls overlap, ${atOnce.toFixed(1)} at once on average, so their total is more than the time that passed`,
    );
  const joined = (reasons: Set<string>): string => [...reasons].join('; ');

  for (const [name, metric] of scope.metrics) {
    const tables = tablesWith(scope, name);
    const stats = statsOf(...tables.flatMap((table) => valuesOf(table, name) ?? []));
    metrics.set(name, stats);
    const lacking = sumBy(tables, ({ length }) => length) - (stats?.count ?? 0);
    const reason = joined(metric.missingBecause) || 'it was not counted for these calls';
    if (!stats) unavailable.set(name, reason);
    else if (lacking > 0) missing.set(name, { calls: lacking, reason });
    const estimated = sumBy(tables, (table) => countEstimates(table, name));
    if (estimated > 0) estimates.set(name, { calls: estimated, reason: joined(metric.estimatedBecause) });
    if (stats && metric.notes.size > 0) notes.set(name, joined(metric.notes));
  }
  return {
    metrics: Object.fromEntries(metrics),
    unavailable: Object.fromEntries(unavailable),
    missing: Object.fromEntries(missing),
    estimates: Object.fromEntries(estimates),
    notes: Object.fromEntries(notes),
  };
}

function explainTime(
  runs: JoinedRun[],
  measured: ScopeReport['metrics'],
): Pick<ScopeReport, 'whatIf' | 'correlations'> {
  if (runs.length === 0) return { whatIf: [], correlations: [] };
  const { elapsed, metrics } = foldRuns(runs);
  const correlate = correlator(elapsed);
  return {
    whatIf: whatIf('time', elapsed, sum(present(elapsed))),
    correlations: [...metrics].flatMap(([name, metric]) =>
      name !== ELAPSED && measured[name] ? correlate(name, metric.elapsed, metric.values) : [],
    ),
  };
}

function reportScope(
  recording: Recording,
  scope: ScopeData,
  pausesOf: (table: CallTable) => Float64Array,
): ScopeReport {
  const tables = tablesWith(scope, ELAPSED);
  const marks = firstPasses(scope.marks);
  const runs = joinedRuns(recording, scope);
  const isWatched = recording.processes.length > 0 && scope.device === undefined;
  const paused = isWatched ? runs.map(({ first }) => pausesOf(first)) : undefined;
  const measured = reportMetrics(scope);
  return {
    name: scope.name,
    device: scope.device,
    kind: scope.kind,
    calls: sumBy(tables, ({ length }) => length) + scope.thinned,
    runs: tables.length || marks.length,
    dropped: scope.dropped,
    thinned: scope.thinned,
    marks: sumBy(marks, ({ length }) => length),
    ...measured,
    derived: deriveMetrics(runs, Object.keys(measured.metrics), Object.keys(measured.estimates)),
    slowest: slowestCalls(recording, runs, paused),
    gc: paused && reportPauses(paused),
    ...explainTime(runs, measured.metrics),
  };
}

function reportThreads({ threads }: Recording): ThreadReport[] {
  const firstPass = new Map<number, number>();
  for (const { run, pass } of threads) firstPass.set(run, Math.min(pass, firstPass.get(run) ?? pass));
  // Two versions of framescope in one process each list its threads.
  const listed = groupBy(
    threads.filter(({ run, pass, pid }) => pid !== null && pass === firstPass.get(run)),
    ({ run, pid, tid }) => `${run} ${pid} ${tid}`,
  );
  return [...listed.values()]
    .map((alike) => alike.find(({ named }) => named) ?? alike[0])
    .map(({ tid, name, cpuNs, cpuIsLowerBound, pid, run }) => ({ tid, name, cpuNs, cpuIsLowerBound, pid, run }));
}

export function makeReport(recording: Recording): Report {
  const warnings = recordingWarnings(recording);
  const stages = reportStages(recording);
  warnings.push(...unseenStages(recording, stages));
  const pausesOf = pauseFinder(recording);
  if (recording.scopes.length + stages.length === 0) {
    warnings.push({
      code: 'no-calls',
      message: 'No scope was called during the capture. Wrap the work in a range or a frame scope.',
    });
  }
  return {
    scopes: recording.scopes.map((scope) => reportScope(recording, scope, pausesOf)),
    stages,
    bottleneck: findBottleneck(stages),
    gauges: reportGauges(recording),
    devices: recording.devices,
    threads: reportThreads(recording),
    processes: recording.processes,
    warnings,
  };
}
