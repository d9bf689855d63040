// Data for the page's script.
import { deflateSync } from 'node:zlib';
import { printable } from '../terminal.js';
import type { Packed } from './data.js';
import { Html, markup } from './html.js';

const deflated = (bytes: Uint8Array | string): string => deflateSync(bytes, { level: 1 }).toString('base64');

function packColumn(values: Float64Array): Packed {
  const bytes = new Uint8Array(values.buffer, values.byteOffset, values.byteLength);
  const planes = new Uint8Array(bytes.length);
  for (let plane = 0; plane < 8; plane++) {
    for (let row = 0; row < values.length; row++) planes[plane * values.length + row] = bytes[8 * row + plane];
  }
  return { packed: 'column', base64: deflated(planes) };
}

function pack(key: string, value: unknown): unknown {
  if (value instanceof Float64Array) return packColumn(value);
  const isLarge = (key === 'flames' || key === 'details') && value !== undefined;
  return isLarge ? ({ packed: 'json', base64: deflated(JSON.stringify(value)) } satisfies Packed) : value;
}

/** Every `<` is escaped, so that no text in the data can close the script element. */
export function embedded(value: object): Html {
  const json = printable(JSON.stringify(value, pack)).replaceAll('<', String.raw`\u003c`);
  return markup`<script type="application/json">${new Html(json)}</script>`;
}
