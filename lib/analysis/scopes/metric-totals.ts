// The statistics of each of a scope's metrics, with what is missing or estimated in them.
import { sumBy } from '../../base/collections.js';
import type { Stats } from '../../base/stats.js';
import { hasCalls, type ScopeData, type ScopeExecution } from '../../recording/scope-data.js';
import { type CallTable, type Column, withoutFailed } from '../../recording/tables.js';
import { Distribution } from '../stats/distribution.js';
import { CallsAtOnce } from './calls-at-once.js';
import { ELAPSED, standingPasses } from './passes.js';
import { withoutNested } from './recursion.js';

const NOTABLE_OVERLAP = 1.05;

/** How many of a metric's calls are missing or estimated, and why. */
export interface Caveat {
  calls: number;
  reason: string;
}

export interface MetricsReport {
  metrics: Record<string, Stats | null>;
  /** Why a metric is `null`. */
  unavailable: Record<string, string>;
  /** Metrics that only some calls lack. */
  missing: Record<string, Caveat>;
  estimates: Record<string, Caveat>;
  notes: Record<string, string>;
}

interface Totals {
  passes: Map<number, ScopeExecution>;
  values: Distribution;
  estimated: number;
  failed: number;
}

export function countEstimates({ values, estimates }: Column): number {
  let count = 0;
  for (let row = 0; row < (estimates?.length ?? 0); row++) if (estimates?.[row] && !Number.isNaN(values[row])) count++;
  return count;
}

export class MetricTotals {
  readonly #byMetric = new Map<string, Totals>();
  readonly #atOnce: CallsAtOnce;

  constructor(
    readonly scope: ScopeData,
    mostHeld: number,
  ) {
    for (const name of [ELAPSED, ...scope.metrics.keys()])
      this.#byMetric.set(name, {
        passes: standingPasses(scope, name),
        values: new Distribution(mostHeld),
        estimated: 0,
        failed: 0,
      });
    this.#atOnce = new CallsAtOnce(scope);
  }

  /** The distribution of the calls' times. */
  get times(): Distribution | undefined {
    return this.#byMetric.get(ELAPSED)?.values;
  }

  add(all: CallTable): void {
    const table = withoutFailed(all);
    this.#atOnce.add(table);
    for (const [name, totals] of this.#byMetric) {
      const column = name === ELAPSED ? { values: table.elapsed } : table.columns.get(name);
      if (!column || totals.passes.get(table.run)?.pass !== table.pass) continue;
      totals.failed += all.length - table.length;
      totals.values.add(column.values);
      totals.estimated += countEstimates(column);
    }
  }

  /** `nested` is how much of each metric lies in calls inside others of the scope. */
  finish(nested?: Map<string, number>): MetricsReport {
    const { scope } = this;
    const metrics = new Map<string, Stats | null>();
    const [unavailable, notes] = [new Map<string, string>(), new Map<string, string>()];
    const [missing, estimates] = [new Map<string, Caveat>(), new Map<string, Caveat>()];
    if (!hasCalls(scope))
      unavailable.set(
        ELAPSED,
        scope.thinned + scope.dropped > 0 ? 'every call was thinned out or dropped' : 'no call ended',
      );
    const atOnce = this.#atOnce.mean;
    if (nested) notes.set(ELAPSED, 'calls recurse, so the totals of time and events count only the outermost');
    else if (atOnce > NOTABLE_OVERLAP)
      notes.set(
        ELAPSED,
        `calls overlap, ${atOnce.toFixed(1)} at once on average, so their total is more than the time that passed`,
      );
    const joined = (reasons: Set<string>): string => [...reasons].join('; ');

    for (const [name, { passes, values, estimated, failed }] of this.#byMetric) {
      const stats = values.finish();
      metrics.set(name, withoutNested(stats, nested?.get(name)));
      const column = scope.metrics.get(name);
      const succeeded = sumBy(passes.values(), ({ calls }) => calls) - failed;
      if (failed > 0 && succeeded === 0) unavailable.set(name, 'every call failed');
      if (!column || unavailable.has(name)) continue;
      const lacking = succeeded - (stats?.count ?? 0);
      const reason = joined(column.missingBecause) || 'it was not counted for these calls';
      if (!stats) unavailable.set(name, reason);
      else if (lacking > 0) missing.set(name, { calls: lacking, reason });
      if (estimated > 0) estimates.set(name, { calls: estimated, reason: joined(column.estimatedBecause) });
      if (stats && column.notes.size > 0) notes.set(name, joined(column.notes));
    }
    return {
      metrics: Object.fromEntries(metrics),
      unavailable: Object.fromEntries(unavailable),
      missing: Object.fromEntries(missing),
      estimates: Object.fromEntries(estimates),
      notes: Object.fromEntries(notes),
    };
  }
}
