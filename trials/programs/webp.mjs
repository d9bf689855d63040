// Makes thumbnails of one photo, and every fifth is a larger WebP.
import { readFileSync } from 'node:fs';
import sharp from 'sharp';

const photo = readFileSync('photo.jpg');
const largeFormat = process.argv[2] === 'fixed' ? 'jpeg' : 'webp';

let largeMs = 0;
for (let index = 0; index < 100; index++) {
  const isLarge = index % 5 === 4;
  const [width, format] = isLarge ? [640, largeFormat] : [400, 'jpeg'];
  const start = performance.now();
  await sharp(photo).resize(width).toFormat(format).toBuffer();
  if (isLarge) largeMs += performance.now() - start;
}
console.log(`large thumbnails: ${Math.round(largeMs)} ms`);
