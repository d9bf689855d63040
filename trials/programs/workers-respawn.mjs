// Makes a thumbnail now and then, in a pool whose idle workers end at once.
import { setTimeout as delay } from 'node:timers/promises';
import { isMainThread } from 'node:worker_threads';

const { Jimp } = isMainThread ? {} : await import('jimp');

/** @returns {number} */
export default function thumbnail() {
  return new Jimp({ width: 200, height: 200, color: 0x336699ff }).resize({ w: 50 }).width;
}

if (isMainThread) {
  const { Piscina } = await import('piscina');
  const idleTimeout = process.argv[2] === 'fixed' ? 10_000 : 0;
  const pool = new Piscina({ filename: import.meta.url, minThreads: 0, maxThreads: 1, idleTimeout });
  for (let task = 0; task < 12; task++) {
    await pool.run();
    await delay(50);
  }
  await pool.destroy();
}
