// Requests overlap. Each downloads a photo and makes an icon of it, and one download is slow.
import { readFileSync } from 'node:fs';
import sharp from 'sharp';
import { listen } from './parts/listen.mjs';
import { paced } from './parts/pace.mjs';

const coldMs = process.argv[2] === 'fixed' ? 5 : 600;
const photo = await sharp(readFileSync('photo.jpg')).resize(400).toBuffer();
const store = await listen(({ url }, response) => setTimeout(() => response.end(photo), url === '/10' ? coldMs : 5));

/** @type {(index: number) => Promise<ArrayBuffer>} */
async function download(index) {
  return (await fetch(`${store}/${index}`)).arrayBuffer();
}

/** @type {(bytes: ArrayBuffer) => Promise<Buffer>} */
async function makeIcon(bytes) {
  return sharp(bytes).resize(64).toBuffer();
}

const requests = [];
for await (const index of paced(40, 50)) {
  const start = performance.now();
  const request = download(index).then(makeIcon);
  requests.push(request.then(() => performance.now() - start));
}
console.log(`slowest request: ${Math.round(Math.max(...(await Promise.all(requests))))} ms`);
