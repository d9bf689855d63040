// Where each frame of a journey lost its time, and which frame it was only queued behind.
import { ascendingOrder } from '../../base/order.js';
import type { Trips } from './trips.js';

export const NOBODY = -1;
// A frame that starts this soon after another has left the step's thread was next in the queue.
const HANDOVER_NS = 5e6;

/** By step, what is usual in the whole journey. */
export interface UsualSteps {
  waits: number[];
  advances: number[];
}

export interface Delay {
  step: number;
  /** It lost most in the wait before that step, and not in the step. */
  isWait: boolean;
  /** The length of that wait or step. */
  ns: number;
  /** The trip that held it up, or `NOBODY`. */
  behind: number;
}

export class Delays {
  /** By step, then by trip: the trip whose slow call began the queue that it stood in. */
  readonly #queuedBehind: Int32Array[];

  constructor(
    readonly trips: Trips,
    readonly usual: UsualSteps,
    /** A trip that takes longer is slow. */
    readonly aboveNs: number,
  ) {
    this.#queuedBehind = trips.waits.map((_, step) => this.#followQueues(step));
  }

  #lostWaiting(step: number, trip: number): number {
    return this.trips.waits[step][trip] - this.usual.waits[step] || 0;
  }

  #lostInside(step: number, trip: number): number {
    return this.trips.advances[step][trip] - this.usual.advances[step] || 0;
  }

  #followQueues(step: number): Int32Array {
    const { trips } = this;
    const roots = new Int32Array(trips.length).fill(NOBODY);
    const starts = Float64Array.from(roots, (_, trip) => trips.startOf(step, trip) || 0);
    const latestOn = new Map<number, number>();
    for (const trip of ascendingOrder(starts)) {
      if (Number.isNaN(trips.elapsed[step][trip])) continue;
      const [table, row] = trips.placeOf(step, trip);
      const ahead = latestOn.get(table.thread[row]);
      latestOn.set(table.thread[row], trip);
      if (ahead === undefined) continue;
      const waitNs = trips.waits[step][trip];
      const sinceAheadNs = starts[trip] - (starts[ahead] + trips.elapsed[step][ahead]);
      if (sinceAheadNs < 0 || sinceAheadNs >= waitNs || sinceAheadNs > Math.max(HANDOVER_NS, waitNs / 2)) continue;
      // The one ahead began this queue if its own call explains most of the wait. Otherwise it stood in it too.
      roots[trip] = this.#lostInside(step, ahead) > this.#lostWaiting(step, trip) / 2 ? ahead : roots[ahead];
    }
    return roots;
  }

  /** With `isRoot`, others were queued behind it, so it is its own slow call that matters. */
  of(trip: number, isRoot = false): Delay {
    const steps = [...this.trips.waits.keys()];
    let waiting = steps.map((step) => this.#lostWaiting(step, trip));
    let inside = steps.map((step) => this.#lostInside(step, trip));
    const excessNs = Math.max(0, this.trips.latency[trip] - this.aboveNs);
    // If no part was much longer than usual, then the usual is too slow, and the longest part is the answer.
    if (!isRoot && Math.max(...waiting, ...inside) <= excessNs / 2)
      [waiting, inside] = [this.trips.waits, this.trips.advances].map((part) => part.map((times) => times[trip] || 0));
    const isWait = !isRoot && Math.max(...waiting) > Math.max(...inside);
    const lost = isWait ? waiting : inside;
    const step = lost.indexOf(Math.max(...lost));
    // When a queue clears, its frames come in a burst and queue again further on. So an earlier step may have the answer.
    const queues = steps
      .slice(0, step + 1)
      .map((each) => (waiting[each] > 0 ? this.#queuedBehind[each][trip] : NOBODY));
    return {
      step,
      isWait,
      ns: (isWait ? this.trips.waits : this.trips.advances)[step][trip],
      behind: isWait ? (queues.findLast((root) => root !== NOBODY) ?? NOBODY) : NOBODY,
    };
  }
}
