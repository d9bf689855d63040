// The text of a file that a person saved, whichever editor or spreadsheet they used.
import { isAscii } from 'node:buffer';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { chardet } from 'jschardet';

/** The encodings that we read: the detector's name for each, and the decoder's. */
const LABELS: Record<string, string> = {
  ascii: 'utf-8',
  'utf-8': 'utf-8',
  'utf-8-sig': 'utf-8',
  'utf-16': 'utf-16',
  'utf-16-le': 'utf-16le',
  'utf-16-be': 'utf-16be',
  cp1252: 'windows-1252',
};
const SAMPLE_BYTES = 65536;

/** DOS ends a file with Ctrl-Z. */
const withoutEndMark = (bytes: Buffer): Buffer => (bytes.at(-1) === 0x1a ? bytes.subarray(0, -1) : bytes);

/** The detector takes a second for 30 MB, so it starts where the file first has more than ASCII. */
function tellingPart(bytes: Buffer): Buffer {
  for (let at = 0; at < bytes.length; at += SAMPLE_BYTES)
    if (!isAscii(bytes.subarray(at, at + SAMPLE_BYTES))) return bytes.subarray(at);
  return bytes;
}

/** The text as UTF-8, without its byte order mark, and with a line feed in every line ending. */
export function toUtf8(bytes: Buffer): Buffer {
  const { encoding } = chardet.detect(tellingPart(withoutEndMark(bytes)), {
    includeEncodings: Object.keys(LABELS),
    compatNames: false,
  });
  const label = LABELS[encoding ?? 'utf-8'];
  // UTF-8 stays as bytes, because a string cannot hold the largest files.
  let text = withoutEndMark(label === 'utf-8' ? bytes : Buffer.from(legacyHookDecode(bytes, label)));
  while (text.subarray(0, 3).toString() === '\ufeff') text = text.subarray(3);
  return text.includes('\n') ? text : Buffer.from(text.map((byte) => (byte === 0x0d ? 0x0a : byte)));
}
