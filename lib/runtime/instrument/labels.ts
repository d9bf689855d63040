// Makes a label's text fit to be recorded.
import { maskLabel } from '../../base/secrets.js';
import { MAX_LABEL_BYTES, SEPARATOR } from '../../protocol/labels.js';
import { ID_TYPES } from '../../protocol/mailbox.js';
import { Misuse } from '../../protocol/misuse.js';
import { addon } from '../addon/load.js';
import { countMisuse } from './post.js';

const ELLIPSIS = '…';
// A path says most at its end, and a URL at its start.
const KEPT_BYTES = { head: 80, tail: MAX_LABEL_BYTES - 80 - Buffer.byteLength(ELLIPSIS) };

/** A long text loses its middle. */
export function boundedLabel(given: string): string {
  if (3 * given.length <= MAX_LABEL_BYTES && !given.includes(SEPARATOR)) return given;
  const text = given.replaceAll(SEPARATOR, '\ufffd');
  if (Buffer.byteLength(text) <= MAX_LABEL_BYTES) return text;
  const bytes = Buffer.from(text);
  // A character that is cut in two decodes as replacement characters.
  const head = bytes.toString('utf8', 0, KEPT_BYTES.head).replace(/\ufffd+$/, '');
  return head + ELLIPSIS + bytes.toString('utf8', bytes.length - KEPT_BYTES.tail).replace(/^\ufffd+/, '');
}

/** An integration's labels, which it has masked by what it knows of them. An empty one is left out. */
export type GivenLabels = Record<string, string | undefined>;

export function sendLabels(address: number, handle: number, names: readonly string[], labels: GivenLabels): void {
  let joined = '';
  // An indexed loop, since an iterator costs microseconds on a thread that has just woken.
  for (let index = 0; index < names.length; index++) {
    const text = labels[names[index]];
    joined += (text ? boundedLabel(text) : '') + SEPARATOR;
  }
  if (joined.length > names.length) addon?.label(address / ID_TYPES, handle, 0, joined);
}

/** For the open synchronous call of a scope, or else for the span with this handle. */
export function sendLabel(
  address: number,
  handle: number,
  names: readonly string[],
  name: string,
  text: unknown,
): void {
  const index = names.indexOf(name);
  if (index < 0 || typeof text !== 'string') countMisuse(address, Misuse.badLabel);
  else addon?.label(address / ID_TYPES, handle, index, boundedLabel(maskLabel(name, text)));
}
