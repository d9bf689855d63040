// Reads a recording scope by scope, as the exports list it.
import { sumBy } from '../base/collections.js';
import { EXACT_CALLS } from './limits.js';
import type { Portion, Recording } from './model.js';
import { partsOf } from './progress.js';
import { countCalls, type ScopeData } from './scope-data.js';
import type { Rows } from './tables.js';
import { collectTables, inGroups } from './whole-tables.js';

const RECORDS_AT_A_TIME = 1_000_000;

const countRecords = (scope: ScopeData): number => countCalls(scope) + sumBy(scope.others, ({ records }) => records);

/**
 * Each scope's tables, by run and pass. In a recording of many calls, a large scope comes a portion at a time,
 * so a call that outlasts its portion comes after some that began later.
 */
export function* inScopeOrder<Table extends Rows>(
  recording: Recording,
  scopes: readonly ScopeData[],
  tablesOf: (portion: Portion) => Map<ScopeData, Table>,
): Generator<[ScopeData, Table[]]> {
  const mostHeld = sumBy(recording.scopes, countCalls) <= EXACT_CALLS ? EXACT_CALLS : RECORDS_AT_A_TIME;
  const nextPart = partsOf('reading', sumBy(scopes, countRecords));
  for (const group of inGroups(scopes, countRecords, RECORDS_AT_A_TIME)) {
    const part = nextPart(sumBy(group, countRecords));
    if (countRecords(group[0]) <= mostHeld) {
      yield* collectTables(group, recording.read(group, { mayBeWhole: true, part }), tablesOf);
      continue;
    }
    for (const portion of recording.read(group, { part }))
      for (const [scope, table] of tablesOf(portion)) yield [scope, [table]];
  }
}
