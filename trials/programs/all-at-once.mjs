// Makes a thumbnail of each scan in a folder.
import { readFile } from 'node:fs/promises';
import sharp from 'sharp';

const SCANS = 100;
const raw = { width: 1600, height: 1000, channels: 3 };
const clients = process.argv[2] === 'fixed' ? 4 : SCANS;
await sharp('photo.jpg').resize(raw.width, raw.height).tiff({ compression: 'none' }).toFile('scan.tiff');

let taken = 0;
async function convert() {
  while (taken++ < SCANS)
    await sharp(await readFile('scan.tiff'))
      .resize(800)
      .webp()
      .toBuffer();
}

await Promise.all(Array.from({ length: clients }, convert));
