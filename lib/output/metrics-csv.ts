// A recording as three tables: its metrics, their samples, and their statistics.
import { causeNames, causeValues } from '../analysis/paths/cause-columns.js';
import { ELAPSED } from '../analysis/scopes/passes.js';
import { nestedTotals, withoutNested } from '../analysis/scopes/recursion.js';
import { Distribution, isExact } from '../analysis/stats/distribution.js';
import { newFileSteps } from '../base/new-file.js';
import { finiteOnly, type Stats } from '../base/stats.js';
import { causeOfColumn } from '../protocol/causes.js';
import { csvPathsOf } from '../protocol/file-names.js';
import { isTime } from '../protocol/generic-events.js';
import { STAGE_STATES } from '../protocol/stage-states.js';
import { EXACT_CALLS } from '../recording/limits.js';
import type { Portion, Recording } from '../recording/model.js';
import type { ScopeData } from '../recording/scope-data.js';
import { inScopeOrder } from '../recording/scope-order.js';
import type { CallTable, IntervalTable, Rows } from '../recording/tables.js';
import { inChunks, numberCell, textCell } from './csv.js';

const SUMMARY = ['count', 'total', 'mean', 'std', 'min', 'p25', 'p50', 'p75', 'p90', 'p95', 'p99', 'max'] as const;
const HELD_OF_MANY = 100_000;

interface CsvMetric {
  uid: number;
  scope: ScopeData;
  /** Empty for the scope's own metric. */
  part: string;
  samples: Distribution;
}

function partsOf({ kind, metrics }: ScopeData): string[] {
  return ['', ...(kind === 'stage' ? STAGE_STATES : metrics.keys())];
}

function unitsOf({ scope, part }: CsvMetric): string {
  if (scope.kind === 'gauge') return scope.declared?.units ?? '';
  const role = scope.metrics.get(part)?.role;
  return role === 'field' ? '' : role === undefined || isTime(part) ? 'ns' : 'count';
}

function infoOf({ scope, part }: CsvMetric): string {
  const notes = scope.metrics.get(part);
  const cause = causeOfColumn(part);
  if (cause) return scope.causes.inferred.get(cause) ?? '';
  if (!notes) return scope.declared?.info ?? '';
  return notes.role === 'field' ? '' : [...notes.missingBecause, ...notes.estimatedBecause].join('; ');
}

function timeInState({ elapsed, state }: IntervalTable, part: string): Float64Array {
  return part === '' ? elapsed : elapsed.map((ns, row) => (STAGE_STATES[state[row]] === part ? ns : NaN));
}

/** As for live readers, a cause has a sample for each call in which it took any time. */
function timeInCause(table: CallTable, part: string): Float64Array | undefined {
  const cause = causeOfColumn(part);
  return cause && causeValues(table, cause)?.map((ns) => ns || NaN);
}

export class MetricTables {
  readonly #metrics = new Map<ScopeData, CsvMetric[]>();
  readonly #uids = new Map<string, number>();

  constructor(readonly recording: Recording) {
    const { scopes, stages, gauges, collectors } = recording;
    const mostHeld = isExact(recording) ? EXACT_CALLS : HELD_OF_MANY;
    let uid = 0;
    const metricOf = (scope: ScopeData, part: string): CsvMetric => ({
      uid: ++uid,
      scope,
      part,
      samples: new Distribution(mostHeld),
    });
    for (const scope of [...scopes, ...stages, ...gauges, ...collectors]) {
      const { kind, name, device } = scope;
      if (device === undefined) this.#uids.set(`${kind === 'range' ? 'frames' : kind} ${name}`, uid + 1);
      this.#metrics.set(
        scope,
        partsOf(scope).map((part) => metricOf(scope, part)),
      );
    }
    for (const scope of scopes)
      this.#metrics.get(scope)?.push(...causeNames([scope]).map((part) => metricOf(scope, part)));
  }

  /** The steps that write all three files, or none. */
  writeSteps(stem: string): Generator<void> {
    const [info, data, summary] = csvPathsOf(stem);
    // The samples are written first, because the other two files describe what was found in them.
    return newFileSteps([
      [data, inChunks(this.#data())],
      [info, inChunks(this.#info())],
      [summary, inChunks(this.#summary())],
    ]);
  }

  /** Call this only after the files are written, since writing them collects the samples. */
  allStats(): (Stats | null)[] {
    return this.#all().map(({ samples }) => samples.finish());
  }

  #all(): CsvMetric[] {
    return [...this.#metrics.values()].flat().sort((a, b) => a.uid - b.uid);
  }

  #names({ uid, scope, part }: CsvMetric): string {
    const parent =
      part === '' ? this.#uids.get(`gauge ${scope.declared?.parent ?? ''}`) : this.#metrics.get(scope)?.[0].uid;
    return `${uid},${parent ?? ''},${textCell(part || scope.name)}`;
  }

  *#info(): Generator<string> {
    yield 'uid,parentUid,name,units,info,groupName,device';
    for (const metric of this.#all()) {
      const { declared, device = '' } = metric.scope;
      const texts = [unitsOf(metric), infoOf(metric), declared?.group ?? declared?.domain ?? '', device];
      yield [this.#names(metric), ...texts.map(textCell)].join();
    }
  }

  *#data(): Generator<string> {
    const { scopes, stages, gauges, collectors } = this.recording;
    yield 'uid,timestampNs,value,parentUid,executionId';
    yield* this.#samples(
      scopes,
      ({ calls }) => calls,
      (table, part) => (part === '' ? table.elapsed : (table.columns.get(part)?.values ?? timeInCause(table, part))),
    );
    yield* this.#samples(stages, ({ intervals }) => intervals, timeInState);
    yield* this.#samples(
      gauges,
      (portion) => portion.gauges,
      ({ value }) => value,
    );
    yield* this.#samples(
      collectors,
      ({ pauses }) => pauses,
      ({ elapsed }) => elapsed,
    );
  }

  /** `valuesOf` gives NaN for a row that has no sample. */
  *#samples<Table extends Rows>(
    scopes: ScopeData[],
    tablesOf: (portion: Portion) => Map<ScopeData, Table>,
    valuesOf: (table: Table, part: string) => Float64Array | undefined,
  ): Generator<string> {
    const { threads } = this.recording;
    const parents = this.recording.parents.map((name) => this.#uids.get(`frames ${name}`) ?? '');
    let previous: CsvMetric[] = [];
    for (const [scope, tables] of inScopeOrder(this.recording, scopes, tablesOf)) {
      const metrics = this.#metrics.get(scope) ?? [];
      // Finishing the previous scope's distributions frees their columns.
      if (metrics !== previous) for (const { samples } of previous) samples.finish();
      previous = metrics;
      const device = scope.device && textCell(scope.device);
      for (const { uid, part, samples } of metrics) {
        for (const table of tables) {
          const values = valuesOf(table, part) ?? new Float64Array();
          samples.add(finiteOnly(values));
          for (let row = 0; row < values.length; row++) {
            if (Number.isNaN(values[row]) && scope.kind !== 'gauge') continue;
            const execution = device ?? threads[table.thread[row]].tid ?? '';
            yield `${uid},${numberCell(table.start[row])},${numberCell(values[row])},${parents[table.parent?.[row] ?? 0]},${execution}`;
          }
        }
      }
    }
  }

  /** A last column marks the rows whose percentiles are approximate, if there are any. */
  *#summary(): Generator<string> {
    const hasApproximate = this.allStats().some((stats) => stats?.approximate);
    yield ['uid,parentUid,name,units', ...SUMMARY, ...(hasApproximate ? ['approximate'] : [])].join();
    const nested = new Map(
      [...this.#metrics.keys()]
        .filter(({ recurses }) => recurses)
        .map((scope) => [scope, nestedTotals(this.recording, scope)]),
    );
    for (const metric of this.#all()) {
      const stats = withoutNested(metric.samples.finish(), nested.get(metric.scope)?.get(metric.part || ELAPSED));
      yield [
        this.#names(metric),
        textCell(unitsOf(metric)),
        ...SUMMARY.map((key) => numberCell(stats?.[key] ?? NaN)),
        ...(hasApproximate ? [stats?.approximate ? 'percentiles' : ''] : []),
      ].join();
    }
  }
}
