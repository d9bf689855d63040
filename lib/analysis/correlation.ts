import { gather } from '../base/order.js';
import { largestRows } from '../base/select.js';
import { countPresent } from '../base/stats.js';
import { percentOf } from './what-if.js';

export const CORRELATION_PERCENTS = [100, 20, 10, 5, 1];

const LEAST_TELLING = 4;

export interface Correlation {
  metric: string;
  slowestPercent: number;
  frames: number;
  /** Null where a column is constant, or has under two values. */
  r: number | null;
}

/** For people. Among very few frames, an r near ±1 comes by chance. */
export function tellingR({ frames, r }: Correlation): number | null {
  return frames < LEAST_TELLING ? null : r;
}

/** Over the rows that have both values. */
function pearson(xs: Float64Array, ys: Float64Array): number | null {
  let first = 0;
  while (first < xs.length && Number.isNaN(xs[first] + ys[first])) first++;
  // Measured from the first pair, a constant column is exactly 0, and large values lose no digits.
  const [originX, originY] = [xs[first], ys[first]];
  let [count, meanX, meanY] = [0, 0, 0];
  for (let row = first; row < xs.length; row++) {
    if (Number.isNaN(xs[row] + ys[row])) continue;
    count++;
    meanX += xs[row] - originX;
    meanY += ys[row] - originY;
  }
  meanX /= count;
  meanY /= count;
  let [squaresX, squaresY, products] = [0, 0, 0];
  for (let row = first; row < xs.length; row++) {
    const x = xs[row] - originX - meanX;
    const y = ys[row] - originY - meanY;
    if (Number.isNaN(x + y)) continue;
    squaresX += x * x;
    squaresY += y * y;
    products += x * y;
  }
  const r = products / (Math.sqrt(squaresX) * Math.sqrt(squaresY));
  return Number.isFinite(r) ? Math.max(-1, Math.min(1, r)) : null;
}

/** Correlates metrics with time, over all frames and over the slowest by `ranking`. */
export function correlator(
  ranking: Float64Array,
): (metric: string, time: Float64Array, values: Float64Array) => Correlation[] {
  const frames = countPresent(ranking);
  let slowest: Uint32Array | undefined;
  return (metric, time, values) => {
    slowest ??= largestRows(ranking, percentOf(frames, CORRELATION_PERCENTS[1]));
    const [slowTimes, slowValues] = [gather(time, slowest), gather(values, slowest)];
    return CORRELATION_PERCENTS.map((slowestPercent) => {
      const count = percentOf(frames, slowestPercent);
      return {
        metric,
        slowestPercent,
        frames: count,
        r:
          slowestPercent === 100
            ? pearson(time, values)
            : pearson(slowTimes.subarray(0, count), slowValues.subarray(0, count)),
      };
    });
  };
}
