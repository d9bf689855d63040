// Where each frame of a journey lost its time, and which frame it was only queued behind.
import { ascendingOrder } from '../../../base/order.js';
import { HANDOVER_NS } from '../../findings/thresholds.js';
import type { Trips } from './trips.js';

export const NOBODY = -1;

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
  /** By step, then by trip: the trip whose slow call began the queue in which this trip waited. */
  readonly #queuedBehind: Int32Array[] = [];

  constructor(
    readonly trips: Trips,
    readonly usual: UsualSteps,
    /** A trip that takes longer is slow. */
    readonly aboveNs: number,
  ) {
    for (const step of trips.waits.keys()) this.#queuedBehind.push(this.#followQueues(step));
  }

  #lostWaiting(step: number, trip: number): number {
    return this.trips.waits[step][trip] - this.usual.waits[step] || 0;
  }

  #lostInside(step: number, trip: number): number {
    return this.trips.advances[step][trip] - this.usual.advances[step] || 0;
  }

  /** The trip whose slow call, in an earlier step, made this one come to `step` late by over `leastNs`. */
  #delayedBy(step: number, trip: number, leastNs: number): number {
    for (let earlier = step - 1; earlier >= 0; earlier--) {
      if (this.#lostInside(earlier, trip) > leastNs) return trip;
      if (this.#lostWaiting(earlier, trip) > leastNs) return this.#queuedBehind[earlier][trip];
    }
    return NOBODY;
  }

  #followQueues(step: number): Int32Array {
    const { trips } = this;
    const roots = new Int32Array(trips.length).fill(NOBODY);
    const starts = new Float64Array(trips.length).map((_, trip) => trips.startOf(step, trip) || 0);
    const latestOn = new Map<number, number>();
    for (const trip of ascendingOrder(starts)) {
      if (Number.isNaN(trips.elapsed[step][trip])) continue;
      const thread = trips.threadOf(step, trip);
      const ahead = latestOn.get(thread);
      latestOn.set(thread, trip);
      if (ahead === undefined) continue;
      const waitNs = trips.waits[step][trip];
      const halfLostNs = this.#lostWaiting(step, trip) / 2;
      // Spans may overlap. If the one ahead had not ended, this one can only have waited for its start.
      const aheadEndNs = starts[ahead] + trips.elapsed[step][ahead];
      const hadEnded = aheadEndNs <= starts[trip];
      const sinceAheadNs = starts[trip] - (hadEnded ? aheadEndNs : starts[ahead]);
      if (sinceAheadNs >= waitNs || sinceAheadNs > Math.max(HANDOVER_NS, waitNs / 2)) continue;
      // A step that keeps the frames in order makes this one wait for an earlier one that comes late.
      const cameLate = ahead < trip && trips.waits[step][ahead] < halfLostNs;
      if (hadEnded && this.#lostInside(step, ahead) > halfLostNs) roots[trip] = ahead;
      else roots[trip] = cameLate ? this.#delayedBy(step, ahead, halfLostNs) : roots[ahead];
    }
    return roots;
  }

  /** Where a trip lost most. `isRoot` says that others queued behind it, so only its steps count, not its waits. */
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
