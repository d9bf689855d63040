// Each run's time, for the verdict. Runs can be set against each other only over frames that they all have.
import { getOrAdd, sumBy } from '../base/collections.js';
import { sum } from '../base/stats.js';
import { mapSides, matchedValues, type Pairing, type Sides } from './pairing.js';

// The frames that all runs have must hold this share of each side's time.
const LEAST_SHARED = 0.75;
// How far the shared frames' new ÷ base may be from that of all frames. A run that was cut short
// would otherwise hide a slowdown in the frames that it lacks.
const MOST_HIDDEN = 0.005;

/** The frames that are missing from the same runs. Runs are numbered through both sides, the base's first. */
interface FrameSet {
  lackedBy: number[];
  foldedNs: Sides<number>;
  runNs: Float64Array;
}

export class RunTotals {
  readonly #sets = new Map<string, FrameSet>();
  #baseRuns = 0;
  #allRuns = 0;

  #setOf(lackedBy: number[]): FrameSet {
    return getOrAdd(this.#sets, lackedBy.join(), () => ({
      lackedBy,
      foldedNs: { base: 0, new: 0 },
      runNs: new Float64Array(this.#allRuns),
    }));
  }

  /** `time` is the matched frames' folded time. */
  add(pairing: Pairing, time: Sides<Float64Array>): void {
    const bySide = mapSides(pairing, (side) => side.folded.runs.map((run) => matchedValues(side, run)));
    const runs = [...bySide.base, ...bySide.new];
    [this.#baseRuns, this.#allRuns] = [bySide.base.length, runs.length];
    const complete = this.#setOf([]);
    const totals = runs.map(sum);
    if (!totals.some(Number.isNaN)) {
      totals.forEach((ns, run) => (complete.runNs[run] += ns));
      for (const side of ['base', 'new'] as const) complete.foldedNs[side] += sum(time[side]);
      return;
    }
    for (let row = 0; row < time.base.length; row++) {
      const lackedBy: number[] = [];
      for (let run = 0; run < runs.length; run++) if (Number.isNaN(runs[run][row])) lackedBy.push(run);
      const { foldedNs, runNs } = lackedBy.length === 0 ? complete : this.#setOf(lackedBy);
      foldedNs.base += time.base[row] || 0;
      foldedNs.new += time.new[row] || 0;
      for (let run = 0; run < runs.length; run++) runNs[run] += runs[run][row] || 0;
    }
  }

  /** The runs that lack most are left out until the rest share enough. */
  finish(): Sides<number[]> {
    const sets = [...this.#sets.values()];
    const lackedNs = new Float64Array(this.#allRuns);
    for (const { lackedBy, foldedNs } of sets)
      for (const run of lackedBy) lackedNs[run] += foldedNs.base + foldedNs.new;
    const runs = [...lackedNs.keys()];
    const leftOut = new Set<number>();
    const sharedSets = (): FrameSet[] => sets.filter(({ lackedBy }) => lackedBy.every((run) => leftOut.has(run)));
    const shareOf = (side: keyof Sides<unknown>): number =>
      sumBy(sharedSets(), ({ foldedNs }) => foldedNs[side]) / sumBy(sets, ({ foldedNs }) => foldedNs[side]);
    for (const run of runs.toSorted((a, b) => lackedNs[b] - lackedNs[a])) {
      const [base, next] = [shareOf('base'), shareOf('new')];
      // Written so that a side without any time, whose share is NaN, passes.
      if (!(Math.min(base, next) < LEAST_SHARED || Math.abs(next / base - 1) > MOST_HIDDEN)) break;
      leftOut.add(run);
    }
    const shared = sharedSets();
    return mapSides({ base: runs.slice(0, this.#baseRuns), new: runs.slice(this.#baseRuns) }, (own) =>
      own.filter((run) => !leftOut.has(run)).map((run) => sumBy(shared, ({ runNs }) => runNs[run])),
    );
  }
}
