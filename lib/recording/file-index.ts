// Finds a stretch of time in a capture file, by the index block that ends each segment.
import * as v from 'valibot';
import { BlockType, FIRST_BLOCK } from '../protocol/format.js';
import { type BlockFile, type ByteRange } from './blocks.js';
import type { Cursor } from './cursor.js';
import { count } from './metadata.js';
import { forEachParcel, parcelBlockType } from './parcels.js';
import type { Bounds } from './window.js';

// Node tells of a collector's pause after the call that it hit, so a window needs what came a little after it.
const LATE_NEWS_NS = 1e9;

const indexBlock = v.object({
  offset: count,
  previous: count,
  firstNs: count,
  lastNs: count,
  metadata: v.array(count),
});
const endBlock = v.object({ durationNs: count, continues: v.optional(v.boolean()) });

export type IndexedSegment = v.InferOutput<typeof indexBlock>;

export const readEnd = (payload: Cursor): v.InferOutput<typeof endBlock> => v.parse(endBlock, payload.json());

const oneBlock = (offset: number): ByteRange => ({ from: offset, to: offset + 1 });

function indexAt(file: BlockFile, offset: number): IndexedSegment | undefined {
  let found: IndexedSegment | undefined;
  file.walkUntilDamage(oneBlock(offset), true, (type, payload) => {
    if (type === BlockType.index) found = v.parse(indexBlock, payload.json());
  });
  return found?.offset === offset && found.previous < offset ? found : undefined;
}

/**
 * The file's segments, in order. There are none in version 1, or if blocks were moved after it was written.
 * The last index is searched for, because a file that is cut off or still growing has no pointer to it.
 */
export function readIndex(file: BlockFile, version: number): IndexedSegment[] {
  for (const offset of version === 1 ? [] : file.headersFromEnd(BlockType.index)) {
    const segments: IndexedSegment[] = [];
    for (let segment = indexAt(file, offset); segment; segment = indexAt(file, segment.previous)) {
      segments.push(segment);
      if (segment.previous === 0) return segments.reverse();
    }
    if (segments.length > 0) break;
  }
  return [];
}

function tailOf(size: number, index: IndexedSegment[]): ByteRange {
  return { from: index.at(-1)?.offset ?? FIRST_BLOCK, to: size };
}

/** When the capture ended. If it is cut off or damaged, the time of its last block. */
export function endOf(file: BlockFile, version: number, index: IndexedSegment[]): number {
  let endNs = index.at(-1)?.lastNs ?? 0;
  file.walkUntilDamage(tailOf(file.size, index), true, (type, payload) => {
    if (type === BlockType.end) endNs = readEnd(payload).durationNs;
    else if (type === BlockType.openCalls) endNs = Math.max(endNs, payload.varint());
    else if (type === parcelBlockType(version))
      forEachParcel(payload, version, ({ firstStartNs }) => (endNs = Math.max(endNs, firstStartNs)));
  });
  return endNs;
}

/** What must be read for a window: the segments that reach into it, the metadata of the others, and the tail. */
export function rangesFor(size: number, index: IndexedSegment[], { sinceNs, untilNs }: Bounds): ByteRange[] {
  const ranges = index.flatMap(({ offset, previous, firstNs, lastNs, metadata }) =>
    lastNs >= sinceNs && firstNs < untilNs + LATE_NEWS_NS
      ? [{ from: previous || FIRST_BLOCK, to: offset }]
      : metadata.map(oneBlock),
  );
  return [...ranges, tailOf(size, index)];
}
