// The time from one call's start to the next, on any thread.

import { partitionPoint } from '../../base/collections.js';
import { isAscending } from '../../base/order.js';
import { present, type Stats } from '../../base/stats.js';
import type { Gap } from '../../recording/model.js';
import type { CallTable } from '../../recording/tables.js';
import { Distribution } from '../stats/distribution.js';

// This many starts wait to be sorted, since a long call may begin before some calls of the previous table.
export const HELD_BACK = 4096;

export class Intervals {
  readonly #gaps: Distribution;
  #run = -1;
  /** The starts whose gaps are not yet counted, in order. */
  #latest: Float64Array = new Float64Array();

  constructor(
    mostHeld: number,
    readonly missing: Gap[] = [],
  ) {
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
    // Other calls may have begun in a stretch that a rolling capture has let go.
    const firstFrom = (timeNs: number): number => partitionPoint(all.length, (row) => all[row] < timeNs);
    const unknown = this.missing
      .filter(({ run }) => run === this.#run)
      .map(({ sinceNs, untilNs }) => [Math.max(0, firstFrom(sinceNs) - 1), firstFrom(untilNs)]);
    for (let row = 0; row < gaps.length; row++) gaps[row] = all[row + 1] - all[row];
    for (const [from, to] of unknown) gaps.fill(NaN, from, to);
    this.#gaps.add(gaps);
  }

  /** Null without two starts in a run. */
  finish(): Stats | null {
    this.#count(this.#latest.length);
    return this.#gaps.finish();
  }
}
