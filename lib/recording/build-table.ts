import { getOrAdd, sumBy } from '../base/collections.js';
import { messageOf } from '../base/errors.js';
import { estimateReason, MISSING_REASONS } from '../protocol/packed-count.js';
import { damaged } from './blocks.js';
import type { CaptureFile, Series } from './capture-file.js';
import { decodeCalls, type EventTarget } from './decode-calls.js';
import {
  type CallTable,
  Estimate,
  ESTIMATED_COLUMN,
  FIXED_COLUMNS,
  type Metric,
  metricOf,
  type ScopeData,
} from './model.js';
import type { Sharers } from './shared-counts.js';
import { columnOf, markEstimate, newTable } from './table.js';

/** A series, placed in the recording. */
export interface PlacedSeries extends Series {
  file: CaptureFile;
  startOffsetNs: number;
  threadIndex: number;
  parentIndexes: Map<number, number>;
}

export interface BuiltTable {
  table: CallTable;
  /** By the counters that they read. */
  sharers: Map<string, Sharers>;
}

function noteEvent(metric: Metric, status: Series['entry']['events'][number], met: EventTarget): void {
  const { source, reason, approximate, userOnly } = status;
  if (source === 'none') {
    metric.missingBecause.add(reason ?? 'it was not counted');
    return;
  }
  MISSING_REASONS.forEach((why, kind) => {
    if (met.missingKinds & (1 << kind)) metric.missingBecause.add(why);
  });
  if (met.hasScaled) metric.estimatedBecause.add(estimateReason(source));
  if (approximate) metric.estimatedBecause.add(`approximate: ${approximate}`);
  if (userOnly) metric.notes.add('user space only, because kernel.perf_event_paranoid hides the kernel');
  if (reason) metric.notes.add(`from ${source === 'clock' ? 'the CPU clock' : source}, because ${reason}`);
}

/** A field gives way to a column or event of the same name. */
function fieldColumnName(scope: ScopeData, field: string): string {
  const isTaken = [...FIXED_COLUMNS, ESTIMATED_COLUMN].includes(field) || scope.metrics.get(field)?.role === 'event';
  return isTaken ? `field:${field}` : field;
}

function fillRows(
  scope: ScopeData,
  table: CallTable,
  origins: Map<string, Float64Array>,
  series: PlacedSeries,
  firstRow: number,
): void {
  const { entry, file, startOffsetNs } = series;
  const endRow = firstRow + series.length;
  const events = entry.events.map(({ name }): EventTarget => ({
    column: columnOf(table, name),
    origins: entry.origins ? getOrAdd(origins, name, () => new Float64Array(table.length)) : undefined,
    missingKinds: 0,
    hasScaled: false,
  }));
  const fields = series.fields.map((field) => {
    const name = fieldColumnName(scope, field);
    if (entry.kind !== 'timed') metricOf(scope, name, 'field').missingBecause.add('the program did not set it');
    return columnOf(table, name).values;
  });

  let row = firstRow;
  for (const block of series.blocks) {
    try {
      row = decodeCalls(
        block.payload,
        { table, startOffsetNs, events, fields, parentIndexes: series.parentIndexes, isGauge: scope.kind === 'gauge' },
        row,
      );
    } catch (error) {
      throw damaged(file.path, block.offset, messageOf(error));
    }
  }
  table.thread.fill(series.threadIndex, firstRow, endRow);
  if (entry.kind === 'async') (table.isSpan ??= new Uint8Array(table.length)).fill(1, firstRow, endRow);
  entry.events.forEach((status, index) => {
    noteEvent(metricOf(scope, status.name, 'event'), status, events[index]);
    if (status.approximate)
      for (row = firstRow; row < endRow; row++) markEstimate(events[index].column, row, Estimate.approximate);
  });
}

/** Decodes one scope's series of one execution, one after the other. */
export function buildTable(scope: ScopeData, run: number, pass: number, allSeries: PlacedSeries[]): BuiltTable {
  const table = newTable(
    run,
    pass,
    sumBy(allSeries, ({ length }) => length),
  );
  const origins = new Map<string, Float64Array>();
  const sharedRows = new Map<string, number[]>();
  let firstRow = 0;
  for (const series of allSeries) {
    fillRows(scope, table, origins, series, firstRow);
    if (series.entry.origins) {
      const counters =
        series.entry.threads === 'process' ? `process ${series.file.path}` : `thread ${series.threadIndex}`;
      const rows = getOrAdd(sharedRows, counters, () => []);
      for (let row = firstRow; row < firstRow + series.length; row++) rows.push(row);
    }
    firstRow += series.length;
  }
  const sharers = [...sharedRows].map(
    ([counters, rows]) => [counters, { scope, table, origins, rows: Uint32Array.from(rows) }] as const,
  );
  return { table, sharers: new Map(sharers) };
}
