// For work that needs all of a scope's calls side by side, such as matching frames between runs.
import { groupBy, sumBy } from '../base/collections.js';
import { checkHeldRecords } from './limits.js';
import type { Portion, Recording } from './model.js';
import type { TaskPart } from './progress.js';
import { countCalls, type ScopeData } from './scope-data.js';
import { type CallTable, filterRows, joinTables, type Rows, sortedByStart } from './tables.js';

/** One of `count` even parts of all frames. Calls with the same key are always in the same one. */
export interface Bucket {
  index: number;
  count: number;
}

const ONLY_BUCKET: Bucket = { index: 0, count: 1 };

function inBucket(table: CallTable, { index, count }: Bucket): CallTable {
  const words = new Int32Array(table.frame.buffer, table.frame.byteOffset, 2 * table.length);
  return filterRows(table, (row) => {
    // Keys are often evenly spaced, so their bits are mixed. The sign is left out, because -0 is the frame 0.
    const mixed = Math.imul(words[2 * row] ^ Math.imul(words[2 * row + 1] << 1, 0x9e3779b1), 0x85ebca6b);
    return Math.floor(((Math.imul(mixed ^ (mixed >>> 15), 0xc2b2ae35) >>> 0) * count) / 2 ** 32) === index;
  });
}

/** Joins the portions into one table for each scope and execution, by run and then by pass. */
export function collectTables<Table extends Rows>(
  scopes: readonly ScopeData[],
  portions: Iterable<Portion>,
  tablesOf: (portion: Portion) => Iterable<[ScopeData, Table]>,
): Map<ScopeData, Table[]> {
  const collected = new Map(scopes.map((scope): [ScopeData, Table[]] => [scope, []]));
  for (const portion of portions) for (const [scope, table] of tablesOf(portion)) collected.get(scope)?.push(table);
  for (const [scope, pieces] of collected) {
    const executions = [...groupBy(pieces, ({ run, pass }) => `${run} ${pass}`).values()];
    collected.set(
      scope,
      executions.map((tables) => (tables.length === 1 ? tables[0] : sortedByStart(joinTables(tables)))),
    );
  }
  return collected;
}

/** A table for each execution in which a scope has calls. In a bucket it may be empty. */
export function readWhole(
  recording: Recording,
  scopes: readonly ScopeData[],
  bucket = ONLY_BUCKET,
  part?: TaskPart,
): Map<ScopeData, CallTable[]> {
  if (bucket.count === 1) {
    checkHeldRecords('The recording', sumBy(scopes, countCalls), 'calls that are needed at once');
    return collectTables(scopes, recording.read(scopes, { mayBeWhole: true, part }), ({ calls }) => calls);
  }
  let held = 0;
  return collectTables(scopes, recording.read(scopes, { part }), ({ calls }) =>
    [...calls].map(([scope, table]) => {
      const kept = inBucket(table, bucket);
      checkHeldRecords(scope.name, (held += kept.length), 'calls with the same few frame ids');
      return [scope, kept];
    }),
  );
}

/** Cuts a list into groups of neighbours that weigh at most `most` together. A heavier item is a group by itself. */
export function inGroups<T>(items: readonly T[], weightOf: (item: T) => number, most: number): T[][] {
  const groups: T[][] = [];
  let room = -1;
  for (const item of items) {
    if (weightOf(item) > room) [room] = [most, groups.push([])];
    groups[groups.length - 1].push(item);
    room -= weightOf(item);
  }
  return groups;
}
