import { groupBy } from '../collections.js';
import type { CallTable, ScopeData } from '../recording/model.js';

export const ELAPSED = 'elapsed';

export function valuesOf(table: CallTable, metric: string): Float64Array | undefined {
  return metric === ELAPSED ? table.elapsed : table.columns.get(metric)?.values;
}

/** Each run's tables, by pass. */
export function runsOf(scope: ScopeData): CallTable[][] {
  return [...groupBy(scope.tables, ({ run }) => run).values()];
}

/** The pass that stands for a run in this metric: the first that has it. */
export function passWith(passes: CallTable[], metric: string): CallTable | undefined {
  return passes.find((table) => valuesOf(table, metric));
}

/** One table for each run that has the metric, so that no call is counted once per pass. */
export function tablesWith(scope: ScopeData, metric: string): CallTable[] {
  return runsOf(scope).flatMap((passes) => passWith(passes, metric) ?? []);
}
