// Work that arrives during a stall starts all at once when it ends, and then queues. That time is the stall's loss.
import { groupBy, partitionPoint } from '../../base/collections.js';
import type { Stretch } from '../paths/call.js';
import type { JudgedStall } from '../paths/stalls.js';
import { type Evidence, type Loss, lossesOfScope, type ScopeFacts } from './losses.js';

// What queueing behind one another shows as.
const QUEUE_CAUSES: Loss['cause'][] = ['thread-pool', 'awaited', 'run-queue'];
// A stall that the machine imposed is no more the reason than the waits after it are.
const OWN_STALLS: Loss['cause'][] = ['cpu', 'gc', 'sleep'];
// In the half of a stall's length that follows it, a burst has this many slow spans, at this multiple of the usual pace.
const BURST = { leastSpans: 3, pace: 1.5 };
// Timers that came due meanwhile may run before the loop polls, so a burst can begin in this last share of a stall.
const STALL_TAIL = 0.1;

const endOf = ({ start, elapsed }: Stretch): number => start + elapsed;

/** Each stall that a burst followed, by the burst's first loss. The losses are one scope's on one thread, by start. */
function findBursts(losses: Loss[], { scopes, stalls }: Evidence): Map<Loss, JudgedStall> {
  const [{ call }] = losses;
  const usualGapNs = scopes.get(call.scope)?.interval?.mean ?? Infinity;
  const countUpTo = (timeNs: number): number =>
    partitionPoint(losses.length, (index) => losses[index].call.start <= timeNs);
  const bursts = new Map<Loss, JudgedStall>();
  for (const stall of stalls.ofThread(call.thread)) {
    const [first, afterNs] = [countUpTo(endOf(stall) - STALL_TAIL * stall.elapsed), stall.elapsed / 2];
    const spans = countUpTo(endOf(stall) + afterNs) - first;
    const isBurst = spans >= Math.max(BURST.leastSpans, (BURST.pace * afterNs) / usualGapNs);
    if (isBurst && stall.keptWaiting && OWN_STALLS.includes(stall.cause)) bursts.set(losses[first], stall);
  }
  return bursts;
}

/** A backlog lasts while its slow spans overlap. Stalls cannot delay a later frame by more than their own length. */
function followBacklogs(losses: Loss[], evidence: Evidence, behind: Map<Loss, JudgedStall>): void {
  const bursts = findBursts(losses, evidence);
  let backlog: { stall: JudgedStall; stalledNs: number; endNs: number } | undefined;
  let poolFullUntilNs = -Infinity;
  for (const loss of losses) {
    const { call, cause, lostNs, bigger } = loss;
    if (backlog && call.start > backlog.endNs) backlog = undefined;
    const stall = bursts.get(loss);
    // A pool that was full before the stall has a reason of its own.
    if (stall && stall.start >= poolFullUntilNs)
      backlog = { stall, stalledNs: (backlog?.stalledNs ?? 0) + stall.elapsed, endNs: endOf(call) };
    if (backlog && lostNs <= backlog.stalledNs) {
      backlog.endNs = Math.max(backlog.endNs, endOf(call));
      if (QUEUE_CAUSES.includes(cause) && !bigger) behind.set(loss, backlog.stall);
    } else if (cause === 'thread-pool') poolFullUntilNs = Math.max(poolFullUntilNs, endOf(call));
  }
}

/** One scope's losses, with those of a backlog held against the event loop. */
export function lossesWithBacklogs(facts: ScopeFacts, evidence: Evidence): Loss[] {
  const losses = lossesOfScope(facts, evidence);
  // The head of a backlog can be on time, and only its tail late.
  const onTime = lossesOfScope(facts, evidence, facts.explained.slowOnTime);
  const spans = [...losses, ...onTime].filter(({ call }) => call.isSpan).sort((a, b) => a.call.start - b.call.start);
  const behind = new Map<Loss, JudgedStall>();
  for (const own of groupBy(spans, ({ call }) => call.thread).values()) followBacklogs(own, evidence, behind);
  return losses.map((loss) => {
    const stall = behind.get(loss);
    return stall ? { ...loss, cause: 'event-loop', isBacklog: true, stalls: [...loss.stalls, stall] } : loss;
  });
}
