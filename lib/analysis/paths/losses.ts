// Turns slow calls and slow journeys into losses, each with its cause.

import { sumBy } from '../../base/collections.js';
import type { Stats } from '../../base/stats.js';
import { overlapNs } from '../../base/stretches.js';
import { counted } from '../../base/words.js';
import { type Cause, WORK_CAUSES } from '../../protocol/causes.js';
import { partOf } from '../../protocol/parts.js';
import type { Recording } from '../../recording/model.js';
import { isRequests, type ScopeData, scopeTitle } from '../../recording/scope-data.js';
import type { MeasuredCadence } from '../scopes/cadence.js';
import type { CallExtents } from '../scopes/call-extents.js';
import type { Failures } from '../scopes/failures.js';
import type { Scenes } from '../scopes/scenes.js';
import type { Samples } from '../stacks/samples.js';
import type { FoundLimit } from '../whole-run/limit.js';
import type { Queues } from '../whole-run/queues.js';
import type { Slice } from '../whole-run/slices.js';
import type { Call, ExactCall } from './call.js';
import type { ExplainedJourney, Holdup } from './journeys/journey.js';
import type { ExplainedScope } from './scope-causes.js';
import { type Bigger, biggerBy } from './sizes.js';
import type { JudgedStall, Stalls } from './stalls.js';
import type { PlacedStep } from './steps.js';
import type { CostlyKinds } from './yardsticks.js';

// The causes that a program's warm-up can show as.
const WARM_UP_CAUSES: Cause[] = ['cpu', 'gc', 'sleep', 'awaited', 'unknown'];

/** A scope or a journey, as a finding speaks of it. */
export interface Subject {
  name: string;
  /** `40 requests`, or `60 frames of video:decode`. */
  counted: string;
  /** How many frames were late or, without a budget, slow. */
  slowFrames: number;
  hasBudget: boolean;
  /** There were too many slow ones to hold, so the counts and times of findings are lower bounds. */
  isPartial: boolean;
}

export interface Loss {
  subject: Subject;
  /** `frames` has the loss's own frame, if that was slow. `queued` has the frames that only queued behind it. */
  frames: ExactCall[];
  queued: ExactCall[];
  lostNs: number;
  /** The subject's slow call. In a journey, it is the same as `call`. */
  own: Call;
  /** The call in which the time was lost. It may belong to another scope than the subject. */
  call: Call;
  /** `wait` is time between two steps of a journey that nothing explains. */
  cause: Cause | 'wait';
  /** A field by which the frame is simply bigger, and by how much. */
  bigger?: Bigger;
  /** Set if the call is slow only because its kind is slow as a whole. */
  costly?: CostlyKinds;
  /** Its size or its place in a video calls for that time, or too little is known of it to blame it. */
  isBlameless?: boolean;
  /** The worker whose collector it waited for. */
  pausedThread?: number;
  /** The step of its call that has most of that cause beyond the usual. */
  step?: PlacedStep;
  /** It only queued among the calls that began as its loop caught up after a stall. */
  isBacklog?: boolean;
  holdup?: Holdup;
  stalls: JudgedStall[];
}

export interface ScopeFacts {
  failures: Failures;
  explained: ExplainedScope;
  metrics: Record<string, Stats | null>;
  scenes: Scenes | undefined;
}

export interface Evidence {
  recording: Recording;
  scopes: Map<ScopeData, ScopeFacts>;
  journeys: ExplainedJourney[];
  stalls: Stalls;
  samples: Samples;
  cadences: Map<ScopeData, MeasuredCadence>;
  extents: CallExtents;
  slices: Slice[];
  queues: Queues;
  limit: FoundLimit;
  /** Of all runs together. Infinity where that is unknown. */
  elapsedNs: number;
}

export const countedCalls = (scope: ScopeData, calls: number): string =>
  scope.declared?.meaning?.noun
    ? counted(calls, scope.declared.meaning.noun)
    : `${counted(calls, 'frame')} of ${scopeTitle(scope)}`;

/** Why a call's own work took longer: its size, its kind, or its place in a video. */
function reasonForWork(
  call: Call,
  { explained, metrics, scenes }: ScopeFacts,
): Pick<Loss, 'bigger' | 'costly' | 'isBlameless'> {
  if (scenes?.isDelayed === true || scenes?.isInCostly(call.labels)) return { isBlameless: true };
  const { yardsticks, scope } = explained;
  // A request's step says more than its route does.
  if (isRequests(scope)) return {};
  // The first long calls of an addon's function are only timed, so they have no causes to blame.
  if (scope.declared?.meaning?.isIncidental && partOf(call.parts, 'unknown') === call.elapsed)
    return { isBlameless: true };
  const [costly, kind] = [yardsticks.costlyKindsOf(call), yardsticks.isSlow(call) ? yardsticks.of(call) : undefined];
  const bigger = biggerBy(call, kind?.elapsed ?? metrics.elapsed, kind?.sizes ?? metrics);
  // A program's own label may only name a large input, so there the size is the better reason.
  if (costly && (scope.declared?.meaning ?? !bigger)) return { costly };
  const around = bigger?.isOrdinary && scope.declared?.meaning && yardsticks.costlyKindsAround(call);
  return around ? { costly: around } : { bigger, isBlameless: bigger?.isOrdinary };
}

/** The thread of a call's process that has this id. */
export function threadNear({ threads }: Recording, { thread }: Call, tid: number | undefined): number | undefined {
  const { run, pass, pid } = threads[thread];
  const found = threads.findLastIndex(
    (each) => each.tid === tid && each.pid === pid && each.run === run && each.pass === pass,
  );
  return found < 0 ? undefined : found;
}

function diagnose(
  call: Call,
  { scopes, stalls, recording }: Evidence,
): Omit<Loss, 'subject' | 'frames' | 'queued' | 'lostNs' | 'own'> {
  const facts = scopes.get(call.scope) as ScopeFacts;
  const cause = facts.explained.causeOf(call);
  const step = call.path && facts.explained.usualSteps.culpritIn(call.path.steps, cause);
  const task = step && [...step.within, step.step].findLast(({ kind }) => kind === 'task');
  const worker = task && threadNear(recording, call, task.tid);
  return {
    call,
    cause,
    step,
    // A worker that is slow to answer has a stall of its own, which is the same lost time.
    stalls: [call.thread, worker].flatMap((thread) => (thread === undefined ? [] : stalls.during(thread, call))),
    ...(WORK_CAUSES.includes(cause) && reasonForWork(call, facts)),
    pausedThread: cause === 'gc' ? worker : undefined,
  };
}

function isStartup({ call, cause, bigger, costly, step }: Loss, { scopes }: Evidence): boolean {
  const { ordinaryCalls, isWarmUp } = (scopes.get(call.scope) as ScopeFacts).explained;
  // A task that queues behind no other waits for its worker to start.
  const isWaitForStart =
    cause === 'wait' ||
    step?.step.kind === 'start' ||
    (cause === 'thread-pool' && step?.step.kind === 'task' && !step.step.behind);
  return (
    ordinaryCalls > 0 && !bigger && !costly && (isWaitForStart || WARM_UP_CAUSES.includes(cause)) && isWarmUp(call)
  );
}

export function lossesOfScope({ explained }: ScopeFacts, evidence: Evidence): Loss[] {
  const { scope, slow, late, all, hasAllSlow } = explained;
  const subject = {
    name: scopeTitle(scope),
    counted: countedCalls(scope, all.calls),
    slowFrames: late?.calls ?? slow.length,
    hasBudget: late !== undefined,
    isPartial: !hasAllSlow,
  };
  return slow
    .map((call): Loss => ({
      subject,
      frames: [call],
      queued: [],
      lostNs: call.elapsed - explained.ordinaryNsFor(call),
      own: call,
      ...diagnose(call, evidence),
    }))
    .filter((loss) => !isStartup(loss, evidence));
}

/** A wait before a step is explained if that step's thread was stalled for most of it. */
function diagnoseWait({ call, stepNs }: Holdup, { stalls }: Evidence): Pick<Loss, 'call' | 'cause' | 'stalls'> {
  const wait = { start: call.start - stepNs, elapsed: stepNs };
  const during = stalls.during(call.thread, wait).filter(({ elapsed, inFramesNs }) => inFramesNs < elapsed / 2);
  const isStalled = sumBy(during, (stall) => overlapNs(stall, wait)) >= stepNs / 2;
  return isStalled ? { call, cause: 'event-loop', stalls: during } : { call, cause: 'wait', stalls: [] };
}

export function lossesOfJourney({ report, holdups, slowFrames }: ExplainedJourney, evidence: Evidence): Loss[] {
  const isPartial = sumBy(holdups, ({ frames }) => frames.length) < slowFrames;
  const subject = {
    name: report.name,
    counted: `${counted(report.frames, 'frame')} of ${report.name}`,
    slowFrames,
    hasBudget: report.late !== undefined,
    isPartial,
  };
  return holdups
    .map((holdup): Loss => {
      const { frame, frames, lostNs, waited, call } = holdup;
      return {
        subject,
        frames: frames.filter((each) => each.frame === frame),
        queued: frames.filter((each) => each.frame !== frame),
        lostNs,
        holdup,
        own: call,
        ...(waited ? diagnoseWait(holdup, evidence) : diagnose(call, evidence)),
      };
    })
    .filter((loss) => slowFrames === report.frames || !isStartup(loss, evidence));
}
