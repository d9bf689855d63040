import { orNull } from '../../base/stats.js';
import { Ranking } from './ranking.js';

const WHAT_IF_PERCENTS = [50, 25, 10, 5, 1] as const;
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
  /** There were too many frames to hold, so those at the share's edge count in part. */
  approximate?: true;
}

/** What is saved by taking a share off the largest of the frames' times, or differences. */
export function whatIf(rankedBy: WhatIf['rankedBy'], ranking: Ranking, totalNs: number, gapNs = NaN): WhatIf[] {
  if (ranking.framesIn(100) === 0) return [];
  return WHAT_IF_PERCENTS.flatMap((slowestPercent) => {
    const [frames, amount] = [ranking.framesIn(slowestPercent), ranking.amountIn(slowestPercent)];
    return SPEEDUP_PERCENTS.map((speedupPercent) => {
      const savedNs = (amount * speedupPercent) / 100;
      return {
        rankedBy,
        slowestPercent,
        frames,
        speedupPercent,
        savedNs,
        shareOfTotal: orNull(savedNs / totalNs),
        shareOfGap: orNull(savedNs / gapNs),
        ...(ranking.isApproximate && { approximate: true }),
      };
    });
  });
}
