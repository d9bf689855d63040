// The addon writes recordings. These are for the few blocks that JavaScript adds.
import { BLOCK_HEADER_BYTES, FIRST_BLOCK, FORMAT_VERSION, MAGIC } from './format.js';

export function encodeFileStart(): Buffer {
  const bytes = Buffer.alloc(FIRST_BLOCK);
  bytes.writeUInt32LE(FORMAT_VERSION, bytes.write(MAGIC));
  return bytes;
}

export function encodeBlock(type: number, payload: Uint8Array): Buffer {
  // Loaded here, since importing node:zlib would slow the start of every program.
  const { crc32 } = process.getBuiltinModule('node:zlib');
  const header = Buffer.alloc(BLOCK_HEADER_BYTES);
  [type, payload.length, crc32(payload)].forEach((word, index) => header.writeUInt32LE(word, 4 * index));
  header.writeUInt32LE(crc32(header.subarray(0, -4)), BLOCK_HEADER_BYTES - 4);
  return Buffer.concat([header, payload]);
}

export const encodeJsonBlock = (type: number, value: unknown): Buffer =>
  encodeBlock(type, Buffer.from(JSON.stringify(value)));
