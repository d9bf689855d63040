// Four clients ask for large renditions of a progressive photo.
import sharp from 'sharp';

sharp.concurrency(4);
sharp.cache(false);
const create = { width: 3000, height: 2000, channels: 3, background: 'teal' };
const photo = await sharp({ create }).jpeg({ progressive: true }).toBuffer();

let served = 0;
async function client() {
  while (served < 60) {
    const width = 1600 + ((served++ * 137) % 1200);
    await sharp(photo).resize(width).rotate(90).jpeg().toBuffer();
  }
}

await Promise.all([client(), client(), client(), client()]);
console.log(`resident at the end: ${process.memoryUsage.rss() >> 20} MB`);
