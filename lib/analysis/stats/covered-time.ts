import { partitionPoint } from '../../base/collections.js';

/** The time during which any of some intervals was open. They may come in any order, and mostly come by start. */
export class CoveredTime {
  readonly #starts: number[] = [];
  readonly #ends: number[] = [];
  readonly #gaps: number[] = [];

  /** Past `mostStretches` separate ones, the older half are joined in pairs, each remembering the gaps inside it. */
  constructor(readonly mostStretches = 16384) {}

  add(startNs: number, endNs: number): void {
    const ends = this.#ends;
    const last = ends.length - 1;
    if (last < 0 || startNs > ends[last]) {
      this.#starts.push(startNs);
      this.#gaps.push(0);
      if (ends.push(endNs) > this.mostStretches) this.#joinOlder();
    } else if (startNs >= this.#starts[last] && this.#gaps[last] === 0) {
      ends[last] = Math.max(ends[last], endNs);
    } else {
      this.#insert(startNs, endNs);
    }
  }

  get ns(): number {
    return this.#ends.reduce((total, endNs, index) => total + (endNs - this.#starts[index] - this.#gaps[index]), 0);
  }

  #insert(startNs: number, endNs: number): void {
    const [starts, ends, gaps] = [this.#starts, this.#ends, this.#gaps];
    const first = partitionPoint(ends.length, (index) => ends[index] < startNs);
    const after = partitionPoint(ends.length, (index) => starts[index] <= endNs);
    let [from, to, gapNs] = [startNs, endNs, 0];
    for (let index = first; index < after; index++) {
      // Where a joined stretch's gaps lie is forgotten, so they close in proportion.
      const overlapNs = Math.min(endNs, ends[index]) - Math.max(startNs, starts[index]);
      if (gaps[index] > 0) gapNs += gaps[index] * (1 - overlapNs / (ends[index] - starts[index]));
      [from, to] = [Math.min(from, starts[index]), Math.max(to, ends[index])];
    }
    starts.splice(first, after - first, from);
    ends.splice(first, after - first, to);
    gaps.splice(first, after - first, gapNs);
  }

  #joinOlder(): void {
    const [starts, ends, gaps] = [this.#starts, this.#ends, this.#gaps];
    const pairs = this.mostStretches / 4;
    for (let pair = 0; pair < pairs; pair++) {
      const [left, right] = [2 * pair, 2 * pair + 1];
      gaps[pair] = gaps[left] + gaps[right] + (starts[right] - ends[left]);
      starts[pair] = starts[left];
      ends[pair] = ends[right];
    }
    for (const list of [starts, ends, gaps]) list.splice(pairs, pairs);
  }
}
