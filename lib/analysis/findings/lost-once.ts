// Scopes enclose one another, and journeys enclose scopes. This gives each stretch of lost time to one loss.
import { groupBy, partitionPoint, sumBy } from '../../base/collections.js';
import { type Call, overlapNs } from '../paths/call.js';
import type { ExplainedJourney } from '../paths/journeys/journey.js';
import { lossesWithBacklogs } from './backlogs.js';
import { type Evidence, type Loss, lossesOfJourney } from './losses.js';

// So many slow calls that begin during another are looked at, as the places where that one lost its time.
const MOST_NEIGHBOURS = 256;
// Unrelated scopes may share ids, so a call on another thread must account for this much of the loss.
const LEAST_SHARE_ELSEWHERE = 0.75;

const isWaiting = ({ cause, pausedThread }: Loss): boolean =>
  cause === 'awaited' || cause === 'sleep' || pausedThread !== undefined;

/** Whether `inner` is where `outer`'s time went: as the same frame, or by holding its thread. */
function explains(inner: Loss, outer: Loss): boolean {
  const [small, large] = [inner.call, outer.call];
  if (small.scope === large.scope || small.run !== large.run || small.elapsed > large.elapsed) return false;
  const isSameFrame = small.frame === large.frame;
  const isRelated =
    small.thread === large.thread
      ? isSameFrame || !small.isSpan
      : isSameFrame && isWaiting(outer) && inner.lostNs >= LEAST_SHARE_ELSEWHERE * outer.lostNs;
  return isRelated && overlapNs(small, large) >= small.elapsed / 2;
}

/** Gives a function that finds those of these losses which explain another. */
function searchInside(losses: Loss[]): (outer: Loss) => Loss[] {
  const byStart = losses.toSorted((a, b) => a.call.start - b.call.start);
  const firstFrom = (timeNs: number): number =>
    partitionPoint(byStart.length, (index) => byStart[index].call.start < timeNs);
  return (outer) => {
    const first = firstFrom(outer.call.start);
    return byStart
      .slice(first, Math.min(firstFrom(outer.call.start + outer.call.elapsed), first + MOST_NEIGHBOURS))
      .filter((inner) => explains(inner, outer));
  };
}

function withReasonOf({ subject, frames, lostNs, stalls, call }: Loss, inner: Loss): Loss {
  const isElsewhere = inner.cause === 'gc' && inner.call.thread !== call.thread;
  const pausedThread = inner.pausedThread ?? (isElsewhere ? inner.call.thread : undefined);
  return { ...inner, subject, frames, lostNs, pausedThread, stalls: [...stalls, ...inner.stalls] };
}

/** A slow call inside a slow call is one loss. It stays with the outer one if that is the same frame or is late. */
function withoutNested(losses: Loss[]): Loss[] {
  const [insideOf, gone] = [searchInside(losses), new Set<Loss>()];
  // For an outer call that keeps the loss, the innermost one, which has the reason.
  const told = new Map<Loss, Loss>();
  for (const outer of losses.toSorted((a, b) => a.call.elapsed - b.call.elapsed)) {
    const inside = insideOf(outer).filter((inner) => !gone.has(inner));
    if (sumBy(inside, ({ lostNs }) => lostNs) < outer.lostNs / 2 || inside.length === 0) continue;
    const main = inside.reduce((most, inner) => (inner.lostNs > most.lostNs ? inner : most));
    if (main.call.frame !== outer.call.frame && (main.subject.hasBudget || !outer.subject.hasBudget)) {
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
      return inner ? withReasonOf(loss, inner) : loss;
    });
}

const frameOf = ({ run }: Call, frame: number | string): string => `${run} ${frame}`;
const callOf = (call: Call): string => `${frameOf(call, call.frame)} ${call.scope.name}`;

/**
 * A journey's loss stands for the slow call in which it was lost, for those inside that call, and for those that
 * waited for its frames. A slow call in another of its steps keeps its own loss, which the journey's gives up.
 */
function settle({ scopes }: ExplainedJourney, own: Loss[], ofScopes: Loss[]): Loss[] {
  const inside = new Set(own.flatMap(searchInside(ofScopes)));
  const [calls, stalled] = [new Set(own.map(({ call }) => callOf(call))), new Set(own.flatMap(({ stalls }) => stalls))];
  const byFrame = new Map(own.flatMap((loss) => loss.frames.map((frame) => [frameOf(loss.call, frame), loss])));
  return ofScopes.filter((loss) => {
    const { call, cause, stalls } = loss;
    if (calls.has(callOf(call)) || inside.has(loss)) return false;
    if (cause === 'event-loop' && stalls.some((stall) => stalled.has(stall))) return false;
    const whole = byFrame.get(frameOf(call, call.frame));
    if (!whole?.holdup || overlapNs(call, whole.holdup.stretch) < call.elapsed / 2) return true;
    if (!scopes.includes(call.scope))
      return cause !== 'awaited' && cause !== 'event-loop' && loss.pausedThread === undefined;
    whole.lostNs = Math.max(0, whole.lostNs - loss.lostNs);
    return true;
  });
}

export function findLosses(evidence: Evidence): Loss[] {
  let ofScopes = [...evidence.scopes.values()].flatMap((facts) => lossesWithBacklogs(facts, evidence));
  const ofJourneys: Loss[][] = [];
  for (const journey of evidence.journeys.filter(({ growth }) => !growth)) {
    // Two journeys may share a step, and then the first has its losses.
    const taken = groupBy(ofJourneys.flat(), ({ call }) => callOf(call));
    const own = lossesOfJourney(journey, evidence).filter(({ call }) => !taken.has(callOf(call)));
    ofScopes = settle(journey, own, ofScopes);
    ofJourneys.push(own);
  }
  return [...ofJourneys.flat(), ...withoutNested(ofScopes)];
}
