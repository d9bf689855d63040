/** The shares of the slowest frames that results speak of, widest first. */
export const SLOWEST_PERCENTS = [50, 25, 20, 10, 5, 1] as const;

/** Rounded down, but at least one. */
export function percentOf(count: number, percent: number): number {
  // A percentage such as 0.7 is a little less in binary, which must not lose a frame.
  return Math.min(count, Math.max(1, Math.floor((count * percent) / 100 + 1e-9)));
}
