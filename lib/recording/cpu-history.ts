import { partitionPoint } from '../base/collections.js';

// At ten looks a second this is about an hour. Past it, neighbours are joined.
const MOST_LOOKS = 32768;
// Under this many looks, a thread has no usual pace.
const LEAST_LOOKS = 5;
const LOOKS_AROUND = 15;
// A look's edges are not exact.
const LEEWAY = 1.2;

/** When a thread used its CPU time, as far as the capture's looks at it tell. */
export class CpuHistory {
  #from: number[] = [];
  #to: number[] = [];
  #used: number[] = [];

  /** The stretches come in order. In the gaps between them, the thread did not run. */
  add(fromNs: number, toNs: number, usedNs: number): void {
    this.#from.push(fromNs);
    this.#to.push(toNs);
    if (this.#used.push(usedNs) < MOST_LOOKS) return;
    const isFirst = (_: number, index: number): boolean => index % 2 === 0;
    this.#from = this.#from.filter(isFirst);
    this.#to = this.#to.filter((_, index) => index % 2 === 1);
    this.#used = this.#used.map((ns, index, all) => ns + all[index + 1]).filter(isFirst);
  }

  /** Its CPU time in a long stretch. That of a look at the edge is spread evenly. */
  usedBetween(fromNs: number, untilNs: number): number {
    let usedNs = 0;
    let look = partitionPoint(this.#to.length, (index) => this.#to[index] <= fromNs);
    for (; this.#from[look] < untilNs; look++)
      usedNs += this.#paceOf(look) * (Math.min(untilNs, this.#to[look]) - Math.max(fromNs, this.#from[look]));
    return usedNs;
  }

  #paceOf(look: number): number {
    return this.#used[look] / Math.max(1, this.#to[look] - this.#from[look]);
  }

  #usualPace(around: number): number {
    const [first, end] = [Math.max(0, around - LOOKS_AROUND), Math.min(this.#used.length, around + LOOKS_AROUND)];
    if (end - first < LEAST_LOOKS) return 0;
    const paces = Array.from({ length: end - first }, (_, index) => this.#paceOf(first + index)).sort((a, b) => a - b);
    return paces[paces.length >> 2];
  }

  /**
   * An estimate of the CPU time that it used during a slow call. A look covers more than the call. What the thread did
   * in it beyond its usual pace is put inside a call that is long enough to explain that. Otherwise it is spread evenly.
   */
  usedDuring(startNs: number, endNs: number): number {
    let look = partitionPoint(this.#to.length, (index) => this.#to[index] <= startNs);
    const usual = this.#usualPace(look);
    let usedNs = 0;
    for (; this.#from[look] < endNs; look++) {
      const insideNs = Math.min(endNs, this.#to[look]) - Math.max(startNs, this.#from[look]);
      const [lookNs, pace] = [this.#to[look] - this.#from[look], this.#paceOf(look)];
      const gatheredNs = this.#used[look] - Math.min(usual, pace) * (lookNs - insideNs);
      const isExplained = 2 * (endNs - startNs) >= lookNs && gatheredNs <= LEEWAY * insideNs;
      usedNs += isExplained ? Math.min(gatheredNs, insideNs) : pace * insideNs;
    }
    return Math.min(usedNs, endNs - startNs);
  }
}
