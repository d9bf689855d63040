// A black box holds what a capture has yet to write. docs/file-format.md defines it, and native/session/black_box.h makes it.
import { basename, dirname, join } from 'node:path';

export const BOX_PREFIX = 'framescope-box-';
export const PARKED_PREFIX = 'framescope-parked-';
export const BOX_LAYOUT = 3;

/** A box gets this name while it is salvaged, and keeps it if its recording is gone. Only readers look for it there. */
export const parkedPathOf = (box: string): string =>
  join(dirname(box), basename(box).replace(BOX_PREFIX, PARKED_PREFIX));

const MIB = 2 ** 20;

/** Offsets and sizes, in bytes. Those of the two tables and the ring are from their region's start. */
export const BoxLayout = {
  slotBytes: MIB,
  exitFlag: 2 * MIB - 1,
  firstRegion: 2 * MIB,
  regionBytes: 96 * MIB + 65536,
  openTable: 8 * MIB,
  labelTable: 24 * MIB,
  ring: 32 * MIB,
} as const;

/** Offsets in a ring, in bytes. Its head takes the place of one chunk. */
export const RingLayout = { chunkBytes: 65536, chunks: 1024, written: 0, order: 64 } as const;

/** Offsets in a record, in bytes. Its values follow it. */
export const RecordLayout = {
  series: 0,
  parent: 2,
  bodyType: 4,
  detail: 5,
  extras: 6,
  hasFailed: 7,
  call: 8,
  start: 16,
  end: 24,
  body: 32,
  bytes: 40,
} as const;

/** The bits of `extras`, which say what follows a record's values. An excerpt is of a span that has not ended. */
export const Extra = { causes: 1, trailer: 2, isExcerpt: 4 } as const;

/** Offsets in a trailer, in bytes. Its labels follow it. */
export const TrailerLayout = { words: 0, labelBytes: 2, chain: 8, bytes: 24 } as const;

/** Offsets in the sheet that holds an open call's labels, in bytes. */
export const SheetLayout = { call: 0, series: 16, isInUse: 18, lengths: 19, texts: 27, bytes: 2048 } as const;

/** The `detail` of a call whose counters were left unread. */
export const TIME_ONLY = 1;
