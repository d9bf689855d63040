// A recording as three tables: its metrics, their samples, and their statistics.
import { rmSync } from 'node:fs';
import { checkIsFree, writeNewFile } from '../base/new-file.js';
import { statsOf } from '../base/stats.js';
import { isTime } from '../protocol/generic-events.js';
import { csvPathsOf, RECORDING_EXTENSION } from '../protocol/record-request.js';
import { STAGE_STATES } from '../protocol/stage-states.js';
import type { CallTable, Recording, ScopeData } from '../recording/model.js';
import { openRecording } from '../recording/open.js';
import { inChunks, numberCell, textCell } from './csv.js';

const SUMMARY = ['count', 'total', 'mean', 'std', 'min', 'p25', 'p50', 'p75', 'p90', 'p95', 'p99', 'max'] as const;

interface CsvMetric {
  scope: ScopeData;
  /** Empty for the scope's own metric. */
  part: string;
  units: string;
  info: string;
  tables: CallTable[];
  /** NaN for a row that has no sample. */
  valuesOf: (table: CallTable) => Float64Array | undefined;
}

function metricsOf(scope: ScopeData): CsvMetric[] {
  const { kind, tables, declared } = scope;
  const whole: CsvMetric = {
    scope,
    part: '',
    units: 'ns',
    info: declared?.info ?? '',
    tables,
    valuesOf: ({ elapsed }) => elapsed,
  };
  if (kind === 'gauge')
    return [{ ...whole, units: declared?.units ?? '', tables: scope.marks, valuesOf: ({ frame }) => frame }];
  if (kind === 'stage') {
    return [
      whole,
      ...STAGE_STATES.map((part, state): CsvMetric => ({
        ...whole,
        part,
        valuesOf: ({ elapsed, frame }) => elapsed.map((ns, row) => (frame[row] === state ? ns : NaN)),
      })),
    ];
  }
  const parts = [...scope.metrics].map(([part, { role, missingBecause, estimatedBecause }]): CsvMetric => ({
    ...whole,
    part,
    units: role === 'field' ? '' : isTime(part) ? 'ns' : 'count',
    info: role === 'field' ? '' : [...missingBecause, ...estimatedBecause].join('; '),
    valuesOf: ({ columns }) => columns.get(part)?.values,
  }));
  return [whole, ...parts];
}

class MetricTables {
  readonly #metrics: CsvMetric[];
  readonly #uids = new Map<string, number>();

  constructor(readonly recording: Recording) {
    this.#metrics = [...recording.scopes, ...recording.stages, ...recording.gauges, ...recording.pauses].flatMap(
      metricsOf,
    );
    this.#metrics.forEach(({ scope: { kind, name, device }, part }, index) => {
      if (part === '' && device === undefined)
        this.#uids.set(`${kind === 'range' ? 'frames' : kind} ${name}`, index + 1);
    });
  }

  #names({ scope, part }: CsvMetric, index: number): string {
    const parent =
      part === ''
        ? this.#uids.get(`gauge ${scope.declared?.parent ?? ''}`)
        : this.#metrics.findIndex((other) => other.scope === scope) + 1;
    return `${index + 1},${parent ?? ''},${textCell(part || scope.name)}`;
  }

  *info(): Generator<string> {
    yield 'uid,parentUid,name,units,info,groupName,device';
    for (const [index, metric] of this.#metrics.entries()) {
      const { declared, device = '' } = metric.scope;
      yield [
        this.#names(metric, index),
        ...[metric.units, metric.info, declared?.group ?? declared?.domain ?? '', device].map(textCell),
      ].join();
    }
  }

  *data(): Generator<string> {
    yield 'uid,timestampNs,value,parentUid,executionId';
    const parents = this.recording.parents.map((name) => this.#uids.get(`frames ${name}`) ?? '');
    for (const [index, { scope, tables, valuesOf }] of this.#metrics.entries()) {
      const device = scope.device && textCell(scope.device);
      for (const table of tables) {
        const values = valuesOf(table) ?? [];
        for (let row = 0; row < values.length; row++) {
          if (Number.isNaN(values[row]) && scope.kind !== 'gauge') continue;
          const execution = device ?? this.recording.threads[table.thread[row]].tid ?? '';
          yield `${index + 1},${numberCell(table.start[row])},${numberCell(values[row])},${parents[table.parent?.[row] ?? 0]},${execution}`;
        }
      }
    }
  }

  *summary(): Generator<string> {
    yield ['uid,parentUid,name,units', ...SUMMARY].join();
    for (const [index, metric] of this.#metrics.entries()) {
      const stats = statsOf(...metric.tables.flatMap((table) => metric.valuesOf(table)?.filter(Number.isFinite) ?? []));
      yield [
        this.#names(metric, index),
        textCell(metric.units),
        ...SUMMARY.map((key) => numberCell(stats?.[key] ?? NaN)),
      ].join();
    }
  }
}

/** Writes all three files or none, and returns their paths. */
export function writeMetricsCsv(recording: Recording, stem: string): string[] {
  const paths = csvPathsOf(stem);
  for (const path of paths) checkIsFree(path);
  const tables = new MetricTables(recording);
  [tables.info(), tables.data(), tables.summary()].forEach((lines, index) => {
    try {
      writeNewFile(paths[index], inChunks(lines));
    } catch (error) {
      for (const written of paths.slice(0, index)) rmSync(written, { force: true });
      throw error;
    }
  });
  return paths;
}

/** For `startCapture({ csv: true })`, which loads this file only when it stops. */
export function saveCsv(path: string): string[] {
  return writeMetricsCsv(openRecording(path), path.slice(0, -RECORDING_EXTENSION.length));
}
