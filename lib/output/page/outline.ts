// Chooses the calls that stand for a scope or a journey which has more than a page has room for.
//
// It sees each call once, a table at a time, and holds only what it keeps. That is the slow calls, those that something
// else on the page leads to, the neighbours of the very slowest, and the first and the slowest of every stretch.
import { LongestCalls } from '../../analysis/paths/longest-calls.js';
import { getOrAdd, groupBy } from '../../base/collections.js';
import { formatCount } from '../../base/numbers.js';
import { ascendingOrder, rowsWhere } from '../../base/order.js';
import type { Stats } from '../../base/stats.js';
import type { Stretch } from '../../base/stretches.js';
import { type CallTable, joinTables, selectRows, sortedByStart, withoutFailed } from '../../recording/tables.js';
import type { Histogram, Track } from './data.js';
import { countTimes, newHistogram } from './histogram.js';

// How the room is divided. Slow calls may fill twice their share before the shortest of them are dropped.
const SHARES = { slow: 1 / 4, stretches: 1 / 4, neighbours: 1 / 16 };
// More calls around one frame could not be told apart in its lanes.
const MOST_NEIGHBOURS = 200;

export interface OutlinePlan {
  /** How many calls are to come, and about how many may stay. If all fit, they all stay. */
  calls: number;
  room: number;
  /** The times of the calls that did not fail. */
  times: Stats;
  /** A call that takes longer than this may count as slow. */
  slowNs: number;
  /** A call that takes longer than this is listed in a table. */
  listedNs: number;
  /** For each of these ids, every run's longest call is kept. */
  frames: Set<number>;
  /** The calls that overlap these stretches are kept, if they are few. */
  around: (Stretch & { run: number })[];
}

/** `place` numbers the calls in the order that they were added, since a CSV file may have no starts to sort by. */
type Placed = CallTable & { place: Float64Array };

/** Marks the first and the slowest of every `stride` rows. */
function markStretches(marks: Uint8Array, { elapsed, length }: CallTable, stride: number): void {
  for (let first = 0; first < length; first += stride) {
    let slowest = first;
    for (let row = first + 1; row < Math.min(first + stride, length); row++)
      if (elapsed[row] > elapsed[slowest] || Number.isNaN(elapsed[slowest])) slowest = row;
    marks[first] = marks[slowest] = 1;
  }
}

function inOrderOnce(tables: Placed[]): CallTable {
  const joined = joinTables(tables);
  const { place } = joined;
  const rows = ascendingOrder(place).filter((row, at, all) => at === 0 || place[row] !== place[all[at - 1]]);
  return sortedByStart(selectRows(joined, rows));
}

export class Outline {
  readonly #stride: number;
  readonly #kept: Placed[] = [];
  readonly #longest: LongestCalls<Placed>;
  readonly #histogram: Histogram;
  /** The longest time so far of each id in `plan.frames`, by run and then by id. */
  readonly #longestNs = new Map<number, Map<number, number>>();
  #neighboursLeft: number;
  #seen = 0;
  #hasFailures = false;

  constructor(readonly plan: OutlinePlan) {
    const { calls, room, times, slowNs, listedNs } = plan;
    this.#stride = calls <= room ? 1 : Math.ceil((2 * calls) / (SHARES.stretches * room));
    this.#longest = new LongestCalls(Math.min(slowNs, listedNs), Math.ceil(SHARES.slow * room));
    this.#neighboursLeft = SHARES.neighbours * room;
    this.#histogram = newHistogram(times.min > 0 ? times.min : 1, Math.max(1, times.max), 1);
  }

  get isWhole(): boolean {
    return this.#stride === 1;
  }

  add(calls: CallTable): void {
    const place = new Float64Array(calls.length);
    for (let row = 0; row < place.length; row++) place[row] = this.#seen + row;
    this.#seen += place.length;
    const table = { ...calls, place };
    this.#kept.push(this.isWhole ? table : this.#choose(table));
  }

  #choose(table: Placed): Placed {
    this.#longest.add(table);
    this.#hasFailures ||= table.failed !== undefined;
    countTimes(this.#histogram, 0, withoutFailed(table).elapsed);
    const marks = new Uint8Array(table.length);
    markStretches(marks, table, this.#stride);
    this.#markFrames(marks, table);
    this.#markNeighbours(marks, table);
    return selectRows(
      table,
      rowsWhere(table.length, (row) => marks[row] === 1),
    );
  }

  #markFrames(marks: Uint8Array, { run, frame, elapsed, length }: CallTable): void {
    const longestNs = getOrAdd(this.#longestNs, run, () => new Map<number, number>());
    const rows = new Map<number, number>();
    for (let row = 0; row < length; row++) {
      if (!this.plan.frames.has(frame[row]) || elapsed[row] <= (longestNs.get(frame[row]) ?? -1)) continue;
      longestNs.set(frame[row], elapsed[row]);
      rows.set(frame[row], row);
    }
    for (const row of rows.values()) marks[row] = 1;
  }

  #markNeighbours(marks: Uint8Array, { run, start, elapsed, length }: CallTable): void {
    let endNs = -Infinity;
    for (let row = 0; row < length; row++) endNs = Math.max(endNs, start[row] + elapsed[row]);
    for (const { run: ownRun, start: fromNs, elapsed: lengthNs } of this.plan.around) {
      if (ownRun !== run || !(fromNs <= endNs && fromNs + lengthNs >= start[0])) continue;
      const rows = rowsWhere(length, (row) => start[row] <= fromNs + lengthNs && start[row] + elapsed[row] >= fromNs);
      if (rows.length > Math.min(MOST_NEIGHBOURS, this.#neighboursLeft)) continue;
      this.#neighboursLeft -= rows.length;
      for (const row of rows) marks[row] = 1;
    }
  }

  /** A table for each run, and what the page must know if they are not all the calls. */
  finish(): { tables: CallTable[]; outline: Track['outline'] } {
    const longest = this.#longest.take();
    const byRun = groupBy([...this.#kept.splice(0), ...longest], ({ run }) => run);
    const tables = [...byRun.values()].map(inOrderOnce);
    if (this.isWhole) return { tables, outline: undefined };
    const { calls, slowNs } = this.plan;
    const slow = this.#longest.floorNs <= slowNs ? 'every slow one' : `the ${formatCount(this.#longest.most)} slowest`;
    const sentence = `This is an outline of ${formatCount(calls)} frames: it has ${slow}, and of the rest the first and the slowest of each ${formatCount(this.#stride)}.`;
    return { tables, outline: { sentence, calls, histogram: this.#histogram, hasFailures: this.#hasFailures } };
  }
}

/** Gives each track a number of rows, with at most `values` in all. Room that a small track leaves goes to others. */
export function shareRoom<Item>(
  items: Item[],
  sizeOf: (item: Item) => { rows: number; columns: number },
  values: number,
): Map<Item, number> {
  const sized = items.map((item) => ({ item, ...sizeOf(item) }));
  let left = values;
  return new Map(
    sized
      .sort((a, b) => a.rows * a.columns - b.rows * b.columns)
      .map(({ item, rows, columns }, index) => {
        const room = Math.floor(left / (sized.length - index) / columns);
        left -= Math.min(rows, room) * columns;
        return [item, room];
      }),
  );
}
