/** The blocks of a sound capture file. */
export function blocksOf(bytes) {
  const blocks = [];
  for (let offset = 12; offset < bytes.length; offset += 16 + blocks.at(-1).payload.length) {
    const payload = bytes.subarray(offset + 16, offset + 16 + bytes.readUInt32LE(offset + 4));
    blocks.push({ type: bytes.readUInt32LE(offset), offset, payload });
  }
  return blocks;
}
