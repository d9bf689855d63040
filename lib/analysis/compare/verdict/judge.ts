// Whether two sides really differ. A run's frames all meet the same noise, so each run counts as one observation.
import { partitionPoint } from '../../../base/collections.js';
import { orNull } from '../../../base/stats.js';
import { mapSides, SIDES, type Sides } from '../pairing.js';
import { type Fit, fitPairs, fitSets, type RunFigure, type Scale } from './fit.js';
import { criticalT, sampleOf, type Uncertainty, varianceOf } from './student.js';

// Above 95%, so that identical sides stay under one false alarm in twenty when their noise is skewed.
const CONFIDENCE = 0.98;
// Always taking the narrower interval would cause false alarms, so pairs are used only if they halve it.
const PAIRS_HELP = 0.5;
// Runs that are all alike still differ by the rounding of their sums.
const ROUNDING = 1e-12;
// With this many standard errors to spare, the suggested number of runs gives a verdict four times in five.
const SPARE_ERRORS = 0.84;
const MOST_RUNS = 10_000;

export type Verdict = 'slower' | 'faster' | 'same' | 'unknown';
export const WORST_FIRST: Verdict[] = ['slower', 'unknown', 'same', 'faster'];
export type Inconclusive = 'noise' | 'few-runs' | 'few-frames' | 'not-measured' | 'failed';

/** New ÷ base − 1, of the runs' figures. */
export interface Change {
  estimate: number | null;
  low: number | null;
  high: number | null;
  confidence: number;
  /** The larger side's standard deviation from run to run, as a share of its figure. */
  noise: number | null;
  /** The sides are the same if the interval lies within this share, either way. */
  tolerance: number;
  /** Whether the runs were judged as pairs. */
  paired: boolean;
}

export interface Judgement {
  verdict: Verdict;
  unknownBecause?: Inconclusive;
  /** About how many runs each side needs for a verdict. Absent if there is one, or if 10,000 would not be enough. */
  runsNeeded?: number;
  change: Change;
  /** Each side's figure in a typical run. */
  typical: Sides<number | null>;
  /** The runs that were left out because they were held up, and lie far from the rest. */
  oddRuns: { side: 'base' | 'new'; run: number; value: number }[];
}

export interface Terms {
  tolerance: number;
  together?: boolean;
  /** How far the way of measuring may itself have moved the ratio. More runs do not shrink that. */
  bias?: number;
  /** How many verdicts share the risk of a false alarm. */
  among?: number;
}

export function noVerdict(unknownBecause: Inconclusive, { tolerance }: Terms): Judgement {
  const change = {
    estimate: null,
    low: null,
    high: null,
    confidence: CONFIDENCE,
    noise: null,
    tolerance,
    paired: false,
  };
  return { verdict: 'unknown', unknownBecause, change, typical: { base: null, new: null }, oddRuns: [] };
}

interface Scaling {
  scale: Scale;
  toValue: (scaled: number) => number;
  toChange: (difference: number) => number;
}

/** Noise grows with the value, so runs are compared by logarithm. If a value is 0 or less, a linear scale is used. */
function scalingOf(figures: Sides<RunFigure[]>): Scaling {
  if (SIDES.every((side) => figures[side].every(({ value }) => value > 0)))
    return { scale: ({ value }) => Math.log(value), toValue: Math.exp, toChange: Math.expm1 };
  const sizes = mapSides(figures, (own) => Math.abs(sampleOf(own.map(({ value }) => value)).mean));
  const unit = sizes.base || sizes.new || 1;
  return {
    scale: ({ value }) => value / unit,
    toValue: (scaled) => scaled * unit,
    // A figure that was 0 in the base has no ratio.
    toChange: (difference) => (sizes.base === 0 && sizes.new !== 0 ? NaN : difference),
  };
}

const withoutRounding = (change: number): number | null => (Math.abs(change) <= 2 * ROUNDING ? 0 : orNull(change));

const marginOf = ({ standardError, freedom }: Uncertainty, among = 1): number =>
  criticalT((1 - CONFIDENCE) / among, freedom) * standardError;

/**
 * Among many verdicts, some intervals would exclude 0 by chance. So an interval is extended to 0 unless the wider,
 * Bonferroni-corrected one excludes 0 too.
 */
function intervalOf(fit: Fit, { bias = 0, among }: Terms): [least: number, most: number] {
  const [margin, wider] = [marginOf(fit), marginOf(fit, among)].map((each) => ROUNDING + each + bias);
  const [least, most] = [fit.difference - margin, fit.difference + margin];
  return Math.abs(fit.difference) > wider ? [least, most] : [Math.min(0, least), Math.max(0, most)];
}

function bestFit(figures: Sides<RunFigure[]>, scale: Scale, { together }: Terms): Fit | undefined {
  const pairs = fitPairs(figures, scale);
  if (together) return pairs;
  const sets = fitSets(figures, scale);
  return pairs && sets && marginOf(pairs) < PAIRS_HELP * marginOf(sets) ? pairs : sets;
}

/** Supposes that the noise and the difference stay as they were measured. */
function runsToSettle(
  { difference, standardError, freedom, kept }: Fit,
  { tolerance, bias = 0 }: Terms,
): number | undefined {
  const room = Math.max(Math.abs(difference), Math.log1p(tolerance) - Math.abs(difference)) - bias;
  const runs = Math.min(kept.base.length, kept.new.length);
  const isTooFew = (more: number): boolean => {
    if (more <= runs) return true;
    const t = criticalT(1 - CONFIDENCE, (freedom * (more - 1)) / (runs - 1));
    return (t + SPARE_ERRORS) * standardError * Math.sqrt(runs / more) > room;
  };
  const needed = partitionPoint(MOST_RUNS + 1, isTooFew);
  return needed > MOST_RUNS ? undefined : needed;
}

/** A side whose calls fail does less work, so every verdict but `slower` becomes `unknown`. */
export function despiteFailures<T extends Omit<Judgement, 'typical'>>(judgement: T): T {
  if (judgement.verdict === 'slower') return judgement;
  return { ...judgement, verdict: 'unknown', unknownBecause: 'failed', runsNeeded: undefined };
}

export function judge(figures: Sides<RunFigure[]>, terms: Terms): Judgement {
  const { scale, toValue, toChange } = scalingOf(figures);
  const fit = bestFit(figures, scale, terms);
  const samples = mapSides(fit?.kept ?? figures, (own) => sampleOf(own.map(scale)));
  const typical = mapSides(samples, ({ mean }) => orNull(toValue(mean)));
  const unjudged = noVerdict('few-runs', terms);
  const estimated = { ...unjudged.change, estimate: withoutRounding(toChange(samples.new.mean - samples.base.mean)) };
  if (!fit) return { ...unjudged, change: estimated, typical };

  const [least, most] = intervalOf(fit, terms);
  const [low, high] = [toChange(least), toChange(most)];
  const isWithin = Math.max(-low, high) <= terms.tolerance + 2 * ROUNDING;
  const verdict = least > 0 ? 'slower' : most < 0 ? 'faster' : isWithin ? 'same' : 'unknown';
  const noise = Math.sqrt(Math.max(varianceOf(samples.base), varianceOf(samples.new)));
  const needed = verdict === 'unknown' ? runsToSettle(fit, terms) : undefined;
  const made = Math.min(figures.base.length, figures.new.length);
  return {
    verdict,
    ...(verdict === 'unknown' && { unknownBecause: 'noise', runsNeeded: needed && Math.max(needed, made + 1) }),
    change: { ...estimated, low: withoutRounding(low), high: withoutRounding(high), noise, paired: fit.isPaired },
    typical,
    oddRuns: SIDES.flatMap((side) => fit.odd[side].map(({ run, value }) => ({ side, run, value }))),
  };
}
