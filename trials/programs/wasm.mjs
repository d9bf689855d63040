// Converts photos to WebP with codecs in WebAssembly.
import { readFile } from 'node:fs/promises';
import decode, { init as initDecoder } from '@jsquash/jpeg/decode.js';
import resize, { initResize } from '@jsquash/resize';
import encode, { init as initEncoder } from '@jsquash/webp/encode.js';

// The codecs are made for browsers, which have this class and can fetch their modules.
globalThis.ImageData = class {
  constructor(data, width, height) {
    Object.assign(this, { data, width, height });
  }
};
/** @type {(path: string) => Promise<WebAssembly.Module>} */
const compile = async (path) => WebAssembly.compile(await readFile(new URL(import.meta.resolve(`@jsquash/${path}`))));
await initDecoder(await compile('jpeg/codec/dec/mozjpeg_dec.wasm'));
await initEncoder(await compile('webp/codec/enc/webp_enc_simd.wasm'));
await initResize(await compile('resize/lib/resize/pkg/squoosh_resize_bg.wasm'));

const quickResize = { method: 'triangle', premultiply: false, linearRGB: false };

/** @type {(file: string) => Promise<ArrayBuffer>} */
async function convert(file) {
  const picture = await decode(await readFile(file));
  return encode(await resize(picture, { width: 400, height: 267, ...(process.argv[2] === 'fixed' && quickResize) }));
}

for (let index = 0; index < 20; index++) await convert('photo.jpg');
