// Lays out the records that one scope has in a portion, and gives them their types once they are decoded.
import { getOrAdd, sumBy } from '../base/collections.js';
import { isAscending } from '../base/order.js';
import { CAUSES } from '../protocol/causes.js';
import { estimateReason, MISSING_REASONS } from '../protocol/packed-count.js';
import { type EventTarget, RecordColumns, type RecordTarget } from './decode-records.js';
import type { PlacedSeries } from './executions.js';
import { targetFor } from './file-contents.js';
import { LabelPool } from './label-pool.js';
import { type ColumnNotes, notesOf, type ScopeData } from './scope-data.js';
import type { LongCall } from './survey.js';
import {
  type CallTable,
  type Column,
  Estimate,
  type Execution,
  type GaugeTable,
  type IntervalTable,
  markEstimate,
  type MarkTable,
  type Rows,
} from './tables.js';

/** The rows that one series fills. */
export interface SeriesRows {
  series: PlacedSeries;
  firstRow: number;
  endRow: number;
  target: RecordTarget;
}

/** A long call that is stored in a later portion. It gets a row here too, after the portion's own. */
export interface Visitor {
  series: PlacedSeries;
  longCall: LongCall;
}

function noteEvent(notes: ColumnNotes, status: PlacedSeries['entry']['events'][number], met?: EventTarget): void {
  const { source, reason, approximate, userOnly } = status;
  if (!met?.column) {
    notes.missingBecause.add(reason ?? 'it was not counted');
    return;
  }
  MISSING_REASONS.forEach((why, kind) => {
    if (met.missingKinds & (1 << kind)) notes.missingBecause.add(why);
  });
  if (met.hasScaled) notes.estimatedBecause.add(estimateReason(source));
  if (approximate) notes.estimatedBecause.add(`approximate: ${approximate}`);
  if (userOnly) notes.notes.add('user space only, because kernel.perf_event_paranoid hides the kernel');
  if (reason) notes.notes.add(`from ${source === 'clock' ? 'the CPU clock' : source}, because ${reason}`);
}

// By series: the last call of the previous portion.
const latestCalls = new WeakMap<PlacedSeries, { call: number; endNs: number }>();

export class TableBuilder {
  readonly parts: SeriesRows[];
  /** The number of rows before the visitors'. */
  readonly ownLength: number;
  /** By event: its running total when each call began. */
  readonly origins = new Map<string, Float64Array>();
  readonly #records: RecordColumns;
  readonly #columns = new Map<string, Column>();

  constructor(
    readonly scope: ScopeData,
    readonly execution: Execution,
    counts: [PlacedSeries, number][],
    readonly visitors: Visitor[] = [],
  ) {
    this.ownLength = sumBy(counts, ([, count]) => count);
    this.#records = new RecordColumns(this.ownLength + visitors.length);
    const columns = {
      event: (name: string) => this.#column(name),
      origins: (name: string) => this.#originsOf(name),
      field: (name: string) => this.#column(name).values,
    };
    let row = 0;
    this.parts = counts.map(([series, count]) => {
      const { version, offsetNs, parentIndexes, contents } = series.file;
      const target = targetFor(series, version, this.#records, columns);
      // Where jobs or turns of the loop are not seen, a path would have holes that nothing marks.
      const takesLinks = ['jobs', 'loop'].every((sight) => series.entry.sees.includes(sight));
      const trailers = { labels: new LabelPool(series.declaration.labels), scopes: contents.scopes, takesLinks };
      Object.assign(target, { row, startOffsetNs: offsetNs, parentIndexes, trailers });
      return { series, target, firstRow: row, endRow: (row += count) };
    });
  }

  #column(name: string): Column {
    return getOrAdd(this.#columns, name, () => ({ values: new Float64Array(this.#records.length) }));
  }

  /** The decoder writes every row of a column that its series has. The other rows are missing. */
  #markAbsent(): void {
    for (const { values } of this.#columns.values()) {
      for (const { firstRow, endRow, target } of this.parts) {
        const isWritten =
          target.fields.includes(values) || target.events.some(({ column }) => column?.values === values);
        if (!isWritten) values.fill(NaN, firstRow, endRow);
      }
      values.fill(NaN, this.ownLength);
    }
  }

  #originsOf(name: string): Float64Array {
    return getOrAdd(this.origins, name, () => new Float64Array(this.#records.length));
  }

  #rows(): Rows {
    const { length, start, parent } = this.#records;
    const thread = new Uint32Array(length);
    for (const { series, firstRow, endRow } of this.parts) thread.fill(series.thread, firstRow, endRow);
    return { run: this.execution.run, pass: this.execution.pass, length, thread, start, parent };
  }

  toMarks(): MarkTable {
    return { ...this.#rows(), frame: this.#records.key, frameRest: this.#records.keyRest };
  }

  toGauge(): GaugeTable {
    return { ...this.#rows(), value: this.#records.key };
  }

  /** The intervals as the capture wrote them, with long ones still in pieces. */
  toIntervals(): IntervalTable {
    return { ...this.#rows(), elapsed: this.#records.elapsed, state: new Uint8Array(this.#records.key) };
  }

  toCalls(): CallTable {
    const { call, elapsed, failed, chain, labels, trails } = this.#records;
    const table: CallTable = {
      ...this.toMarks(),
      call,
      elapsed,
      failed,
      chain,
      labels,
      trails,
      columns: this.#columns,
    };
    for (const { series, firstRow, endRow, target } of this.parts) {
      if (series.entry.kind === 'async') (table.isSpan ??= new Uint8Array(table.length)).fill(1, firstRow, endRow);
      if (series.entry.kind === 'sync' && endRow > firstRow) this.#noteRecursion(series, firstRow, endRow);
      for (const status of series.entry.events) {
        const met = target.events.find(({ name }) => name === status.name);
        if (series.records > 0) noteEvent(notesOf(this.scope, status.name, 'event'), status, met);
        if (status.approximate && met?.column)
          for (let row = firstRow; row < endRow; row++) markEstimate(met.column, row, Estimate.approximate);
      }
    }
    for (const { longCall } of this.visitors) for (const { name } of longCall.counts) this.#column(name);
    this.#markAbsent();
    table.causes = this.#causes();
    this.visitors.forEach((visitor, index) => this.#addVisitor(table, this.ownLength + index, visitor));
    return table;
  }

  /** In a scope that has causes, all the time of a call that was not split is unknown. */
  #causes(): CallTable['causes'] {
    if (this.scope.causes.measured.size === 0) return undefined;
    const { causes, elapsed, length } = this.#records;
    for (const { firstRow, endRow } of this.parts.filter(({ series }) => !series.entry.sees.includes('causes')))
      (causes[CAUSES.indexOf('unknown')] ??= new Float64Array(length)).set(
        elapsed.subarray(firstRow, endRow),
        firstRow,
      );
    return new Map(causes.flatMap((values, index) => (values ? [[CAUSES[index], { values }]] : [])));
  }

  /** Calls are stored as they end, and numbered as they begin, so one that ends after a later one enclosed it. */
  #noteRecursion(series: PlacedSeries, firstRow: number, endRow: number): void {
    const { call, start, elapsed } = this.#records;
    const [first, last] = [firstRow, endRow - 1].map((row) => ({ call: call[row], endNs: start[row] + elapsed[row] }));
    const latest = latestCalls.get(series) ?? first;
    this.scope.recurses ||=
      (first.call < latest.call && first.endNs > latest.endNs) || !isAscending(call.subarray(firstRow, endRow));
    latestCalls.set(series, last);
  }

  #addVisitor(table: CallTable, row: number, { series, longCall }: Visitor): void {
    table.thread[row] = series.thread;
    table.call[row] = longCall.call;
    table.start[row] = longCall.start + series.file.offsetNs;
    table.elapsed[row] = longCall.elapsed;
    for (const { name, value, origin, estimate } of longCall.counts) {
      this.#column(name).values[row] = value;
      this.#originsOf(name)[row] = origin;
      if (estimate) markEstimate(this.#column(name), row, estimate);
    }
  }

  /** Work that the program timed itself. Each row moves from when it was recorded to when it ran. */
  placeTimedCalls(table: CallTable): void {
    for (const { series, firstRow, endRow, target } of this.parts) {
      if (series.entry.kind !== 'timed') continue;
      const [starts, lengths] = target.fields;
      const clock = series.file.clocks.get(series.entry.device);
      for (let row = firstRow; row < endRow; row++) {
        // Without a clock, the start is relative to the record's.
        const { startNs, elapsedNs } = clock?.place(starts[row], lengths[row], table.start[row]) ?? {
          startNs: table.start[row] + starts[row],
          elapsedNs: lengths[row],
        };
        table.start[row] = Math.round(startNs);
        table.elapsed[row] = Math.max(0, Math.round(elapsedNs));
        table.causes?.get('unknown')?.values.set([table.elapsed[row]], row);
      }
      for (const name of series.fields) table.columns.delete(name);
    }
  }
}
