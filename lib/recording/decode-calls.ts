// Decodes blocks of calls into a table's rows. docs/file-format.md defines them.
import { unpackCount } from '../protocol/packed-count.js';
import { Cursor } from './cursor.js';
import { type CallTable, type Column, Estimate } from './model.js';
import { markEstimate, setLargeFrame } from './table.js';

const KEY_BITS = 7;
const Key = { callIndex: 0, smallInteger: 1, int64: 2, uint64: 3, double: 4 };
const CALL_JUMPS = 8;
const PARENT_CHANGES = 16;

export interface EventTarget {
  column: Column;
  /** The event's running total when each call began, if the series has it. */
  origins: Float64Array | undefined;
  /** A bit for each kind of missing value that was met. */
  missingKinds: number;
  hasScaled: boolean;
}

export interface Target {
  table: CallTable;
  startOffsetNs: number;
  events: EventTarget[];
  fields: Float64Array[];
  /** From a scope's id in the file to its index in `Recording.parents`. */
  parentIndexes: Map<number, number>;
  /** Only a gauge's key may be infinite or NaN. */
  isGauge: boolean;
}

function decodeValues(cursor: Cursor, { events, fields }: Target, row: number): void {
  for (const event of events) {
    const packed = cursor.varint();
    event.column.values[row] = unpackCount(packed);
    if (Number.isNaN(event.column.values[row])) {
      event.missingKinds |= 1 << packed;
    } else if ((packed & 1) === 1) {
      event.hasScaled = true;
      markEstimate(event.column, row, Estimate.scaled);
    }
  }
  for (const { origins } of events) if (origins) origins[row] = cursor.varint();
  for (const field of fields) {
    const value = cursor.double();
    if (Number.isFinite(value)) field[row] = value;
  }
}

/** Fills the rows from `firstRow` on, and returns the next free one. Throws a RangeError on damage. */
export function decodeCalls(payload: Buffer, target: Target, firstRow: number): number {
  const { table } = target;
  const cursor = new Cursor(payload);
  cursor.varint(); // the series
  const endRow = firstRow + cursor.varint();
  let start = cursor.varint() + target.startOffsetNs;
  let call = 0;
  let smallKey = 0;
  let parent = 0;
  for (let row = firstRow; row < endRow; row++, call++) {
    const flags = cursor.byte();
    if (flags & CALL_JUMPS) call += cursor.difference();
    if (flags & PARENT_CHANGES) parent = target.parentIndexes.get(cursor.varint()) ?? 0;
    if (parent !== 0) (table.parent ??= new Uint32Array(table.length))[row] = parent;
    table.call[row] = call;
    table.start[row] = start += cursor.difference();
    table.elapsed[row] = cursor.varint();
    const encoding = flags & KEY_BITS;
    if (encoding === Key.callIndex) table.frame[row] = call;
    else if (encoding === Key.smallInteger) table.frame[row] = smallKey += cursor.difference();
    else if (encoding === Key.int64 || encoding === Key.uint64)
      setLargeFrame(table, row, cursor.int64(encoding === Key.int64));
    else table.frame[row] = encoding === Key.double ? cursor.double() : NaN;
    if (!Number.isFinite(table.frame[row]) && !target.isGauge) throw new RangeError("a frame's key is no number");
    decodeValues(cursor, target, row);
  }
  if (cursor.position !== payload.length) throw new RangeError('a block is longer than its calls');
  return endRow;
}
