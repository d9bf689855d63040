// How many frames each scope got through in each slice of a run, and where its video stood.
import { getOrAdd, groupBy, partitionPoint } from '../../base/collections.js';
import { labelsWithRole } from '../../protocol/meaning.js';
import type { ScopeData } from '../../recording/scope-data.js';
import type { CallTable } from '../../recording/tables.js';
import type { Slice } from './slices.js';

export interface SliceFrames {
  /**
   * Each call is spread over the part of its time after all earlier calls have ended. Counting it at its end would make
   * the rate jump, and spreading it over all its time would count a queued call too early.
   */
  frames: number;
  /** The timecode of the slice's first call. */
  timecode?: string;
  timecodeNs?: number;
}

const noFrames = (): SliceFrames => ({ frames: 0 });

export class FrameRates {
  readonly #byRun: Map<number, Slice[]>;
  readonly #byScope = new Map<ScopeData, Map<Slice, SliceFrames>>();

  constructor(slices: Slice[]) {
    this.#byRun = groupBy(slices, ({ run }) => run);
  }

  add(scope: ScopeData, { run, pass, length, start, elapsed, failed, labels }: CallTable): void {
    const slices = this.#byRun.get(run);
    if (!slices || pass > 0 || scope.kind !== 'frames') return;
    const [own, timeLabel] = [this.of(scope), labelsWithRole(scope.declared?.meaning, 'time').at(0)];
    // Looking a slice up for every call would take longer than the rest.
    const byIndex = new Array<SliceFrames | undefined>(slices.length);
    let [first, reachedNs] = [0, 0];
    for (let row = 0; row < length; row++) {
      const untilNs = start[row] + elapsed[row];
      if (failed?.[row] || Number.isNaN(untilNs)) continue;
      const fromNs = Math.min(untilNs, Math.max(start[row], reachedNs));
      reachedNs = Math.max(reachedNs, untilNs);
      // Most calls begin in the same slice as the previous call, which saves the search.
      if (!(first < slices.length && fromNs >= slices[first].fromNs && fromNs < slices[first].untilNs))
        first = partitionPoint(slices.length, (at) => slices[at].untilNs <= fromNs);
      for (let at = first; at < slices.length && slices[at].fromNs <= untilNs; at++) {
        const slice = slices[at];
        const counts = (byIndex[at] ??= getOrAdd(own, slice, noFrames));
        const insideNs = Math.min(untilNs, slice.untilNs) - Math.max(fromNs, slice.fromNs);
        counts.frames += untilNs > fromNs ? insideNs / (untilNs - fromNs) : 1;
        const timecode = timeLabel === undefined ? undefined : labels?.[row]?.[timeLabel];
        if (timecode !== undefined && at === first && fromNs < (counts.timecodeNs ?? Infinity))
          [counts.timecode, counts.timecodeNs] = [timecode, fromNs];
      }
    }
  }

  /** A slice without calls is absent. */
  of(scope: ScopeData): Map<Slice, SliceFrames> {
    return getOrAdd(this.#byScope, scope, () => new Map<Slice, SliceFrames>());
  }
}
