// Turns uploaded photos into GIFs, in a pool of workers that leaves one core to the main thread.
import { availableParallelism } from 'node:os';
import { isMainThread } from 'node:worker_threads';
import gifenc from 'gifenc';

/** @type {(picture: { data: Uint8Array, info: { width: number, height: number } }) => Uint8Array} */
export default function toGif({ data, info }) {
  const palette = gifenc.quantize(data, 256, { format: 'rgb444' });
  const gif = gifenc.GIFEncoder();
  gif.writeFrame(gifenc.applyPalette(data, palette, 'rgb444'), info.width, info.height, { palette });
  gif.finish();
  return gif.bytes();
}

if (isMainThread) {
  const { default: sharp } = await import('sharp');
  const { Tinypool } = await import('tinypool');
  const cores = availableParallelism();
  const pool = new Tinypool({ filename: import.meta.url, maxThreads: process.argv[2] === 'fixed' ? cores : cores - 1 });
  const picture = await sharp('small.jpg').ensureAlpha().raw().toBuffer({ resolveWithObject: true });
  await Promise.all(Array.from({ length: 20 }, () => pool.run(picture)));
  await pool.destroy();
}
