// Turns slow calls and slow journeys into losses, each with its cause.

import { sumBy } from '../../base/collections.js';
import type { Stats } from '../../base/stats.js';
import type { Cause } from '../../protocol/causes.js';
import { overlapNs } from '../../recording/critical-path.js';
import type { Recording, ScopeData } from '../../recording/model.js';
import { scopeTitle } from '../scopes/call-rows.js';
import type { Failures } from '../scopes/failures.js';
import type { Samples } from '../stacks/samples.js';
import { BIGGER } from '../findings/thresholds.js';
import type { Call } from './call.js';
import type { ExplainedJourney, Holdup } from './journeys/journey.js';
import type { ExplainedScope } from './scope-causes.js';
import type { JudgedStall, Stalls } from './stalls.js';
import type { PlacedStep } from './steps.js';

// What warming up shows as.
const WARM_UP_CAUSES: Cause[] = ['cpu', 'gc', 'sleep', 'awaited', 'unknown'];
// What more data makes longer.
const WORK_CAUSES: Cause[] = ['cpu', 'sleep', 'awaited', 'unknown'];

/** A scope or a journey, as a finding speaks of it. */
export interface Subject {
  name: string;
  frames: number;
  /** How many were late, or without a budget slow. */
  slowFrames: number;
  hasBudget: boolean;
  /** There were too many slow ones to hold, so the counts and times of findings are lower bounds. */
  isPartial: boolean;
}

export interface Loss {
  subject: Subject;
  /** Its own, if that was slow, and those that only queued behind it. */
  frames: (number | string)[];
  queued: (number | string)[];
  lostNs: number;
  /** The call in which it was lost. It may be of another scope than the subject. */
  call: Call;
  /** `wait` is time between two steps of a journey that nothing explains. */
  cause: Cause | 'wait';
  /** A field by which the frame is simply bigger, and by how much. */
  bigger?: { field: string; ratio: number };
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
}

export interface Evidence {
  recording: Recording;
  scopes: Map<ScopeData, ScopeFacts>;
  journeys: ExplainedJourney[];
  stalls: Stalls;
  samples: Samples;
}

/** The field must account for the time, both beside the median frame and beside one that is nearly as large. */
function biggerBy(call: Call, { metrics }: ScopeFacts): Loss['bigger'] {
  for (const [field, value] of call.fields) {
    const [sizes, times] = [metrics[field], metrics.elapsed];
    if (!sizes || !times || !(sizes.p50 > 0)) continue;
    const [ratio, timeRatio] = [value / sizes.p50, call.elapsed / times.p50];
    const explains = (key: 'p50' | 'p90'): boolean =>
      value / sizes[key] >= BIGGER.proportion * (call.elapsed / times[key]);
    if (
      ratio >= Math.max(Math.min(BIGGER.sureRatio, timeRatio), BIGGER.leastRatio) &&
      explains('p50') &&
      explains('p90')
    )
      return { field, ratio };
  }
  return undefined;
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
): Pick<Loss, 'call' | 'cause' | 'step' | 'stalls' | 'bigger' | 'pausedThread'> {
  const facts = scopes.get(call.scope) as ScopeFacts;
  const cause = facts.explained.causeOf(call);
  const step = call.path && facts.explained.usualSteps.culpritIn(call.path.steps, cause);
  const task = step && [...step.within, step.step].findLast(({ kind }) => kind === 'task');
  const worker = task && threadNear(recording, call, task.tid);
  return {
    call,
    cause,
    step,
    // A worker that is slow to answer has a stall of its own, and that is the same time.
    stalls: [call.thread, worker].flatMap((thread) => (thread === undefined ? [] : stalls.during(thread, call))),
    bigger: WORK_CAUSES.includes(cause) ? biggerBy(call, facts) : undefined,
    pausedThread: cause === 'gc' ? worker : undefined,
  };
}

function isStartup({ call, cause, bigger, step }: Loss, { scopes }: Evidence): boolean {
  const { ordinaryCalls, isWarmUp } = (scopes.get(call.scope) as ScopeFacts).explained;
  // A task that queues behind no other waits for its worker to start.
  const isWaitForStart =
    cause === 'wait' || (cause === 'thread-pool' && step?.step.kind === 'task' && !step.step.behind);
  return ordinaryCalls > 0 && !bigger && (isWaitForStart || WARM_UP_CAUSES.includes(cause)) && isWarmUp(call);
}

export function lossesOfScope({ explained }: ScopeFacts, evidence: Evidence): Loss[] {
  const { scope, slow, late, all, hasAllSlow, ordinaryNs } = explained;
  const subject = {
    name: scopeTitle(scope),
    frames: all.calls,
    slowFrames: late?.calls ?? slow.length,
    hasBudget: late !== undefined,
    isPartial: !hasAllSlow,
  };
  return slow
    .map((call): Loss => ({
      subject,
      frames: [call.frame],
      queued: [],
      lostNs: call.elapsed - ordinaryNs,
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
    frames: report.frames,
    slowFrames,
    hasBudget: report.late !== undefined,
    isPartial,
  };
  return holdups
    .map((holdup): Loss => {
      const { frame, frames, lostNs, waited, call } = holdup;
      return {
        subject,
        frames: frames.filter((each) => each === frame),
        queued: frames.filter((each) => each !== frame),
        lostNs,
        holdup,
        ...(waited ? diagnoseWait(holdup, evidence) : diagnose(call, evidence)),
      };
    })
    .filter((loss) => slowFrames === report.frames || !isStartup(loss, evidence));
}
