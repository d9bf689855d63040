// One scope's verdict, from its frames in one bucket or in several.
import { sumBy } from '../../../base/collections.js';
import { countPresent } from '../../../base/stats.js';
import { isTime } from '../../../protocol/generic-events.js';
import { isExcerpt, type Recording } from '../../../recording/model.js';
import type { CallTable } from '../../../recording/tables.js';
import {
  mapSides,
  matchedRuns,
  type PairedValues,
  pairedValues,
  type Pairing,
  runsOf,
  type ScopePair,
  SIDES,
  type Sides,
} from '../pairing.js';
import { ELAPSED } from '../../scopes/passes.js';
import type { RunFigure } from './fit.js';
import { despiteFailures, judge, type Judgement, noVerdict, type Terms, WORST_FIRST } from './judge.js';
import { type JudgingOptions, namesOf, type Statistic, toleranceOf, workMetricOf } from './judged-metric.js';
import { Overlap } from './overlap.js';
import { RunFigures } from './run-figures.js';
import { type MoreFailures, moreFailuresIn, RunTotals } from './run-totals.js';

// A verdict needs half of each side's frames to match, or a tenth if that is at least 100 frames.
const ENOUGH = { share: 0.5, shareIfMany: 0.1, many: 100 };
// Other work changes a frame's CPU time by up to this share, through the caches. See docs/performance.md.
const NEIGHBOUR_EFFECT = 0.1;

export interface Judged extends Sides<number | null> {
  metric: string;
  statistic: Statistic;
  /** The figure of each run that has enough of the frames. `base` and `new` are those of a typical run. */
  byRun: Sides<{ run: number; value: number }[]>;
}

/** The verdict of a scope, or of one of the whole run's figures. */
export interface FigureVerdict extends Omit<Judgement, 'typical'> {
  judged: Judged;
  /** How many runs have enough of the frames to count in the verdict. */
  judgedRuns: Sides<number>;
}

export interface ScopeVerdict extends FigureVerdict {
  /** In the mean run: all calls, those of them that failed, and the time of the others. */
  calls: Sides<number>;
  failed: Sides<number>;
  totalNs: Sides<number>;
  /** Present if the new side has more failed calls: in every run, or in some. */
  moreFailures?: MoreFailures;
  /** Present if the sides differ in their number of calls, and the verdict covers all calls, matched or not. */
  isOfAllCalls?: true;
  /** For sides that ran together, the share of the quicker side's time in this scope when the other was in it too. */
  overlap?: number;
}

export interface Setting extends JudgingOptions {
  recordings: Sides<Recording>;
  together: boolean;
  /** How many scopes are judged. */
  among: number;
}

export function verdictOf(
  { typical, ...judgement }: Judgement,
  figures: Sides<RunFigure[]>,
  metric: string,
  statistic: Statistic = 'total',
): FigureVerdict {
  const hasFigures = typical.base !== null || typical.new !== null;
  const byRun = mapSides(figures, (own) => (hasFigures ? own.map(({ run, value }) => ({ run, value })) : []));
  return {
    ...judgement,
    judged: { metric, statistic, ...typical, byRun },
    judgedRuns: mapSides(figures, ({ length }) => length),
  };
}

/**
 * Whether the verdict on all calls replaces the one on matched frames. The worse verdict counts, since a program that
 * runs for a set time makes fewer calls as they get slower.
 */
function speaksLouder(ofAll: FigureVerdict, ofMatched: FigureVerdict): boolean {
  if (ofAll.verdict === 'faster' && ofMatched.verdict === 'same') return true;
  const [own, other] = [ofAll, ofMatched].map(({ verdict }) => WORST_FIRST.indexOf(verdict));
  if (own !== other) return own < other;
  // Matched frames give the steadier figure, so it is kept unless all calls point to a larger slowdown.
  const [{ estimate, high, tolerance }, matchedHigh] = [ofAll.change, ofMatched.change.high ?? Infinity];
  return (estimate ?? 0) > matchedHigh || (matchedHigh <= tolerance && (high ?? 0) > tolerance);
}

export class ScopeJudge {
  /** The judged metric. For sides that ran together, the default is chosen when the first bucket is added. */
  #metric: string | undefined;
  readonly #figures: RunFigures;
  readonly totals: RunTotals;
  readonly #overlap: Overlap | undefined;
  readonly #frames = { base: 0, new: 0, matched: 0 };

  constructor(
    readonly pair: ScopePair,
    readonly setting: Setting,
    readonly timeNames: Sides<string>,
    mostHeld: number,
  ) {
    const { recordings, together, statistic = 'total', metric } = setting;
    const runs = mapSides(pair, (scope, side) =>
      runsOf(scope).map((run) => ({ run, pair: recordings[side].pairs.get(run)?.key })),
    );
    this.#metric = metric ?? (together ? undefined : ELAPSED);
    this.#figures = new RunFigures(runs, statistic, mostHeld);
    this.totals = new RunTotals(pair);
    this.#overlap = together ? new Overlap(recordings) : undefined;
  }

  /** `elapsed` is the matched frames' folded time. Returns their values of the judged metric, if both sides have it. */
  add(tables: Sides<CallTable[]>, pairing: Pairing, elapsed: PairedValues): PairedValues | undefined {
    this.#overlap?.add(tables);
    const names = namesOf(this.pair, (this.#metric ??= workMetricOf(this.pair, pairing)));
    this.totals.add(tables, pairing, { value: names, timeNs: this.timeNames });
    const { base, new: next } = mapSides(pairing, ({ folded }, side) => folded.metrics.get(names[side] ?? ''));
    if (!base || !next) return undefined;
    const folded = names.new === ELAPSED ? elapsed : pairedValues(pairing, base.values, next.values);
    this.#frames.base += countPresent(base.values);
    this.#frames.new += countPresent(next.values);
    this.#frames.matched += countPresent(folded.diff);
    this.#figures.add(matchedRuns(pairing, names), folded);
    return folded;
  }

  #hasEnoughFrames(): boolean {
    const { matched } = this.#frames;
    const share = matched >= ENOUGH.many ? ENOUGH.shareIfMany : ENOUGH.share;
    return SIDES.every((side) => matched >= share * this.#frames[side]);
  }

  /** Adds each run's wait for a CPU to its figure. Only a total of elapsed time includes all of that wait. */
  #withWaits(figures: Sides<RunFigure[]>, metric: string): Sides<RunFigure[]> {
    if (metric !== ELAPSED || this.#figures.statistic !== 'total') return figures;
    return mapSides(figures, (own, side) => {
      const heldNs = new Map(this.totals.bySide[side].map((total) => [total.run, total.heldNs]));
      return own.map((figure) => ({ ...figure, heldNs: heldNs.get(figure.run) }));
    });
  }

  /** Undefined if the numbers of calls are alike, if a recording lacks some calls, or if a percentile is judged. */
  #judgeAllCalls(matched: Sides<RunFigure[]>, metric: string, terms: Terms): FigureVerdict | undefined {
    const { pair, setting, totals } = this;
    const isPartial = SIDES.some(
      (side) => isExcerpt(setting.recordings[side]) || pair[side].thinned + pair[side].dropped > 0,
    );
    if (isPartial || this.#figures.statistic !== 'total' || !totals.differInCalls) return undefined;
    const figures = mapSides(matched, (own, side) => {
      const values = new Map(totals.bySide[side].map(({ run, value }) => [run, value]));
      return own.map((figure) => ({ ...figure, value: values.get(figure.run) ?? NaN }));
    });
    return verdictOf(judge(figures, terms), figures, metric);
  }

  /**
   * A library's span counts the whole process, including the JavaScript that runs meanwhile. So any change in that
   * JavaScript's CPU time may show up in the span's figure.
   */
  #bystandersBias(): number {
    const { pair, setting, totals } = this;
    if (
      !setting.together ||
      pair.new.declared?.madeBy !== 'library' ||
      !pair.new.executions.some(({ hasSpans }) => hasSpans)
    )
      return 0;
    const scriptNs = mapSides(
      setting.recordings,
      ({ threads, pairs }) =>
        sumBy(threads, ({ isWatched, pass, cpuNs }) => (isWatched && pass === 0 ? (cpuNs ?? 0) : 0)) / pairs.size,
    );
    const { base, new: next } = totals.meanOf('timeNs');
    return Math.log1p(Math.abs(scriptNs.new - scriptNs.base) / (Math.min(base, next) || Infinity));
  }

  finish(): ScopeVerdict {
    const { totals, setting } = this;
    const wanted = this.#metric ?? ELAPSED;
    const metric = namesOf(this.pair, wanted).new ?? wanted;
    const overlap = this.#overlap?.share;
    const neighboursBias = overlap !== undefined && isTime(metric) ? NEIGHBOUR_EFFECT * (1 - overlap) : 0;
    const bias = neighboursBias + (this.pair.new.metrics.get(metric)?.role === 'event' ? this.#bystandersBias() : 0);
    const terms = { tolerance: toleranceOf(setting), together: setting.together, bias, among: setting.among };
    const figures = this.#withWaits(this.#figures.finish(), metric);
    const whyNone = this.#frames.matched === 0 ? 'not-measured' : this.#hasEnoughFrames() ? undefined : 'few-frames';
    const judgement = whyNone ? noVerdict(whyNone, terms) : judge(figures, terms);
    const ofMatched = verdictOf(judgement, figures, metric, this.#figures.statistic);
    const ofAll = whyNone === 'not-measured' ? undefined : this.#judgeAllCalls(figures, metric, terms);
    // The preload mostly keys a call by its index, so after one extra call all later ones get the wrong partner.
    const isMismatched = this.pair.new.declared?.madeBy !== undefined && totals.hasSteadyCalls;
    const verdict =
      ofAll && (isMismatched || speaksLouder(ofAll, ofMatched)) ? { ...ofAll, isOfAllCalls: true as const } : ofMatched;
    const moreFailures = moreFailuresIn(totals.bySide);
    return {
      ...(moreFailures ? despiteFailures(verdict) : verdict),
      calls: totals.meanOf('calls'),
      failed: totals.meanOf('failed'),
      totalNs: totals.meanOf('timeNs'),
      moreFailures,
      overlap,
    };
  }
}
