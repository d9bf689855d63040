// Everything that the report says of one scope.
import { sumBy } from '../../base/collections.js';
import type { Stats } from '../../base/stats.js';
import { causeColumn, type Causes } from '../../protocol/causes.js';
import type { Labels } from '../../protocol/labels.js';
import { MISSING_REASONS, THINNED } from '../../protocol/packed-count.js';
import { partOf, totalOfParts } from '../../protocol/parts.js';
import type { Recording } from '../../recording/model.js';
import type { ScopeData } from '../../recording/scope-data.js';
import { type CallTable, type Execution, withoutFailed } from '../../recording/tables.js';
import { LEAST_CALLS } from '../findings/thresholds.js';
import { namedCauses } from '../paths/call.js';
import type { ScopeFacts } from '../paths/losses.js';
import type { NestedCalls } from '../paths/nested-calls.js';
import { type ExplainedScope, type Late, ScopeCauses } from '../paths/scope-causes.js';
import { type BusyThreads, busyThreadsIn } from '../stacks/busy-threads.js';
import type { Samples } from '../stacks/samples.js';
import { MOST_FUNCTIONS } from '../stacks/stacks-report.js';
import { type HotFunction, hotFunctions } from '../stacks/stacks.js';
import type { Cadence } from './cadence.js';
import { Failures } from './failures.js';
import { type FramesReport, FrameTotals } from './frame-totals.js';
import { Intervals } from './intervals.js';
import { type MetricsReport, MetricTotals } from './metric-totals.js';
import { ELAPSED, firstPassTest, joinedRuns } from './passes.js';
import { type GcReport, Pauses, PauseTotals } from './pauses.js';
import { nestedTotals } from './recursion.js';
import { SceneTotals } from './scenes.js';

export interface ScopeReport extends MetricsReport, FramesReport {
  name: string;
  device?: string;
  kind: ScopeData['kind'];
  calls: number;
  /** Of the calls, those that threw or gave an error. The times and counts leave them out. */
  failed: number;
  runs: number;
  dropped: number;
  /** Of the calls, those that `maxOverhead` left without a record. */
  thinned: number;
  marks: number;
  gc?: GcReport;
  /** Of a frame scope: where the time of all its calls went. */
  causes?: Causes;
  /** With stacks, the other threads that worked for its calls. */
  busyThreads?: BusyThreads[];
  /** If it has a budget. */
  late?: Late;
  /**
   * What its late calls, or without a budget its slow ones, took beyond an ordinary one. Absent if it cannot be judged.
   */
  lost?: { ns: number; isLowerBound: boolean };
  /** The ids of the late frames, slowest first, and at most 1,000. */
  lateFrames?: (number | string)[];
  /** From one call's start to the next, on any thread. Null without two starts. */
  interval: Stats | null;
  /** Its kinds of call, by the labels that they share. Most calls first. */
  groups: { labels: Labels; calls: number; elapsed: Stats }[];
  /** Its codec holds several pictures at once, so a call's time is not one picture's. */
  isDelayed?: true;
  /** If its calls come at a steady period, or one is declared. */
  cadence?: Cadence;
  /** The hot functions of all its calls, for a frame scope with stacks. */
  functions?: HotFunction[];
}

const MOST_LATE_FRAMES = 1000;

/** What the scopes of one report share. */
export interface ReportContext {
  recording: Recording;
  pauses: Pauses;
  nested: NestedCalls;
  samples: Samples;
  threadNames: string[];
  /** How many values a scope's statistics may hold, and how many of its longest calls. */
  mostHeld: number;
  mostLongCalls: number;
  /** How many slowest frames are listed. */
  limit: number;
}

/** Adds the causes that are missing or estimated to the metrics' notes, where readers look for such things. */
function withCauseNotes(measured: MetricsReport, { scope, all }: ExplainedScope): MetricsReport {
  const { causes } = scope;
  if (scope.kind !== 'frames') return measured;
  const [unavailable, estimates] = [{ ...measured.unavailable }, { ...measured.estimates }];
  for (const [cause, reason] of causes.unseen) unavailable[causeColumn(cause)] = reason;
  if (partOf(all.parts, 'unknown') > 0) unavailable[causeColumn('unknown')] ??= whyUnknown(scope);
  for (const [cause, reason] of causes.inferred)
    if (partOf(all.parts, cause) > 0) estimates[causeColumn(cause)] = { calls: all.calls, reason };
  return { ...measured, unavailable, estimates };
}

function whyUnknown({ causes, device, declared, metrics }: ScopeData): string {
  if (device !== undefined) return 'work on a device has no causes';
  if (!declared) return 'the CSV file does not say where this time went';
  const isThinned = [...metrics.values()].some(({ missingBecause }) => missingBecause.has(MISSING_REASONS[THINNED]));
  return [
    declared.meaning?.isIncidental && 'a function is only timed until it has shown that its calls are long',
    'the thread neither ran nor waited, as when a hypervisor or an interrupt has its CPU',
    causes.inferred.has('awaited') && 'its thread was held in the middle of a span that has no links',
    isThinned && 'maxOverhead left calls unsplit',
    causes.unseen.get('sleep'),
    causes.unseen.get('awaited'),
  ]
    .filter(Boolean)
    .join('; or ');
}

function lostIn(explained: ExplainedScope): ScopeReport['lost'] {
  const { scope, late, all, slow, hasAllSlow } = explained;
  if (!late && (scope.kind !== 'frames' || all.calls < LEAST_CALLS)) return undefined;
  return {
    ns: Math.round(sumBy(slow, (call) => call.elapsed - explained.ordinaryNsFor(call))),
    isLowerBound: !hasAllSlow,
  };
}

/** The calls of a scope with several runs or passes must be matched, which takes a walk of its own. */
export const needsMatching = ({ executions }: ScopeData): boolean => executions.length > 1;

export class ScopeReporter {
  readonly #metrics: MetricTotals;
  readonly #causes: ScopeCauses;
  readonly #intervals: Intervals;
  readonly #scenes: SceneTotals;
  readonly #failures = new Failures();
  readonly #isFirstPass: (execution: Execution) => boolean;
  readonly #pauses: Pauses | undefined;
  readonly #gc: PauseTotals | undefined;
  #frames: FrameTotals | undefined;

  constructor(
    readonly context: ReportContext,
    readonly scope: ScopeData,
    budgetNs: number | undefined,
  ) {
    this.#metrics = new MetricTotals(scope, context.mostHeld);
    this.#causes = new ScopeCauses(scope, budgetNs, context);
    this.#scenes = new SceneTotals(context.recording, scope);
    this.#intervals = new Intervals(context.mostHeld, context.recording.gaps);
    this.#isFirstPass = firstPassTest(scope.executions);
    this.#pauses = context.recording.processes.length > 0 && scope.device === undefined ? context.pauses : undefined;
    this.#gc = this.#pauses && new PauseTotals(this.#pauses);
  }

  addCalls(table: CallTable): void {
    this.#metrics.add(table);
    if (this.#isFirstPass(table))
      for (const totals of [this.#gc, this.#causes, this.#intervals, this.#scenes, this.#failures]) totals?.add(table);
    if (!needsMatching(this.scope)) this.addFrames([table], this.context.mostHeld);
  }

  addFrames(tables: CallTable[], mostHeld: number): void {
    this.#framesHolding(mostHeld).add(joinedRuns(tables.map(withoutFailed), this.context.threadNames));
  }

  #framesHolding(mostHeld: number): FrameTotals {
    const times = needsMatching(this.scope) ? undefined : this.#metrics.times;
    return (this.#frames ??= new FrameTotals(
      this.context.recording,
      this.scope,
      this.#pauses,
      this.context.limit,
      mostHeld,
      times,
    ));
  }

  finish(): ScopeFacts & { report: ScopeReport } {
    const { name, device, kind, executions, others, dropped, thinned } = this.scope;
    const [called, marked] = [executions.filter(this.#isFirstPass), others.filter(firstPassTest(others))];
    const { recurses } = this.scope;
    const measured = this.#metrics.finish(recurses ? nestedTotals(this.context.recording, this.scope) : undefined);
    const explained = this.#causes.finish(measured.metrics[ELAPSED]);
    const { derived, slowest, ...ranked } = this.#framesHolding(this.context.mostHeld).finish(
      measured,
      explained,
      this.context,
    );
    const [{ samples }, scenes] = [this.context, this.#scenes.finish()];
    const report = {
      name,
      device,
      kind,
      calls: sumBy(called, ({ calls }) => calls) + thinned,
      failed: this.#failures.calls,
      runs: called.length || marked.length,
      dropped,
      thinned,
      marks: sumBy(marked, ({ records }) => records),
      ...withCauseNotes(measured, explained),
      causes: kind === 'frames' && explained.all.calls > 0 ? namedCauses(this.scope, explained.all.parts) : undefined,
      busyThreads: busyThreadsIn(
        samples.ofScope(this.scope),
        totalOfParts(explained.all.parts),
        samples.recording.threads,
      ),
      late: explained.late,
      lost: lostIn(explained),
      lateFrames: explained.late && explained.slow.slice(0, MOST_LATE_FRAMES).map(({ frame }) => frame),
      interval: this.#intervals.finish(),
      groups: explained.yardsticks.kinds.all.map(({ labels, elapsed }) => ({ labels, calls: elapsed.count, elapsed })),
      isDelayed: scenes?.isDelayed ? (true as const) : undefined,
      derived,
      slowest,
      functions:
        samples.ofScope(this.scope).length > 0
          ? hotFunctions(samples.stacksOfScope(this.scope), MOST_FUNCTIONS)
          : undefined,
      gc: this.#gc?.finish(),
      ...ranked,
      // Speeding up nested calls would save the same time several times over.
      ...(recurses && { whatIf: [] }),
    };
    return { report, explained, metrics: measured.metrics, failures: this.#failures, scenes };
  }
}
