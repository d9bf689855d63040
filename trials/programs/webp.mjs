// Makes thumbnails of one photo, and every fifth is a larger WebP.
import { readFileSync } from 'node:fs';
import sharp from 'sharp';

const photo = readFileSync('photo.jpg');
const largeFormat = process.argv[2] === 'fixed' ? 'jpeg' : 'webp';

for (let index = 0; index < 100; index++) {
  const [width, format] = index % 5 === 4 ? [640, largeFormat] : [400, 'jpeg'];
  await sharp(photo).resize(width).toFormat(format).toBuffer();
}
