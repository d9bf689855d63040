// Calls that overlap on the same counters each saw the others' work too.
//
// Within a scope, overlapping calls split what they counted, so its total holds nothing twice. Between scopes
// they are only marked: one may enclose the other, and then rightly includes it.
//
// Each portion splits the stretch from where the last one stopped to the end of its own calls. A call that
// lasts longer takes part as a visitor, and collects its shares until the portion that stores it.
import { getOrAdd, groupBy, sumBy } from '../base/collections.js';
import { gather, rowsWhere } from '../base/order.js';
import type { TableBuilder } from './build-table.js';
import type { PlacedSeries } from './executions.js';
import { evenShares, findOverlapping } from './overlap.js';
import type { ScopeData } from './scope-data.js';
import { type CallTable, type Column, Estimate, markEstimate } from './tables.js';

const SPLIT = 'shared: calls overlapped, and what was counted meanwhile is split evenly among them';
const ACROSS_SCOPES =
  'shared: calls of another scope were open too, and that scope counts the same work. Do not add the scopes up';

/** What a call overlapped, as bits. */
const Overlap = { ownScope: 1, any: 2 } as const;

/** What a visitor has collected so far. */
interface Collected {
  overlap: number;
  /** By event. */
  shares: Map<string, number>;
}

/** How far one scope's calls on one set of counters have been split. */
interface Progress {
  timeNs: number;
  /** By event: the running total that has been shared out. */
  totals: Map<string, number>;
  /** By thread and call. */
  collected: Map<string, Collected>;
}

/** Whether counts must be split by time: some are missing, or are scaled and so do not match the raw totals. */
function isSplitByTime({ values, estimates }: Column, rows: Uint32Array): boolean {
  for (let at = 0; at < rows.length; at++)
    if (Number.isNaN(values[rows[at]]) || (estimates && estimates[rows[at]] & Estimate.scaled)) return true;
  return false;
}

/** These rows' even shares of an axis from `done` to `end`. */
function sharesBetween(
  starts: Float64Array,
  lengths: Float64Array,
  rows: Uint32Array,
  done: number,
  end: number,
): Float64Array {
  const [from, clipped] = [new Float64Array(rows.length), new Float64Array(rows.length)];
  let total = 0;
  for (let at = 0; at < rows.length; at++) {
    const start = starts[rows[at]];
    from[at] = Math.max(start, done);
    total += clipped[at] = Math.max(0, Math.min(start + lengths[rows[at]], end) - from[at]);
  }
  // Many counts stay 0 for long.
  return total === 0 ? clipped : evenShares(from, clipped);
}

/** Each call keeps as much of its count as it keeps of its time. */
function sharesByTime(
  counts: Float64Array,
  lengths: Float64Array,
  rows: Uint32Array,
  keptNs: Float64Array,
): Float64Array {
  const shares = gather(counts, rows);
  for (let at = 0; at < rows.length; at++) if (lengths[rows[at]] > 0) shares[at] *= keptNs[at] / lengths[rows[at]];
  return shares;
}

function setRows(values: Float64Array, rows: Uint32Array, given: Float64Array): void {
  for (let at = 0; at < rows.length; at++) values[rows[at]] = given[at];
}

/** Returns the bits of what the marked calls overlapped. That of `any` stands for calls that met only other scopes. */
function markShared(column: Column, rows: Uint32Array, overlap: Uint8Array, ownLength: number): number {
  const { values } = column;
  let met = 0;
  for (let at = 0; at < rows.length; at++) {
    if (overlap[at] === 0 || rows[at] >= ownLength || Number.isNaN(values[rows[at]])) continue;
    markEstimate(column, rows[at], Estimate.shared);
    met |= overlap[at] & Overlap.ownScope || Overlap.any;
  }
  return met;
}

/** The calls of one scope in a portion that read the same counters. The arrays are by position in `rows`. */
class Sharers {
  readonly starts: Float64Array;
  readonly lengths: Float64Array;
  readonly overlap: Uint8Array;
  /** The visitors, and the calls that were visitors before. */
  readonly #long = new Map<number, Collected>();

  constructor(
    readonly builder: TableBuilder,
    readonly table: CallTable,
    readonly rows: Uint32Array,
    readonly progress: Progress,
  ) {
    this.starts = gather(table.start, rows);
    this.lengths = gather(table.elapsed, rows);
    this.overlap = findOverlapping(this.starts, this.lengths);
    const mayReturn = new Set(Array.from(progress.collected.keys(), Number.parseFloat));
    const hasLong = mayReturn.size + builder.visitors.length > 0;
    for (let at = 0; hasLong && at < rows.length; at++) {
      const row = rows[at];
      const isVisitor = row >= builder.ownLength;
      if (!isVisitor && !mayReturn.has(table.call[row])) continue;
      const key = `${table.call[row]} ${table.thread[row]}`;
      const collected = progress.collected.get(key) ?? (isVisitor && { overlap: 0, shares: new Map<string, number>() });
      if (!collected) continue;
      this.#long.set(at, collected);
      if (isVisitor) progress.collected.set(key, collected);
      else progress.collected.delete(key);
    }
  }

  /** Where the portion's own calls end on an axis, or `done` if that is later. The columns are by row. */
  #endOf(starts: Float64Array, lengths: Float64Array, done: number): number {
    const { rows, builder } = this;
    let end = done;
    for (let at = 0; at < rows.length; at++) {
      const row = rows[at];
      if (row < builder.ownLength && starts[row] + lengths[row] > end) end = starts[row] + lengths[row];
    }
    return end;
  }

  split(): void {
    const { rows, progress } = this;
    const { start, elapsed } = this.table;
    const isSplit = this.overlap.slice();
    for (const at of this.#long.keys()) isSplit[at] = 1;
    const split = gather(
      rows,
      rowsWhere(rows.length, (at) => isSplit[at] === 1),
    );
    const doneNs = progress.timeNs;
    progress.timeNs = this.#endOf(start, elapsed, doneNs);
    let timeShares: Float64Array | undefined;
    for (const [name, column, origins] of this.#events()) {
      const { values } = column;
      let shares;
      if (isSplitByTime(column, split)) {
        timeShares ??= sharesBetween(start, elapsed, split, doneNs, progress.timeNs);
        shares = sharesByTime(values, elapsed, split, timeShares);
        progress.totals.delete(name);
      } else {
        const done = progress.totals.get(name) ?? -Infinity;
        const end = this.#endOf(origins, values, done);
        shares = sharesBetween(origins, values, split, done, end);
        progress.totals.set(name, end);
      }
      setRows(values, split, shares);
      for (const [at, collected] of this.#long)
        collected.shares.set(name, (values[rows[at]] += collected.shares.get(name) ?? 0));
    }
  }

  /** Marks the counts of the calls that overlapped another, here or in an earlier portion. */
  mark(): void {
    const { rows, overlap, builder } = this;
    for (const [at, collected] of this.#long) overlap[at] = collected.overlap |= overlap[at];
    for (const [name, column] of this.#events()) {
      const met = markShared(column, rows, overlap, builder.ownLength);
      const reasons = builder.scope.metrics.get(name)?.estimatedBecause;
      if (met & Overlap.ownScope) reasons?.add(SPLIT);
      if (met & Overlap.any) reasons?.add(ACROSS_SCOPES);
    }
  }

  #events(): [name: string, column: Column, origins: Float64Array][] {
    return [...this.table.columns].flatMap(([name, column]) => {
      const origins = this.builder.origins.get(name);
      return origins ? [[name, column, origins] as const] : [];
    });
  }
}

function findOverlapsAcross(scopes: Sharers[]): void {
  if (scopes.length < 2) return;
  const length = sumBy(scopes, ({ rows }) => rows.length);
  const [starts, lengths] = [new Float64Array(length), new Float64Array(length)];
  let offset = 0;
  for (const sharers of scopes) {
    starts.set(sharers.starts, offset);
    lengths.set(sharers.lengths, offset);
    offset += sharers.rows.length;
  }
  const overlapping = findOverlapping(starts, lengths);
  offset = 0;
  for (const { overlap } of scopes)
    for (let at = 0; at < overlap.length; at++) if (overlapping[offset++]) overlap[at] |= Overlap.any;
}

/** Tells one thread's counters, or one process's, from the others of an execution. */
function countersOf({ entry, file, thread }: PlacedSeries): string {
  return entry.threads === 'process' ? `process ${file.path}` : `thread ${thread}`;
}

/** A table's rows by the counters that they read. Those of other calls are left out. */
function rowsByCounters({ parts, visitors, ownLength }: TableBuilder): Map<string, Uint32Array> {
  const ranges = [
    ...parts.filter(({ series }) => series.entry.origins),
    ...visitors.map(({ series }, index) => ({ series, firstRow: ownLength + index, endRow: ownLength + index + 1 })),
  ];
  const byCounters = [...groupBy(ranges, ({ series }) => countersOf(series))].map(([counters, own]) => {
    const rows = new Uint32Array(sumBy(own, ({ firstRow, endRow }) => endRow - firstRow));
    let at = 0;
    for (const { firstRow, endRow } of own) for (let row = firstRow; row < endRow; row++) rows[at++] = row;
    return [counters, rows] as const;
  });
  return new Map(byCounters);
}

/** Shares out the counts of one execution. It must be given the portions in order. */
export class CountSharing {
  readonly #progress = new Map<ScopeData, Map<string, Progress>>();

  share(tables: { builder: TableBuilder; table: CallTable }[]): void {
    const byCounters = new Map<string, Sharers[]>();
    for (const { builder, table } of tables) {
      for (const [counters, rows] of rowsByCounters(builder)) {
        const progress = getOrAdd(
          getOrAdd(this.#progress, builder.scope, () => new Map()),
          counters,
          () => ({ timeNs: -Infinity, totals: new Map(), collected: new Map() }),
        );
        getOrAdd(byCounters, counters, () => []).push(new Sharers(builder, table, rows, progress));
      }
    }
    for (const scopes of byCounters.values()) {
      for (const sharers of scopes) sharers.split();
      findOverlapsAcross(scopes);
      for (const sharers of scopes) sharers.mark();
    }
  }
}
