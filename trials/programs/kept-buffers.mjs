// Decodes photos into a cache.
import sharp from 'sharp';

const mostKept = process.argv[2] === 'fixed' ? 5 : Infinity;
const cache = new Map();

/** @type {(key: number) => Promise<void>} */
async function remember(key) {
  cache.set(key, await sharp('photo.jpg').raw().toBuffer());
  cache.delete(key - mostKept);
}

for (let key = 0; key < 120; key++) await remember(key);
