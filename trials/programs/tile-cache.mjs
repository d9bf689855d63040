// Cuts tiles from a photo as a viewer pans, and keeps the last forty.
import sharp from 'sharp';
import { paced } from './parts/pace.mjs';

const { data, info } = await sharp('photo.jpg').raw().toBuffer({ resolveWithObject: true });
const cache = new Map();

for await (const index of paced(150, 20)) {
  const tile = { left: 7 * index, top: 3 * index, width: 512, height: 512 };
  cache.set(index, await sharp(data, { raw: info }).extract(tile).raw().toBuffer());
  cache.delete(index - 40);
}
