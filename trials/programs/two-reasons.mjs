// Filters each picture in a worker, and uploads it. Three are slow to filter, and three others to upload.
import { isMainThread } from 'node:worker_threads';
import { Piscina } from 'piscina';
import { listen } from './parts/listen.mjs';

/** @type {(passes: number) => Uint8Array} */
export default function denoise(passes) {
  const pixels = new Uint8Array(1 << 18).fill(200, 1 << 17);
  for (let pass = 0; pass < passes; pass++) {
    for (let at = 1; at < pixels.length; at++) pixels[at] = (pixels[at - 1] + pixels[at]) >> 1;
  }
  return pixels.slice(0, 1000);
}

/** @type {(index: number, pool: Piscina, store: string) => Promise<void>} */
async function handle(index, pool, store) {
  const isUneven = process.argv[2] !== 'fixed';
  const picture = await pool.run(isUneven && index % 20 === 15 ? 600 : 4);
  const bucket = isUneven && index % 20 === 5 ? 'far' : 'near';
  await (await fetch(`${store}/${bucket}`, { method: 'PUT', body: picture })).text();
}

if (isMainThread) {
  const pool = new Piscina({ filename: import.meta.url, minThreads: 1, maxThreads: 1 });
  const store = await listen(({ url }, response) => setTimeout(() => response.end(), url === '/far' ? 500 : 3));
  for (let index = 0; index < 60; index++) await handle(index, pool, store);
  await pool.destroy();
}
