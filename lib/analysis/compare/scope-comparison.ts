// Compares one scope's two sides, from its frames in one bucket or in several.
import { getOrAdd } from '../../base/collections.js';
import { largestRows } from '../../base/select.js';
import { orNull } from '../../base/stats.js';
import { type Cause, causeColumn } from '../../protocol/causes.js';
import type { Maker } from '../../protocol/scope-names.js';
import { countCalls } from '../../recording/scope-data.js';
import { type CallTable, frameKey } from '../../recording/tables.js';
import { CauseComparer, type CauseComparison } from '../paths/cause-comparison.js';
import { countsInstructions } from '../scopes/derived.js';
import { ELAPSED } from '../scopes/passes.js';
import type { FunctionComparison } from '../stacks/function-comparison.js';
import { type Correlation, correlationsOf } from '../stats/correlation.js';
import { type Pairs, Ranking } from '../stats/ranking.js';
import { whatIf, type WhatIf } from '../stats/what-if.js';
import { MetricComparer, type MetricComparison } from './metric-comparison.js';
import {
  mapSides,
  matchedRuns,
  pairedValues,
  type PairedValues,
  type Pairing,
  runsOf,
  type ScopePair,
  SIDES,
  type Sides,
} from './pairing.js';
import { type RandomStalls, StallFinder } from './random-stalls.js';
import { CPU_TIME, namesOf } from './verdict/judged-metric.js';
import type { RunTotal } from './verdict/run-totals.js';
import { ScopeJudge, type ScopeVerdict, type Setting } from './verdict/scope-judge.js';

const LEAST_SLOWEST = 10;
const NS_PER_SAMPLE = 1e9 / 100e3;
// Two builds of one algorithm differ by far more than this share of their instructions.
const SAME_INSTRUCTIONS = 0.001;

/** Its figures are of the metric that is judged, folded over the runs. */
export interface SlowFrame extends Sides<number> {
  frame: number | string;
  diff: number;
  ratio: number | null;
  samplesAt100kHz: number;
  thread?: string;
}

export interface ScopeComparison extends ScopeVerdict {
  name: string;
  baseName: string;
  device?: string;
  /** Present if the preload made the scope's calls, for a library that it knows or for `--wrap`. */
  madeBy?: Maker;
  frames: number;
  runs: Sides<number>;
  unmatched: Sides<number>;
  /** The time that `randomStalls`, `whatIf` and `correlations` use: `elapsed`, or CPU time for sides run together. */
  timeMetric: string;
  metrics: Record<string, MetricComparison>;
  /** Why a counter is not among the metrics. */
  unavailable: Record<string, string>;
  estimates: Record<string, string>;
  /** Over the matched frames, for the mean run. Absent unless both sides have causes, and ran apart. */
  causes?: Partial<Record<Cause, CauseComparison>>;
  /** Over all calls. Absent unless both sides have stacks. */
  functions?: FunctionComparison[];
  slowest: SlowFrame[];
  /** Absent unless each side has two runs. */
  randomStalls?: RandomStalls;
  whatIf: WhatIf[];
  correlations: Correlation[];
}

export interface ComparedScope {
  pair: ScopePair;
  result: ScopeComparison;
  /** Both sides ran almost exactly the same instructions in every frame. */
  isSameProgram: boolean;
  runTotals: Sides<RunTotal[]>;
}

/** One in a hundred frames is listed. */
const slowestOf = (frames: number): number => Math.max(Math.floor(frames / 100), LEAST_SLOWEST);

export class ScopeComparer {
  /** Keyed by the new side's name for each metric. */
  readonly #metrics = new Map<string, MetricComparer>();
  /** The metrics of which a side has any value. */
  readonly #seen = { base: new Set<string>(), new: new Set<string>() };
  readonly #byTime: Ranking;
  readonly #byDiff: Ranking;
  readonly #causes: CauseComparer | undefined;
  readonly #timeNames: Sides<string>;
  readonly #judge: ScopeJudge;
  readonly #stalls: StallFinder;
  readonly #unmatched = { base: 0, new: 0 };
  readonly #instructions = { base: 0, distance: 0 };
  #slowest: SlowFrame[] = [];
  #frames = 0;

  /** `mostHeld` is infinite when all the frames come in one bucket. */
  constructor(
    readonly pair: ScopePair,
    setting: Setting,
    readonly mostHeld: number,
  ) {
    // Sides that share a CPU wait for each other, so their elapsed time and its causes say nothing.
    const { base, new: next } = namesOf(pair, setting.together ? CPU_TIME : ELAPSED);
    this.#timeNames = base && next ? { base, new: next } : { base: ELAPSED, new: ELAPSED };
    this.#causes = setting.together ? undefined : new CauseComparer(pair);
    this.#judge = new ScopeJudge(pair, setting, this.#timeNames, mostHeld);
    this.#stalls = new StallFinder(mapSides(pair, runsOf));
    const time = new MetricComparer(mostHeld);
    this.#metrics.set(this.#timeNames.new, time);
    this.#byTime = new Ranking(mostHeld, time.parts.new);
    this.#byDiff = new Ranking(mostHeld, time.parts.diff);
  }

  add(tables: Sides<CallTable[]>, pairing: Pairing): void {
    const folded = mapSides(pairing, (side) => side.folded);
    const elapsed = pairedValues(pairing, folded.base.elapsed, folded.new.elapsed);
    const timeOf = (side: keyof Sides<unknown>): Float64Array =>
      folded[side].metrics.get(this.#timeNames[side])?.values ?? folded[side].elapsed.map(() => NaN);
    const time = this.#timeNames.new === ELAPSED ? elapsed : pairedValues(pairing, timeOf('base'), timeOf('new'));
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
      const paired = name === ELAPSED ? elapsed : pairedValues(pairing, base.values, next.values);
      getOrAdd(this.#metrics, name, () => new MetricComparer(this.mostHeld)).add(paired, { base, new: next }, scratch);
      const isFirstPass = base.elapsed === folded.base.elapsed && next.elapsed === folded.new.elapsed;
      if (name !== ELAPSED && name !== this.#timeNames.new)
        pairs.set(name, [
          isFirstPass ? time.diff : pairedValues(pairing, base.elapsed, next.elapsed).diff,
          paired.diff,
        ]);
    }
    this.#byTime.add(time.new);
    this.#byDiff.add(time.diff, pairs);
    this.#causes?.add(pairing, time.diff);
    if (this.#stalls.canTell) this.#stalls.add(pairing.keys, matchedRuns(pairing, this.#timeNames));
    const judged = this.#judge.add(tables, pairing, elapsed);
    if (judged) this.#addSlowest(pairing, judged, time.new);
    this.#addInstructions(pairing);
  }

  #addSlowest({ keys }: Pairing, judged: PairedValues, newNs: Float64Array): void {
    // The number of timed frames is known only at the end, so the number of calls serves as an upper bound.
    const most = slowestOf(Math.min(countCalls(this.pair.base), countCalls(this.pair.new)));
    const frames = Array.from(largestRows(judged.diff, most, this.#slowest.at(most - 1)?.diff), (row) => ({
      frame: frameKey(keys.frame[row], keys.frameRest?.[row]),
      base: judged.base[row],
      new: judged.new[row],
      diff: judged.diff[row],
      ratio: orNull(judged.new[row] / judged.base[row]),
      samplesAt100kHz: Math.floor(newNs[row] / NS_PER_SAMPLE),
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
      if (!this.#seen[side].has(names[side] ?? ''))
        return [...notes.missingBecause].join('; ') || `no call of the ${side} side has it`;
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
    const causes = this.#causes?.finish();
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
    const timeMetric = this.#timeNames.new;
    const time = this.#metrics.get(timeMetric)?.finish();
    const [totalNs, gapNs] = [time?.new.total ?? NaN, time?.diff.total ?? NaN];
    const counters = [...pair.new.metrics.keys()].filter(
      (name) => name !== timeMetric && Object.hasOwn(measured.metrics, name),
    );
    const result: ScopeComparison = {
      name: pair.new.name,
      baseName: pair.base.name,
      device: pair.new.device,
      madeBy: pair.new.declared?.madeBy,
      frames: this.#frames,
      runs: mapSides(pair, (scope) => runsOf(scope).length),
      unmatched: this.#unmatched,
      ...this.#judge.finish(),
      timeMetric,
      ...measured,
      slowest: this.#slowest.slice(0, slowestOf(time?.diff.count ?? 0)),
      randomStalls: this.#stalls.finish(),
      whatIf: [...whatIf('time', this.#byTime, totalNs, gapNs), ...whatIf('diff', this.#byDiff, totalNs, gapNs)],
      correlations: counters.flatMap((name) => correlationsOf(this.#byDiff, name)),
    };
    const isSameProgram = this.#instructions.distance < SAME_INSTRUCTIONS * this.#instructions.base;
    return { pair, result, isSameProgram, runTotals: this.#judge.totals.bySide };
  }
}
