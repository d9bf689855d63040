// Whether two sides really differ. A run's frames share its luck, so the unit is the run.
import { requireLazily } from '../base/package.js';
import { orNull, sampleVariance, sum } from '../base/stats.js';

// Above 95%, so that identical sides stay under one false alarm in twenty when their noise is skewed.
const CONFIDENCE = 0.98;

export type Verdict = 'slower' | 'faster' | 'same' | 'unknown';

/** New ÷ base − 1, of the runs' total times. */
export interface Change {
  estimate: number | null;
  low: number | null;
  high: number | null;
  confidence: number;
  /** The larger side's standard deviation from run to run, as a share of its time. */
  noise: number | null;
}

function studentQuantile(probability: number, degreesOfFreedom: number): number {
  const { studentt } = requireLazily('jstat') as {
    studentt: { inv(probability: number, degreesOfFreedom: number): number };
  };
  return studentt.inv(probability, degreesOfFreedom);
}

/** Welch's interval on the logarithms of the totals. */
export function judge(baseTotals: number[], newTotals: number[]): { verdict: Verdict; change: Change } {
  const [base, next] = [baseTotals, newTotals].map((totals) => {
    const logs = Float64Array.from(totals, Math.log);
    const mean = sum(logs) / logs.length;
    const variance = sampleVariance(logs, mean);
    return { mean, variance, error: variance / logs.length, freedom: logs.length - 1 };
  });
  const difference = next.mean - base.mean;
  const error = base.error + next.error;
  const known = { estimate: orNull(Math.expm1(difference)), confidence: CONFIDENCE };
  if (!Number.isFinite(error + difference))
    return { verdict: 'unknown', change: { ...known, low: null, high: null, noise: null } };
  const freedom = error ** 2 / (base.error ** 2 / base.freedom + next.error ** 2 / next.freedom);
  // Runs that are all alike still differ by the rounding of their sums.
  const margin = 1e-12 + (error === 0 ? 0 : studentQuantile((1 + CONFIDENCE) / 2, freedom) * Math.sqrt(error));
  const [low, high] = [Math.expm1(difference - margin), Math.expm1(difference + margin)];
  return {
    verdict: low > 0 ? 'slower' : high < 0 ? 'faster' : 'same',
    change: { ...known, low, high, noise: Math.sqrt(Math.max(base.variance, next.variance)) },
  };
}
