// Where the time of the matched frames went on each side.
import { sum } from '../../base/stats.js';
import { type Cause, CAUSES } from '../../protocol/causes.js';
import { partOf, type Parts } from '../../protocol/parts.js';
import type { ScopeData } from '../../recording/scope-data.js';
import { mapSides, matchedValues, type Pairing, SIDES, type Sides } from '../compare/pairing.js';
import { toParts } from './call.js';

export interface CauseComparison extends Sides<number> {
  diff: number;
}

export class CauseComparer {
  readonly #totals: Sides<Parts> = { base: CAUSES.map(() => 0), new: CAUSES.map(() => 0) };
  readonly #isSplit: boolean;

  constructor(readonly pair: Sides<ScopeData>) {
    this.#isSplit = [pair.base, pair.new].every(({ causes }) => causes.measured.size > 0);
  }

  /** `diff` is the matched frames' difference in time, which is missing where a side has none. */
  add(pairing: Pairing, diff: Float64Array): void {
    if (!this.#isSplit) return;
    const hasGaps = diff.includes(NaN);
    for (const side of SIDES) {
      const totalOf = (values: Float64Array = new Float64Array()): number => {
        const matched = values.length === 0 ? values : matchedValues(pairing[side], values);
        return sum(hasGaps ? matched.filter((_, row) => !Number.isNaN(diff[row])) : matched);
      };
      const { elapsed, causes } = pairing[side].folded.split('mean');
      toParts(totalOf(elapsed), (cause) => totalOf(causes.get(cause))).forEach(
        (ns, cause) => (this.#totals[side][cause] += ns),
      );
    }
  }

  /** The totals of the causes that both sides can measure. Undefined unless both sides have causes. */
  finish(): Partial<Record<Cause, CauseComparison>> | undefined {
    if (!this.#isSplit) return undefined;
    const shared = CAUSES.filter((cause) =>
      [this.pair.base, this.pair.new].every(({ causes }) => causes.measured.has(cause)),
    );
    return Object.fromEntries(
      shared.map((cause) => {
        const totals = mapSides(this.#totals, (parts) => partOf(parts, cause));
        return [cause, { ...totals, diff: totals.new - totals.base }];
      }),
    );
  }
}
