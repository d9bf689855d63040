// The statistics of values that come a column at a time.
//
// A histogram says in which bin each percentile lies. While the columns are still held, a second look at those
// few bins gives the exact value. Once there are too many to hold, the bin's edge stands for it.
import { inChunks } from '../../base/chunks.js';
import { sumBy } from '../../base/collections.js';
import { valuesAtRanks } from '../../base/select.js';
import { present, squaresAbout, type Stats, sum, toStats } from '../../base/stats.js';
import { EXACT_CALLS } from '../../recording/limits.js';
import type { Recording } from '../../recording/model.js';
import { countCalls } from '../../recording/scope-data.js';
import { Bins, bitsBeyondEdge, findBin, wordsOf } from './bins.js';
import { RunningStats } from './running-stats.js';
import { percentOf, SLOWEST_PERCENTS } from './slowest-shares.js';

// Under this many values, a histogram takes more time and memory than they do.
const FEW_VALUES = 8192;

export function isExact({ scopes }: Recording): boolean {
  return sumBy(scopes, countCalls) <= EXACT_CALLS;
}

/** How many values each of `holders` distributions may hold, where `total` are to come for all of them. */
export function valuesToHold(total: number, holders: number): number {
  // Most distributions will outgrow their share anyway, so holding more would only raise peak memory.
  return total <= EXACT_CALLS ? Infinity : Math.max(FEW_VALUES, EXACT_CALLS / 5 / holders);
}

interface Histogram {
  bins: Bins;
  summary: RunningStats;
  /** Whether any value lies beyond its bin's edge. Until then, as with small counts, the bins alone are exact. */
  isOffEdge: boolean;
}

/** Counts rows until one needs a new page, and returns that row. */
function countInBins(words: Int32Array, from: number, to: number, histogram: Histogram, weight: number): number {
  const { pages, cells } = histogram.bins;
  let beyondEdge = 0;
  let at = 2 * from;
  for (; at < 2 * to; at += 2) {
    const highWord = words[at + 1];
    const bin = findBin(pages, highWord);
    if (bin < 0) break;
    cells[bin] += weight;
    beyondEdge |= bitsBeyondEdge(highWord, words[at]);
  }
  histogram.isOffEdge ||= beyondEdge !== 0;
  return at / 2;
}

function absorb(values: Float64Array, histogram: Histogram): void {
  const words = wordsOf(values);
  inChunks(values.length, (from, to) => {
    // If all rows of a stretch are equal, as counts of 0 often are, one row is binned with the weight of all.
    const [end, weight] = histogram.summary.add(values, from, to) ? [to, 1] : [from + 1, to - from];
    for (let row = from; (row = countInBins(words, row, end, histogram, weight)) < end;)
      histogram.bins.addPage(words[2 * row + 1]);
  });
}

function copyMembers(
  values: Float64Array,
  words: Int32Array,
  pages: Uint16Array,
  nextPlaces: Int32Array,
  into: Float64Array,
  from: number,
  to: number,
): void {
  for (let row = from; row < to; row++) {
    const bin = findBin(pages, words[2 * row + 1]);
    if (nextPlaces[bin] !== 0) into[nextPlaces[bin]++ - 1] = values[row];
  }
}

/** The values in each of the wanted bins. */
function membersOf(columns: Float64Array[], bins: Bins, wanted: number[]): Map<number, Float64Array> {
  const all = new Float64Array(sumBy(wanted, (bin) => bins.cells[bin]));
  // For a wanted bin, where its next value goes, plus 1.
  const nextPlaces = new Int32Array(bins.cells.length);
  let offset = 0;
  const members = wanted.map((bin) => {
    nextPlaces[bin] = offset + 1;
    return [bin, all.subarray(offset, (offset += bins.cells[bin]))] as const;
  });
  for (const values of wanted.length > 0 ? columns : []) {
    const words = wordsOf(values);
    inChunks(values.length, (from, to) => copyMembers(values, words, bins.pages, nextPlaces, all, from, to));
  }
  return new Map(members);
}

export class Distribution {
  /** Undefined once values have been let go. */
  #held: Float64Array[] | undefined = [];
  #length = 0;
  #many: Histogram | undefined;
  #isApproximate = false;
  #cuts: number[] = [];
  #final: Stats | null | undefined;

  constructor(readonly mostHeld = Infinity) {}

  /** NaN is a missing value. The column must not change afterwards. */
  add(values: Float64Array): void {
    this.#held?.push(values);
    this.#length += values.length;
    if (this.#length <= Math.min(FEW_VALUES, this.mostHeld)) return;
    const unseen = this.#many ? [values] : (this.#held ?? []);
    this.#many ??= { bins: new Bins(), summary: new RunningStats(), isOffEdge: false };
    for (const column of unseen) absorb(column, this.#many);
    if (this.#length > this.mostHeld) this.#held = undefined;
  }

  /** What would stand at these places if the values were sorted. */
  #valuesAt({ bins, summary, isOffEdge }: Histogram, ranks: readonly number[]): number[] {
    const held = this.#held;
    const found = new Map([
      [0, summary.min],
      [summary.count - 1, summary.max],
    ]);
    const waiting = [...new Set(ranks)].filter((rank) => !found.has(rank)).sort((a, b) => a - b);
    const unsettled = new Map<number, { firstRank: number; ranks: number[] }>();
    let passed = 0;
    for (const bin of bins.ascending()) {
      const firstRank = passed;
      passed += bins.cells[bin];
      if (!(waiting[0] < passed)) continue;
      const inside = waiting.splice(0, waiting.findLastIndex((rank) => rank < passed) + 1);
      for (const rank of inside) found.set(rank, Math.min(summary.max, Math.max(summary.min, bins.edgeOf(bin))));
      if (isOffEdge && summary.min < summary.max) unsettled.set(bin, { firstRank, ranks: inside });
    }
    this.#isApproximate = !held && unsettled.size > 0;
    const members = held && membersOf(held, bins, [...unsettled.keys()]);
    for (const [bin, { firstRank, ranks: inside }] of unsettled) {
      const values = members?.get(bin);
      const exact = values
        ? valuesAtRanks(
            values,
            inside.map((rank) => rank - firstRank),
          )
        : [];
      exact.forEach((value, index) => found.set(inside[index], value));
    }
    return ranks.map((rank) => found.get(rank) ?? NaN);
  }

  /** Null if every value is missing. It lets the columns go, so nothing may be added afterwards. */
  finish(): Stats | null {
    if (this.#final === undefined) this.#final = this.#stats();
    this.#held = this.#many = undefined;
    return this.#final;
  }

  /** For each of `SLOWEST_PERCENTS`, the least value among that share of the greatest. */
  cuts(): number[] {
    this.finish();
    return this.#cuts;
  }

  #stats(): Stats | null {
    const many = this.#many;
    const few = many ? new Float64Array() : present(...(this.#held ?? []));
    const count = many?.summary.count ?? few.length;
    if (count === 0) return null;
    const total = many?.summary.total ?? sum(few);
    const squares = many
      ? many.summary.squares * Number(many.summary.min < many.summary.max)
      : squaresAbout(few, total / count);
    // The cuts lie beside the percentiles, so finding them in the same look costs next to nothing.
    const cutRanks = SLOWEST_PERCENTS.map((percent) => count - percentOf(count, percent));
    const stats = toStats(count, total, squares, (ranks) => {
      const wanted = [...ranks, ...cutRanks];
      const values = many ? this.#valuesAt(many, wanted) : valuesAtRanks(few, wanted);
      this.#cuts = values.slice(ranks.length);
      return values;
    });
    return this.#isApproximate ? { ...stats, approximate: true } : stats;
  }
}
