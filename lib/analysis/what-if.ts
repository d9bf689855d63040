import { placeRanks } from '../base/select.js';
import { orNull, present, sum } from '../base/stats.js';

const SLOWEST_PERCENTS = [50, 25, 10, 5, 1];
const SPEEDUP_PERCENTS = [1, 5, 10, 20, 50];

export interface WhatIf {
  rankedBy: 'time' | 'diff';
  slowestPercent: number;
  /** How many frames that is. */
  frames: number;
  speedupPercent: number;
  savedNs: number;
  /** Of the (new) side's total time. */
  shareOfTotal: number | null;
  /** Of the difference between the sides' totals. */
  shareOfGap: number | null;
}

/** Rounded down, but at least one. */
export function percentOf(count: number, percent: number): number {
  // A percentage such as 0.7 is a little less in binary, which must not lose a frame.
  return Math.min(count, Math.max(1, Math.floor((count * percent) / 100 + 1e-9)));
}

/** What is saved by taking a share off the largest of the frames' times, or differences. */
export function whatIf(rankedBy: WhatIf['rankedBy'], amounts: Float64Array, totalNs: number, gapNs = NaN): WhatIf[] {
  const values = present(amounts);
  if (values.length === 0) return [];
  const counts = SLOWEST_PERCENTS.map((percent) => percentOf(values.length, percent));
  placeRanks(
    values,
    counts.map((count) => values.length - count),
  );
  return SLOWEST_PERCENTS.flatMap((slowestPercent, index) => {
    const amount = sum(values.subarray(values.length - counts[index]));
    return SPEEDUP_PERCENTS.map((speedupPercent) => {
      const savedNs = (amount * speedupPercent) / 100;
      return {
        rankedBy,
        slowestPercent,
        frames: counts[index],
        speedupPercent,
        savedNs,
        shareOfTotal: orNull(savedNs / totalNs),
        shareOfGap: orNull(savedNs / gapNs),
      };
    });
  });
}
