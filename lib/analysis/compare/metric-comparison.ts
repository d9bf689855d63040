// One metric's statistics on both sides, over the matched frames.
import type { Stats } from '../../base/stats.js';
import { inChunks } from '../../base/chunks.js';
import { Distribution } from '../stats/distribution.js';
import type { FoldedMetric } from './fold.js';
import { mapSides, type PairedValues, SIDES, type Sides } from './pairing.js';

export interface MetricComparison extends Sides<Stats> {
  diff: Stats;
  /** Null if the base is 0 in every frame. */
  ratio: Stats | null;
  /** The mean per-frame standard deviation across runs. */
  meanStd: Sides<number | null>;
}

function divide({ base, new: next }: PairedValues, ratios: Float64Array, from: number, to: number): void {
  for (let row = from; row < to; row++) ratios[row] = base[row] === 0 ? NaN : next[row] / base[row];
}

export class MetricComparer {
  readonly parts: Record<'base' | 'new' | 'diff' | 'ratio', Distribution>;
  readonly #spread = { base: { total: 0, frames: 0 }, new: { total: 0, frames: 0 } };

  constructor(mostHeld: number) {
    const [base, next, diff, ratio] = Array.from({ length: 4 }, () => new Distribution(mostHeld));
    this.parts = { base, new: next, diff, ratio };
  }

  /** Pass `scratch` only if there is one bucket. The parts then finish at once, so the next metric can reuse it. */
  add(paired: PairedValues, folded: Sides<FoldedMetric>, scratch?: Float64Array): void {
    const ratios = scratch ?? new Float64Array(paired.diff.length);
    inChunks(ratios.length, (from, to) => divide(paired, ratios, from, to));
    for (const part of ['base', 'new', 'diff', 'ratio'] as const) {
      this.parts[part].add(part === 'ratio' ? ratios : paired[part]);
      if (scratch) this.parts[part].finish();
    }
    for (const side of SIDES) {
      this.#spread[side].total += folded[side].stdTotal;
      this.#spread[side].frames += folded[side].framesWithStd;
    }
  }

  /** Undefined if no frame has the metric on both sides. */
  finish(): MetricComparison | undefined {
    const { base, new: next, diff, ratio } = this.parts;
    const [baseStats, newStats, diffStats] = [base.finish(), next.finish(), diff.finish()];
    if (!baseStats || !newStats || !diffStats) return undefined;
    return {
      base: baseStats,
      new: newStats,
      diff: diffStats,
      ratio: ratio.finish(),
      meanStd: mapSides(this.#spread, ({ total, frames }) => (frames > 0 ? total / frames : null)),
    };
  }
}
