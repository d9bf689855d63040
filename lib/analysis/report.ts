import { getOrAdd, groupBy, sumBy } from '../base/collections.js';
import type { Warning } from '../base/warnings.js';
import { countCalls, type DeviceFit, type ProcessData, type Recording, type ScopeData } from '../recording/model.js';
import type { CallTable, Execution } from '../recording/tables.js';
import type { Window } from '../recording/window.js';
import { inBuckets } from './buckets.js';
import { valuesToHold } from './distribution.js';
import { type FramesReport, FrameTotals } from './frame-totals.js';
import { type GaugeReport, GaugeTotals } from './gauges.js';
import { threadNamesOf } from './match.js';
import { type MetricsReport, MetricTotals } from './metric-totals.js';
import { firstPassTest, joinedRuns } from './passes.js';
import { type GcReport, Pauses, PauseTotals } from './pauses.js';
import { nestedTotals } from './recursion.js';
import { approximationWarnings, noCallsWarnings, recordingWarnings } from './scope-warnings.js';
import { findBottlenecks, type StageReport, StageTotals, unseenStages } from './stages.js';

export interface ScopeReport extends MetricsReport, FramesReport {
  name: string;
  device?: string;
  kind: ScopeData['kind'];
  calls: number;
  runs: number;
  dropped: number;
  /** Of the calls, those that `maxOverhead` left without a record. */
  thinned: number;
  marks: number;
  gc?: GcReport;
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
  /** Present if only a part of the recording was read. */
  window?: Window;
  scopes: ScopeReport[];
  stages: StageReport[];
  gauges: GaugeReport[];
  devices: DeviceFit[];
  bottleneck: string | null;
  /** Stages that are about equally busy, so that none alone is the bottleneck. */
  tiedStages: string[];
  threads: ThreadReport[];
  processes: ProcessData[];
  warnings: Warning[];
}

/** The calls of a scope with several runs or passes must be matched, which takes a walk of its own. */
const needsMatching = ({ executions }: ScopeData): boolean => executions.length > 1;

class ScopeReporter {
  readonly #metrics: MetricTotals;
  readonly #isFirstPass: (execution: Execution) => boolean;
  readonly #gc: PauseTotals | undefined;
  #frames: FrameTotals | undefined;

  constructor(
    readonly recording: Recording,
    readonly scope: ScopeData,
    readonly pauses: Pauses | undefined,
    readonly threadNames: string[],
    readonly mostHeld: number,
  ) {
    this.#metrics = new MetricTotals(scope, mostHeld);
    this.#isFirstPass = firstPassTest(scope.executions);
    this.#gc = pauses && new PauseTotals(pauses);
  }

  addCalls(table: CallTable): void {
    this.#metrics.add(table);
    if (this.#isFirstPass(table)) this.#gc?.add(table);
    if (!needsMatching(this.scope)) this.addFrames([table], this.mostHeld);
  }

  addFrames(tables: CallTable[], mostHeld: number): void {
    this.#framesHolding(mostHeld).add(joinedRuns(tables, this.threadNames));
  }

  #framesHolding(mostHeld: number): FrameTotals {
    const times = needsMatching(this.scope) ? undefined : this.#metrics.times;
    return (this.#frames ??= new FrameTotals(this.recording, this.scope, this.pauses, mostHeld, times));
  }

  finish(): ScopeReport {
    const { name, device, kind, executions, others, dropped, thinned } = this.scope;
    const [called, marked] = [executions.filter(this.#isFirstPass), others.filter(firstPassTest(others))];
    const { recurses } = this.scope;
    const measured = this.#metrics.finish(recurses ? nestedTotals(this.recording, this.scope) : undefined);
    const { derived, slowest, ...explained } = this.#framesHolding(this.mostHeld).finish(measured);
    return {
      name,
      device,
      kind,
      calls: sumBy(called, ({ calls }) => calls) + thinned,
      runs: called.length || marked.length,
      dropped,
      thinned,
      marks: sumBy(marked, ({ records }) => records),
      ...measured,
      derived,
      slowest,
      gc: this.#gc?.finish(),
      ...explained,
      // Speeding up nested calls would save the same time several times over.
      ...(recurses && { whatIf: [] }),
    };
  }
}

function reportThreads({ threads, window }: Recording): ThreadReport[] {
  const firstPass = new Map<number, number>();
  for (const { run, pass } of threads) firstPass.set(run, Math.min(pass, firstPass.get(run) ?? pass));
  // Two versions of framescope in one process each list its threads.
  const listed = groupBy(
    // A thread without time in a window may not have lived then.
    threads.filter(({ run, pass, pid, cpuNs }) => pid !== null && pass === firstPass.get(run) && (!window || cpuNs)),
    ({ run, pid, tid }) => `${run} ${pid} ${tid}`,
  );
  return [...listed.values()]
    .map((alike) => alike.find(({ named }) => named) ?? alike[0])
    .map(({ tid, name, cpuNs, cpuIsLowerBound, pid, run }) => ({ tid, name, cpuNs, cpuIsLowerBound, pid, run }));
}

export function makeReport(recording: Recording): Report {
  const toMatch = inBuckets([recording], recording.scopes.filter(needsMatching), (scope) => [scope]);
  const mostHeld = valuesToHold(sumBy(recording.scopes, countCalls), recording.scopes.length);
  const [pauses, threadNames] = [new Pauses(recording), threadNamesOf(recording)];
  const reporters = new Map<ScopeData, ScopeReporter>();
  const reporterOf = (scope: ScopeData): ScopeReporter =>
    getOrAdd(reporters, scope, () => {
      const isWatched = recording.processes.length > 0 && scope.device === undefined;
      return new ScopeReporter(recording, scope, isWatched ? pauses : undefined, threadNames, mostHeld);
    });
  const [stageTotals, gaugeTotals] = [new StageTotals(recording.stages), new GaugeTotals(recording.gauges)];

  for (const portion of recording.read([...recording.scopes, ...recording.stages, ...recording.gauges])) {
    for (const [scope, table] of portion.calls) reporterOf(scope).addCalls(table);
    for (const [stage, table] of portion.intervals) stageTotals.add(stage, table);
    for (const [gauge, table] of portion.gauges) gaugeTotals.add(gauge, table);
  }
  const finished = new Map<ScopeData, ScopeReport>();
  for (const { item: scope, tables, mostHeld: held, isLast } of toMatch) {
    reporterOf(scope).addFrames(tables[0], held);
    // Finishing lets the columns go before the next scope's are read.
    if (isLast) finished.set(scope, reporterOf(scope).finish());
  }

  const scopes = recording.scopes.map((scope) => finished.get(scope) ?? reporterOf(scope).finish());
  const [stages, gauges] = [stageTotals.finish(), gaugeTotals.finish()];
  const busiest = findBottlenecks(stages);
  const allStats = [...scopes.flatMap(({ metrics }) => Object.values(metrics)), ...gauges.map(({ stats }) => stats)];
  return {
    window: recording.window,
    scopes,
    stages,
    bottleneck: busiest.length === 1 ? busiest[0] : null,
    tiedStages: busiest.length > 1 ? busiest : [],
    gauges,
    devices: recording.devices,
    threads: reportThreads(recording),
    processes: recording.processes,
    warnings: [
      ...recordingWarnings(recording),
      ...unseenStages(recording, stages),
      ...(scopes.length + stages.length === 0 ? noCallsWarnings(recording) : []),
      ...approximationWarnings([...allStats, ...scopes.flatMap(({ whatIf }) => whatIf)]),
    ],
  };
}
