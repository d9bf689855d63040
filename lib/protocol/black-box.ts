// A black box holds what a capture has yet to write. docs/file-format.md defines it, and native/session/black_box.h makes it.
import { basename, dirname, join } from 'node:path';

export const BOX_PREFIX = 'framescope-box-';
export const PARKED_PREFIX = 'framescope-parked-';
export const BOX_LAYOUT = 1;

/** A box whose recording has been moved gets this name, under which only readers look for it. */
export const parkedPathOf = (box: string): string =>
  join(dirname(box), basename(box).replace(BOX_PREFIX, PARKED_PREFIX));

/** Offsets in a ring's file, in bytes. Its head takes the place of one chunk. */
export const RingLayout = { chunkBytes: 65536, chunks: 1024, written: 0, order: 64 } as const;

/** Offsets in a record, in bytes. Its values follow it. */
export const RecordLayout = {
  series: 0,
  parent: 2,
  keyType: 4,
  detail: 5,
  hasCauses: 6,
  call: 8,
  start: 16,
  end: 24,
  key: 32,
  bytes: 40,
} as const;

/** The `detail` of a call whose counters were left unread. */
export const TIME_ONLY = 1;
