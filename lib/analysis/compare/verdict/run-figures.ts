// Each run's figure, for the verdict. Runs can be set against each other only over frames that they all have.
import { getOrAdd, sumBy } from '../../../base/collections.js';
import { sum } from '../../../base/stats.js';
import { Distribution } from '../../stats/distribution.js';
import { mapSides, type PairedValues, SIDES, type Sides } from '../pairing.js';
import type { RunFigure } from './fit.js';
import type { Statistic } from './judged-metric.js';

// The frames that all runs have must hold this share of each side's total.
const LEAST_SHARED = 0.75;
// How far the shared frames' new ÷ base may be from that of all frames. A run that was cut short
// would otherwise hide a slowdown in the frames that it lacks.
const MOST_HIDDEN = 0.005;

/** The frames that are missing from the same runs. The base's runs are numbered first, then the new side's. */
interface FrameSet {
  lackedBy: number[];
  foldedTotals: Sides<number>;
  runTotals: Float64Array;
}

export class RunFigures {
  readonly #sets = new Map<string, FrameSet>();
  readonly #allRuns: number;
  /** One for each run if the statistic is a percentile, and otherwise empty. */
  readonly #distributions: Distribution[];

  /** `runs` are each side's runs, in the order of their columns. */
  constructor(
    readonly runs: Sides<Omit<RunFigure, 'value'>[]>,
    readonly statistic: Statistic,
    mostHeld: number,
  ) {
    this.#allRuns = runs.base.length + runs.new.length;
    const length = statistic === 'total' ? 0 : this.#allRuns;
    this.#distributions = Array.from({ length }, () => new Distribution(mostHeld));
  }

  #setOf(lackedBy: number[]): FrameSet {
    return getOrAdd(this.#sets, lackedBy.join(), () => ({
      lackedBy,
      foldedTotals: { base: 0, new: 0 },
      runTotals: new Float64Array(this.#allRuns),
    }));
  }

  /** Takes the matched frames' values twice: for each run, and folded over the runs. */
  add(bySide: Sides<Float64Array[]>, folded: PairedValues): void {
    const runs = [...bySide.base, ...bySide.new];
    this.#distributions.forEach((distribution, run) =>
      distribution.add(runs[run].map((value, row) => (Number.isNaN(folded.diff[row]) ? NaN : value))),
    );
    const complete = this.#setOf([]);
    const totals = runs.map(sum);
    if (!totals.some(Number.isNaN)) {
      totals.forEach((total, run) => (complete.runTotals[run] += total));
      for (const side of SIDES) complete.foldedTotals[side] += sum(folded[side]);
      return;
    }
    for (let row = 0; row < folded.base.length; row++) {
      const lackedBy: number[] = [];
      for (let run = 0; run < runs.length; run++) if (Number.isNaN(runs[run][row])) lackedBy.push(run);
      const { foldedTotals, runTotals } = lackedBy.length === 0 ? complete : this.#setOf(lackedBy);
      foldedTotals.base += folded.base[row] || 0;
      foldedTotals.new += folded.new[row] || 0;
      for (let run = 0; run < runs.length; run++) runTotals[run] += runs[run][row] || 0;
    }
  }

  /** Leaves out the runs that lack the most frames, until the others have enough frames in common. */
  finish(): Sides<RunFigure[]> {
    const sets = [...this.#sets.values()];
    const lacked = new Float64Array(this.#allRuns);
    for (const { lackedBy, foldedTotals } of sets)
      for (const run of lackedBy) lacked[run] += foldedTotals.base + foldedTotals.new;
    const runs = [...lacked.keys()];
    const leftOut = new Set<number>();
    const sharedSets = (): FrameSet[] => sets.filter(({ lackedBy }) => lackedBy.every((run) => leftOut.has(run)));
    const shareOf = (side: keyof Sides<unknown>): number =>
      sumBy(sharedSets(), ({ foldedTotals }) => foldedTotals[side]) /
      sumBy(sets, ({ foldedTotals }) => foldedTotals[side]);
    for (const run of runs.toSorted((a, b) => lacked[b] - lacked[a])) {
      const [base, next] = [shareOf('base'), shareOf('new')];
      // Written so that a side whose total is 0, whose share is NaN, passes.
      if (!(Math.min(base, next) < LEAST_SHARED || Math.abs(next / base - 1) > MOST_HIDDEN)) break;
      leftOut.add(run);
    }
    const shared = sharedSets();
    const { statistic } = this;
    const valueOf = (run: number): number | undefined =>
      statistic === 'total'
        ? sumBy(shared, ({ runTotals }) => runTotals[run])
        : this.#distributions[run].finish()?.[statistic];
    return mapSides(this.runs, (own, side) =>
      own.flatMap((described, index) => {
        const run = side === 'base' ? index : this.runs.base.length + index;
        const value = leftOut.has(run) ? undefined : valueOf(run);
        return value === undefined ? [] : { ...described, value };
      }),
    );
  }
}
