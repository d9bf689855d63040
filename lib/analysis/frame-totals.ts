// The part of a scope's report that needs a frame's passes joined, or its runs folded.
import { getOrAdd } from '../base/collections.js';
import { largestRows } from '../base/select.js';
import { orNull } from '../base/stats.js';
import { type Recording, type ScopeData, threadLabel } from '../recording/model.js';
import { frameKey } from '../recording/tables.js';
import { type Correlation, correlationsOf } from './correlation.js';
import { type Derived, DerivedMetrics } from './derived.js';
import { Distribution } from './distribution.js';
import { foldRuns } from './fold.js';
import type { MetricsReport } from './metric-totals.js';
import { ELAPSED, type JoinedRun } from './passes.js';
import type { Pauses } from './pauses.js';
import { type Pairs, Ranking } from './ranking.js';
import { whatIf, type WhatIf } from './what-if.js';

const SLOWEST_CALLS = 10;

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

export interface FramesReport {
  derived: Record<string, Derived>;
  slowest: SlowCall[];
  /** These two are of frames, each folded over the runs by its median. */
  whatIf: WhatIf[];
  correlations: Correlation[];
}

export class FrameTotals {
  readonly #derived: DerivedMetrics;
  readonly #ranking: Ranking;
  /** By run: what any of its passes has. */
  readonly #metricNames = new Map<number, Set<string>>();
  #slowest: SlowCall[] = [];

  /** `times` is the distribution of the frames' times, if that is gathered anyway. */
  constructor(
    readonly recording: Recording,
    scope: ScopeData,
    readonly pauses: Pauses | undefined,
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
    const rows = largestRows(table.elapsed, SLOWEST_CALLS, this.#slowest.at(SLOWEST_CALLS - 1)?.elapsed);
    const calls = Array.from(rows, (row) => ({
      frame: frameKey(table.frame[row], table.frameRest?.[row]),
      run: table.run,
      thread: threadLabel(this.recording.threads[table.thread[row]]),
      elapsed: table.elapsed[row],
      gcNs: this.pauses && orNull(this.pauses.ofCall(table, row)),
      values: Object.fromEntries(names.map((name) => [name, orNull(values.get(name)?.[row] ?? NaN)])),
    }));
    this.#slowest = [...this.#slowest, ...calls].sort((a, b) => b.elapsed - a.elapsed).slice(0, SLOWEST_CALLS);
  }

  finish({ metrics, estimates }: MetricsReport): FramesReport {
    const ranking = this.#ranking;
    const names = new Set([...this.#metricNames.values()].flatMap((ofRun) => [...ofRun]));
    return {
      derived: this.#derived.finish(Object.keys(estimates)),
      slowest: this.#slowest,
      whatIf: whatIf('time', ranking, ranking.amountIn(100)),
      correlations: [...names].flatMap((name) => (metrics[name] ? correlationsOf(ranking, name) : [])),
    };
  }
}
