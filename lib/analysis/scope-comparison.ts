// Compares one scope's two sides, from its frames in one bucket or in several.
import { getOrAdd } from '../base/collections.js';
import { largestRows } from '../base/select.js';
import { orNull } from '../base/stats.js';
import { type Cause, causeColumn } from '../protocol/causes.js';
import { countCalls } from '../recording/model.js';
import { frameKey } from '../recording/tables.js';
import { CauseComparer, type CauseComparison } from './causes/cause-comparison.js';
import { type Correlation, correlationsOf } from './correlation.js';
import { countsInstructions } from './derived.js';
import { MetricComparer, type MetricComparison } from './metric-comparison.js';
import { mapSides, pairedValues, type PairedValues, type Pairing, type ScopePair, type Sides } from './pairing.js';
import { ELAPSED } from './passes.js';
import { type Pairs, Ranking } from './ranking.js';
import { RunTotals } from './run-totals.js';
import type { FunctionComparison } from './stacks/function-comparison.js';
import { type Change, judge, type Verdict } from './verdict.js';
import { whatIf, type WhatIf } from './what-if.js';

const LEAST_SLOWEST = 10;
const NS_PER_SAMPLE = 1e9 / 100e3;
// Two builds of one algorithm differ by far more than this share of their instructions.
const SAME_INSTRUCTIONS = 0.001;
const SIDES = ['base', 'new'] as const;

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
  /** Over the matched frames, for the mean run. Absent unless both sides have causes. */
  causes?: Partial<Record<Cause, CauseComparison>>;
  /** Over all calls. Absent unless both sides have stacks. */
  functions?: FunctionComparison[];
  slowest: SlowFrame[];
  whatIf: WhatIf[];
  correlations: Correlation[];
}

export interface ComparedScope {
  pair: ScopePair;
  result: ScopeComparison;
  /** Both sides ran almost exactly the same instructions in every frame. */
  isSameProgram: boolean;
}

/** One in a hundred frames is listed. */
const slowestOf = (frames: number): number => Math.max(Math.floor(frames / 100), LEAST_SLOWEST);

export class ScopeComparer {
  /** By the new side's name. */
  readonly #metrics = new Map<string, MetricComparer>();
  /** The metrics of which a side has any value. */
  readonly #seen = { base: new Set<string>(), new: new Set<string>() };
  readonly #byTime: Ranking;
  readonly #byDiff: Ranking;
  readonly #causes: CauseComparer;
  readonly #runTotals = new RunTotals();
  readonly #unmatched = { base: 0, new: 0 };
  readonly #instructions = { base: 0, distance: 0 };
  #slowest: SlowFrame[] = [];
  #frames = 0;

  /** `mostHeld` is infinite when all the frames come in one bucket. */
  constructor(
    readonly pair: ScopePair,
    readonly mostHeld: number,
  ) {
    const time = new MetricComparer(mostHeld);
    this.#metrics.set(ELAPSED, time);
    this.#causes = new CauseComparer(pair);
    this.#byTime = new Ranking(mostHeld, time.parts.new);
    this.#byDiff = new Ranking(mostHeld, time.parts.diff);
  }

  add(pairing: Pairing): void {
    const folded = mapSides(pairing, (side) => side.folded);
    const time = pairedValues(pairing, folded.base.elapsed, folded.new.elapsed);
    this.#frames += time.diff.length;
    for (const side of SIDES) {
      this.#unmatched[side] += folded[side].frame.length - time.diff.length;
      for (const [name, { values }] of folded[side].metrics)
        if (!values.every(Number.isNaN)) this.#seen[side].add(name);
    }

    const scratch = this.mostHeld === Infinity ? new Float64Array(time.diff.length) : undefined;
    const pairs: Pairs = new Map();
    for (const [name, baseName] of [[ELAPSED, ELAPSED], ...this.pair.metricNames]) {
      const [base, next] = [folded.base.metrics.get(baseName), folded.new.metrics.get(name)];
      if (!base || !next) continue;
      const paired = name === ELAPSED ? time : pairedValues(pairing, base.values, next.values);
      getOrAdd(this.#metrics, name, () => new MetricComparer(this.mostHeld)).add(paired, { base, new: next }, scratch);
      const isFirstPass = base.elapsed === folded.base.elapsed && next.elapsed === folded.new.elapsed;
      if (name !== ELAPSED)
        pairs.set(name, [
          isFirstPass ? time.diff : pairedValues(pairing, base.elapsed, next.elapsed).diff,
          paired.diff,
        ]);
    }
    this.#byTime.add(time.new);
    this.#byDiff.add(time.diff, pairs);
    this.#runTotals.add(pairing, time);
    this.#causes.add(pairing, time.diff);
    this.#addSlowest(pairing, time);
    this.#addInstructions(pairing);
  }

  #addSlowest({ keys }: Pairing, time: PairedValues): void {
    // How many frames have a time is known only in the end, and no side has more of them than calls.
    const most = slowestOf(Math.min(countCalls(this.pair.base), countCalls(this.pair.new)));
    const frames = Array.from(largestRows(time.diff, most, this.#slowest.at(most - 1)?.diff), (row) => ({
      frame: frameKey(keys.frame[row], keys.frameRest?.[row]),
      base: time.base[row],
      new: time.new[row],
      diff: time.diff[row],
      ratio: orNull(time.new[row] / time.base[row]),
      samplesAt100kHz: Math.floor(time.new[row] / NS_PER_SAMPLE),
      thread: keys.threadNames[keys.thread[row]] || undefined,
    }));
    this.#slowest = [...this.#slowest, ...frames].sort((a, b) => b.diff - a.diff).slice(0, most);
  }

  #addInstructions(pairing: Pairing): void {
    const [base, next] = SIDES.map((side) =>
      pairing[side].folded.metrics.get([...this.#seen[side]].find(countsInstructions) ?? ''),
    );
    if (!base || !next) return;
    const paired = pairedValues(pairing, base.values, next.values);
    for (let row = 0; row < paired.diff.length; row++) {
      this.#instructions.base += paired.base[row] || 0;
      this.#instructions.distance += Math.abs(paired.diff[row]) || 0;
    }
  }

  #whyNot(names: Sides<string | undefined>): string {
    for (const side of SIDES) {
      const notes = this.pair[side].metrics.get(names[side] ?? '');
      if (!notes) return `the ${side} side did not count it`;
      if (!this.#seen[side].has(names[side] ?? '')) return [...notes.missingBecause].join('; ');
    }
    return 'no matched frame has it on both sides';
  }

  #finishMetrics(): Pick<ScopeComparison, 'metrics' | 'unavailable' | 'estimates' | 'causes'> {
    const { base, new: next, metricNames } = this.pair;
    const elapsed = this.#metrics.get(ELAPSED)?.finish();
    const metrics = new Map(elapsed && [[ELAPSED, elapsed]]);
    const [unavailable, estimates] = [new Map<string, string>(), new Map<string, string>()];
    const pairedBaseNames = [...metricNames.values()];
    for (const name of base.metrics.keys())
      if (!pairedBaseNames.includes(name)) unavailable.set(name, 'the new side did not count it');
    for (const [name, { estimatedBecause }] of next.metrics) {
      const baseName = metricNames.get(name);
      const compared = this.#metrics.get(name)?.finish();
      if (!compared) {
        unavailable.set(name, this.#whyNot({ base: baseName, new: name }));
        continue;
      }
      metrics.set(name, compared);
      const reasons = new Set([...estimatedBecause, ...(base.metrics.get(baseName ?? '')?.estimatedBecause ?? [])]);
      if (reasons.size > 0) estimates.set(name, [...reasons].join('; '));
    }
    const causes = this.#causes.finish();
    for (const [cause, reason] of [...base.causes.inferred, ...next.causes.inferred])
      if (causes?.[cause]?.base || causes?.[cause]?.new) estimates.set(causeColumn(cause), reason);
    return {
      metrics: Object.fromEntries(metrics),
      unavailable: Object.fromEntries(unavailable),
      estimates: Object.fromEntries(estimates),
      causes,
    };
  }

  finish(): ComparedScope {
    const { pair } = this;
    const measured = this.#finishMetrics();
    const elapsed = this.#metrics.get(ELAPSED)?.finish();
    const [totalNs, gapNs] = [elapsed?.new.total ?? NaN, elapsed?.diff.total ?? NaN];
    const totals = this.#runTotals.finish();
    const counters = [...pair.new.metrics.keys()].filter((name) => Object.hasOwn(measured.metrics, name));
    const result: ScopeComparison = {
      name: pair.new.name,
      baseName: pair.base.name,
      device: pair.new.device,
      frames: this.#frames,
      runs: mapSides(pair, ({ executions }) => new Set(executions.map(({ run }) => run)).size),
      judgedRuns: mapSides(totals, ({ length }) => length),
      unmatched: this.#unmatched,
      ...judge(totals.base, totals.new),
      ...measured,
      slowest: this.#slowest.slice(0, slowestOf(elapsed?.diff.count ?? 0)),
      whatIf: [...whatIf('time', this.#byTime, totalNs, gapNs), ...whatIf('diff', this.#byDiff, totalNs, gapNs)],
      correlations: counters.flatMap((name) => correlationsOf(this.#byDiff, name)),
    };
    return { pair, result, isSameProgram: this.#instructions.distance < SAME_INSTRUCTIONS * this.#instructions.base };
  }
}
