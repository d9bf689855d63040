// The part of a scope's report that needs a frame's passes joined, or its runs folded.
import { getOrAdd } from '../../base/collections.js';
import { largestRows } from '../../base/select.js';
import { orNull } from '../../base/stats.js';
import type { Cause, Causes } from '../../protocol/causes.js';
import type { Labels } from '../../protocol/labels.js';
import { partOf } from '../../protocol/parts.js';
import type { Recording } from '../../recording/model.js';
import type { ScopeData } from '../../recording/scope-data.js';
import { threadLabel } from '../../recording/thread-data.js';
import { foldRuns } from '../compare/fold.js';
import { type Call, callAt, namedCauses } from '../paths/call.js';
import { threadNear } from '../paths/losses.js';
import type { NestedCalls } from '../paths/nested-calls.js';
import type { ExplainedScope } from '../paths/scope-causes.js';
import { placeSteps, reportSteps, type StepReport } from '../paths/steps.js';
import { type BusyThreads, busyThreadsIn } from '../stacks/busy-threads.js';
import type { Samples } from '../stacks/samples.js';
import { type CallFunctions, functionsOfCall } from '../stacks/stacks-report.js';
import { type Correlation, correlationsOf } from '../stats/correlation.js';
import { Distribution } from '../stats/distribution.js';
import { type Pairs, Ranking } from '../stats/ranking.js';
import { whatIf, type WhatIf } from '../stats/what-if.js';
import { type Derived, DerivedMetrics } from './derived.js';
import type { MetricsReport } from './metric-totals.js';
import { ELAPSED, type JoinedRun } from './passes.js';
import type { Pauses } from './pauses.js';

export interface SlowCall extends CallFunctions {
  frame: number | string;
  labels: Labels;
  run: number;
  thread: string;
  /** Since its run began. A CSV file may not say. */
  start: number | null;
  elapsed: number;
  causes: Causes;
  /** The one that holds most of its excess over the scope's ordinary calls. */
  cause: Cause;
  /** The pieces of its critical path, longest first. Empty if none is known. */
  steps: StepReport[];
  /** With stacks, the other threads that worked for it. */
  busyThreads?: BusyThreads[];
  /** How long the collector paused a worker while that did a task of this call. */
  workerGc?: { thread: string; ns: number };
  /** How long the garbage collector paused it. */
  gcNs?: number | null;
  /** Its events and fields. */
  values: Record<string, number | null>;
}

export interface FramesReport {
  derived: Record<string, Derived>;
  slowest: SlowCall[];
  /** `whatIf` and `correlations` use each frame's median over the runs. */
  whatIf: WhatIf[];
  correlations: Correlation[];
}

/** What else is known of the time in which a call ran. */
interface Surroundings {
  nested: NestedCalls;
  samples: Samples;
}

export class FrameTotals {
  readonly #derived: DerivedMetrics;
  readonly #ranking: Ranking;
  /** By run: the metrics that any of its passes has. */
  readonly #metricNames = new Map<number, Set<string>>();
  #slowest: (Pick<SlowCall, 'gcNs' | 'values'> & { call: Call })[] = [];

  /** `times` is the distribution of the frames' times, if that is gathered anyway. */
  constructor(
    readonly recording: Recording,
    readonly scope: ScopeData,
    readonly pauses: Pauses | undefined,
    readonly limit: number,
    mostHeld: number,
    times?: Distribution,
  ) {
    this.#derived = new DerivedMetrics([...scope.metrics.keys()], mostHeld, recording.processes.at(0)?.cpu);
    this.#ranking = new Ranking(mostHeld, times);
    for (const { run, metrics } of scope.executions)
      for (const name of metrics) getOrAdd(this.#metricNames, run, () => new Set()).add(name);
  }

  /** Takes some frames, with all their calls in every run. */
  add(runs: JoinedRun[]): void {
    for (const run of runs) {
      this.#derived.add(run.values);
      this.#addSlowest(run);
    }
    const { elapsed, metrics } = foldRuns(runs);
    const pairs: Pairs = new Map();
    for (const [name, metric] of metrics) if (name !== ELAPSED) pairs.set(name, [metric.elapsed, metric.values]);
    this.#ranking.add(elapsed, pairs);
  }

  #addSlowest({ first: table, values }: JoinedRun): void {
    const names = [...(this.#metricNames.get(table.run) ?? [])];
    const rows = largestRows(table.elapsed, this.limit, this.#slowest.at(this.limit - 1)?.call.elapsed);
    const calls = Array.from(rows, (row) => ({
      call: callAt(this.scope, table, row),
      gcNs: this.pauses && orNull(this.pauses.ofCall(table, row)),
      values: Object.fromEntries(names.map((name) => [name, orNull(values.get(name)?.[row] ?? NaN)])),
    }));
    this.#slowest = [...this.#slowest, ...calls].sort((a, b) => b.call.elapsed - a.call.elapsed).slice(0, this.limit);
  }

  #workerGcOf(call: Call): SlowCall['workerGc'] {
    const tasks = placeSteps(call.path?.steps ?? []).flatMap(({ step }) => (step.kind === 'task' ? step : []));
    const task = tasks.sort((a, b) => partOf(b.parts, 'gc') - partOf(a.parts, 'gc')).at(0);
    const [ns, thread] = task ? [partOf(task.parts, 'gc'), threadNear(this.recording, call, task.tid)] : [0];
    return ns > 0 && thread !== undefined ? { thread: threadLabel(this.recording.threads[thread]), ns } : undefined;
  }

  #describe(call: Call, explained: ExplainedScope, { nested, samples }: Surroundings): Omit<SlowCall, 'values'> {
    const { threads } = this.recording;
    const { frame, labels, run, thread, start, elapsed, parts, path } = call;
    return {
      frame,
      labels,
      run,
      thread: threadLabel(threads[thread]),
      start: orNull(start),
      elapsed,
      causes: namedCauses(this.scope, parts),
      cause: explained.causeOf(call),
      steps: reportSteps(path?.steps ?? nested.of(call)),
      busyThreads: busyThreadsIn(samples.ofCall(call) ?? [], elapsed, threads),
      workerGc: this.#workerGcOf(call),
      ...functionsOfCall(samples, call),
    };
  }

  finish({ metrics, estimates }: MetricsReport, explained: ExplainedScope, around: Surroundings): FramesReport {
    const ranking = this.#ranking;
    const names = new Set([...this.#metricNames.values()].flatMap((ofRun) => [...ofRun]));
    return {
      derived: this.#derived.finish(Object.keys(estimates)),
      slowest: this.#slowest.map(({ call, ...measured }) => ({
        ...this.#describe(call, explained, around),
        ...measured,
      })),
      whatIf: whatIf('time', ranking, ranking.amountIn(100)),
      correlations: [...names].flatMap((name) => (metrics[name] ? correlationsOf(ranking, name) : [])),
    };
  }
}
