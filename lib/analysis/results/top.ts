// What `framescope top` shows: the last seconds of a program, cheaply enough to be worked out twice a second.
import { getOrAdd } from '../../base/collections.js';
import type { Warning, WarningCode } from '../../base/warnings.js';
import type { Cause } from '../../protocol/causes.js';
import type { Labels } from '../../protocol/labels.js';
import type { MemoryParts } from '../../protocol/memory.js';
import { largestCause, sumParts } from '../../protocol/parts.js';
import type { FollowedProcess, Latest } from '../../recording/latest.js';
import type { ScopeData } from '../../recording/scope-data.js';
import { type CallTable, withoutFailed } from '../../recording/tables.js';
import { threadLabel } from '../../recording/thread-data.js';
import type { Bounds } from '../../recording/window.js';
import type { Namer } from '../../symbols/namer.js';
import { type Limit, reportLimit, tellLimit } from '../findings/limit-words.js';
import { type ExplainedScope, type Late, ScopeCauses } from '../paths/scope-causes.js';
import { type OpenCall, reportOpenCalls } from '../scopes/open-calls.js';
import { Samples } from '../stacks/samples.js';
import { type CallFunctions, functionsOfCall } from '../stacks/stacks-report.js';
import { Distribution } from '../stats/distribution.js';
import { findBusiest } from '../whole-run/children.js';
import { JobKinds } from '../whole-run/job-kinds.js';
import { findLimit } from '../whole-run/limit.js';
import { latestParts } from '../whole-run/memory.js';
import { Queues } from '../whole-run/queues.js';
import { sliceRuns } from '../whole-run/slices.js';
import { type StageReport, StageTotals, reportBusiest } from '../whole-run/stages.js';
import { ThreadWork } from '../whole-run/thread-work.js';
import { distinctThreads } from '../whole-run/threads.js';

const TREND_STEPS = 40;
const MOST = { held: 1_000_000, slowCalls: 1000, listed: 10 };
const LONG_OPEN_NS = 250e6;
const LIVE_WARNINGS: WarningCode[] = ['stuck', 'keep-cut', 'no-black-box', 'thread-lost', 'no-stacks', 'left-alone'];

export interface TopScope {
  name: string;
  device?: string;
  /** Includes calls that failed, or were thinned out or dropped. */
  calls: number;
  failed: number;
  perSecond: number;
  /** Null if no call ended well. */
  p50: number | null;
  p99: number | null;
  /** If it has a budget. */
  late?: Late;
  /** Of a frame scope: what its slow calls lost most to. Without any, where most of its time goes. */
  cause: Cause | null;
  /** The longest call of each equal step of the stretch. Null where none ended. */
  trend: (number | null)[];
}

export interface TopFrame extends CallFunctions {
  scope: string;
  frame: number | string;
  labels: Labels;
  thread: string;
  /** The time since the frame ended. */
  agoNs: number;
  elapsed: number;
  cause: Cause;
}

export interface Top {
  processes: FollowedProcess[];
  /** The figures are of the calls that ended in this last stretch. */
  lastNs: number;
  limit: Limit;
  /** Of all its processes, at their latest looks. */
  memory: MemoryParts;
  /** Most time first. */
  scopes: TopScope[];
  stages: StageReport[];
  bottleneck: string | null;
  tiedStages: string[];
  /** The latest first. */
  slowFrames: TopFrame[];
  /** The calls open for 250 ms or more, and those that a process died in. */
  openCalls: OpenCall[];
  warnings: Warning[];
}

function mainCause(explained: ExplainedScope): Cause | null {
  const { scope, slow, all } = explained;
  if (scope.kind !== 'frames' || all.calls === 0) return null;
  return largestCause(slow.length > 0 ? sumParts(slow.map((call) => explained.excessOf(call))) : all.parts);
}

class ScopeTotals {
  readonly #times = new Distribution(MOST.held);
  readonly #causes: ScopeCauses;
  readonly #longest = new Float64Array(TREND_STEPS).fill(-1);
  #failed = 0;

  constructor(
    readonly scope: ScopeData,
    readonly stretch: Bounds,
  ) {
    const budgetMs = scope.declared?.budgetMs;
    this.#causes = new ScopeCauses(scope, budgetMs && Math.round(1e6 * budgetMs), {
      mostLongCalls: MOST.slowCalls,
      mostHeld: Infinity,
    });
  }

  add(table: CallTable): void {
    const { start, elapsed, length } = table;
    const { sinceNs, untilNs } = this.stretch;
    for (let row = 0; row < length; row++) {
      const step = Math.floor((TREND_STEPS * (start[row] + elapsed[row] - sinceNs)) / (untilNs + 1 - sinceNs));
      if (elapsed[row] > this.#longest[step]) this.#longest[step] = elapsed[row];
    }
    this.#causes.add(table);
    const succeeded = withoutFailed(table);
    this.#times.add(succeeded.elapsed);
    this.#failed += length - succeeded.length;
  }

  finish(): { shown: TopScope; explained: ExplainedScope; totalNs: number } {
    const [times, { name, device, thinned, dropped }] = [this.#times.finish(), this.scope];
    const [explained, calls] = [this.#causes.finish(times), (times?.count ?? 0) + this.#failed + thinned + dropped];
    const shown = {
      name,
      device,
      calls,
      failed: this.#failed,
      perSecond: (1e9 * calls) / Math.max(1, this.stretch.untilNs - this.stretch.sinceNs),
      p50: times?.p50 ?? null,
      p99: times?.p99 ?? null,
      late: explained.late,
      cause: mainCause(explained),
      trend: Array.from(this.#longest, (ns) => (ns < 0 ? null : ns)),
    };
    return { shown, explained, totalNs: times?.total ?? Infinity };
  }
}

function latestSlowFrames(scopes: ExplainedScope[], samples: Samples, nowNs: number): TopFrame[] {
  return scopes
    .flatMap((explained) =>
      explained.slow.map((call) => ({ explained, call, agoNs: nowNs - call.start - call.elapsed })),
    )
    .sort((a, b) => a.agoNs - b.agoNs)
    .slice(0, MOST.listed)
    .map(({ explained, call, agoNs }) => ({
      scope: call.scope.name,
      frame: call.frame,
      labels: call.labels,
      thread: threadLabel(samples.recording.threads[call.thread]),
      agoNs: Math.max(0, agoNs),
      elapsed: call.elapsed,
      cause: explained.causeOf(call),
      ...functionsOfCall(samples, call),
    }));
}

export function makeTop({ recording, stretch, processes }: Latest, namer: Namer): Top {
  const totals = new Map<ScopeData, ScopeTotals>();
  const totalsOf = (scope: ScopeData): ScopeTotals => getOrAdd(totals, scope, () => new ScopeTotals(scope, stretch));
  const stageTotals = new StageTotals(recording.stages);
  const [samples, threads] = [new Samples(recording, namer), distinctThreads(recording)];
  const slices = sliceRuns(recording, threads);
  const [queues, jobKinds] = [new Queues(recording, slices), new JobKinds(samples)];
  for (const { calls, intervals } of recording.read([...recording.scopes, ...recording.stages])) {
    for (const [scope, table] of calls) {
      totalsOf(scope).add(table);
      for (const each of [queues, jobKinds]) each.add(scope, table);
    }
    for (const [stage, table] of intervals) stageTotals.add(stage, table);
  }
  // A scope whose one call is stuck is listed too.
  for (const { scope } of recording.openCalls) totalsOf(scope);
  const scopes = [...totals.values()].map((each) => each.finish()).sort((a, b) => b.totalNs - a.totalNs || 0);
  const [stages, explained] = [stageTotals.finish(), scopes.map((each) => each.explained)];
  const busiest = findBusiest(recording, stages);
  const whole = { recording, slices, queues, scopes: explained, stages, bottlenecks: busiest, keepsTime: false };
  return {
    processes,
    lastNs: stretch.untilNs - stretch.sinceNs,
    limit: reportLimit(tellLimit(whole, findLimit(whole), new ThreadWork(samples, jobKinds, threads, slices), samples)),
    memory: latestParts(recording),
    scopes: scopes.map(({ shown }) => shown),
    stages,
    ...reportBusiest(busiest),
    slowFrames: latestSlowFrames(explained, samples, stretch.untilNs),
    openCalls: reportOpenCalls(samples).filter(({ openNs, state }) => openNs >= LONG_OPEN_NS || state === 'died'),
    warnings: recording.warnings.filter(({ code }) => LIVE_WARNINGS.includes(code)),
  };
}
