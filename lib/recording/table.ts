import { ascendingOrder, gather, isAscending } from '../base/order.js';
import type { CallTable, Column } from './model.js';

export function newTable(run: number, pass: number, length: number): CallTable {
  const numbers = (): Float64Array => new Float64Array(length);
  return {
    run,
    pass,
    length,
    call: numbers(),
    frame: numbers(),
    thread: new Uint32Array(length),
    start: numbers(),
    elapsed: numbers(),
    columns: new Map(),
  };
}

/** The table's column of this name. A new one has every value missing. */
export function columnOf(table: CallTable, name: string): Column {
  const column = table.columns.get(name) ?? { values: new Float64Array(table.length).fill(NaN) };
  table.columns.set(name, column);
  return column;
}

export function markEstimate(column: Column, row: number, why: number): void {
  (column.estimates ??= new Uint8Array(column.values.length))[row] |= why;
}

export function setLargeFrame(table: CallTable, row: number, id: bigint): void {
  table.frame[row] = Number(id);
  const rest = Number(id - BigInt(table.frame[row]));
  if (rest !== 0) (table.frameRest ??= new Float64Array(table.length))[row] = rest;
}

export function selectRows(table: CallTable, rows: Uint32Array): CallTable {
  const columns = [...table.columns].map(([name, { values, estimates }]): [string, Column] => [
    name,
    { values: gather(values, rows), estimates: estimates && gather(estimates, rows) },
  ]);
  return {
    ...table,
    length: rows.length,
    call: gather(table.call, rows),
    frame: gather(table.frame, rows),
    frameRest: table.frameRest && gather(table.frameRest, rows),
    thread: gather(table.thread, rows),
    start: gather(table.start, rows),
    elapsed: gather(table.elapsed, rows),
    isSpan: table.isSpan && gather(table.isSpan, rows),
    parent: table.parent && gather(table.parent, rows),
    columns: new Map(columns),
  };
}

export function sortedByStart(table: CallTable): CallTable {
  return isAscending(table.start) ? table : selectRows(table, ascendingOrder(table.start));
}
