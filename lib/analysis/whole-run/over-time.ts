// Stages and gauges as they changed during a run, which is cut into equal bins for that.
import { getOrAdd } from '../../base/collections.js';
import { STAGE_STATES } from '../../protocol/stage-states.js';
import type { Portion, Recording } from '../../recording/model.js';
import type { ScopeData } from '../../recording/scope-data.js';
import type { GaugeTable, IntervalTable, Rows } from '../../recording/tables.js';
import { firstPassTest } from '../scopes/passes.js';

export interface BinnedRun {
  run: number;
  fromNs: number;
  binNs: number;
  /** Each scope's columns, with a value for each bin. */
  columns: Map<ScopeData, Float64Array[]>;
}

interface Binning<Table> {
  tablesOf: (portion: Portion) => Map<ScopeData, Table>;
  /** Makes a scope's columns. */
  start: () => Float64Array[];
  add: (columns: Float64Array[], table: Table, run: BinnedRun) => void;
}

/** It reads twice, because the width of a bin is known only once the whole run has been seen. */
function inBins<Table extends Rows & { elapsed?: Float64Array }>(
  recording: Recording,
  scopes: ScopeData[],
  bins: number,
  { tablesOf, start, add }: Binning<Table>,
): BinnedRun[] {
  const isFirstPass = new Map(scopes.map((scope) => [scope, firstPassTest(scope.others)]));
  function* tables(): Generator<[ScopeData, Table]> {
    for (const portion of recording.read(scopes))
      yield* [...tablesOf(portion)].filter(([scope, table]) => table.length > 0 && isFirstPass.get(scope)?.(table));
  }
  const extents = new Map<number, { fromNs: number; untilNs: number }>();
  for (const [, table] of tables()) {
    const extent = getOrAdd(extents, table.run, () => ({ fromNs: Infinity, untilNs: -Infinity }));
    extent.fromNs = Math.min(extent.fromNs, table.start[0]);
    for (let row = 0; row < table.length; row++)
      extent.untilNs = Math.max(extent.untilNs, table.start[row] + (table.elapsed?.[row] ?? 0));
  }
  const runs = new Map(
    [...extents].map(([run, { fromNs, untilNs }]): [number, BinnedRun] => [
      run,
      { run, fromNs, binNs: (untilNs - fromNs + 1) / bins, columns: new Map() },
    ]),
  );
  for (const [scope, table] of tables()) {
    const run = runs.get(table.run) as BinnedRun;
    add(getOrAdd(run.columns, scope, start), table, run);
  }
  return [...runs.values()];
}

/** Each state's share of the time in which a stage was active, in the order of `STAGE_STATES`. NaN where it was not. */
export function stagesOverTime(recording: Recording, stages: ScopeData[], bins: number): BinnedRun[] {
  const runs = inBins<IntervalTable>(recording, stages, bins, {
    tablesOf: ({ intervals }) => intervals,
    start: () => STAGE_STATES.map(() => new Float64Array(bins)),
    add(columns, { length, start, elapsed, state }, { fromNs, binNs }) {
      for (let row = 0; row < length; row++) {
        const [from, until] = [(start[row] - fromNs) / binNs, (start[row] + elapsed[row] - fromNs) / binNs];
        for (let bin = Math.floor(from); bin < until; bin++)
          columns[state[row]][bin] += Math.min(until, bin + 1) - Math.max(from, bin);
      }
    },
  });
  for (const columns of runs.flatMap((run) => [...run.columns.values()])) {
    const active = columns.reduce((sums, column) => sums.map((sum, bin) => sum + column[bin]));
    for (const column of columns) column.set(column.map((part, bin) => part / active[bin]));
  }
  return runs;
}

/** A gauge's least and its greatest finite sample. NaN where it has none. */
export function gaugesOverTime(recording: Recording, gauges: ScopeData[], bins: number): BinnedRun[] {
  return inBins<GaugeTable>(recording, gauges, bins, {
    tablesOf: (portion) => portion.gauges,
    start: () => [0, 1].map(() => new Float64Array(bins).fill(NaN)),
    add([least, most], { length, start, value }, { fromNs, binNs }) {
      for (let row = 0; row < length; row++) {
        if (!Number.isFinite(value[row])) continue;
        const bin = Math.floor((start[row] - fromNs) / binNs);
        if (!(least[bin] <= value[row])) least[bin] = value[row];
        if (!(most[bin] >= value[row])) most[bin] = value[row];
      }
    },
  });
}
