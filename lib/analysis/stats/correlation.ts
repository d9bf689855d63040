import type { Ranking } from './ranking.js';

export const CORRELATION_PERCENTS = [100, 20, 10, 5, 1] as const;

const LEAST_TELLING = 20;

export interface Correlation {
  metric: string;
  slowestPercent: number;
  frames: number;
  /** Null where a column is constant, or has under two values. */
  r: number | null;
  /** There were too many frames to hold, so those at the share's edge count in part. */
  approximate?: true;
}

/** The r that is worth showing to a reader. Among few frames, a high one comes by chance. */
export function tellingR({ frames, r }: Correlation): number | null {
  return frames < LEAST_TELLING ? null : r;
}

/** How a metric goes with time, over all frames and over the slowest. */
export function correlationsOf(ranking: Ranking, metric: string): Correlation[] {
  return CORRELATION_PERCENTS.map((slowestPercent) => ({
    metric,
    slowestPercent,
    frames: ranking.framesIn(slowestPercent),
    r: ranking.pearson(metric, slowestPercent),
    ...(ranking.isApproximate && slowestPercent < 100 && { approximate: true }),
  }));
}
