// Which calls the garbage collector's pauses hit.
import { getOrAdd, partitionPoint, sumBy } from '../../base/collections.js';
import type { Recording } from '../../recording/model.js';
import type { CallTable } from '../../recording/tables.js';

export interface GcReport {
  /** Calls during which their own thread's collector paused. */
  calls: number;
  /** A pause counts once, however many of the calls it hit. */
  pausedNs: number;
  /** Calls whose pauses are unknown: on Bun and Deno, and in format version 1 after the event loop last turned. */
  unobserved: number;
}

class ThreadPauses {
  readonly #starts: number[] = [];
  readonly #ends: number[] = [];
  /** Running totals: entry `i` is the length of all pauses before pause `i`. */
  readonly #sums = [0];
  /** Every pause before this time is known. */
  knownUntil = -Infinity;
  // How many pauses began before the time that was last asked for. The next time is seldom far from it.
  #begun = 0;

  get count(): number {
    return this.#starts.length;
  }

  add(startNs: number, elapsedNs: number): void {
    this.#sums.push(this.#sums[this.#starts.length] + elapsedNs);
    this.#starts.push(startNs);
    this.#ends.push((this.knownUntil = startNs + elapsedNs));
  }

  #pausedBefore(timeNs: number): number {
    const starts = this.#starts;
    let begun = this.#begun;
    if ((begun > 0 && starts[begun - 1] >= timeNs) || (begun < starts.length && starts[begun] < timeNs))
      begun = this.#begun = this.#countBegun(timeNs);
    return begun === 0 ? 0 : this.#sums[begun] - Math.max(0, this.#ends[begun - 1] - timeNs);
  }

  #countBegun(timeNs: number): number {
    return partitionPoint(this.#starts.length, (index) => this.#starts[index] < timeNs);
  }

  /** How long the thread was paused between the two times, or NaN where that is unknown. */
  pausedDuring(startNs: number, endNs: number): number {
    const pausedNs = -this.#pausedBefore(startNs) + this.#pausedBefore(endNs);
    return pausedNs > 0 || endNs <= this.knownUntil ? pausedNs : NaN;
  }
}

export class Pauses {
  readonly #byThread = new Map<number, ThreadPauses>();

  constructor({ pauses, pausesKnownUntil }: Recording) {
    const of = (thread: number): ThreadPauses => getOrAdd(this.#byThread, thread, () => new ThreadPauses());
    for (const { start, elapsed, thread, length } of pauses)
      for (let row = 0; row < length; row++) of(thread[row]).add(start[row], elapsed[row]);
    for (const [thread, timeNs] of pausesKnownUntil) of(thread).knownUntil = Math.max(timeNs, of(thread).knownUntil);
  }

  /** How long one call was paused, or NaN where that is unknown. */
  ofCall({ thread, start, elapsed }: CallTable, row: number): number {
    return this.#byThread.get(thread[row])?.pausedDuring(start[row], start[row] + elapsed[row]) ?? NaN;
  }

  ofThread(thread: number): ThreadPauses | undefined {
    return this.#byThread.get(thread);
  }
}

type Interval = [startNs: number, endNs: number];

function joinOverlapping(stretches: Interval[]): Interval[] {
  const joined: Interval[] = [];
  for (const stretch of stretches.sort(([a], [b]) => a - b)) {
    const last = joined.at(-1);
    if (last && stretch[0] <= last[1]) last[1] = Math.max(last[1], stretch[1]);
    else joined.push(stretch);
  }
  return joined;
}

/** Adds up what the collector did to one scope's calls. */
export class PauseTotals {
  #calls = 0;
  #unobserved = 0;
  /** When each thread had a call open that was paused. Once joined, these are about as few as the pauses. */
  readonly #hit = new Map<ThreadPauses, Interval[]>();

  constructor(readonly pauses: Pauses) {}

  add({ thread, start, elapsed, length }: CallTable): void {
    let own: ThreadPauses | undefined;
    for (let row = 0; row < length; row++) {
      if (row === 0 || thread[row] !== thread[row - 1]) own = this.pauses.ofThread(thread[row]);
      const pausedNs = own === undefined ? NaN : own.pausedDuring(start[row], start[row] + elapsed[row]);
      if (Number.isNaN(pausedNs)) {
        this.#unobserved++;
      } else if (own && pausedNs > 0) {
        this.#noteHit(own, [start[row], start[row] + elapsed[row]]);
      }
    }
  }

  #noteHit(own: ThreadPauses, call: Interval): void {
    this.#calls++;
    const stretches = getOrAdd(this.#hit, own, () => []);
    if (stretches.push(call) > 4 * own.count) this.#hit.set(own, joinOverlapping(stretches));
  }

  finish(): GcReport {
    const pausedNs = sumBy([...this.#hit], ([own, stretches]) =>
      sumBy(joinOverlapping(stretches), (stretch) => own.pausedDuring(...stretch)),
    );
    return { calls: this.#calls, pausedNs, unobserved: this.#unobserved };
  }
}
