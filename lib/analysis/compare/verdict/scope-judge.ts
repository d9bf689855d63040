// One scope's verdict, from its frames in one bucket or in several.
import { countPresent } from '../../../base/stats.js';
import { isTime } from '../../../protocol/generic-events.js';
import type { Recording } from '../../../recording/model.js';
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
import { judge, type Judgement, noVerdict } from './judge.js';
import { type JudgingOptions, namesOf, type Statistic, workMetricOf } from './judged-metric.js';
import { Overlap } from './overlap.js';
import { RunFigures } from './run-figures.js';

const USUAL_TOLERANCE_PERCENT = 5;
// Matched frames speak for a side if they are half of its frames, or a tenth and many.
const ENOUGH = { share: 0.5, shareIfMany: 0.1, many: 100 };
// What runs beside a frame changes its CPU time by up to this share, through the caches. docs/performance.md has the figures.
const NEIGHBOUR_EFFECT = 0.1;

export interface Judged extends Sides<number | null> {
  metric: string;
  statistic: Statistic;
  /** The figure of each run that has enough of the frames. `base` and `new` are those of a typical run. */
  byRun: Sides<{ run: number; value: number }[]>;
}

export interface ScopeVerdict extends Omit<Judgement, 'typical'> {
  judged: Judged;
  /** Those that have enough of the frames to count in the verdict. */
  judgedRuns: Sides<number>;
  /** For sides that ran together: how much of the quicker one's time in this scope the other spent in it too. */
  overlap?: number;
}

export interface Setting extends JudgingOptions {
  recordings: Sides<Recording>;
  together: boolean;
}

export class ScopeJudge {
  /** Known with the first bucket. */
  #metric: string | undefined;
  readonly #figures: RunFigures;
  readonly #overlap: Overlap | undefined;
  readonly #frames = { base: 0, new: 0, matched: 0 };

  constructor(
    readonly pair: ScopePair,
    readonly setting: Setting,
    mostHeld: number,
  ) {
    const { recordings, together, statistic = 'total', metric } = setting;
    const runs = mapSides(pair, (scope, side) =>
      runsOf(scope).map((run) => ({ run, pair: recordings[side].pairs.get(run)?.key })),
    );
    this.#metric = metric ?? (together ? undefined : ELAPSED);
    this.#figures = new RunFigures(runs, statistic, mostHeld);
    this.#overlap = together ? new Overlap(recordings) : undefined;
  }

  /** `elapsed` is the matched frames' folded time. Returns the same for the metric that is judged, if both sides have it. */
  add(tables: Sides<CallTable[]>, pairing: Pairing, elapsed: PairedValues): PairedValues | undefined {
    this.#overlap?.add(tables);
    const names = namesOf(this.pair, (this.#metric ??= workMetricOf(this.pair, pairing)));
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

  finish(): ScopeVerdict {
    const { together, failAbove = USUAL_TOLERANCE_PERCENT } = this.setting;
    const wanted = this.#metric ?? ELAPSED;
    const metric = namesOf(this.pair, wanted).new ?? wanted;
    const overlap = this.#overlap?.share;
    const bias = overlap !== undefined && isTime(metric) ? NEIGHBOUR_EFFECT * (1 - overlap) : 0;
    const terms = { tolerance: failAbove / 100, together, bias };
    const figures = this.#figures.finish();
    const whyNone = this.#frames.matched === 0 ? 'not-measured' : this.#hasEnoughFrames() ? undefined : 'few-frames';
    const { typical, ...judgement } = whyNone ? noVerdict(whyNone, terms) : judge(figures, terms);
    const byRun = mapSides(figures, (own) => (whyNone ? [] : own.map(({ run, value }) => ({ run, value }))));
    return {
      ...judgement,
      judged: { metric, statistic: this.#figures.statistic, ...typical, byRun },
      judgedRuns: mapSides(figures, ({ length }) => length),
      overlap,
    };
  }
}
