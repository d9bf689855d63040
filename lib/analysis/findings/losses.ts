// Turns slow calls and slow journeys into losses, so that each stretch of lost time belongs to one of them.

import { partitionPoint, sumBy } from '../../base/collections.js';
import type { Stats } from '../../base/stats.js';
import type { Cause } from '../../protocol/causes.js';
import type { Recording, ScopeData } from '../../recording/model.js';
import { scopeTitle } from '../call-rows.js';
import { overlapNs } from '../causes/call.js';
import type { OtherThreads } from '../causes/other-threads.js';
import type { ExplainedScope } from '../causes/scope-causes.js';
import type { JudgedStall, Stalls } from '../causes/stalls.js';
import type { Call } from '../causes/call.js';
import type { ExplainedJourney, Holdup } from '../journeys/journey.js';

// A program's first calls compile its code and fill its caches, which shows as one of these.
const WARM_UP_CAUSES: Cause[] = ['cpu', 'gc', 'sleep', 'awaited', 'unknown'];
// What more data makes longer.
const WORK_CAUSES: Cause[] = ['cpu', 'sleep', 'awaited', 'unknown'];
// So many slow calls that begin during another are looked at, as the places where that one lost its time.
const MOST_NEIGHBOURS = 256;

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
  holdup?: Holdup;
  stalls: JudgedStall[];
}

export interface ScopeFacts {
  explained: ExplainedScope;
  metrics: Record<string, Stats | null>;
}

export interface Evidence {
  recording: Recording;
  scopes: Map<ScopeData, ScopeFacts>;
  journeys: ExplainedJourney[];
  stalls: Stalls;
  others: OtherThreads;
}

/** Large values must be about as rare as slow frames are, and account for the time. */
function biggerBy(call: Call, { explained, metrics }: ScopeFacts): Loss['bigger'] {
  const timeRatio = call.elapsed / explained.ordinaryNs;
  const isRare = explained.slow.length < explained.all.calls / 20;
  for (const [field, value] of call.fields) {
    const { p50 = 0, p75 = 0, p90 = 0 } = metrics[field] ?? {};
    const ratio = value / p50;
    if (p50 > 0 && ratio >= Math.max(Math.min(2, timeRatio), timeRatio / 2, 1.25) && value >= (isRare ? p90 : p75))
      return { field, ratio };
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

/** A thread's first call of a scope, and the spans that began before that one ended. */
function warmUpTest({ slow, ordinaryCalls }: ExplainedScope): (call: Call) => boolean {
  const firstEnds = new Map(
    slow.filter(({ index }) => index === 0).map(({ thread, start, elapsed }) => [thread, start + elapsed]),
  );
  return ({ index, thread, start }) => ordinaryCalls > 0 && (index === 0 || start < (firstEnds.get(thread) ?? 0));
}

function isStartup({ call, cause, bigger }: Loss, isWarmUp: (call: Call) => boolean): boolean {
  return (
    call.scope.declared !== undefined &&
    !bigger &&
    (cause === 'wait' || WARM_UP_CAUSES.includes(cause)) &&
    isWarmUp(call)
  );
}

function lossesOfScope({ explained }: ScopeFacts, evidence: Evidence): Loss[] {
  const { scope, slow, late, all, hasAllSlow, ordinaryNs } = explained;
  const subject = {
    name: scopeTitle(scope),
    frames: all.calls,
    slowFrames: late?.calls ?? slow.length,
    hasBudget: late !== undefined,
    isPartial: !hasAllSlow,
  };
  const isWarmUp = warmUpTest(explained);
  return slow
    .map((call) => ({ subject, frames: [call.frame], lostNs: call.elapsed - ordinaryNs, ...diagnose(call, evidence) }))
    .filter((loss) => !isStartup(loss, isWarmUp));
}

/** A wait before a step is explained if that step's thread was stalled for most of it. */
function diagnoseWait({ call, stepNs }: Holdup, { stalls }: Evidence): Pick<Loss, 'call' | 'cause' | 'stalls'> {
  const wait = { start: call.start - stepNs, elapsed: stepNs };
  const during = stalls.during(call.thread, wait).filter(({ elapsed, inFramesNs }) => inFramesNs < elapsed / 2);
  const isStalled = sumBy(during, (stall) => overlapNs(stall, wait)) >= stepNs / 2;
  return isStalled ? { call, cause: 'event-loop', stalls: during } : { call, cause: 'wait', stalls: [] };
}

function lossesOfJourney({ report, holdups, slowFrames }: ExplainedJourney, evidence: Evidence): Loss[] {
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
    .filter(
      (loss) => !isStartup(loss, ({ index, elapsed }) => index === 0 && elapsed > 0 && slowFrames < report.frames),
    );
}

/** Whether `inner` is where most of `outer`'s time went: as the same frame, or by holding its thread. */
function explains(inner: Loss, outer: Loss): boolean {
  const [small, large] = [inner.call, outer.call];
  if (small.scope === large.scope || small.run !== large.run || small.elapsed > large.elapsed) return false;
  const isRelated = small.frame === large.frame || (small.thread === large.thread && !small.isSpan);
  return isRelated && overlapNs(small, large) >= small.elapsed / 2;
}

/** A slow call inside a slow call is one loss. It stays with the outer one if that is the same frame or is late. */
function withoutNested(losses: Loss[]): Loss[] {
  const byStart = losses.toSorted((a, b) => a.call.start - b.call.start);
  const gone = new Set<Loss>();
  // For an outer call that keeps the loss, the innermost one, which has the reason.
  const told = new Map<Loss, Loss>();
  const firstFrom = (timeNs: number): number =>
    partitionPoint(byStart.length, (index) => byStart[index].call.start < timeNs);
  for (const outer of losses.toSorted((a, b) => a.call.elapsed - b.call.elapsed)) {
    const { start, elapsed, frame } = outer.call;
    const inside = byStart
      .slice(firstFrom(start), Math.min(firstFrom(start + elapsed), firstFrom(start) + MOST_NEIGHBOURS))
      .filter((inner) => !gone.has(inner) && explains(inner, outer));
    if (sumBy(inside, ({ lostNs }) => lostNs) < outer.lostNs / 2 || inside.length === 0) continue;
    const main = inside.reduce((most, inner) => (inner.lostNs > most.lostNs ? inner : most));
    if (main.call.frame !== frame && (main.subject.hasBudget || !outer.subject.hasBudget)) {
      gone.add(outer);
      continue;
    }
    for (const inner of inside) gone.add(inner);
    told.set(outer, told.get(main) ?? main);
  }
  return losses
    .filter((loss) => !gone.has(loss))
    .map((loss) => {
      const inner = told.get(loss);
      return inner
        ? {
            ...inner,
            subject: loss.subject,
            frames: loss.frames,
            lostNs: loss.lostNs,
            stalls: [...loss.stalls, ...inner.stalls],
          }
        : loss;
    });
}

export function findLosses(evidence: Evidence): Loss[] {
  const ofJourneys = evidence.journeys
    .filter(({ growth }) => !growth)
    .flatMap((journey) => lossesOfJourney(journey, evidence));
  // A journey's loss stands for the slow call in which it was lost.
  const keyOf = ({ scope, run, frame }: Call): string => `${run} ${frame} ${scope.name}`;
  const taken = new Map(ofJourneys.toReversed().map((loss) => [keyOf(loss.call), loss]));
  const ofScopes = [...evidence.scopes.values()].flatMap((facts) => lossesOfScope(facts, evidence));
  const stalled = new Set(ofJourneys.flatMap(({ stalls }) => stalls));
  const isTold = ({ call, stalls, cause }: Loss): boolean =>
    taken.has(keyOf(call)) || (cause === 'event-loop' && stalls.some((stall) => stalled.has(stall)));
  return [...taken.values(), ...withoutNested(ofScopes.filter((loss) => !isTold(loss)))];
}
