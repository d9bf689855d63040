// Records once they are decoded: columns of numbers, with NaN for a missing value.
import { sumBy } from '../base/collections.js';
import { ascendingOrder, gather, isAscending, type NumberArray, rowsWhere } from '../base/order.js';
import type { Cause } from '../protocol/causes.js';
import type { Labels } from '../protocol/labels.js';
import type { Trail } from './links.js';

/** One start of the recorded command. A run has one pass for each group of events. */
export interface Execution {
  run: number;
  pass: number;
}

/** What every table has. Its rows are of one scope and one execution, in the order that they began. */
export interface Rows extends Execution {
  length: number;
  /** Indexes into `Recording.threads`. */
  thread: Uint32Array;
  /** Since the execution's first capture began. */
  start: Float64Array;
  /** The enclosing call's scope, as an index into `Recording.parents`. Absent if no row has one. */
  parent?: Uint32Array;
}

export interface MarkTable extends Rows {
  frame: Float64Array;
  /** What `frame` lost in rounding an id beyond 2^53. Absent if nothing. */
  frameRest?: Float64Array;
}

/** Why one value is not exact. */
export const Estimate = { scaled: 1, shared: 2, approximate: 4 } as const;

export interface Column {
  values: Float64Array;
  /** `Estimate` bits for each row. Absent if all are exact. */
  estimates?: Uint8Array;
}

export interface CallTable extends MarkTable {
  /** The index of the call in its scope and thread. */
  call: Float64Array;
  elapsed: Float64Array;
  /** 1 for a span, which may overlap others. Absent if there are none. */
  isSpan?: Uint8Array;
  /** 1 for a call that threw, or gave an error in another way. Absent if there are none. */
  failed?: Uint8Array;
  /**
   * A number shared by calls that followed one another on a thread, and have only an index for their id. 0 for none.
   */
  chain?: Float64Array;
  /** These two are absent if no row has any. */
  labels?: (Labels | undefined)[];
  trails?: (Trail | undefined)[];
  /** The events and fields. An event that could not be counted at all has no column. */
  columns: Map<string, Column>;
  /** Without `cpu`, which is the rest of each call. A cause that took no time has no column. */
  causes?: Map<Cause, Column>;
}

export interface GaugeTable extends Rows {
  /** As the program set it, so it may be NaN or infinite. */
  value: Float64Array;
}

/** A stage's intervals. */
export interface IntervalTable extends Rows {
  elapsed: Float64Array;
  /** Indexes into `STAGE_STATES`. */
  state: Uint8Array;
}

/** The garbage collector's pauses. */
export interface PauseTable extends Rows {
  elapsed: Float64Array;
}

export function markEstimate(column: Column, row: number, why: number): void {
  (column.estimates ??= new Uint8Array(column.values.length))[row] |= why;
}

/** An id that a double may not hold, as the nearest double and what that lacks. */
export function splitLargeId(id: bigint): [nearest: number, rest: number] {
  return [Number(id), Number(id - BigInt(Number(id)))];
}

/** A frame's key as JSON can hold it: a string of digits beyond 2^53. */
export function frameKey(frame: number, rest = 0): number | string {
  return Math.abs(frame) > Number.MAX_SAFE_INTEGER && Math.abs(frame) <= 2 ** 64
    ? String(BigInt(frame) + BigInt(rest))
    : frame;
}

interface Conversion {
  numbers: (array: NumberArray) => NumberArray;
  objects: (array: unknown[]) => unknown[];
}

/** Converts each array of a table or a column, and keeps the rest. */
function mapArrays<T extends object>(holder: T, convert: Conversion): T {
  const entries = Object.entries(holder).map(([name, value]: [string, unknown]) => {
    if (ArrayBuffer.isView(value)) return [name, convert.numbers(value as NumberArray)];
    if (Array.isArray(value)) return [name, convert.objects(value)];
    if (!(value instanceof Map)) return [name, value];
    const columns = [...(value as Map<string, Column>)];
    return [name, new Map(columns.map(([metric, column]) => [metric, mapArrays(column, convert)]))];
  });
  return Object.fromEntries(entries) as T;
}

export function selectRows<Table extends Rows>(table: Table, rows: Uint32Array): Table {
  const selected = mapArrays(table, {
    numbers: (array) => gather(array, rows),
    objects: (array) => Array.from(rows, (row) => array[row]),
  });
  return { ...selected, length: rows.length };
}

/** The first rows, without a copy of their numbers. */
export function firstRows<Table extends Rows>(table: Table, length: number): Table {
  if (length === table.length) return table;
  const first = mapArrays(table, {
    numbers: (array) => array.subarray(0, length),
    objects: (array) => array.slice(0, length),
  });
  return { ...first, length };
}

export function filterRows<Table extends Rows>(table: Table, passes: (row: number) => boolean): Table {
  const rows = rowsWhere(table.length, passes);
  return rows.length === table.length ? table : selectRows(table, rows);
}

/** How long a call took to fail says nothing of what its work costs. */
export function withoutFailed(table: CallTable): CallTable {
  const { failed } = table;
  return failed ? filterRows(table, (row) => failed[row] === 0) : table;
}

export function sortedByStart<Table extends Rows>(table: Table): Table {
  return isAscending(table.start) ? table : selectRows(table, ascendingOrder(table.start));
}

/** The rows of one scope's tables, one after the other. What a table lacks is missing, or else 0. */
export function joinTables<Table extends Rows>(tables: Table[]): Table {
  if (tables.length === 1) return tables[0];
  const length = sumBy(tables, (table) => table.length);
  function joinArrays(holders: (object | undefined)[], lacking = 0): object {
    const joined: Record<string, NumberArray> = {};
    let offset = 0;
    for (const [index, holder = {}] of holders.entries()) {
      for (const [name, array] of Object.entries(holder)) {
        if (!ArrayBuffer.isView(array)) continue;
        joined[name] ??= new (array.constructor as new (length: number) => NumberArray)(length).fill(
          name === 'values' ? lacking : 0,
        );
        joined[name].set(array as NumberArray, offset);
      }
      offset += tables[index].length;
    }
    return joined;
  }
  function joinColumns(part: 'columns' | 'causes', lacking: number): object | undefined {
    const all = tables.map((table): Map<string, Column> | undefined => (table as Partial<CallTable>)[part]);
    const names = [...new Set(all.flatMap((columns) => [...(columns?.keys() ?? [])]))];
    const joined = names.map(
      (name) =>
        [
          name,
          joinArrays(
            all.map((each) => each?.get(name)),
            lacking,
          ),
        ] as const,
    );
    return all.some(Boolean) ? { [part]: new Map(joined) } : undefined;
  }
  function joinObjects(part: 'labels' | 'trails'): object | undefined {
    const all = tables.map((table): unknown[] | undefined => (table as Partial<CallTable>)[part]);
    if (!all.some(Boolean)) return undefined;
    return { [part]: tables.flatMap((table, index) => Array.from(table.start, (_, row) => all[index]?.[row])) };
  }
  return {
    ...tables[0],
    ...joinArrays(tables),
    ...joinColumns('columns', NaN),
    ...joinColumns('causes', 0),
    ...joinObjects('labels'),
    ...joinObjects('trails'),
    length,
  };
}

/** How many different runs these belong to. */
export const countRuns = (items: { run: number }[]): number => new Set(items.map(({ run }) => run)).size;
