// The later walks through a recording, which decode its records a portion at a time.
import { getOrAdd, groupBy, sumBy } from '../base/collections.js';
import { rowsWhere } from '../base/order.js';
import { BlockFile, type BlockVisitor, damaged } from './blocks.js';
import { type SeriesRows, TableBuilder, type Visitor } from './build-table.js';
import { decodeParcel } from './decode-records.js';
import type { PlacedExecution, PlacedFile, PlacedSeries } from './executions.js';
import { newPortion, type Portion, type ReadOptions } from './model.js';
import { forEachParcel, parcelBlockType } from './parcels.js';
import { type ProgressListener, WHOLE_READING } from './progress.js';
import type { ScopeData } from './scope-data.js';
import { CountSharing } from './shared-counts.js';
import { IntervalJoiner } from './stage-intervals.js';
import { filterRows, firstRows, type Rows, selectRows, sortedByStart } from './tables.js';
import { holdsCall, isInside } from './window.js';

// A portion is small enough to stay in the CPU's caches, and to leave little garbage.
const PORTION_RECORDS = 1 << 17;

/** One of a file's pieces, with what it holds of the series that are to be decoded. */
interface Step {
  file: PlacedFile;
  index: number;
  counts: [PlacedSeries, number][];
  records: number;
}

/** The pieces of all the execution's files, by time. */
function planSteps({ files }: PlacedExecution, wanted: Set<ScopeData>): Step[] {
  const steps = files.flatMap((file) => {
    const all = [...file.series.values()];
    if (!all.some(({ scope }) => wanted.has(scope))) return [];
    // What a call on shared counters counted depends on the other scopes' calls too.
    const shares = all.some(({ scope, entry }) => entry.origins && wanted.has(scope));
    return file.pieces.map((piece, index) => {
      const counts: Step['counts'] = [];
      for (const [own, count] of piece.counts) {
        const series = file.series.get(own);
        if (series && (wanted.has(series.scope) || (shares && series.entry.origins))) counts.push([series, count]);
      }
      return { file, index, counts, records: sumBy(counts, ([, count]) => count) };
    });
  });
  const timeOf = ({ file, index }: Step): number => file.pieces[index].lastNs + file.offsetNs;
  return steps.filter(({ records }) => records > 0).sort((a, b) => timeOf(a) - timeOf(b));
}

class ExecutionReader {
  readonly #sharing = new CountSharing();
  readonly #joiner: IntervalJoiner;
  readonly #fileOrder: Map<PlacedFile, number>;

  constructor(
    readonly execution: PlacedExecution,
    readonly wanted: Set<ScopeData>,
    readonly onDecoded: (records: number) => void,
  ) {
    this.#joiner = new IntervalJoiner(execution.bounds);
    this.#fileOrder = new Map(execution.files.map((file, index) => [file, index]));
  }

  *portions(steps: Step[], mayBeWhole: boolean): Generator<Portion> {
    const isWhole = mayBeWhole && steps.every(({ counts }) => counts.every(([{ scope }]) => this.wanted.has(scope)));
    let [first, records] = [0, 0];
    for (const [index, step] of steps.entries()) {
      records += step.records;
      if (isWhole || records < PORTION_RECORDS || index === steps.length - 1) continue;
      yield this.#read(steps.slice(first, index + 1), false);
      [first, records] = [index + 1, 0];
    }
    const last = this.#read(steps.slice(first), true);
    for (const [scope, pauses] of this.execution.pauses)
      if (this.wanted.has(scope)) this.#keep(last.pauses, scope, pauses);
    yield last;
  }

  /** A builder for each scope's calls, and one for its other records. */
  #layOut(steps: Step[]): { builder: TableBuilder; hasCalls: boolean }[] {
    const counts = new Map<PlacedSeries, number>();
    for (const [series, count] of steps.flatMap((step) => step.counts))
      counts.set(series, (counts.get(series) ?? 0) + count);
    const visitors = groupBy(visitorsOf(steps), ({ series }) => series.scope);
    const orderOf = ({ file }: PlacedSeries): number => this.#fileOrder.get(file) ?? 0;
    const ordered = [...counts].sort(([a], [b]) => orderOf(a) - orderOf(b) || a.entry.id - b.entry.id);
    const byRole = groupBy(ordered, ([{ entry }]) => entry.kind !== 'mark' && entry.kind !== 'stage');
    const [calls, others] = [true, false].map((role) => groupBy(byRole.get(role) ?? [], ([{ scope }]) => scope));
    for (const scope of visitors.keys()) getOrAdd(calls, scope, () => []);
    return [
      ...[...calls].map(([scope, own]) => ({
        builder: new TableBuilder(scope, this.execution, own, visitors.get(scope)),
        hasCalls: true,
      })),
      ...[...others].map(([scope, own]) => ({
        builder: new TableBuilder(scope, this.execution, own),
        hasCalls: false,
      })),
    ];
  }

  #decode(steps: Step[], parts: SeriesRows[]): void {
    const partsByFile = groupBy(parts, ({ series }) => series.file);
    for (const [file, own] of groupBy(steps, (step) => step.file)) {
      const { path, version, pieces } = file;
      const byId = new Map(partsByFile.get(file)?.map((part) => [part.series.entry.id, part]));
      const decodeBlock: BlockVisitor = (type, payload) => {
        if (type !== parcelBlockType(version)) return;
        forEachParcel(payload, version, (parcel) => {
          const rows = byId.get(parcel.series);
          if (rows) decodeParcel(payload, parcel, rows.target);
        });
      };
      for (const [source, inSource] of groupBy(own, ({ index }) => pieces[index].part)) {
        BlockFile.use(source, (blocks) => {
          for (const { index, records } of inSource) {
            blocks.walk(pieces[index], false, decodeBlock);
            this.onDecoded(records);
          }
        });
      }
      if ([...byId.values()].some(({ target, endRow }) => target.row !== endRow))
        throw damaged(path, pieces[own[0].index].from, 'it changed while it was being read');
    }
  }

  #read(steps: Step[], isLast: boolean): Portion {
    const laidOut = this.#layOut(steps);
    this.#decode(
      steps,
      laidOut.flatMap(({ builder }) => builder.parts),
    );
    const portion = newPortion();
    const calls = laidOut
      .filter(({ hasCalls }) => hasCalls)
      .map(({ builder }) => ({ builder, table: builder.toCalls() }));
    this.#sharing.share(calls);
    for (const { builder, table } of calls.filter((each) => this.wanted.has(each.builder.scope))) {
      // A device's work is in the window in which it was recorded, since it may have no other place.
      const { bounds } = this.execution;
      const inside =
        bounds && rowsWhere(builder.ownLength, (row) => holdsCall(bounds, table.start[row], table.elapsed[row]));
      builder.placeTimedCalls(table);
      const own = inside ? selectRows(table, inside) : firstRows(table, builder.ownLength);
      if (own.length > 0) portion.calls.set(builder.scope, sortedByStart(own));
    }
    for (const { builder } of laidOut.filter(({ hasCalls }) => !hasCalls)) {
      const { scope } = builder;
      if (scope.kind === 'stage') this.#joiner.add(scope, builder.toIntervals());
      else if (scope.kind === 'gauge') this.#keep(portion.gauges, scope, builder.toGauge());
      else this.#keep(portion.marks, scope, builder.toMarks());
    }
    portion.intervals = this.#joiner.take(isLast);
    return portion;
  }

  #keep<Table extends Rows>(tables: Map<ScopeData, Table>, scope: ScopeData, table: Table): void {
    const { bounds } = this.execution;
    const inside = bounds ? filterRows(table, (row) => isInside(bounds, table.start[row])) : table;
    if (inside.length > 0) tables.set(scope, sortedByStart(inside));
  }
}

/** The calls on shared counters that were open during these steps, and are stored after them. */
function visitorsOf(steps: Step[]): Visitor[] {
  const sharing = steps.filter(({ counts }) => counts.some(([{ entry }]) => entry.origins));
  const lastPieces = new Map(sharing.map(({ file, index }) => [file, index]));
  return [...lastPieces].flatMap(([file, last]) =>
    file.longCalls.flatMap((longCall) => {
      const isOpen = longCall.piece > last && longCall.start < file.pieces[last].horizonNs;
      const series = isOpen ? file.series.get(longCall.series) : undefined;
      return series ? { series, longCall } : [];
    }),
  );
}

export function* readPortions(
  executions: PlacedExecution[],
  wanted: Set<ScopeData>,
  { mayBeWhole = false, part = WHOLE_READING }: ReadOptions,
  onProgress: ProgressListener | undefined,
): Generator<Portion> {
  const plans = executions.map((execution) => planSteps(execution, wanted));
  const total = sumBy(plans.flat(), ({ records }) => records);
  let done = 0;
  const onDecoded = (records: number): void => {
    done += records;
    onProgress?.(part.task, part.from + ((part.to - part.from) * done) / total);
  };
  for (const [index, execution] of executions.entries())
    yield* new ExecutionReader(execution, wanted, onDecoded).portions(plans[index], mayBeWhole);
}
