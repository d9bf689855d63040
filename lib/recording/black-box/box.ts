// Reads a black box as it is on disk. docs/file-format.md defines it.
import { closeSync, constants, fstatSync, openSync, readSync } from 'node:fs';
import * as v from 'valibot';
import { attempt } from '../../base/errors.js';
import { BOX_LAYOUT, BoxLayout, RecordLayout, RingLayout, SheetLayout } from '../../protocol/black-box.js';
import { MAX_LABEL_BYTES, MAX_LABELS, SEPARATOR } from '../../protocol/labels.js';
import { BlockFile } from '../blocks.js';
import { count } from '../metadata.js';

const ENTRIES_READ_BYTES = 1 << 14;
// A running process will write its calls to its file in a moment, so a large backlog is not read here.
const MOST_LIVE_BYTES = 1 << 20;

const progress = v.object({ position: count, turnedAfterNs: count });
const checkpointBlock = v.object({
  layout: v.literal(BOX_LAYOUT),
  path: v.string(),
  part: count,
  size: count,
  ticks: v.pipe(v.string(), v.digits()),
  ns: count,
  nsPerTick: count,
  loopStuckNs: count,
  channels: v.record(v.string(), v.nullable(progress)),
});
const entriesLine = v.object({
  channel: v.optional(count),
  index: v.optional(count),
  fields: v.optional(count, 0),
  entries: v.array(v.looseObject({ type: v.string() })),
});

export type Checkpoint = v.InferOutput<typeof checkpointBlock>;

export interface BoxChannel {
  lines: v.InferOutput<typeof entriesLine>[];
  /** The stretches of its ring that the recording lacks. No record lies across two. */
  chunks: Buffer[];
  /** Records, of the calls that were open. */
  open: Buffer[];
  /** The labels of the open calls, by `callIdOf`. */
  labels: Map<string, string>;
  turnedAfterNs: number;
}

export interface Box {
  checkpoint: Checkpoint;
  channels: BoxChannel[];
  /** The program ended in the ordinary way, but its disk did not answer. */
  hasExited: boolean;
}

function readAt(fd: number, offset: number, length: number): Buffer {
  const bytes = Buffer.alloc(length);
  return bytes.subarray(0, readSync(fd, bytes, 0, length, offset));
}

function readRing(fd: number, ringAt: number, fromWord: number, mostBytes: number): Buffer[] {
  const { chunkBytes, chunks: turns, written, order } = RingLayout;
  // The position is read first, so that the chunk order covers it even while the writer goes on.
  const last = readAt(fd, ringAt + written, 8);
  const [from, to] = [8 * fromWord, last.length < 8 ? 0 : 8 * Number(last.readBigUInt64LE())];
  if (to - from > mostBytes) return [];
  const places = readAt(fd, ringAt + order, 2 * turns);
  const chunks: Buffer[] = [];
  for (let at = from; at < to;) {
    const [turn, offset] = [Math.floor(at / chunkBytes), at % chunkBytes];
    const length = Math.min(chunkBytes - offset, to - at);
    chunks.push(readAt(fd, ringAt + (1 + places.readUInt16LE(2 * (turn % turns))) * chunkBytes + offset, length));
    at += length;
  }
  return chunks;
}

/** A thread that runs may be filling a place, so the table is read twice. */
function readOpenTable(fd: number, tableAt: number): Buffer[] {
  const taken = Number(readAt(fd, tableAt, 8).readBigUInt64LE());
  const bytes = Math.min(taken * RecordLayout.bytes, BoxLayout.labelTable - BoxLayout.openTable);
  const [table, again] = [1, 2].map(() => readAt(fd, tableAt + RecordLayout.bytes, bytes));
  const open: Buffer[] = [];
  for (let at = 0; at + RecordLayout.bytes <= table.length; at += RecordLayout.bytes) {
    if (table.readBigUInt64LE(at + RecordLayout.start) === 0n) continue;
    const place = table.subarray(at, at + RecordLayout.bytes);
    if (place.equals(again.subarray(at, at + RecordLayout.bytes))) open.push(place);
  }
  return open;
}

export const callIdOf = (bytes: Buffer, layout: { series: number; call: number }): string =>
  `${bytes.readUInt16LE(layout.series)} ${bytes.readBigUInt64LE(layout.call)}`;

function readLabelTable(fd: number, tableAt: number): BoxChannel['labels'] {
  const { bytes, isInUse, lengths, texts } = SheetLayout;
  const taken = Number(readAt(fd, tableAt, 8).readBigUInt64LE());
  const table = readAt(fd, tableAt + 8, Math.min(taken * bytes, BoxLayout.ring - BoxLayout.labelTable));
  const labels: BoxChannel['labels'] = new Map();
  for (let at = 0; at + bytes <= table.length; at += bytes) {
    const sheet = table.subarray(at, at + bytes);
    const textOf = (_: unknown, label: number): string =>
      sheet.subarray(texts + label * MAX_LABEL_BYTES).toString('utf8', 0, sheet[lengths + label]);
    if (sheet[isInUse])
      labels.set(callIdOf(sheet, SheetLayout), Array.from({ length: MAX_LABELS }, textOf).join(SEPARATOR));
  }
  return labels;
}

/** A region's lines end at the first zero byte. An unused region starts with one. */
function readLines(fd: number, regionAt: number): BoxChannel['lines'] {
  for (let length = ENTRIES_READ_BYTES; ; length *= 2) {
    const bytes = readAt(fd, regionAt, length);
    const end = bytes.indexOf(0);
    if (end < 0 && bytes.length === length && length < BoxLayout.openTable) continue;
    const texts = bytes
      .toString('utf8', 0, end < 0 ? undefined : end)
      .split('\n')
      .filter(Boolean);
    return texts.flatMap((text) => attempt(() => v.parse(entriesLine, JSON.parse(text))) ?? []);
  }
}

/** Undefined if the recording has all of it, or if it found no room in the box. */
function readChannel(
  fd: number,
  regionAt: number,
  { channels }: Checkpoint,
  mostBytes: number,
): BoxChannel | undefined {
  const number = readLines(fd, regionAt).at(0)?.channel;
  if (number === undefined) return undefined;
  const own = Object.hasOwn(channels, number) ? channels[number] : { position: 0, turnedAfterNs: 0 };
  if (!own) return undefined;
  // In this order, a call that ends meanwhile is found twice rather than not at all, and every series is described.
  const open = attempt(() => readOpenTable(fd, regionAt + BoxLayout.openTable)) ?? [];
  const labels = attempt(() => readLabelTable(fd, regionAt + BoxLayout.labelTable)) ?? new Map<string, string>();
  const chunks = readRing(fd, regionAt + BoxLayout.ring, own.position, mostBytes);
  return { lines: readLines(fd, regionAt), chunks, open, labels, turnedAfterNs: own.turnedAfterNs };
}

/** The later of the two checkpoints that are whole, as JSON. */
function readCheckpoint(path: string, fd: number): { ns: number } | undefined {
  const found: { ns: number }[] = [];
  for (const from of [0, BoxLayout.slotBytes]) {
    BlockFile.use({ path, fd, size: from + BoxLayout.slotBytes }, (file) =>
      file.walkUntilDamage({ from, to: from + 1 }, true, (_, payload) => found.push(payload.json() as { ns: number })),
    );
  }
  return found.sort((a, b) => b.ns - a.ns).at(0);
}

/** A recording names its box, and must not get us to wait on a pipe. */
function withBox<T>(path: string, use: (fd: number) => T): T | undefined {
  return attempt(() => {
    const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    try {
      return fstatSync(fd).isFile() ? use(fd) : undefined;
    } finally {
      closeSync(fd);
    }
  });
}

/** Whether it is a box that holds nothing: one that is just being made, or whose program could not remove it. */
export const isBlank = (path: string): boolean => withBox(path, (fd) => !readCheckpoint(path, fd)) ?? false;

/** Undefined if the box is gone, is blank, is of another layout, or has moved on meanwhile. */
export function readBox(path: string, isRunning: boolean): Box | undefined {
  return withBox(path, (fd) => {
    const checkpoint = v.parse(checkpointBlock, readCheckpoint(path, fd));
    const mostBytes = isRunning ? MOST_LIVE_BYTES : RingLayout.chunks * RingLayout.chunkBytes;
    const regions = Math.ceil((fstatSync(fd).size - BoxLayout.firstRegion) / BoxLayout.regionBytes);
    const channels = Array.from({ length: regions }, (_, region) =>
      readChannel(fd, BoxLayout.firstRegion + region * BoxLayout.regionBytes, checkpoint, mostBytes),
    ).filter((channel) => channel !== undefined);
    const hasExited = readAt(fd, BoxLayout.exitFlag, 1)[0] === 1;
    // A ring's room is used again only after the next checkpoint.
    return readCheckpoint(path, fd)?.ns === checkpoint.ns ? { checkpoint, channels, hasExited } : undefined;
  });
}
