// The time from one call's start to the next, on any thread.

import { isAscending } from '../base/order.js';
import { present, type Stats } from '../base/stats.js';
import type { CallTable } from '../recording/tables.js';
import { Distribution } from './distribution.js';

// A table has the calls that ended in its portion, so a long call may begin before some of the table before it.
const HELD_BACK = 4096;

export class Intervals {
  readonly #gaps: Distribution;
  #run = -1;
  /** The starts whose gaps are not yet counted, in order. */
  #latest: Float64Array = new Float64Array();

  constructor(mostHeld: number) {
    this.#gaps = new Distribution(mostHeld);
  }

  add({ run, start }: CallTable): void {
    if (run !== this.#run) this.#count(this.#latest.length);
    this.#run = run;
    const starts = new Float64Array(this.#latest.length + start.length);
    starts.set(this.#latest);
    starts.set(start, this.#latest.length);
    this.#latest = isAscending(starts) ? starts : present(starts).sort();
    this.#count(this.#latest.length - HELD_BACK);
  }

  /** Counts the gaps after this many starts, and lets them go. */
  #count(starts: number): void {
    if (starts <= 0) return;
    const all = this.#latest;
    this.#latest = all.slice(starts);
    const gaps = all.subarray(0, Math.min(starts, all.length - 1));
    for (let row = 0; row < gaps.length; row++) gaps[row] = all[row + 1] - all[row];
    this.#gaps.add(gaps);
  }

  /** Null without two starts in a run. */
  finish(): Stats | null {
    this.#count(this.#latest.length);
    return this.#gaps.finish();
  }
}
