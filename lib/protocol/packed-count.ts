// A call's count as native/counters/count.h packs it: those below 4 are missing, and odd numbers estimates.

/** By packed value. */
export const MISSING_REASONS = [
  'its group was not on the PMU during the call, because there are more events than counters. `framescope record` counts them in passes',
  'its counter could not be read',
  'maxOverhead left its counters unread',
  'it was not counted',
] as const;

export const THINNED = 2;
export const LEAST_PACKED_COUNT = 4;

/** NaN if it is missing. */
export function unpackCount(packed: number): number {
  return packed < LEAST_PACKED_COUNT ? NaN : Math.floor(packed / 2) - 2;
}

export function estimateReason(source: string): string {
  if (source === 'perf') return 'multiplexed: counted for part of the call, and scaled up';
  return source === 'clock'
    ? 'a thread had just started, and a few milliseconds of its time may be in the next call'
    : "may include a few from framescope's own thread";
}
