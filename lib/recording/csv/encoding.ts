import { isUtf8 } from 'node:buffer';

function encodingOf(bytes: Buffer): string {
  const start = bytes.subarray(0, 2).toString('hex');
  // Without a byte order mark, UTF-16 shows in the zero half of its first letter.
  if (start === 'fffe' || /^(?!00)..00$/.test(start)) return 'utf-16le';
  if (start === 'feff' || /^00(?!00)..$/.test(start)) return 'utf-16be';
  return isUtf8(bytes) ? 'utf-8' : 'windows-1252';
}

/** The text as UTF-8, without its byte order mark, and with a line feed in every line ending. */
export function toUtf8(bytes: Buffer): Buffer {
  const encoding = encodingOf(bytes);
  let text = encoding === 'utf-8' ? bytes : Buffer.from(new TextDecoder(encoding).decode(bytes));
  while (text.subarray(0, 3).toString() === '\ufeff') text = text.subarray(3);
  // DOS ends a file with Ctrl-Z.
  if (text.at(-1) === 0x1a) text = text.subarray(0, -1);
  return text.includes('\n') ? text : Buffer.from(text.map((byte) => (byte === 0x0d ? 0x0a : byte)));
}
