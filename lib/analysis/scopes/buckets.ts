// Frames are matched between runs, passes and sides by their keys, so all calls with one key must be in memory
// together. Small scopes are read several at a time. A scope that is too large is read once for each bucket of keys.
import { sumBy } from '../../base/collections.js';
import { checkLimit, SHORTER_WINDOW } from '../../recording/limits.js';
import type { Recording } from '../../recording/model.js';
import { partsOf } from '../../recording/progress.js';
import { countCalls, type ScopeData } from '../../recording/scope-data.js';
import type { CallTable } from '../../recording/tables.js';
import { inGroups, readWhole } from '../../recording/whole-tables.js';
import { isExact } from '../stats/distribution.js';

const CALLS_AT_A_TIME = 2_000_000;
// Both the number of walks and the length of each grow with the calls. This many take about half an hour.
const MOST_MATCHED_CALLS = 200_000_000;
// Enough for a ranking's finest bins, and little beside a bucket.
const HELD_IN_BUCKETS = 100_000;

export interface BucketOfCalls<Item> {
  item: Item;
  /** For each recording, a table for each execution. */
  tables: CallTable[][];
  /** How many values the item's statistics may hold. */
  mostHeld: number;
  isLast: boolean;
}

export function countBuckets(recordings: Recording[], calls: number): number {
  return calls <= CALLS_AT_A_TIME || recordings.every(isExact) ? 1 : Math.ceil(calls / CALLS_AT_A_TIME);
}

/** `scopesOf` gives an item's scope in each recording. Too large an item throws at once, though reading is lazy. */
export function inBuckets<Item>(
  recordings: Recording[],
  items: readonly Item[],
  scopesOf: (item: Item) => ScopeData[],
): Iterable<BucketOfCalls<Item>> {
  const callsOf = (item: Item): number => sumBy(scopesOf(item), countCalls);
  for (const item of items)
    checkLimit(scopesOf(item)[0].name, callsOf(item), 'calls to match', MOST_MATCHED_CALLS, SHORTER_WINDOW);
  const nextPart = partsOf('matching', sumBy(items, callsOf));

  function* read(): Generator<BucketOfCalls<Item>> {
    for (const group of inGroups(items, callsOf, CALLS_AT_A_TIME)) {
      const count = countBuckets(recordings, sumBy(group, callsOf));
      const mostHeld = count === 1 ? Infinity : HELD_IN_BUCKETS;
      for (let index = 0; index < count; index++) {
        const bySide = recordings.map((recording, side) => {
          const scopes = group.map((item) => scopesOf(item)[side]);
          return readWhole(recording, scopes, { index, count }, nextPart(sumBy(scopes, countCalls) / count));
        });
        for (const item of group) {
          const tables = scopesOf(item).map((scope, side) => bySide[side].get(scope) ?? []);
          yield { item, tables, mostHeld, isLast: index === count - 1 };
        }
      }
    }
  }
  return read();
}
