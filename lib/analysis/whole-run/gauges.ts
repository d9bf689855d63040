import { getOrAdd, groupBy, sumBy } from '../../base/collections.js';
import { finiteOnly, type Stats } from '../../base/stats.js';
import type { ScopeData } from '../../recording/scope-data.js';
import type { GaugeTable } from '../../recording/tables.js';
import { firstPassTest } from '../scopes/passes.js';
import { Distribution, valuesToHold } from '../stats/distribution.js';

export interface GaugeReport {
  name: string;
  units: string;
  info: string;
  /** The gauge that includes it. The two are never added up. */
  parent: string | null;
  depth: number;
  /** Of the finite samples. Null if it has none. */
  stats: Stats | null;
  last: number | null;
}

interface Samples {
  isFirstPass: (table: GaugeTable) => boolean;
  values: Distribution;
  /** The latest finite sample of the last run. */
  last?: { run: number; timeNs: number; value: number };
}

export class GaugeTotals {
  readonly #samples = new Map<ScopeData, Samples>();
  readonly #mostHeld: number;

  constructor(readonly gauges: ScopeData[]) {
    const total = sumBy(gauges, ({ others }) => sumBy(others, ({ records }) => records));
    this.#mostHeld = valuesToHold(total, gauges.length);
  }

  add(gauge: ScopeData, table: GaugeTable): void {
    const samples = getOrAdd(this.#samples, gauge, () => ({
      isFirstPass: firstPassTest(gauge.others),
      values: new Distribution(this.#mostHeld),
    }));
    if (!samples.isFirstPass(table)) return;
    const { run, start, value } = table;
    samples.values.add(finiteOnly(value));
    if (samples.last?.run !== run) samples.last = undefined;
    const row = value.findLastIndex(Number.isFinite);
    if (row >= 0 && start[row] >= (samples.last?.timeNs ?? -Infinity))
      samples.last = { run, timeNs: start[row], value: value[row] };
  }

  /** Each gauge is followed by its children. A parent that was never set is still listed. */
  finish(): GaugeReport[] {
    const byName = new Map(this.gauges.map((gauge) => [gauge.name, gauge]));
    const parentOf = (name: string): string | null => byName.get(name)?.declared?.parent ?? null;
    const childrenOf = groupBy(new Set(this.gauges.flatMap(({ name }) => [parentOf(name) ?? name, name])), parentOf);
    const describe = (name: string, depth: number): GaugeReport => {
      const gauge = byName.get(name);
      const samples = gauge && this.#samples.get(gauge);
      return {
        name,
        units: gauge?.declared?.units ?? '',
        info: gauge?.declared?.info ?? '',
        parent: parentOf(name),
        depth,
        stats: samples?.values.finish() ?? null,
        last: samples?.last?.value ?? null,
      };
    };
    const below = (parent: string | null, depth: number): GaugeReport[] =>
      (childrenOf.get(parent) ?? []).flatMap((name) => [describe(name, depth), ...below(name, depth + 1)]);
    return below(null, 0);
  }
}
