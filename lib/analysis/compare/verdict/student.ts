// Student's t for the difference of two means, or for one mean of differences.
import { sumBy } from '../../../base/collections.js';
import { requireLazily } from '../../../base/package.js';
import { squaresAbout, sum } from '../../../base/stats.js';

export interface Sample {
  count: number;
  mean: number;
  /** The sum of the squared distances from the mean. */
  squares: number;
}

export interface Uncertainty {
  standardError: number;
  freedom: number;
}

export function sampleOf(numbers: number[]): Sample {
  const values = Float64Array.from(numbers);
  const mean = sum(values) / values.length;
  return { count: values.length, mean, squares: squaresAbout(values, mean) };
}

export const varianceOf = ({ squares, count }: Sample): number => squares / (count - 1);

/** The t that Student's distribution exceeds, to either side, with this probability. */
export function criticalT(probability: number, freedom: number): number {
  // incbi inverts the incomplete beta function. Its library compiles WebAssembly when it loads,
  // which a comparison of single runs need not wait for.
  const { incbi } = requireLazily('#cephes') as { incbi: (a: number, b: number, probability: number) => number };
  return Math.sqrt(freedom * (1 / incbi(freedom / 2, 0.5, probability) - 1));
}

/** The uncertainty of the sum or difference of these samples' means, by Welch's formula. Each needs two values. */
export function uncertaintyOf(samples: Sample[]): Uncertainty {
  const errorOf = (sample: Sample): number => varianceOf(sample) / sample.count;
  const error = sumBy(samples, errorOf);
  return {
    standardError: Math.sqrt(error),
    freedom: error === 0 ? 1 : error ** 2 / sumBy(samples, (sample) => errorOf(sample) ** 2 / (sample.count - 1)),
  };
}
