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
import type { ScopeData } from './model.js';
import { evenShares, findOverlapping } from './overlap.js';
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
    for (let at = 0; at < rows.length; at++) {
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

  /** Even shares of the stretch from `done` to the end of the portion's own calls. Returns them and that end. */
  #sharesOf(starts: Float64Array, lengths: Float64Array, split: Uint32Array, done: number): [Float64Array, number] {
    let end = done;
    for (let at = 0; at < starts.length; at++)
      if (this.rows[at] < this.builder.ownLength && starts[at] + lengths[at] > end) end = starts[at] + lengths[at];
    const [from, clippedLengths] = [gather(starts, split), gather(lengths, split)];
    for (let index = 0; index < split.length; index++) {
      const to = Math.min(from[index] + clippedLengths[index], end);
      from[index] = Math.max(from[index], done);
      clippedLengths[index] = Math.max(0, to - from[index]);
    }
    return [evenShares(from, clippedLengths), end];
  }

  split(): void {
    const { rows, overlap, lengths, progress } = this;
    const isSplit = overlap.slice();
    for (const at of this.#long.keys()) isSplit[at] = 1;
    const split = rowsWhere(rows.length, (at) => isSplit[at] === 1);
    let timeShares;
    [timeShares, progress.timeNs] = this.#sharesOf(this.starts, lengths, split, progress.timeNs);
    for (const [name, { values, estimates }, origins] of this.#events()) {
      const counts = gather(values, rows);
      // Scaled counts and the raw totals are on different scales, so those are split by time.
      const isByTime = split.some((at) => Number.isNaN(counts[at]) || (estimates?.[rows[at]] ?? 0) & Estimate.scaled);
      const done = progress.totals.get(name) ?? -Infinity;
      let shares;
      if (isByTime) {
        shares = timeShares.map(
          (ns, index) => counts[split[index]] * (lengths[split[index]] > 0 ? ns / lengths[split[index]] : 1),
        );
        progress.totals.delete(name);
      } else {
        let end;
        [shares, end] = this.#sharesOf(gather(origins, rows), counts, split, done);
        progress.totals.set(name, end);
      }
      for (let index = 0; index < split.length; index++) values[rows[split[index]]] = shares[index];
      for (const [at, collected] of this.#long)
        collected.shares.set(name, (values[rows[at]] += collected.shares.get(name) ?? 0));
    }
  }

  /** Marks the counts of the calls that overlapped another, here or in an earlier portion. */
  mark(): void {
    const { rows, overlap, builder } = this;
    for (const [at, collected] of this.#long) overlap[at] = collected.overlap |= overlap[at];
    for (const [name, column] of this.#events()) {
      let [hasSplit, hasAcross] = [false, false];
      for (let at = 0; at < rows.length; at++) {
        if (overlap[at] === 0 || rows[at] >= builder.ownLength || Number.isNaN(column.values[rows[at]])) continue;
        markEstimate(column, rows[at], Estimate.shared);
        if (overlap[at] & Overlap.ownScope) hasSplit = true;
        else hasAcross = true;
      }
      const reasons = builder.scope.metrics.get(name)?.estimatedBecause;
      if (hasSplit) reasons?.add(SPLIT);
      if (hasAcross) reasons?.add(ACROSS_SCOPES);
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
