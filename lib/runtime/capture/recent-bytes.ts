// Joins the latest parts of a rolling capture into the bytes of one file. It copies whole blocks, and decodes no record.
import type { FileHandle } from 'node:fs/promises';
import { encodeFileStart, encodeJsonBlock } from '../../protocol/encode-blocks.js';
import { parsePartPath, partsOf } from '../../protocol/file-names.js';
import { BLOCK_HEADER_BYTES, BlockType, FIRST_BLOCK } from '../../protocol/format.js';

const READ_BYTES = 1 << 18;

interface Part {
  file: FileHandle;
  size: number;
  header: { part: { number: number; fromNs: number } };
}

/** Throws if the block's header is damaged, or what there is of its payload. */
function checkedLengthAt(bytes: Buffer, at: number): number {
  const { crc32 } = process.getBuiltinModule('node:zlib');
  const [payloadAt, length] = [at + BLOCK_HEADER_BYTES, bytes.readUInt32LE(at + 4)];
  const payload = bytes.subarray(payloadAt, payloadAt + length);
  const isHeaderSound = crc32(bytes.subarray(at, payloadAt - 4)) === bytes.readUInt32LE(payloadAt - 4);
  if (isHeaderSound && (payload.length < length || crc32(payload) === bytes.readUInt32LE(at + 8)))
    return BLOCK_HEADER_BYTES + length;
  throw new Error("the capture's latest part is damaged");
}

/** A part's whole blocks, as many at a time as one read brings. */
async function* blocksOf({ file, size }: Omit<Part, 'header'>): AsyncGenerator<Buffer[]> {
  for (let [offset, wanted] = [FIRST_BLOCK, READ_BYTES]; offset + BLOCK_HEADER_BYTES <= size;) {
    const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(Math.min(wanted, size - offset)), {
      position: offset,
    });
    const [bytes, blocks] = [buffer.subarray(0, bytesRead), [] as Buffer[]];
    let [at, length] = [0, 0];
    while (at + BLOCK_HEADER_BYTES <= bytesRead && at + (length = checkedLengthAt(bytes, at)) <= bytesRead)
      blocks.push(bytes.subarray(at, (at += length)));
    if (at === 0 && bytesRead < wanted) return;
    [offset, wanted] = [offset + at, at === 0 ? length : READ_BYTES];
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

/**
 * A part's header, or undefined if it is still empty. Reads the whole part, to find damage before anything is copied.
 */
async function checkedHeaderOf(part: Omit<Part, 'header'>): Promise<Part['header'] | undefined> {
  let header: Part['header'] | undefined;
  for await (const [first] of blocksOf(part))
    header ??= (JSON.parse(first.toString('utf8', BLOCK_HEADER_BYTES)) as Part['header'][])[0];
  return header;
}

/** Oldest first. They are all opened before any is read, because the capture may delete them meanwhile. */
async function openRecentParts(whole: string, sinceNs: number, opened: FileHandle[]): Promise<Part[]> {
  const { open } = process.getBuiltinModule('node:fs/promises');
  const parts: Part[] = [];
  for (const path of partsOf(whole).reverse()) {
    const later = parts.at(0)?.header.part;
    if (later && (later.fromNs <= sinceNs || parsePartPath(path)?.number !== later.number - 1)) break;
    try {
      const file = await open(path);
      opened.push(file);
      const { size } = await file.stat();
      const header = await checkedHeaderOf({ file, size });
      if (header) parts.unshift({ file, size, header });
    } catch (error) {
      // If an older part is gone, damaged or another user's, the copy begins after it.
      if (later) break;
      throw error;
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
