import { groupBy, sumBy } from '../base/collections.js';
import { sum } from '../base/stats.js';
import type { CallTable, Recording, ScopeData } from '../recording/model.js';
import { coveredNs } from '../recording/overlap.js';
import { countUnmatched, type Keys, matchRows, scatter, threadNamesOf } from './match.js';

export const ELAPSED = 'elapsed';

export function valuesOf(table: CallTable, metric: string): Float64Array | undefined {
  return metric === ELAPSED ? table.elapsed : table.columns.get(metric)?.values;
}

/** Each run's tables, by pass. */
export function runsOf(scope: Pick<ScopeData, 'tables'>): CallTable[][] {
  return [...groupBy(scope.tables, ({ run }) => run).values()];
}

/** The pass that stands for a run in this metric: the first that has it. */
function passWith(passes: CallTable[], metric: string): CallTable | undefined {
  return passes.find((table) => valuesOf(table, metric));
}

/** One table for each run that has the metric, so that no call is counted once per pass. */
export function tablesWith(scope: ScopeData, metric: string): CallTable[] {
  return runsOf(scope).flatMap((passes) => passWith(passes, metric) ?? []);
}

/** How many of a scope's calls a thread has open, on average while it has any. */
export function callsAtOnce(scope: ScopeData): number {
  const tables = tablesWith(scope, ELAPSED).filter(({ isSpan }) => isSpan);
  return sumBy(tables, ({ elapsed }) => sum(elapsed)) / sumBy(tables, (table) => coveredNs(table, table.thread)) || 1;
}

/** One run's calls, with the events of its later passes joined on by frame. */
export interface JoinedRun extends Keys {
  first: CallTable;
  /** By metric, `elapsed` included. */
  values: Map<string, Float64Array>;
  /** For the events of later passes, the elapsed time of that pass. */
  ownElapsed: Map<string, Float64Array>;
  /** Calls that one pass had and another lacked. */
  unjoined: number;
}

function joinPasses([first, ...later]: CallTable[], threadNames: readonly string[]): JoinedRun {
  const { frame, frameRest, thread, elapsed, length } = first;
  const values = new Map([
    [ELAPSED, elapsed],
    ...[...first.columns].map(([name, column]) => [name, column.values] as const),
  ]);
  const joined: JoinedRun = {
    frame,
    frameRest,
    thread,
    threadNames,
    first,
    values,
    ownElapsed: new Map(),
    unjoined: 0,
  };
  for (const table of later) {
    const partners = matchRows(joined, { ...table, threadNames });
    joined.unjoined += length - table.length + 2 * countUnmatched(partners);
    const ownElapsed = scatter(table.elapsed, partners, length);
    for (const [name, column] of table.columns) {
      if (values.has(name)) continue;
      values.set(name, scatter(column.values, partners, length));
      joined.ownElapsed.set(name, ownElapsed);
    }
  }
  return joined;
}

export function joinedRuns(recording: Recording, scope: ScopeData): JoinedRun[] {
  const threadNames = threadNamesOf(recording);
  return runsOf(scope).map((passes) => joinPasses(passes, threadNames));
}
