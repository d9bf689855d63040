// Decodes a parcel's records into columns. docs/file-format.md defines them.
import { CAUSES } from '../protocol/causes.js';
import { MAX_EVENTS } from '../protocol/events.js';
import { FieldEncoding, KeyEncoding, RecordFlag } from '../protocol/format.js';
import { TrailerPart } from '../protocol/links.js';
import { LEAST_PACKED_COUNT, unpackCount } from '../protocol/packed-count.js';
import { criticalParts } from './critical-path.js';
import { type Cursor, readVarints, unzigzag } from './cursor.js';
import type { LabelPool } from './label-pool.js';
import { linksOf, type Trail } from './links.js';
import type { Parcel } from './parcels.js';
import { type CallTable, type Column, Estimate, markEstimate, splitLargeId } from './tables.js';

const KEY_BITS = 7;
// V8 folds a constant into the loop, but not an object's property.
const {
  callJumps: CALL_JUMPS,
  parentChanges: PARENT_CHANGES,
  hasCauses: HAS_CAUSES,
  hasFailed: HAS_FAILED,
  hasTrailer: HAS_TRAILER,
} = RecordFlag;
const SMALL_INTEGER = KeyEncoding.smallInteger;
// The varints of the record at hand: its start, length and key, and two for each event.
const NUMBERS = new Float64Array(3 + 2 * MAX_EVENTS);

/** What every record has, before its series' kind gives the key a meaning. */
export class RecordColumns {
  readonly call: Float64Array;
  readonly key: Float64Array;
  readonly start: Float64Array;
  readonly elapsed: Float64Array;
  keyRest: Float64Array | undefined;
  parent: Uint32Array | undefined;
  failed: Uint8Array | undefined;
  chain: Float64Array | undefined;
  labels: CallTable['labels'];
  trails: CallTable['trails'];
  /** By the index of the cause. */
  readonly causes: (Float64Array | undefined)[] = CAUSES.map(() => undefined);

  constructor(readonly length: number) {
    this.call = new Float64Array(length);
    this.key = new Float64Array(length);
    this.start = new Float64Array(length);
    this.elapsed = new Float64Array(length);
  }
}

export interface EventTarget {
  name: string;
  /** Undefined for an event that was never counted, which version 1 stores all the same. */
  column: Column | undefined;
  /** The event's running total when each call began, if the series has it. */
  origins: Float64Array | undefined;
  lastOrigin: number;
  /** A bit for each kind of missing value that was met. */
  missingKinds: number;
  hasScaled: boolean;
}

/** Where one series' records go. */
export interface RecordTarget {
  records: RecordColumns;
  /** The next free row. */
  row: number;
  version: number;
  startOffsetNs: number;
  /** Those that its records store. */
  events: EventTarget[];
  hasOrigins: boolean;
  fields: Float64Array[];
  /** From a scope's id in the file to its index in `Recording.parents`. Without it, the ids stay as they are. */
  parentIndexes: Map<number, number> | undefined;
  /** Only a gauge's key may be infinite or NaN. */
  isGauge: boolean;
  /** What its trailers' numbers stand for. Without it they are passed over. */
  trailers: { labels: LabelPool; scopes: Trail['scopes']; takesLinks: boolean } | undefined;
}

function parentIndexOf(id: number, { parentIndexes }: RecordTarget): number {
  return parentIndexes ? (parentIndexes.get(id) ?? 0) : id;
}

function decodeRareKey(cursor: Cursor, encoding: number, { records, isGauge }: RecordTarget, row: number): number {
  if (encoding === KeyEncoding.int64 || encoding === KeyEncoding.uint64) {
    const [nearest, rest] = splitLargeId(cursor.int64(encoding === KeyEncoding.int64));
    if (rest !== 0) (records.keyRest ??= new Float64Array(records.length))[row] = rest;
    return nearest;
  }
  if (encoding > KeyEncoding.float) throw new RangeError(`there is no key encoding ${encoding}`);
  const key = encoding === KeyEncoding.float ? cursor.float() : cursor.double();
  if (!Number.isFinite(key) && !isGauge) throw new RangeError("a frame's key is no number");
  return key;
}

function decodeField(cursor: Cursor, version: number, field: Float64Array, row: number): void {
  const encoding = version === 1 ? FieldEncoding.double : cursor.varint();
  if (encoding >= FieldEncoding.whole) {
    field[row] = unzigzag(encoding - FieldEncoding.whole);
  } else if (encoding === FieldEncoding.double) {
    const value = cursor.double();
    field[row] = Number.isFinite(value) ? value : NaN;
  } else {
    field[row] = NaN;
  }
}

function decodeCauses(cursor: Cursor, records: RecordColumns, row: number): void {
  const { causes } = records;
  let restNs = records.elapsed[row];
  for (let bits = cursor.bytes[cursor.position++], cause = 1; bits > 0; bits >>= 1, cause++) {
    if ((bits & 1) === 0) continue;
    cursor.position = readVarints(cursor.bytes, cursor.position, NUMBERS, 1);
    restNs -= (causes[cause] ??= new Float64Array(records.length))[row] = NUMBERS[0];
  }
  if (restNs < 0) throw new RangeError("a call's causes are longer than it is");
}

function storeTrail(trail: Trail, records: RecordColumns, row: number): void {
  (records.trails ??= new Array<undefined>(records.length))[row] = trail;
  if (trail.isFolded) return;
  // The causes that were stored are only the coarse ones.
  criticalParts(linksOf(trail), records.elapsed[row]).forEach((ns, cause) => {
    if (cause > 0 && (ns > 0 || records.causes[cause]))
      (records.causes[cause] ??= new Float64Array(records.length))[row] = ns;
  });
}

function decodeTrailer(cursor: Cursor, { records, trailers }: RecordTarget, row: number): void {
  const has = cursor.varint();
  const chain = has & TrailerPart.chain ? cursor.varint() : 0;
  if (trailers && chain !== 0) (records.chain ??= new Float64Array(records.length))[row] = chain;
  if (has & TrailerPart.labels) {
    const from = cursor.skipSized();
    if (trailers)
      (records.labels ??= new Array<undefined>(records.length))[row] = trailers.labels.at(
        cursor.bytes,
        from,
        cursor.position,
      );
  }
  if (!(has & TrailerPart.links)) return;
  const from = cursor.skipSized();
  if (!trailers?.takesLinks) return;
  const bytes = Buffer.from(cursor.bytes.subarray(from, cursor.position));
  storeTrail({ bytes, isFolded: (has & TrailerPart.areFolded) !== 0, scopes: trailers.scopes }, records, row);
}

function storeOddCount(event: EventTarget, column: Column, packed: number, row: number): void {
  column.values[row] = unpackCount(packed);
  if (packed < LEAST_PACKED_COUNT) {
    event.missingKinds |= 1 << packed;
  } else if (packed % 2 === 1) {
    event.hasScaled = true;
    markEstimate(column, row, Estimate.scaled);
  }
}

/** Takes a record's counts and origins from `NUMBERS`, starting at `first`. */
function storeCounts({ events, version }: RecordTarget, first: number, row: number): void {
  for (let index = 0; index < events.length; index++) {
    const event = events[index];
    const { column, origins } = event;
    if (column === undefined) continue;
    const packed = NUMBERS[first + index];
    const small = packed | 0;
    // Nearly every count is small, present and exact, and integer arithmetic unpacks those faster.
    if (small === packed && small >= LEAST_PACKED_COUNT && (small & 1) === 0) column.values[row] = (small >> 1) - 2;
    else storeOddCount(event, column, packed, row);
    if (origins === undefined) continue;
    const stored = NUMBERS[first + events.length + index];
    origins[row] = event.lastOrigin = version === 1 ? stored : event.lastOrigin + unzigzag(stored);
  }
}

/** Fills the target's next rows. Throws a RangeError on damage. */
export function decodeParcel(cursor: Cursor, parcel: Parcel, target: RecordTarget): void {
  const { records, events, fields, version } = target;
  const { call: calls, key: keys, start: starts, elapsed: lengths } = records;
  const { bytes } = cursor;
  const countVarints = (target.hasOrigins ? 2 : 1) * events.length;
  const endRow = target.row + parcel.count;
  let start = parcel.firstStartNs + target.startOffsetNs;
  let call = 0;
  let smallKey = 0;
  let parent = 0;
  for (let index = 0; index < events.length; index++) events[index].lastOrigin = 0;
  for (let row = target.row; row < endRow; row++, call++) {
    const flags = bytes[cursor.position++];
    if (flags & CALL_JUMPS) call += cursor.difference();
    if (flags & PARENT_CHANGES) parent = parentIndexOf(cursor.varint(), target);
    if (parent !== 0) (records.parent ??= new Uint32Array(records.length))[row] = parent;
    if (flags & HAS_FAILED) (records.failed ??= new Uint8Array(records.length))[row] = 1;
    // With the usual keys, everything from the start to the fields is varints, and is read in one go.
    const encoding = flags & KEY_BITS;
    const isUsual = encoding <= SMALL_INTEGER;
    const beforeCounts = encoding === SMALL_INTEGER ? 3 : 2;
    cursor.position = readVarints(bytes, cursor.position, NUMBERS, beforeCounts + (isUsual ? countVarints : 0));
    calls[row] = call;
    starts[row] = start += unzigzag(NUMBERS[0]);
    lengths[row] = NUMBERS[1];
    if (isUsual) {
      keys[row] = encoding === SMALL_INTEGER ? (smallKey += unzigzag(NUMBERS[2])) : call;
    } else {
      keys[row] = decodeRareKey(cursor, encoding, target, row);
      cursor.position = readVarints(bytes, cursor.position, NUMBERS, countVarints);
    }
    storeCounts(target, isUsual ? beforeCounts : 0, row);
    for (let index = 0; index < fields.length; index++) decodeField(cursor, version, fields[index], row);
    if (flags & HAS_CAUSES) decodeCauses(cursor, records, row);
    if (flags & HAS_TRAILER) decodeTrailer(cursor, target, row);
  }
  cursor.checkWithin(parcel.end);
  if (cursor.position < parcel.end) throw new RangeError('a block is longer than its records');
  target.row = endRow;
}
