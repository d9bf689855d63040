const MAX_BYTES = 15;

/** What Linux can keep of a thread's name: whole characters, and always the index. */
export function toOsName(name: string, index: number | undefined, stripPrefix = ''): string {
  const suffix = index === undefined ? '' : String(index);
  const stripped = name.startsWith(stripPrefix) && name !== stripPrefix ? name.slice(stripPrefix.length) : name;
  const room = new Uint8Array(MAX_BYTES - suffix.length);
  const { written } = new TextEncoder().encodeInto(stripped, room);
  return Buffer.from(room.buffer, 0, written).toString() + suffix;
}
