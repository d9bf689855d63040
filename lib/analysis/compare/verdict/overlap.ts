// How much of the time two sides that were started together really spent in a scope side by side.
import { getOrAdd } from '../../../base/collections.js';
import { medianOf } from '../../../base/stats.js';
import type { Recording } from '../../../recording/model.js';
import type { CallTable } from '../../../recording/tables.js';
import { SIDES, type Sides } from '../pairing.js';

interface Extent {
  start: number;
  end: number;
}

export class Overlap {
  /** By pair: from each side's first call to its last, on the machine's clock. */
  readonly #stretches = new Map<string, Sides<Extent>>();

  constructor(readonly recordings: Sides<Recording>) {}

  add(tables: Sides<CallTable[]>): void {
    const none = (): Extent => ({ start: Infinity, end: -Infinity });
    for (const side of SIDES) {
      const { pairs, threads } = this.recordings[side];
      for (const { run, length, thread, start, elapsed } of tables[side]) {
        const key = pairs.get(run)?.key;
        if (key === undefined || length === 0) continue;
        const stretch = getOrAdd(this.#stretches, key, () => ({ base: none(), new: none() }))[side];
        const originNs = threads[thread[0]].originNs ?? 0;
        stretch.start = Math.min(stretch.start, originNs + start[0]);
        for (let row = 0; row < length; row++)
          stretch.end = Math.max(stretch.end, originNs + start[row] + elapsed[row]);
      }
    }
  }

  /** In the median pair, the share of the quicker side's stretch that lay within the other's. */
  get share(): number {
    const shares = [...this.#stretches.values()].map(({ base, new: next }) => {
      const common = Math.min(base.end, next.end) - Math.max(base.start, next.start);
      const shorter = Math.min(base.end - base.start, next.end - next.start);
      return shorter > 0 ? Math.max(0, common) / shorter : NaN;
    });
    return medianOf(shares) || 0;
  }
}
