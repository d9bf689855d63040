// Turns a black box into the blocks that its capture would have written next.
import { getOrAdd, sumBy } from '../../base/collections.js';
import { Extra, RecordLayout, TIME_ONLY, TrailerLayout } from '../../protocol/black-box.js';
import { CAUSES } from '../../protocol/causes.js';
import { encodeBlock, encodeJsonBlock } from '../../protocol/encode-blocks.js';
import { BlockType, FieldEncoding, KeyEncoding, OpenCallsKind, RecordFlag } from '../../protocol/format.js';
import { TrailerPart } from '../../protocol/links.js';
import { NUMBER_ID, SIGNED_ID, UNSIGNED_ID } from '../../protocol/mailbox.js';
import { type EntryOf, parseEntry } from '../metadata.js';
import { ByteWriter } from './byte-writer.js';
import { type Box, type BoxChannel, callIdOf, type Checkpoint } from './box.js';

const PARCEL_RECORDS = 4096;
const PADDING = 0xffff;
const KEY_ENCODINGS: Partial<Record<number, number>> = {
  [SIGNED_ID]: KeyEncoding.int64,
  [UNSIGNED_ID]: KeyEncoding.uint64,
  [NUMBER_ID]: KeyEncoding.double,
};

interface BoxSeries extends EntryOf<'series'> {
  /** Offsets in one of its records. */
  fieldsAt: number;
  causesAt: number;
}

/** What the recording has of a series since the checkpoint: so many records, gathered until then. */
export interface Written {
  records: number;
  untilNs: number;
}

const wordAt = (record: Buffer, offset: number): bigint => record.readBigUInt64LE(offset);

/** By their index in the channel. */
function seriesOf({ lines }: BoxChannel): Map<number, BoxSeries> {
  const all = new Map<number, BoxSeries>();
  for (const { index, fields, entries } of lines) {
    if (index === undefined) continue;
    const entry = parseEntry(entries[entries.length - 1]) as EntryOf<'series'>;
    const fieldsAt = RecordLayout.bytes + 8 * entry.events.length * (entry.origins ? 2 : 1);
    all.set(index, { ...entry, fieldsAt, causesAt: fieldsAt + 8 * fields });
  }
  return all;
}

const trailerOffsetOf = ({ causesAt }: BoxSeries, record: Buffer): number =>
  causesAt + (record[RecordLayout.extras] & Extra.causes ? 8 * CAUSES.length : 0);

/** They end early where the box had run out of room. */
function* recordsOf({ chunks }: BoxChannel, allSeries: Map<number, BoxSeries>): Generator<[BoxSeries, Buffer]> {
  for (const chunk of chunks) {
    for (let at = 0; at < chunk.length && chunk.readUInt16LE(at) !== PADDING;) {
      const series = allSeries.get(chunk.readUInt16LE(at));
      if (!series) return;
      const [extras, trailerAt] = [chunk[at + RecordLayout.extras], at + trailerOffsetOf(series, chunk.subarray(at))];
      if (trailerAt + (extras & Extra.trailer ? TrailerLayout.bytes : 0) > chunk.length) return;
      const endAt = trailerAt + (extras & Extra.trailer ? 8 * chunk.readUInt16LE(trailerAt + TrailerLayout.words) : 0);
      if (endAt > chunk.length || wordAt(chunk, at + RecordLayout.end) === 0n) return;
      if (!(extras & Extra.isExcerpt)) yield [series, chunk.subarray(at, endAt)];
      at = endAt;
    }
  }
}

/** As the drain does it: the parts were measured on another clock than the call, so the largest makes up the difference. */
function causesOf(series: BoxSeries, record: Buffer, elapsedNs: number): number[] | undefined {
  if (!(record[RecordLayout.extras] & Extra.causes)) {
    const isUnknown = record[RecordLayout.detail] === TIME_ONLY && series.sees.includes('causes');
    return isUnknown ? CAUSES.map((cause) => (cause === 'unknown' ? elapsedNs : 0)) : undefined;
  }
  const parts = CAUSES.map((_, index) => Number(wordAt(record, series.causesAt + 8 * index)));
  for (let excessNs = sumBy(parts, (ns) => ns) - elapsedNs; excessNs !== 0;) {
    const largest = parts.indexOf(Math.max(...parts));
    const takenNs = Math.min(excessNs, parts[largest]);
    parts[largest] -= takenNs;
    excessNs -= takenNs;
  }
  return parts;
}

function putValues(out: ByteWriter, series: BoxSeries, record: Buffer, before: Buffer | undefined): void {
  const counted = series.events.flatMap(({ source }, index) =>
    source === 'none' ? [] : RecordLayout.bytes + 8 * index,
  );
  for (const at of counted) out.varint(wordAt(record, at));
  for (const at of series.origins ? counted.map((each) => each + 8 * series.events.length) : [])
    out.difference(wordAt(record, at) - (before ? wordAt(before, at) : 0n));
  for (let at = series.fieldsAt; at < series.causesAt; at += 8) {
    if (Number.isNaN(record.readDoubleLE(at))) out.varint(FieldEncoding.unset);
    else out.varint(FieldEncoding.double).raw(record.subarray(at, at + 8));
  }
}

function putCauses(out: ByteWriter, [, ...others]: number[]): void {
  out.raw([sumBy(others.entries(), ([bit, ns]) => (ns > 0 ? 1 << bit : 0))]);
  for (const ns of others) if (ns > 0) out.varint(ns);
}

/** Its links are left out, as those of most calls are. */
function putTrailer(out: ByteWriter, trailer: Buffer): void {
  const { bytes, labelBytes, chain } = TrailerLayout;
  out.varint(TrailerPart.chain | TrailerPart.labels).varint(wordAt(trailer, chain));
  out.sized(trailer.subarray(bytes, bytes + trailer.readUInt16LE(labelBytes)));
}

function keyTextOf(record: Buffer): string {
  const { bodyType, body, call } = RecordLayout;
  if (record[bodyType] === NUMBER_ID) return String(record.readDoubleLE(body));
  if (record[bodyType] === SIGNED_ID) return String(record.readBigInt64LE(body));
  return String(wordAt(record, record[bodyType] === UNSIGNED_ID ? body : call));
}

class Transcoding {
  readonly #ended = new Map<BoxSeries, Buffer[]>();
  readonly #open: { series: BoxSeries; record: Buffer; holdsThread: boolean; labels: string }[] = [];
  readonly #anchorTicks: bigint;
  /** The last sign of life. */
  #latestNs: number;

  constructor(
    readonly checkpoint: Checkpoint,
    /** By the series' ids. */
    readonly written: Map<number, Written>,
  ) {
    this.#anchorTicks = BigInt(checkpoint.ticks);
    this.#latestNs = checkpoint.ns;
  }

  #timeAt(record: Buffer, offset: number): number {
    const { ns, nsPerTick } = this.checkpoint;
    return Math.max(0, ns + Number(((wordAt(record, offset) - this.#anchorTicks) * BigInt(nsPerTick)) >> 32n));
  }

  /**
   * Skips the records already written. A stage goes by time too: the drain's pieces of its open interval raise its
   * count.
   */
  #unwritten(series: BoxSeries, records: Buffer[]): Buffer[] {
    const { records: count = 0, untilNs = 0 } = this.written.get(series.id) ?? {};
    const isLater = (record: Buffer): boolean => this.#timeAt(record, RecordLayout.end) > untilNs;
    return records.filter((record, row) => row >= count || (series.kind === 'stage' && isLater(record)));
  }

  add(channel: BoxChannel): void {
    const allSeries = seriesOf(channel);
    // A call can be in two places for a moment: while its stack grows, or once it is in the ring. So calls go by
    // identity.
    const identify = (record: Buffer): string => callIdOf(record, RecordLayout);
    const open = new Map(channel.open.map((record) => [identify(record), record]));
    for (const [series, record] of recordsOf(channel, allSeries)) {
      getOrAdd(this.#ended, series, () => []).push(record);
      this.#latestNs = Math.max(this.#latestNs, this.#timeAt(record, RecordLayout.end));
      if (open.size > 0) open.delete(identify(record));
    }
    for (const record of open.values()) {
      const [series, startNs] = [allSeries.get(record.readUInt16LE(0)), this.#timeAt(record, RecordLayout.start)];
      if (!series) continue;
      const holdsThread = series.kind === 'sync' && channel.turnedAfterNs <= startNs;
      this.#open.push({ series, record, holdsThread, labels: channel.labels.get(identify(record)) ?? '' });
      this.#latestNs = Math.max(this.#latestNs, startNs);
    }
  }

  #batchOf(series: BoxSeries, records: Buffer[]): Buffer {
    const { call, parent, body, bodyType, start, end } = RecordLayout;
    const out = new ByteWriter();
    records.forEach((record, row) => {
      const before = row > 0 ? records[row - 1] : undefined;
      const startNs = this.#timeAt(record, start);
      const elapsedNs = Math.max(0, this.#timeAt(record, end) - startNs);
      const [encoding, causes] = [KEY_ENCODINGS[record[bodyType]], causesOf(series, record, elapsedNs)];
      const trailer = record.subarray(trailerOffsetOf(series, record));
      const flags =
        RecordFlag.callJumps |
        RecordFlag.parentChanges |
        (causes ? RecordFlag.hasCauses : 0) |
        (trailer.length > 0 ? RecordFlag.hasTrailer : 0) |
        (record[RecordLayout.hasFailed] ? RecordFlag.hasFailed : 0);
      out.raw([flags | (encoding ?? KeyEncoding.callIndex)]);
      out
        .difference(wordAt(record, call) - (before ? wordAt(before, call) + 1n : 0n))
        .varint(record.readUInt16LE(parent));
      out.difference(before ? startNs - this.#timeAt(before, start) : 0).varint(elapsedNs);
      if (encoding !== undefined) out.raw(record.subarray(body, body + 8));
      putValues(out, series, record, before);
      if (causes) putCauses(out, causes);
      if (trailer.length > 0) putTrailer(out, trailer);
    });
    const batch = new ByteWriter().varint(this.#latestNs).varint(series.id).varint(records.length);
    batch.difference(this.#timeAt(records[0], start) - this.#latestNs).sized(out.toBytes());
    return encodeBlock(BlockType.batch, batch.toBytes());
  }

  *blocks(hasExited: boolean): Generator<Buffer> {
    for (const [series, ended] of this.#ended) {
      const records = this.#unwritten(series, ended);
      for (let from = 0; from < records.length; from += PARCEL_RECORDS)
        yield this.#batchOf(series, records.slice(from, from + PARCEL_RECORDS));
    }
    const out = new ByteWriter().varint(this.#latestNs).varint(OpenCallsKind.stillOpen);
    out.varint(this.checkpoint.loopStuckNs);
    for (const { series, record, holdsThread, labels } of this.#open) {
      out.varint(series.id).varint(wordAt(record, RecordLayout.call)).varint(this.#timeAt(record, RecordLayout.start));
      out
        .varint(Number(holdsThread))
        .sized(Buffer.from(keyTextOf(record)))
        .sized(Buffer.from(labels));
    }
    yield encodeBlock(BlockType.openCalls, out.toBytes());
    if (hasExited) yield encodeJsonBlock(BlockType.end, { durationNs: this.#latestNs });
  }
}

export function blocksOfBox(
  { checkpoint, channels, hasExited }: Box,
  written: Map<number, Written>,
  isDead: boolean,
): Buffer {
  const transcoding = new Transcoding(checkpoint, written);
  for (const channel of channels) transcoding.add(channel);
  const entries = channels.flatMap(({ lines }) => lines.flatMap((line) => line.entries));
  return Buffer.concat([
    encodeJsonBlock(BlockType.metadata, isDead && !hasExited ? [...entries, { type: 'death' }] : entries),
    ...transcoding.blocks(hasExited),
  ]);
}
