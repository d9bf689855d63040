// Sends thumbnails over a slow link, and backs off before three of them. V8's own profiler runs too.
import { setTimeout as delay } from 'node:timers/promises';
import sharp from 'sharp';

const backoffMs = process.argv[2] === 'fixed' ? 70 : 400;
const thumbnail = await sharp('photo.jpg').resize(200).toBuffer();
const link = new WritableStream().getWriter();

/** @type {(index: number) => Promise<void>} */
async function deliver(index) {
  await delay(index % 7 === 6 ? backoffMs : 67 + index);
  await link.write(thumbnail);
}

for (let index = 0; index < 21; index++) await deliver(index);
