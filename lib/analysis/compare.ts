import { FramescopeError } from '../base/errors.js';
import { largestRows } from '../base/select.js';
import { countPresent, orNull, type Stats, statsOf } from '../base/stats.js';
import { frameKey, type Recording, type Warning } from '../recording/model.js';
import { comparisonWarnings } from './compare-warnings.js';
import { type Correlation, correlator } from './correlation.js';
import type { FoldedMetric } from './fold.js';
import { mapSides, pairedValues, type Pairing, type Side, type Sides } from './pairing.js';
import { ELAPSED } from './passes.js';
import { runTotals } from './run-totals.js';
import { type Change, judge, type Verdict } from './verdict.js';
import { whatIf, type WhatIf } from './what-if.js';

const LEAST_SLOWEST = 10;
const NS_PER_SAMPLE = 1e9 / 100e3;

export interface MetricComparison extends Sides<Stats> {
  diff: Stats;
  /** Null if the base is 0 in every frame. */
  ratio: Stats | null;
  /** The mean per-frame standard deviation across runs. */
  meanStd: Sides<number | null>;
}

export interface SlowFrame extends Sides<number> {
  frame: number | string;
  diff: number;
  ratio: number | null;
  samplesAt100kHz: number;
  thread?: string;
}

export interface ScopeComparison {
  name: string;
  baseName: string;
  device?: string;
  frames: number;
  runs: Sides<number>;
  /** Those that have enough of the frames to count in the verdict. */
  judgedRuns: Sides<number>;
  unmatched: Sides<number>;
  verdict: Verdict;
  change: Change;
  metrics: Record<string, MetricComparison>;
  /** Why a counter is not among the metrics. */
  unavailable: Record<string, string>;
  estimates: Record<string, string>;
  slowest: SlowFrame[];
  whatIf: WhatIf[];
  correlations: Correlation[];
}

export interface Comparison {
  scopes: ScopeComparison[];
  warnings: Warning[];
}

type Paired = ReturnType<typeof pairedValues>;

function compareMetric(paired: Paired, folded: Sides<FoldedMetric | undefined>): MetricComparison | undefined {
  const [base, next, diff] = [statsOf(paired.base), statsOf(paired.new), statsOf(paired.diff)];
  if (!base || !next || !diff) return undefined;
  const ratios = new Float64Array(paired.diff.length);
  for (let row = 0; row < ratios.length; row++)
    ratios[row] = paired.base[row] === 0 ? NaN : paired.new[row] / paired.base[row];
  return {
    base,
    new: next,
    diff,
    ratio: statsOf(ratios),
    meanStd: mapSides(folded, (metric) => metric?.meanStd ?? null),
  };
}

function slowestFrames({ keys }: Pairing, time: Paired): SlowFrame[] {
  return Array.from(
    largestRows(time.diff, Math.max(Math.floor(countPresent(time.diff) / 100), LEAST_SLOWEST)),
    (row) => ({
      frame: frameKey(keys.frame[row], keys.frameRest?.[row]),
      base: time.base[row],
      new: time.new[row],
      diff: time.diff[row],
      ratio: orNull(time.new[row] / time.base[row]),
      samplesAt100kHz: Math.floor(time.new[row] / NS_PER_SAMPLE),
      thread: keys.threadNames[keys.thread[row]] || undefined,
    }),
  );
}

function whyNot(pairing: Pairing, names: Sides<string | undefined>): string {
  for (const side of ['base', 'new'] as const) {
    const { scope, folded } = pairing[side];
    const metric = scope.metrics.get(names[side] ?? '');
    if (!metric) return `the ${side} side did not count it`;
    if (folded.metrics.get(names[side] ?? '')?.values.every(Number.isNaN) ?? true)
      return [...metric.missingBecause].join('; ');
  }
  return 'no matched frame has it on both sides';
}

function compareScope(pairing: Pairing): ScopeComparison {
  const time = pairedValues(pairing, pairing.base.folded.elapsed, pairing.new.folded.elapsed);
  const elapsed = compareMetric(
    time,
    mapSides(pairing, ({ folded }) => folded.metrics.get(ELAPSED)),
  );
  const metrics = new Map(elapsed && [[ELAPSED, elapsed]]);
  const [unavailable, estimates] = [new Map<string, string>(), new Map<string, string>()];
  const correlate = correlator(time.diff);
  const correlations: Correlation[] = [];

  const pairedBaseNames = [...pairing.metricNames.values()];
  for (const name of pairing.base.scope.metrics.keys())
    if (!pairedBaseNames.includes(name)) unavailable.set(name, 'the new side did not count it');
  for (const [name, { estimatedBecause }] of pairing.new.scope.metrics) {
    const baseName = pairing.metricNames.get(name);
    const [base, next] = [pairing.base.folded.metrics.get(baseName ?? ''), pairing.new.folded.metrics.get(name)];
    const paired = base && next && pairedValues(pairing, base.values, next.values);
    const compared = paired && compareMetric(paired, { base, new: next });
    if (!compared) {
      unavailable.set(name, whyNot(pairing, { base: baseName, new: name }));
      continue;
    }
    metrics.set(name, compared);
    const reasons = new Set([
      ...estimatedBecause,
      ...(pairing.base.scope.metrics.get(baseName ?? '')?.estimatedBecause ?? []),
    ]);
    if (reasons.size > 0) estimates.set(name, [...reasons].join('; '));
    const isFirstPass = base.elapsed === pairing.base.folded.elapsed && next.elapsed === pairing.new.folded.elapsed;
    correlations.push(
      ...correlate(name, isFirstPass ? time.diff : pairedValues(pairing, base.elapsed, next.elapsed).diff, paired.diff),
    );
  }

  const totals = runTotals(pairing, time);
  const [totalNs, gapNs] = [elapsed?.new.total ?? NaN, elapsed?.diff.total ?? NaN];
  return {
    name: pairing.name,
    baseName: pairing.base.scope.name,
    device: pairing.new.scope.device,
    frames: time.diff.length,
    runs: mapSides(pairing, ({ folded }) => folded.runs.length),
    judgedRuns: mapSides(totals, ({ length }) => length),
    unmatched: mapSides(pairing, ({ folded, rows }: Side) => folded.frame.length - rows.length),
    ...judge(totals.base, totals.new),
    metrics: Object.fromEntries(metrics),
    unavailable: Object.fromEntries(unavailable),
    estimates: Object.fromEntries(estimates),
    slowest: slowestFrames(pairing, time),
    whatIf: [...whatIf('time', time.new, totalNs, gapNs), ...whatIf('diff', time.diff, totalNs, gapNs)],
    correlations,
  };
}

export function compare(recordings: Sides<Recording>, pairings: Pairing[]): Comparison {
  const scopes = pairings.map(compareScope);
  if (!scopes.some(({ metrics }) => ELAPSED in metrics)) {
    throw new FramescopeError(
      'nothing-in-common',
      'No frame has a time on both sides. Frames are matched by their ids, so give both sides the same ones, and do not --skip them all.',
    );
  }
  return { scopes, warnings: comparisonWarnings(recordings, pairings, scopes) };
}
