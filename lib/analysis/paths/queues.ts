// Follows each slow call that queued to the head of its queue, by the links that say whom it waited behind.
import { QUEUE_REACH } from '../findings/thresholds.js';
import type { Blockers } from './blockers.js';
import type { Loss } from './losses.js';
import type { JudgedStall, Stalls } from './stalls.js';

// Only a stall that the program caused explains a queue. One that the machine imposed does not.
const OWN_STALLS: Loss['cause'][] = ['cpu', 'gc', 'sleep'];

/** Whether the call waited for the pool or a worker, or went on only when another call let it. */
export const hasQueued = ({ cause, step }: Loss): boolean =>
  cause === 'thread-pool' || (cause === 'awaited' && step?.step.kind === 'wait' && step.step.behind !== undefined);

/** The stall that delayed a call's start: one since which its loop had not slept. */
function stallBefore({ call }: Loss, stalls: Stalls): JudgedStall | undefined {
  const elapsed = call.path?.links.at(0)?.awakeNs ?? 0;
  const during = elapsed > 0 ? stalls.during(call.thread, { start: call.start - elapsed, elapsed }) : [];
  return during.findLast(({ keptWaiting, isFirst, cause }) => keptWaiting && !isFirst && OWN_STALLS.includes(cause));
}

/** For each loss that queued and whose queue has a reason: the slow call at its head, or the stall that it formed after. */
export function reasonsOfQueues(losses: Loss[], blockers: Blockers, stalls: Stalls): Map<Loss, Loss | JudgedStall> {
  const heads = new Map<Loss, Loss | JudgedStall | undefined>();
  const endOf = ({ call }: Loss): number => call.start + call.elapsed;
  for (const loss of losses.filter(hasQueued).sort((a, b) => endOf(a) - endOf(b))) {
    const ahead = blockers.aheadOf(loss);
    const earlier = ahead && (hasQueued(ahead) ? heads.get(ahead) : ahead);
    // Only the head of a queue tells how it formed.
    heads.set(loss, ahead ? earlier : stallBefore(loss, stalls));
  }
  return new Map(
    [...heads].flatMap(([loss, head]) =>
      head && loss.lostNs <= QUEUE_REACH * ('call' in head ? head.call : head).elapsed ? [[loss, head] as const] : [],
    ),
  );
}
