// Each run's totals over all of a scope's calls. Matched frames alone would hide calls that were added or failed.
import { sumBy } from '../../../base/collections.js';
import { countPresent, medianOf, present, sum } from '../../../base/stats.js';
import type { CallTable } from '../../../recording/tables.js';
import { firstPassTest } from '../../scopes/passes.js';
import { mapSides, type Pairing, runsOf, type ScopePair, SIDES, type Sides } from '../pairing.js';

export interface RunTotal {
  run: number;
  calls: number;
  failed: number;
  /** `value` is the judged metric's total, and `timeNs` the total time. Both leave out the calls that failed. */
  value: number;
  timeNs: number;
  /** The time that the calls spent in the run queue or throttled. */
  heldNs: number;
}

/** `always`: every new run fails more than any base run. `at-times`: only some do, and the base's runs fail alike. */
export type MoreFailures = 'always' | 'at-times';

/** `runs` has each run's number of calls, and how many of them failed. */
export function moreFailuresIn(runs: Sides<Pick<RunTotal, 'calls' | 'failed'>[]>): MoreFailures | undefined {
  // A run with more calls may fail in proportion. The + 1 allows that the base's next call might have failed too.
  const allowed = (calls: number): number =>
    Math.max(
      ...runs.base.map((run) =>
        calls > run.calls && run.failed > 0 ? ((run.failed + 1) * calls) / run.calls : run.failed,
      ),
    );
  const worse = runs.new.filter(({ calls, failed }) => failed > allowed(calls)).length;
  if (worse === 0) return undefined;
  if (worse === runs.new.length) return 'always';
  return runs.base.every(({ failed }) => failed === runs.base[0].failed) ? 'at-times' : undefined;
}

export class RunTotals {
  readonly bySide: Sides<RunTotal[]>;

  constructor(readonly pair: ScopePair) {
    this.bySide = mapSides(pair, (scope) =>
      runsOf(scope).map((run) => ({ run, calls: 0, failed: 0, value: 0, timeNs: 0, heldNs: 0 })),
    );
  }

  /** The tables still have their failed calls, and the pairing does not. */
  add(
    tables: Sides<CallTable[]>,
    pairing: Pairing,
    names: Record<'value' | 'timeNs', Sides<string | undefined>>,
  ): void {
    for (const side of SIDES) {
      const totals = this.bySide[side];
      const firstPasses = tables[side].filter(firstPassTest(this.pair[side].executions));
      for (const [column, { length, failed, causes }] of firstPasses.entries()) {
        const total = totals[column];
        total.calls += length;
        total.failed += failed ? sumBy(failed, Number) : 0;
        for (const cause of ['run-queue', 'throttled'] as const)
          total.heldNs += sum(causes?.get(cause)?.values ?? new Float64Array());
      }
      for (const part of ['value', 'timeNs'] as const) {
        pairing[side].folded.runsOf(names[part][side] ?? '').forEach((values, column) => {
          totals[column][part] += sum(countPresent(values) === values.length ? values : present(values));
        });
      }
    }
  }

  meanOf(part: keyof RunTotal): Sides<number> {
    return mapSides(this.bySide, (runs) => sumBy(runs, (run) => run[part]) / runs.length);
  }

  /** A run with fewer calls than usual for its side was only cut short, so it does not count as a difference. */
  get differInCalls(): boolean {
    const usual = mapSides(this.bySide, (runs) => medianOf(runs.map(({ calls }) => calls)));
    return usual.base !== usual.new || SIDES.some((side) => this.bySide[side].some(({ calls }) => calls > usual[side]));
  }

  /** Whether each side makes as many calls in every run, as with a fixed amount of work rather than a fixed time. */
  get hasSteadyCalls(): boolean {
    return SIDES.every((side) => this.bySide[side].every(({ calls }, _, [first]) => calls === first.calls));
  }
}
