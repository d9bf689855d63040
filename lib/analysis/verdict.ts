// Whether two sides really differ. A run's frames share its luck, so the unit is the run.
import { requireLazily } from '../base/package.js';
import { orNull, squaresAbout, sum } from '../base/stats.js';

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

/** The t that Student's distribution exceeds, to either side, with this probability. */
function criticalT(probability: number, degreesOfFreedom: number): number {
  // incbi inverts the incomplete beta function. Its library compiles WebAssembly when it loads,
  // which a comparison of single runs need not wait for.
  const { incbi } = requireLazily('#cephes') as { incbi: (a: number, b: number, probability: number) => number };
  return Math.sqrt(degreesOfFreedom * (1 / incbi(degreesOfFreedom / 2, 0.5, probability) - 1));
}

/** Welch's interval on the logarithms of the totals. */
export function judge(baseTotals: number[], newTotals: number[]): { verdict: Verdict; change: Change } {
  const [base, next] = [baseTotals, newTotals].map((totals) => {
    const logs = Float64Array.from(totals, Math.log);
    const mean = sum(logs) / logs.length;
    const variance = squaresAbout(logs, mean) / (logs.length - 1);
    return { mean, variance, error: variance / logs.length, freedom: logs.length - 1 };
  });
  const difference = next.mean - base.mean;
  const error = base.error + next.error;
  const known = { estimate: orNull(Math.expm1(difference)), confidence: CONFIDENCE };
  if (!Number.isFinite(error + difference))
    return { verdict: 'unknown', change: { ...known, low: null, high: null, noise: null } };
  const freedom = error ** 2 / (base.error ** 2 / base.freedom + next.error ** 2 / next.freedom);
  // Runs that are all alike still differ by the rounding of their sums.
  const margin = 1e-12 + (error === 0 ? 0 : criticalT(1 - CONFIDENCE, freedom) * Math.sqrt(error));
  const [low, high] = [Math.expm1(difference - margin), Math.expm1(difference + margin)];
  return {
    verdict: low > 0 ? 'slower' : high < 0 ? 'faster' : 'same',
    change: { ...known, low, high, noise: Math.sqrt(Math.max(base.variance, next.variance)) },
  };
}
