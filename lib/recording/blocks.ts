// The container of a capture file. docs/file-format.md defines it.
import { crc32 } from 'node:zlib';
import { FramescopeError } from '../base/errors.js';

export const MAGIC = Buffer.from('FSCOPE\r\n');
const VERSION = 1;
const FILE_HEADER_BYTES = 12;
const BLOCK_HEADER_BYTES = 16;

export const BlockType = { metadata: 1, calls: 2, end: 3 } as const;

export interface Block {
  type: number;
  /** Where in the file it starts. */
  offset: number;
  payload: Buffer;
}

export function damaged(path: string, offset: number, cause: string): FramescopeError {
  return new FramescopeError(
    'recording-damaged',
    `${path} is damaged at byte ${offset}: ${cause}. Copy it again, or cut a copy off at that byte (head -c ${offset}) to read what comes before.`,
  );
}

function checkFileHeader(path: string, bytes: Buffer): void {
  if (bytes.length === 0) throw new FramescopeError('recording-empty', `${path} is empty. Record it again.`);
  if (!bytes.subarray(0, MAGIC.length).equals(MAGIC.subarray(0, bytes.length))) {
    throw new FramescopeError(
      'recording-foreign',
      `${path} is not a framescope recording. Give a .fscope file, or the folder that \`framescope record -o\` wrote.`,
    );
  }
  const version = bytes.length < FILE_HEADER_BYTES ? VERSION : bytes.readUInt32LE(MAGIC.length);
  if (version !== VERSION) {
    throw new FramescopeError(
      'recording-too-new',
      `${path} has format version ${version}, and this framescope reads version ${VERSION}. Upgrade framescope.`,
    );
  }
}

/** A power cut can leave a file at its full length, with zeros for what was never written. */
function endOfData(bytes: Buffer): number {
  let end = bytes.length;
  while (end > 0 && bytes[end - 1] === 0) end--;
  return end;
}

/** Every whole block, checked. It stops quietly where the file is cut off. */
export function* readBlocks(path: string, bytes: Buffer): Generator<Block> {
  checkFileHeader(path, bytes);
  for (let offset = FILE_HEADER_BYTES; offset + BLOCK_HEADER_BYTES <= bytes.length;) {
    const start = offset + BLOCK_HEADER_BYTES;
    const isHeaderSound = crc32(bytes.subarray(offset, start - 4)) === bytes.readUInt32LE(start - 4);
    const end = isHeaderSound ? start + bytes.readUInt32LE(offset + 4) : start;
    if (end > bytes.length) return;
    const payload = bytes.subarray(start, end);
    if (!isHeaderSound || crc32(payload) !== bytes.readUInt32LE(offset + 8)) {
      if (endOfData(bytes) < end) return;
      throw damaged(path, offset, "a block's checksum is wrong");
    }
    yield { type: bytes.readUInt32LE(offset), offset, payload };
    offset = end;
  }
}
