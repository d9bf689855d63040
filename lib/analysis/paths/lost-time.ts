// Gives each stretch of lost time to one thing: a slow call, a hindrance that holds up all calls, or a stall.
import { groupBy, sumBy } from '../../base/collections.js';
import { overlapNs } from '../../base/stretches.js';
import type { Cause } from '../../protocol/causes.js';
import { labelWords } from '../../protocol/labels.js';
import { partOf } from '../../protocol/parts.js';
import { NOTABLE, STEADY } from '../findings/thresholds.js';
import { isInBatch, isOnlyItsTurn, isPartOfLimit, lengthensRun } from './batches.js';
import { type Blocker, Blockers } from './blockers.js';
import type { Call } from './call.js';
import { type HeldTicks, heldTicks } from './held-ticks.js';
import { type Evidence, type Loss, lossesOfJourney, lossesOfScope } from './losses.js';
import { reasonsOfQueues } from './queues.js';
import type { ExplainedScope } from './scope-causes.js';
import type { JudgedStall } from './stalls.js';
import { isMostlyStartup, withoutStartup } from './starting.js';

// What holds frames up without being their work.
const HINDRANCES: Cause[] = ['gc', 'run-queue', 'throttled', 'event-loop', 'thread-pool'];

export interface Hindrance {
  cause: Cause;
  explained: ExplainedScope;
  lostNs: number;
}

export interface LostTime {
  /** The losses, grouped by subject and reason. */
  groups: Loss[][];
  hindrances: Hindrance[];
  ticks: HeldTicks[];
  /** The stalls that no loss, hindrance or missed tick accounts for. */
  stalls: JudgedStall[];
}

const callOf = ({ scope, thread, index, start }: Call): string => `${thread} ${index} ${start} ${scope.name}`;

/**
 * Whether the outer call keeps a loss that another scope's call holds. A journey does, and so does a call with a label
 * or a budget.
 */
function keepsLoss(outer: Loss, blocker: Loss, isOnlyStep: boolean): boolean {
  if (outer.holdup ?? blocker.holdup) return outer.holdup !== undefined;
  return (
    (isOnlyStep && (outer.call.frame === blocker.call.frame || labelWords(outer.own.labels) !== '')) ||
    (outer.subject.hasBudget && !blocker.subject.hasBudget)
  );
}

/** Merges each loss into the one that accounts for it, and returns those that remain. */
function attributed(losses: Loss[], { recording: { threads }, stalls }: Evidence): Loss[] {
  const blockers = new Blockers(
    losses.filter(({ holdup }) => !holdup?.waited),
    threads,
  );
  const queues = reasonsOfQueues(losses, blockers, stalls);
  const blockersOf = (loss: Loss): Blocker[] => {
    const head = queues.get(loss);
    if (head && 'call' in head) return [{ loss: head, isInside: false }];
    if (head) Object.assign(loss, { cause: 'event-loop', isBacklog: true, stalls: [...loss.stalls, head] });
    return (head ?? loss.holdup?.waited) ? [] : blockers.of(loss);
  };
  const held = losses.map((loss) => [loss, blockersOf(loss)] as const);
  const joined = new Map<Loss, Loss>();
  const rootOf = (loss: Loss): Loss => {
    let root = loss;
    for (let next = joined.get(root); next; next = joined.get(root)) root = next;
    return root;
  };
  const isBehindOtherSubject = (loss: Loss): boolean => {
    const head = queues.get(loss);
    return head !== undefined && 'call' in head && head.subject.name !== loss.subject.name;
  };
  // Inner calls come first, so that an outer one gets the innermost reason. A call that queued behind another's nested
  // call comes last, when that has been given to the call around it.
  held.sort(
    ([a], [b]) => Number(isBehindOtherSubject(a)) - Number(isBehindOtherSubject(b)) || a.call.elapsed - b.call.elapsed,
  );
  for (const [loss, all] of held) {
    const main = all.at(0);
    if (!main || joined.has(loss) || rootOf(main.loss) === loss) continue;
    const root = rootOf(main.loss);
    if (root.subject.name === loss.subject.name) {
      joined.set(loss, root);
      if (main.isInside) continue;
      root.queued.push(...loss.frames, ...loss.queued);
      root.lostNs += loss.lostNs;
      root.stalls.push(...loss.stalls);
    } else if (keepsLoss(loss, root, main.isInside)) {
      for (const blocker of all) if (!blocker.loss.holdup && !joined.has(blocker.loss)) joined.set(blocker.loss, loss);
      const { call, cause, step, bigger, costly, isBlameless, isBacklog } = root;
      const pausedThread = cause === 'gc' && call.thread !== loss.call.thread ? call.thread : root.pausedThread;
      Object.assign(loss, {
        call,
        cause,
        step,
        bigger,
        costly,
        isBlameless,
        isBacklog,
        pausedThread,
        stalls: [...loss.stalls, ...root.stalls],
      });
    } else {
      joined.set(loss, root);
      root.stalls.push(...loss.stalls);
    }
  }
  return losses.filter((loss) => !joined.has(loss));
}

/**
 * A journey's loss stands for the slow call in which it was lost, and for those that the same stalls held. A slow call
 * in another of its steps keeps its own loss, which the journey's gives up.
 */
function allLosses(evidence: Evidence): Loss[] {
  let losses = [...evidence.scopes.values()].flatMap((facts) => lossesOfScope(facts, evidence));
  for (const journey of evidence.journeys.filter(({ growth }) => !growth)) {
    // Two journeys may share a step, and then the first has its losses.
    const taken = new Set(losses.flatMap(({ holdup, call }) => (holdup ? callOf(call) : [])));
    const own = lossesOfJourney(journey, evidence).filter(({ call }) => !taken.has(callOf(call)));
    const [calls, stalled] = [
      new Set(own.map(({ call }) => callOf(call))),
      new Set(own.flatMap(({ stalls }) => stalls)),
    ];
    const byFrame = new Map(
      own.flatMap((loss) => [...loss.frames, ...loss.queued].map(({ frame }) => [`${loss.call.run} ${frame}`, loss])),
    );
    losses = losses.filter(
      ({ holdup, call, cause, stalls }) =>
        holdup ?? !(calls.has(callOf(call)) || (cause === 'event-loop' && stalls.some((stall) => stalled.has(stall)))),
    );
    for (const { call, lostNs } of losses.filter((loss) => !loss.holdup && journey.scopes.includes(loss.call.scope))) {
      const whole = byFrame.get(`${call.run} ${call.frame}`);
      if (whole?.holdup && 2 * overlapNs(call, whole.holdup.stretch) >= call.elapsed)
        whole.lostNs = Math.max(0, whole.lostNs - lostNs);
    }
    losses.push(...own);
  }
  return attributed(losses, evidence);
}

function isNotable(losses: Loss[], evidence: Evidence): boolean {
  const [[{ subject, own, call, cause, step, holdup }], { scopes, journeys }] = [losses, evidence];
  if (subject.hasBudget) return true;
  if (
    isInBatch(own.scope, evidence) &&
    (isOnlyItsTurn(own.scope, cause, step?.step, evidence) || !lengthensRun(losses, evidence))
  )
    return false;
  if (losses.some(({ lostNs }) => lostNs >= NOTABLE.oneNs)) return true;
  const times = holdup
    ? journeys.find(({ report }) => report.name === subject.name)?.report.latency
    : scopes.get(call.scope)?.metrics.elapsed;
  return sumBy(losses, ({ lostNs }) => lostNs) >= Math.max(NOTABLE.allNs, NOTABLE.share * (times?.total ?? 0));
}

/**
 * The scope that a cause hinders most in all its frames alike. Scopes may enclose one another, so only one is reported.
 */
function hindranceBy(cause: Cause, evidence: Evidence, losses: Loss[]): Hindrance[] {
  const hindered = [...evidence.scopes.values()].flatMap(({ explained }) => {
    const { late, ordinary, ordinaryNs, ordinaryCalls, all } = explained;
    const eachNs = partOf(ordinary, cause);
    const isSteady =
      eachNs >= Math.max(STEADY.leastNsEach, STEADY.share * ordinaryNs) && eachNs * ordinaryCalls >= STEADY.leastNs;
    if (!isSteady || late) return [];
    const step = explained.usualSteps.withMostOf(cause).at(0);
    if (isInBatch(explained.scope, evidence) && isOnlyItsTurn(explained.scope, cause, step, evidence)) return [];
    // A slow call whose loss was merged into another is reported there, so its time is left out here.
    const own = new Set(losses.flatMap((loss) => (loss.cause === cause ? loss.call : [])));
    const joined = explained.slow.filter((call) => !own.has(call));
    const joinedNs = sumBy(joined, (call) => Math.max(0, partOf(explained.excessOf(call), cause)));
    return [{ cause, explained, lostNs: partOf(all.parts, cause) - joinedNs }];
  });
  return hindered.sort((a, b) => b.lostNs - a.lostNs).slice(0, 1);
}

function reasonOf({ subject, cause, call, bigger, costly, pausedThread, step }: Loss): string {
  if (costly) return JSON.stringify([call.scope.name, costly.usual.class, costly.trait]);
  // Only awaited time is told apart by step. A held thread is one reason, whichever step it delayed.
  const route = cause === 'awaited' ? step?.route : undefined;
  return JSON.stringify([subject.name, call.scope.name, bigger?.field ?? [cause, route], pausedThread === undefined]);
}

export function attributeLostTime(evidence: Evidence, stalls: JudgedStall[]): LostTime {
  const all = allLosses(evidence);
  const { samples } = evidence;
  const isStartup = ({ call, cause, stalls: held }: Loss): boolean =>
    cause === 'event-loop'
      ? held.length > 0 && held.every((stall) => isMostlyStartup(samples.ofStall(stall) ?? [], true))
      : (cause === 'cpu' || cause === 'sleep') && isMostlyStartup(samples.ofCall(call) ?? [], false);
  const blamed = withoutStartup(
    all.filter(({ isBlameless, subject }) => !isBlameless || subject.hasBudget),
    isStartup,
  );
  const groups = [...groupBy(blamed, reasonOf).values()].filter((losses) => isNotable(losses, evidence));
  const isAlike = ({ explained, cause }: Hindrance, [loss]: Loss[]): boolean =>
    explained.scope === loss.call.scope && cause === loss.cause;
  // A hindrance includes the slow calls of its cause. If those broke a budget, they are reported in its place.
  const hindrances = HINDRANCES.flatMap((cause) => hindranceBy(cause, evidence, all)).filter(
    (hindrance) => !groups.some((losses) => losses[0].subject.hasBudget && isAlike(hindrance, losses)),
  );
  const ticks = heldTicks(evidence, groups.flat());
  const hit = new Set([...groups.flat().flatMap((loss) => loss.stalls), ...ticks.flatMap(({ holds }) => holds)]);
  const isHindrance = (stall: JudgedStall): boolean =>
    hindrances.some(
      ({ cause, explained }) => [stall.cause, 'event-loop'].includes(cause) && stall.scopes.has(explained.scope),
    );
  return {
    groups: groups.filter((losses) => !hindrances.some((hindrance) => isAlike(hindrance, losses))),
    hindrances,
    ticks,
    stalls: stalls.filter((stall) => !hit.has(stall) && !isHindrance(stall) && !isPartOfLimit(stall, evidence)),
  };
}
