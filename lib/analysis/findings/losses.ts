// Turns slow calls and slow journeys into losses, each with its cause.

import { sumBy } from '../../base/collections.js';
import type { Stats } from '../../base/stats.js';
import type { Cause } from '../../protocol/causes.js';
import type { Recording, ScopeData } from '../../recording/model.js';
import { scopeTitle } from '../scopes/call-rows.js';
import type { Failures } from '../scopes/failures.js';
import { type Call, overlapNs } from '../paths/call.js';
import type { OtherThreads } from '../paths/other-threads.js';
import type { ExplainedScope } from '../paths/scope-causes.js';
import type { JudgedStall, Stalls } from '../paths/stalls.js';
import type { ExplainedJourney, Holdup } from '../paths/journeys/journey.js';
import type { Samples } from '../stacks/samples.js';

// What warming up shows as.
const WARM_UP_CAUSES: Cause[] = ['cpu', 'gc', 'sleep', 'awaited', 'unknown'];
// What more data makes longer.
const WORK_CAUSES: Cause[] = ['cpu', 'sleep', 'awaited', 'unknown'];
// A field explains a time if it grew by this share of the time's growth.
const LEAST_PROPORTION = 0.6;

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
  frames: (number | string)[];
  lostNs: number;
  /** The call in which it was lost. It may be of another scope than the subject. */
  call: Call;
  /** `wait` is time between two steps of a journey that nothing explains. */
  cause: Cause | 'wait';
  /** A field by which the frame is simply bigger, and by how much. */
  bigger?: { field: string; ratio: number };
  /** The other thread whose collector it waited for. */
  pausedThread?: number;
  /** It only queued among the frames that had piled up during a stall. */
  isBacklog?: boolean;
  holdup?: Holdup;
  stalls: JudgedStall[];
}

export interface ScopeFacts {
  failures: Failures;
  explained: ExplainedScope;
  metrics: Record<string, Stats | null>;
  interval: Stats | null;
}

export interface Evidence {
  recording: Recording;
  scopes: Map<ScopeData, ScopeFacts>;
  journeys: ExplainedJourney[];
  stalls: Stalls;
  others: OtherThreads;
  samples: Samples;
}

/** The field must account for the time, both beside the median frame and beside one that is nearly as large. */
function biggerBy(call: Call, { metrics }: ScopeFacts): Loss['bigger'] {
  for (const [field, value] of call.fields) {
    const [sizes, times] = [metrics[field], metrics.elapsed];
    if (!sizes || !times || !(sizes.p50 > 0)) continue;
    const [ratio, timeRatio] = [value / sizes.p50, call.elapsed / times.p50];
    const explains = (key: 'p50' | 'p90'): boolean =>
      value / sizes[key] >= LEAST_PROPORTION * (call.elapsed / times[key]);
    if (ratio >= Math.max(Math.min(2, timeRatio), 1.25) && explains('p50') && explains('p90')) return { field, ratio };
  }
  return undefined;
}

function diagnose(call: Call, { scopes, others, stalls }: Evidence): Omit<Loss, 'subject' | 'frames' | 'lostNs'> {
  const facts = scopes.get(call.scope) as ScopeFacts;
  const cause = facts.explained.causeOf(call);
  const isWaiting = cause === 'awaited' || cause === 'sleep';
  // A worker that is slow to answer has a stall of its own, and that is the same time.
  const elsewhere = (isWaiting ? others.beside(call.thread) : [])
    .flatMap((thread) => stalls.during(thread, call))
    .filter((stall) => overlapNs(stall, call) >= stall.elapsed / 2);
  const loss = { call, cause, stalls: [...stalls.during(call.thread, call), ...elsewhere] };
  const pause = isWaiting ? others.longestPauseDuring(call) : undefined;
  if (pause && pause.ns >= (call.elapsed - facts.explained.ordinaryNs) / 2)
    return { ...loss, cause: 'gc', pausedThread: pause.thread };
  return { ...loss, bigger: WORK_CAUSES.includes(cause) ? biggerBy(call, facts) : undefined };
}

function isStartup({ call, cause, bigger }: Loss, { scopes }: Evidence): boolean {
  const { ordinaryCalls, isWarmUp } = (scopes.get(call.scope) as ScopeFacts).explained;
  return ordinaryCalls > 0 && !bigger && (cause === 'wait' || WARM_UP_CAUSES.includes(cause)) && isWarmUp(call);
}

export function lossesOfScope({ explained }: ScopeFacts, evidence: Evidence, calls = explained.slow): Loss[] {
  const { scope, slow, late, all, hasAllSlow, ordinaryNs } = explained;
  const subject = {
    name: scopeTitle(scope),
    frames: all.calls,
    slowFrames: late?.calls ?? slow.length,
    hasBudget: late !== undefined,
    isPartial: !hasAllSlow,
  };
  return calls
    .map((call) => ({ subject, frames: [call.frame], lostNs: call.elapsed - ordinaryNs, ...diagnose(call, evidence) }))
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
      const { frames, lostNs, waited, call } = holdup;
      return {
        subject,
        frames,
        lostNs,
        holdup,
        ...(waited ? diagnoseWait(holdup, evidence) : diagnose(call, evidence)),
      };
    })
    .filter((loss) => slowFrames === report.frames || !isStartup(loss, evidence));
}
