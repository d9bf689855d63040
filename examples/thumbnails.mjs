// A batch that makes thumbnails with sharp. It knows nothing of framescope.
//   framescope run -- node examples/thumbnails.mjs [--variant serial|keep]
// serial: each photo waits for the one before.
// keep: every decoded photo stays in a cache.
import { availableParallelism } from 'node:os';
import { parseArgs } from 'node:util';
import sharp from 'sharp';

const { variant } = parseArgs({ options: { variant: { type: 'string' } } }).values;
if (![undefined, 'serial', 'keep'].includes(variant)) throw new Error('--variant is serial or keep.');

const noise = /** @type {const} */ ({ type: 'gaussian', mean: 128, sigma: 10 });
const create = /** @type {const} */ ({ width: 1200, height: 900, channels: 3, background: 'gray', noise });
const photo = await sharp({ create }).jpeg().toBuffer();
const cache = new Map();

/**
 * @param {number} id
 * @returns {Promise<void>}
 */
async function rememberPixels(id) {
  cache.set(id, await sharp(photo).raw().toBuffer());
}

/**
 * @param {Iterable<number>} ids
 * @returns {Promise<void>}
 */
async function convertAll(ids) {
  for (const id of ids) {
    await sharp(photo).resize(600).jpeg().toBuffer();
    if (variant === 'keep') await rememberPixels(id);
  }
}

const ids = Array(200).keys();
await Promise.all(Array.from({ length: variant === 'serial' ? 1 : availableParallelism() }, () => convertAll(ids)));
