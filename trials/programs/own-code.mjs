// Makes thumbnails in plain JavaScript. Its twin makes them with sharp.
import { Jimp } from 'jimp';
import sharp from 'sharp';

/** @type {(file: string) => Promise<Buffer>} */
async function thumbnail(file) {
  if (process.argv[2] === 'fixed') return sharp(file).resize(400).jpeg().toBuffer();
  const image = await Jimp.read(file);
  return image.resize({ w: 400 }).getBuffer('image/jpeg');
}

await new Promise(setImmediate);
for (let index = 0; index < 12; index++) await thumbnail('photo.jpg');
