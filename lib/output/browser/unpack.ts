// Undoes what page/embedded.ts did.
import type { Packed } from '../page/data.js';

function inflated(base64: string): Response {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream('deflate')));
}

async function unpackOne({ packed, base64 }: Packed): Promise<unknown> {
  const response = inflated(base64);
  if (packed === 'json') return response.json();
  const planes = new Uint8Array(await response.arrayBuffer());
  const [bytes, rows] = [new Uint8Array(planes.length), planes.length / 8];
  for (let plane = 0; plane < 8; plane++)
    for (let row = 0; row < rows; row++) bytes[8 * row + plane] = planes[plane * rows + row];
  return new Float64Array(bytes.buffer);
}

/** The values of the element's own scripts, in order. */
export async function dataIn(holder: HTMLElement): Promise<unknown[]> {
  const pending: Promise<unknown>[] = [];
  function revive(this: Record<string, unknown>, key: string, value: unknown): unknown {
    if (typeof value === 'object' && value !== null && 'packed' in value)
      pending.push(unpackOne(value as Packed).then((whole) => (this[key] = whole)));
    return value;
  }
  const values = [...holder.querySelectorAll(':scope > script')].map((script): unknown => {
    script.remove();
    return JSON.parse(script.textContent, revive);
  });
  await Promise.all(pending);
  return values;
}
