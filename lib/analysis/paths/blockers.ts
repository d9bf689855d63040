// Finds the slow call that accounts for another's lost time: one that is linked to it, or that had its thread.
import { getOrAdd, groupBy, partitionPoint, sumBy } from '../../base/collections.js';
import { overlapNs, type Stretch } from '../../base/stretches.js';
import type { CallRef } from '../../recording/links.js';
import type { ThreadData } from '../../recording/thread-data.js';
import type { Call } from './call.js';
import type { Loss } from './losses.js';
import { placeSteps } from './steps.js';

// At most this many runs that begin during a stretch are looked at.
const MOST_NEIGHBOURS = 256;
// Calls that nest share a run, so this many of those that began earlier may reach into a stretch.
const MOST_NESTED = 16;

interface Run extends Stretch {
  loss: Loss;
}

export interface Blocker {
  loss: Loss;
  /** The blocker is a step of the held call, or lies inside it. Otherwise the held call waited behind the blocker. */
  isInside: boolean;
}

const placed = ({ start }: Call, stretches: Stretch[]): Stretch[] =>
  stretches.map((each) => ({ ...each, start: start + each.start }));

/** The stretches in which a call's code ran on its thread. They are unknown for a span without links. */
const runsOf = (call: Call): Stretch[] => (call.isSpan ? placed(call, call.path?.running ?? []) : [call]);

/** The stretches of a loss that were spent on its thread, in its own code or in code that kept it waiting. */
function threadTimeOf({ call, cause }: Loss): Stretch[] {
  if (!call.isSpan) return [call];
  if (call.path && call.path.links.length > 0)
    return cause === 'awaited' || cause === 'thread-pool' ? [] : placed(call, call.path.held);
  return cause === 'awaited' || cause === 'thread-pool' ? [] : [call];
}

export class Blockers {
  readonly #byRef: Map<string, Loss>;
  readonly #steps = new Map<Loss, (Blocker & { ns: number })[]>();
  /** By thread, and then by start. */
  readonly #runs: Map<number, Run[]>;

  constructor(
    losses: Loss[],
    readonly threads: ThreadData[],
  ) {
    const keyOf = ({ scope, thread, index }: Call): string =>
      this.#keyOf(thread, { scope: scope.name, tid: threads[thread].tid ?? -thread, index });
    this.#byRef = new Map(losses.map((loss) => [keyOf(loss.call), loss]));
    const runs = losses.flatMap((loss) => runsOf(loss.call).map(({ start, elapsed }) => ({ start, elapsed, loss })));
    this.#runs = groupBy(
      runs.filter(({ loss }) => loss.call.scope.device === undefined).sort((a, b) => a.start - b.start),
      ({ loss }) => loss.call.thread,
    );
  }

  #keyOf(from: number, { scope, tid, index }: CallRef): string {
    const { run, pid } = this.threads[from];
    return `${run} ${pid} ${tid} ${index} ${scope}`;
  }

  #find({ thread }: Call, ref: CallRef | undefined): Loss[] {
    const found = ref && this.#byRef.get(this.#keyOf(thread, ref));
    return found ? [found] : [];
  }

  /** The slow calls that are steps of this one. */
  #inside(loss: Loss): (Blocker & { ns: number })[] {
    return getOrAdd(this.#steps, loss, () =>
      placeSteps(loss.call.path?.steps ?? []).flatMap(({ step }) =>
        this.#find(loss.call, step.call).map((inner) => ({ loss: inner, isInside: true, ns: step.elapsed })),
      ),
    );
  }

  /** How long each other loss ran during this one. Only a span can have waited for a run that began earlier. */
  #onThread(loss: Loss): Map<Loss, number> {
    const { call } = loss;
    const [runs, heldNs] = [this.#runs.get(call.thread) ?? [], new Map<Loss, number>()];
    for (const stretch of threadTimeOf(loss)) {
      const next = partitionPoint(runs.length, (index) => runs[index].start < stretch.start);
      for (const run of runs.slice(Math.max(0, next - (call.isSpan ? MOST_NESTED : 0)), next + MOST_NEIGHBOURS)) {
        if (run.start >= stretch.start + stretch.elapsed) break;
        // In a CSV file one thread has calls of several runs. Each run's clock begins at 0, so they seem to overlap.
        if (run.loss.call.run !== call.run) continue;
        const isOther = run.loss.call !== call && (call.isSpan || run.elapsed <= call.elapsed);
        if (isOther) heldNs.set(run.loss, (heldNs.get(run.loss) ?? 0) + overlapNs(run, stretch));
      }
    }
    // A span's runs include those of the calls inside it. If these have most of that time, they are the blockers.
    const isOuter = (other: Loss, ns: number): boolean =>
      2 * sumBy(this.#inside(other), (inner) => heldNs.get(inner.loss) ?? 0) >= ns;
    return new Map([...heldNs].filter(([other, ns]) => !isOuter(other, ns)));
  }

  /** The slow call that it queued directly behind. */
  aheadOf({ call, step }: Loss): Loss | undefined {
    return this.#find(call, step?.step.behind).at(0);
  }

  /** The blockers of a loss, most time first. Empty unless together they account for half of it. */
  of(loss: Loss): Blocker[] {
    const { call, lostNs } = loss;
    const isInside = (inner: Call): boolean =>
      !call.isSpan || (call.path === undefined && !inner.isSpan && inner.frame === call.frame);
    const onThread = [...this.#onThread(loss)].map(([other, ns]) => ({
      loss: other,
      isInside: isInside(other.call),
      ns,
    }));
    const blockers = [...this.#inside(loss), ...onThread]
      .map((blocker) => ({ ...blocker, ns: Math.min(blocker.ns, blocker.loss.lostNs) }))
      .filter(({ ns }) => ns > 0)
      .sort((a, b) => b.ns - a.ns);
    return 2 * sumBy(blockers, ({ ns }) => ns) >= lostNs ? blockers : [];
  }
}
