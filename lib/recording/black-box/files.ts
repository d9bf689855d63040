// Reads the files of a black box, as they lie. docs/file-format.md defines them.
import { closeSync, constants, fstatSync, openSync, readdirSync, readFileSync, readSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { attempt } from '../../base/errors.js';
import { BOX_LAYOUT, RecordLayout, RingLayout } from '../../protocol/black-box.js';
import { count } from '../metadata.js';

export const CHECKPOINT = 'checkpoint';
// The calls of a process that runs will be in its file in a moment, so many of them are not worth reading here.
const MOST_LIVE_BYTES = 1 << 20;

const progress = v.object({ position: count, turnedAfterNs: count });
const checkpointFile = v.object({
  layout: v.literal(BOX_LAYOUT),
  path: v.string(),
  size: count,
  ticks: v.pipe(v.string(), v.digits()),
  ns: count,
  nsPerTick: count,
  loopStuckNs: count,
  channels: v.record(v.string(), v.nullable(progress)),
});
const entriesLine = v.object({
  index: v.optional(count),
  fields: v.optional(count, 0),
  entries: v.array(v.looseObject({ type: v.string() })),
});

export type Checkpoint = v.InferOutput<typeof checkpointFile>;

export interface BoxChannel {
  lines: v.InferOutput<typeof entriesLine>[];
  /** The stretches of its ring that the recording lacks. No record lies across two. */
  chunks: Buffer[];
  /** Records, of the calls that were open. */
  open: Buffer[];
  turnedAfterNs: number;
}

export interface BoxFiles {
  checkpoint: Checkpoint;
  channels: BoxChannel[];
}

/** A recording names its box, and must not get us to wait on a pipe. */
function withFile<T>(path: string, use: (fd: number) => T): T {
  const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    if (!fstatSync(fd).isFile()) throw new Error(`${path} is no plain file`);
    return use(fd);
  } finally {
    closeSync(fd);
  }
}

const readWhole = (path: string): Buffer => withFile(path, (fd) => readFileSync(fd));

function readAt(fd: number, offset: number, length: number): Buffer {
  const bytes = Buffer.alloc(length);
  return bytes.subarray(0, readSync(fd, bytes, 0, length, offset));
}

function readRing(fd: number, fromWord: number, mostBytes: number): Buffer[] {
  const { chunkBytes, chunks: turns, written, order } = RingLayout;
  // The position comes first, so that the order covers it although the writer goes on.
  const last = readAt(fd, written, 8);
  const [from, to] = [8 * fromWord, last.length < 8 ? 0 : 8 * Number(last.readBigUInt64LE())];
  if (to - from > mostBytes) return [];
  const places = readAt(fd, order, 2 * turns);
  const chunks: Buffer[] = [];
  for (let at = from; at < to;) {
    const [turn, offset] = [Math.floor(at / chunkBytes), at % chunkBytes];
    const length = Math.min(chunkBytes - offset, to - at);
    chunks.push(readAt(fd, (1 + places.readUInt16LE(2 * (turn % turns))) * chunkBytes + offset, length));
    at += length;
  }
  return chunks;
}

/** A thread that runs may be filling a place, so the table is read twice. */
function readOpenTable(path: string): Buffer[] {
  const [table, again] = [readWhole(path), readWhole(path)];
  const open: Buffer[] = [];
  for (let at = 0; at + RecordLayout.bytes <= table.length; at += RecordLayout.bytes) {
    if (table.readBigUInt64LE(at + RecordLayout.start) === 0n) continue;
    const place = table.subarray(at, at + RecordLayout.bytes);
    if (place.equals(again.subarray(at, at + RecordLayout.bytes))) open.push(place);
  }
  return open;
}

function readChannel(
  stem: string,
  { position, turnedAfterNs }: v.InferOutput<typeof progress>,
  mostBytes: number,
): BoxChannel {
  // In this order, a call that ends meanwhile is found twice rather than not at all.
  const open = readOpenTable(`${stem}.open`);
  const chunks = withFile(`${stem}.ring`, (fd) => readRing(fd, position, mostBytes));
  const texts = readWhole(`${stem}.entries`).toString().split('\n').slice(1);
  const lines = texts.flatMap((text) => attempt(() => v.parse(entriesLine, JSON.parse(text))) ?? []);
  return { lines, chunks, open, turnedAfterNs };
}

/** Undefined if the box is gone, is of another layout, or has moved on meanwhile. */
export function readBoxFiles(folder: string, isRunning: boolean): BoxFiles | undefined {
  return attempt(() => {
    const text = readWhole(join(folder, CHECKPOINT));
    const checkpoint = v.parse(checkpointFile, JSON.parse(text.toString()));
    const mostBytes = isRunning ? MOST_LIVE_BYTES : RingLayout.chunks * RingLayout.chunkBytes;
    const channels = readdirSync(folder).flatMap((name) => {
      const number = /^(\d+)\.open$/.exec(name)?.[1];
      if (number === undefined) return [];
      const known = Object.hasOwn(checkpoint.channels, number);
      const own = known ? checkpoint.channels[number] : { position: 0, turnedAfterNs: 0 };
      return own ? readChannel(join(folder, number), own, mostBytes) : [];
    });
    // A ring's room is used again only after the next checkpoint.
    return text.equals(readWhole(join(folder, CHECKPOINT))) ? { checkpoint, channels } : undefined;
  });
}
