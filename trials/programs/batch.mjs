// Converts a folder's worth of photos.
import sharp from 'sharp';

const [order, encoder = 'mozjpeg'] = process.argv.slice(2);
const photos = Array(40).fill('photo.jpg');

/** @type {(file: string) => Promise<Buffer>} */
const convert = (file) =>
  sharp(file)
    .resize(800)
    .jpeg({ mozjpeg: encoder === 'mozjpeg' })
    .toBuffer();

async function convertAll() {
  if (order === 'together') await Promise.all(photos.map(convert));
  else for (const file of photos) await convert(file);
}

await convertAll();
