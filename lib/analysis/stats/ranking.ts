// Answers questions about the slowest share of frames, which come a column at a time.
//
// While all frames are held, each share is cut exactly. Past that, frames go into narrow bins that keep sums, and
// a share's last bin counts in part.
import { getOrAdd, sumBy } from '../../base/collections.js';
import { gather } from '../../base/order.js';
import { inChunks } from '../../base/chunks.js';
import { Bins, findBin, wordsOf } from './bins.js';
import { Distribution } from './distribution.js';
import { ALL_ROWS, GroupedMoments, type GroupedRows, type WeightedGroup } from './moments.js';
import { percentOf, SLOWEST_PERCENTS } from './slowest-shares.js';

// The index of the widest share that has correlations, apart from all frames.
const FIRST_CORRELATED = SLOWEST_PERCENTS.indexOf(20);
export type SlowestPercent = (typeof SLOWEST_PERCENTS)[number] | 100;

// A ranking that may hold fewer than `below` values, as with hundreds of scopes, joins eight bins into one.
const COARSE = { below: 20_000, mask: ~(7 << 10) };

/** Two columns to correlate, by the name of the metric. */
export type Pairs = Map<string, [time: Float64Array, values: Float64Array]>;

interface Held {
  amounts: Float64Array;
  pairs: Pairs;
}

interface Share {
  frames: number;
  amount: number;
  groups: WeightedGroup[];
}

/** Adds the rows that reach the cut, and returns how many there are now. It has no branch to mispredict. */
function addRowsReaching(
  rows: Uint32Array,
  found: number,
  amounts: Float64Array,
  cut: number,
  from: number,
  to: number,
): number {
  let count = found;
  for (let row = from; row < to; row++) {
    rows[count] = row;
    count += Number(amounts[row] >= cut);
  }
  return count;
}

function rowsReaching(amounts: Float64Array, cut: number): Uint32Array {
  const rows = new Uint32Array(amounts.length);
  let found = 0;
  inChunks(amounts.length, (from, to) => (found = addRowsReaching(rows, found, amounts, cut, from, to)));
  return rows.subarray(0, found);
}

/** By how much the amounts exceed the cut in all, and how many do. */
function excessOver(cut: number, columns: Float64Array[]): { total: number; count: number } {
  const excess = { total: 0, count: 0 };
  for (const amounts of columns) inChunks(amounts.length, (from, to) => addExcess(excess, cut, amounts, from, to));
  return excess;
}

function addExcess(
  excess: { total: number; count: number },
  cut: number,
  amounts: Float64Array,
  from: number,
  to: number,
): void {
  let count = 0;
  let doubled = 0;
  for (let row = from; row < to; row++) {
    const distance = amounts[row] - cut;
    if (Number.isNaN(distance)) continue;
    count += Number(distance > 0);
    doubled += distance + Math.abs(distance);
  }
  excess.count += count;
  excess.total += doubled / 2;
}

/** Puts each row in the group of the number of cuts that it passes. At a cut, the first `ties` that equal it pass. */
function groupAtCuts(rows: Uint32Array, amounts: Float64Array, cuts: Float64Array, ties: Float64Array): GroupedRows {
  const groups = new Uint32Array(rows.length);
  let found = 0;
  for (let index = 0; index < rows.length; index++) {
    const amount = amounts[index];
    let cut = 0;
    while (cut < cuts.length && (amount > cuts[cut] || (amount === cuts[cut] && ties[cut]-- > 0))) cut++;
    if (cut === 0) continue;
    rows[found] = rows[index];
    groups[found++] = cut;
  }
  return { rows: rows.subarray(0, found), groups, groupCount: cuts.length + 1 };
}

/** Frames by narrow bins of their amounts. Each bin is a group. */
class BinnedFrames {
  // Its cells hold each bin's group.
  readonly #bins = new Bins();
  readonly #counts = [0];
  readonly #sums = [0];

  constructor(readonly mask: number) {}

  add(amounts: Float64Array): GroupedRows {
    const [bins, counts, sums, words] = [this.#bins, this.#counts, this.#sums, wordsOf(amounts)];
    const [rows, groups] = [new Uint32Array(amounts.length), new Uint32Array(amounts.length)];
    let found = 0;
    for (let row = 0; row < amounts.length; row++) {
      if (Number.isNaN(amounts[row])) continue;
      let bin = findBin(bins.pages, words[2 * row + 1] & this.mask);
      if (bin < 0) bin = bins.addPage(words[2 * row + 1] & this.mask);
      if (bins.cells[bin] === 0) {
        bins.cells[bin] = counts.push(0) - 1;
        sums.push(0);
      }
      const group = bins.cells[bin];
      counts[group]++;
      sums[group] += amounts[row];
      rows[found] = row;
      groups[found++] = group;
    }
    return { rows: rows.subarray(0, found), groups, groupCount: counts.length };
  }

  shareOf(percent: number): Share {
    const frames = percentOf(sumBy(this.#counts, Number), percent);
    const groups: WeightedGroup[] = [];
    let left = frames;
    for (const group of this.#bins
      .ascending()
      .map((bin) => this.#bins.cells[bin])
      .reverse()) {
      const taken = Math.min(left, this.#counts[group]);
      if (taken > 0) groups.push([group, taken / this.#counts[group]]);
      left -= taken;
    }
    return { frames, groups, amount: sumBy(groups, ([group, weight]) => weight * this.#sums[group]) };
  }
}

export class Ranking {
  #held: Held[] = [];
  #length = 0;
  #binned: BinnedFrames | undefined;
  readonly #moments = new Map<string, GroupedMoments>();
  #shares: Map<number, Share> | undefined;

  /** `known` is an existing distribution of the same amounts, which saves making another. */
  constructor(
    readonly mostHeld = Infinity,
    readonly known?: Distribution,
  ) {}

  get isApproximate(): boolean {
    return this.#binned !== undefined;
  }

  /** The columns must not change afterwards, and nothing may be added once a question has been asked. */
  add(amounts: Float64Array, pairs: Pairs = new Map()): void {
    this.#held.push({ amounts, pairs });
    this.#length += amounts.length;
    if (this.#length <= this.mostHeld) return;
    const binned = (this.#binned ??= new BinnedFrames(this.mostHeld < COARSE.below ? COARSE.mask : -1));
    for (const held of this.#held.splice(0)) this.#addMoments(held.pairs, binned.add(held.amounts));
  }

  #addMoments(pairs: Pairs, grouped: GroupedRows): void {
    for (const [name, [time, values]] of pairs)
      getOrAdd(this.#moments, name, () => new GroupedMoments()).add(time, values, grouped);
  }

  #cutExactly(): Map<number, Share> {
    const held = this.#held.splice(0);
    const all = this.known ?? new Distribution();
    if (!this.known) for (const { amounts } of held) all.add(amounts);
    const { count = 0, total = 0 } = all.finish() ?? {};
    const cuts = count === 0 ? SLOWEST_PERCENTS.map(() => 0) : all.cuts();
    // The narrower shares need only the few frames that reach the widest of them.
    const slowRows = held.map(({ amounts }) => rowsReaching(amounts, cuts[FIRST_CORRELATED]));
    const slowAmounts = held.map(({ amounts }, index) => gather(amounts, slowRows[index]));
    const shares = SLOWEST_PERCENTS.map((percent, index) => {
      const frames = percentOf(count, percent);
      const excess = excessOver(
        cuts[index],
        index < FIRST_CORRELATED ? held.map(({ amounts }) => amounts) : slowAmounts,
      );
      const groups = cuts.slice(index).map((_, step): WeightedGroup => [1 + index - FIRST_CORRELATED + step, 1]);
      return { percent, frames, amount: frames * cuts[index] + excess.total, ties: frames - excess.count, groups };
    });
    const correlatedCuts = new Float64Array(cuts.slice(FIRST_CORRELATED));
    const ties = new Float64Array(shares.slice(FIRST_CORRELATED).map((share) => share.ties));
    held.forEach(({ pairs }, index) => {
      if (pairs.size > 0)
        this.#addMoments(pairs, groupAtCuts(slowRows[index], slowAmounts[index], correlatedCuts, ties));
    });
    const whole = { percent: 100, frames: count, amount: total, groups: [] };
    return new Map([whole, ...shares].map((share) => [share.percent, share]));
  }

  #shareOf(percent: SlowestPercent): Share {
    const binned = this.#binned;
    this.#shares ??= binned
      ? new Map([100, ...SLOWEST_PERCENTS].map((each) => [each, binned.shareOf(each)]))
      : this.#cutExactly();
    return this.#shares.get(percent) as Share;
  }

  /** How many frames the slowest share has. */
  framesIn(percent: SlowestPercent): number {
    return this.#shareOf(percent).frames;
  }

  /** The sum of the slowest share's amounts. */
  amountIn(percent: SlowestPercent): number {
    return this.#shareOf(percent).amount;
  }

  pearson(metric: string, percent: Exclude<SlowestPercent, 50 | 25>): number | null {
    const { groups } = this.#shareOf(percent);
    return this.#moments.get(metric)?.pearson(percent === 100 ? [[ALL_ROWS, 1]] : groups) ?? null;
  }
}
