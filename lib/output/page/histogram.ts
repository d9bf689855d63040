// Counts times in bins that grow by a constant factor, because times spread over decades.
import type { Histogram } from './data.js';

const BINS = 60;

/** For times from `leastNs` to `mostNs`, both above 0. */
export function newHistogram(leastNs: number, mostNs: number, sides: number): Histogram {
  return {
    start: Math.log10(leastNs),
    step: Math.log10((1.001 * mostNs) / leastNs) / BINS,
    sides: Array.from({ length: sides }, () => new Float64Array(BINS + 1)),
  };
}

export function countTimes({ start, step, sides }: Histogram, side: number, times: Float64Array): void {
  const counts = sides[side];
  for (let row = 0; row < times.length; row++)
    if (times[row] >= 0) counts[Math.max(0, Math.floor((Math.log10(times[row]) - start) / step))]++;
}
