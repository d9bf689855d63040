// Where a black box takes up from its recording. Whole blocks after the checkpoint stay, and the box gives only the rest.
import { BlockType, FIRST_BLOCK } from '../../protocol/format.js';
import { BlockFile } from '../blocks.js';
import { type CaptureFile, numberOf } from '../capture-file.js';
import { readEnd } from '../file-index.js';
import { forEachParcel } from '../parcels.js';
import type { Box } from './box.js';
import { blocksOfBox, type Written } from './transcode.js';

export interface Continuation {
  /** Where the blocks go in the last part. Only a torn block lies there, or the promise of a part that never came. */
  offset: number;
  blocks: Buffer;
}

/** Undefined if the recording is complete, or does not reach to the box's checkpoint. Throws if its end is damaged. */
export function continuationOf(parts: CaptureFile[], box: Box, isDead: boolean): Continuation | undefined {
  const { part: checkpointPart, size } = box.checkpoint;
  const first = parts.findIndex((part) => numberOf(part) === checkpointPart);
  if (first < 0 || parts[first].size < size) return undefined;
  const written = new Map<number, Written>();
  const reached = { offset: size, isComplete: false };
  for (const part of parts.slice(first)) {
    reached.offset = part === parts[first] ? size : FIRST_BLOCK;
    BlockFile.use(part, (file) =>
      file.walk({ from: reached.offset, to: part.size }, true, (type, payload, _, endOffset) => {
        if (type === BlockType.end) reached.isComplete = !readEnd(payload).continues;
        else reached.offset = endOffset;
        if (type !== BlockType.batch) return;
        const untilNs = payload.peekVarint();
        forEachParcel(payload, part.version, ({ series, count }) => {
          written.set(series, { records: (written.get(series)?.records ?? 0) + count, untilNs });
        });
      }),
    );
  }
  return reached.isComplete ? undefined : { offset: reached.offset, blocks: blocksOfBox(box, written, isDead) };
}
