// The times of the frames that went through a journey from its first step to its last.

import { rowsWhere } from '../../../base/order.js';
import type { Gap } from '../../../recording/model.js';
import { type CallTable, frameKey } from '../../../recording/tables.js';
import { type ExactCall, exactCallAt } from '../call.js';
import { reachesInto } from '../../../recording/window.js';
import { LOST_AFTER } from '../../findings/thresholds.js';
import { ABSENT, type JoinedJourney } from './join.js';

/** One run's such frames, in the order that they entered. A step that a frame skipped has NaN. */
export class Trips {
  readonly length: number;
  readonly latency: Float64Array;
  /** By step: from the end of the steps before it to its start. */
  readonly waits: Float64Array[];
  readonly elapsed: Float64Array[];
  /** By step: the part of its time that came after the steps before it had ended. With the waits, it makes the latency. */
  readonly advances: Float64Array[];
  /** The frames that entered and never left, each with its last step. One that is not lost may still be on its way. */
  readonly incomplete: (ExactCall & { step: number; isLost: boolean })[] = [];
  readonly #rows: Int32Array[];

  constructor(
    readonly joined: JoinedJourney,
    gaps: Gap[] = [],
  ) {
    const { rows, tables } = joined;
    const [first, last] = [rows[0], rows[rows.length - 1]];
    const whole = rowsWhere(first.length, (frame) => first[frame] !== ABSENT && last[frame] !== ABSENT);
    this.length = whole.length;
    this.#rows = rows.map((own) => new Int32Array(whole).map((frame) => own[frame]));
    [this.waits, this.elapsed, this.advances] = [0, 1, 2].map(() =>
      rows.map(() => new Float64Array(whole.length).fill(NaN)),
    );
    this.latency = new Float64Array(whole.length).map((_, trip) => this.#measure(trip));
    const longestNs = this.latency.reduce((most, ns) => Math.max(most, ns), 0);
    const endNs = Math.max(...tables.map((table) => table?.start.at(-1) ?? 0));
    last.forEach((lastRow, frame) => {
      if (lastRow !== ABSENT || first[frame] === ABSENT || !tables[0]) return;
      const [enteredNs, patienceNs] = [tables[0].start[first[frame]], LOST_AFTER * longestNs];
      // It may have left in a stretch that a rolling capture has let go.
      const isNearGap = gaps.some(
        (gap) => gap.run === joined.run && reachesInto(gap, enteredNs, enteredNs + patienceNs),
      );
      this.incomplete.push({
        ...exactCallAt(tables[0], first[frame]),
        step: rows.findLastIndex((own) => own[frame] !== ABSENT),
        isLost: !isNearGap && !joined.hasLostLinks && (frame < (whole.at(-1) ?? 0) || endNs - enteredNs > patienceNs),
      });
    });
  }

  #measure(trip: number): number {
    const enteredNs = this.startOf(0, trip);
    let reachedNs = enteredNs;
    for (let step = 0; step < this.#rows.length; step++) {
      const table = this.joined.tables[step];
      const row = this.#rows[step][trip];
      if (!table || row === ABSENT) continue;
      const startNs = table.start[row];
      const endNs = startNs + table.elapsed[row];
      this.waits[step][trip] = Math.max(0, startNs - reachedNs);
      this.elapsed[step][trip] = table.elapsed[row];
      this.advances[step][trip] = Math.max(0, endNs - Math.max(startNs, reachedNs));
      reachedNs = Math.max(reachedNs, endNs);
    }
    return reachedNs - enteredNs;
  }

  /** How many trips began this step before they began the first. */
  countEarly(step: number): number {
    return rowsWhere(this.length, (trip) => this.startOf(step, trip) < this.startOf(0, trip)).length;
  }

  /** The table and row of a step's call. The frame must have that step. */
  placeOf(step: number, trip: number): [CallTable, number] {
    return [this.joined.tables[step] as CallTable, this.#rows[step][trip]];
  }

  startOf(step: number, trip: number): number {
    return this.joined.tables[step]?.start[this.#rows[step][trip]] ?? NaN;
  }

  threadOf(step: number, trip: number): number {
    return this.joined.tables[step]?.thread[this.#rows[step][trip]] ?? NaN;
  }

  frameOf(trip: number): number | string {
    const [{ frame, frameRest }, row] = this.placeOf(0, trip);
    return frameKey(frame[row], frameRest?.[row]);
  }
}
