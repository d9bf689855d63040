// Joins the latest parts of a rolling capture into the bytes of one file. It copies whole blocks, and decodes no record.
import type { FileHandle } from 'node:fs/promises';
import { systemCodeOf } from '../../base/errors.js';
import { encodeFileStart, encodeJsonBlock } from '../../protocol/encode-blocks.js';
import { parsePartPath, partsOf } from '../../protocol/file-names.js';
import { BLOCK_HEADER_BYTES, BlockType, FIRST_BLOCK } from '../../protocol/format.js';

const READ_BYTES = 1 << 18;

interface Part {
  file: FileHandle;
  size: number;
  header: { part: { number: number; fromNs: number } };
}

const lengthOfBlockAt = (bytes: Buffer, at: number): number => BLOCK_HEADER_BYTES + bytes.readUInt32LE(at + 4);

/** A part's whole blocks, as many at a time as one read brings. */
async function* blocksOf({ file, size }: Omit<Part, 'header'>): AsyncGenerator<Buffer[]> {
  for (let [offset, wanted] = [FIRST_BLOCK, READ_BYTES]; offset + BLOCK_HEADER_BYTES <= size;) {
    const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(Math.min(wanted, size - offset)), {
      position: offset,
    });
    const blocks: Buffer[] = [];
    let at = 0;
    while (at + BLOCK_HEADER_BYTES <= bytesRead && at + lengthOfBlockAt(buffer, at) <= bytesRead)
      blocks.push(buffer.subarray(at, (at += lengthOfBlockAt(buffer, at))));
    if (at === 0 && bytesRead < wanted) return;
    [offset, wanted] = [offset + at, at === 0 ? lengthOfBlockAt(buffer, 0) : READ_BYTES];
    if (at > 0) yield blocks;
  }
}

/** Every block of data starts with the time of its round, as a varint. */
function timeOf(block: Buffer): number {
  let timeNs = 0;
  for (let [at, scale] = [BLOCK_HEADER_BYTES, 1]; ; at++, scale *= 0x80) {
    timeNs += (block[at] & 0x7f) * scale;
    if (!(block[at] >= 0x80)) return timeNs;
  }
}

/** Oldest first. They are all opened before any is read, because the capture may delete them meanwhile. */
async function openRecentParts(whole: string, sinceNs: number, opened: FileHandle[]): Promise<Part[]> {
  const { open } = process.getBuiltinModule('node:fs/promises');
  const parts: Part[] = [];
  for (const path of partsOf(whole).reverse()) {
    const later = parts.at(0)?.header.part;
    if (later && (later.fromNs <= sinceNs || parsePartPath(path)?.number !== later.number - 1)) break;
    const file = await open(path).catch((error: unknown) => {
      if (systemCodeOf(error) !== 'ENOENT' || !later) throw error;
    });
    if (!file) break;
    opened.push(file);
    const { size } = await file.stat();
    for await (const [first] of blocksOf({ file, size })) {
      const [header] = JSON.parse(first.toString('utf8', BLOCK_HEADER_BYTES)) as Part['header'][];
      parts.unshift({ file, size, header });
      break;
    }
  }
  if (parts.length === 0) throw new Error(`the files of ${whole} are gone`);
  return parts;
}

export async function* recentBytes(whole: string, sinceNs: number, savedAtNs: number): AsyncGenerator<Buffer> {
  const opened: FileHandle[] = [];
  try {
    const parts = await openRecentParts(whole, sinceNs, opened);
    const [{ header }] = parts;
    const part = { ...header.part, fromNs: Math.max(header.part.fromNs, Math.floor(sinceNs)) };
    yield encodeFileStart();
    yield encodeJsonBlock(BlockType.metadata, [{ ...header, part, blackBox: undefined, savedAtNs }]);
    let endNs = part.fromNs;
    const isKept = (block: Buffer): boolean => {
      const type = block.readUInt32LE(0);
      if (type === BlockType.metadata) return true;
      // An index would point into the part that it came from.
      if (type === BlockType.end || type === BlockType.index) return false;
      endNs = Math.max(endNs, timeOf(block));
      return timeOf(block) >= sinceNs;
    };
    for (const each of parts) for await (const blocks of blocksOf(each)) yield Buffer.concat(blocks.filter(isKept));
    yield encodeJsonBlock(BlockType.end, { durationNs: endNs });
  } finally {
    await Promise.all(opened.map((file) => file.close()));
  }
}
