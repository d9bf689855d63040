// Makes avatars for steady clients, in a worker that stays.
import { isMainThread } from 'node:worker_threads';
import { paced } from './parts/pace.mjs';

const { Jimp } = isMainThread ? {} : await import('jimp');

/** @type {(color: number) => Promise<Buffer>} */
export default function avatar(color) {
  return new Jimp({ width: 200, height: 200, color }).resize({ w: 64 }).getBuffer('image/png');
}

if (isMainThread) {
  const { Piscina } = await import('piscina');
  const pool = new Piscina({ filename: import.meta.url, minThreads: 1, maxThreads: 1 });
  await pool.run(0);
  for await (const index of paced(60, 40)) await pool.run(0x336600ff + 256 * index);
  await pool.destroy();
}
