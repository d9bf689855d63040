// A call's count as native/perf/count.h packs it: 0 and 1 are missing, and odd numbers estimates.

/** By packed value. */
export const MISSING_REASONS = [
  'its group was not on the PMU during the call, because there are more events than counters. `framescope record` counts them in passes',
  'its counter could not be read',
] as const;

/** NaN if it is missing. */
export function unpackCount(packed: number): number {
  return packed < 2 ? NaN : Math.floor(packed / 2) - 1;
}

export function estimateReason(source: string): string {
  return source === 'perf'
    ? 'multiplexed: counted for part of the call, and scaled up'
    : "may include a few from framescope's own thread";
}
