import { groupBy } from '../../base/collections.js';
import type { ScopeData, ScopeExecution } from '../../recording/scope-data.js';
import type { CallTable, Execution } from '../../recording/tables.js';
import { countUnmatched, type Keys, matchRows, scatter } from '../compare/match.js';

export const ELAPSED = 'elapsed';

/** By run, the first pass that has a metric. Only that pass counts, so no call is counted once for each pass. */
export function standingPasses({ executions }: ScopeData, metric: string): Map<number, ScopeExecution> {
  const having = executions.filter(({ metrics }) => metric === ELAPSED || metrics.has(metric));
  return new Map(having.reverse().map((execution) => [execution.run, execution]));
}

/** Returns a test for whether an execution is the first pass of its run among `executions`. */
export function firstPassTest(executions: Execution[]): (execution: Execution) => boolean {
  const firstPasses = new Map(executions.toReversed().map(({ run, pass }) => [run, pass]));
  return ({ run, pass }) => firstPasses.get(run) === pass;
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

/** `tables` are one scope's, by run and then by pass. */
export function joinedRuns(tables: CallTable[], threadNames: readonly string[]): JoinedRun[] {
  return [...groupBy(tables, ({ run }) => run).values()].map((passes) => joinPasses(passes, threadNames));
}
