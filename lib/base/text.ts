// The text of a file that a person saved, whichever editor or spreadsheet they used.
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';

/** What stands in the text for bytes that are no UTF-8, such as Windows-1252's accents. */
export const UNREADABLE = '\ufffd';

/** UTF-16 if its byte order mark says so, and otherwise UTF-8. */
export function decodeText(bytes: Uint8Array): string {
  return legacyHookDecode(bytes);
}
