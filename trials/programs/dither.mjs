// Dithers pictures in plain JavaScript. Its twin shares them between two workers.
import { once } from 'node:events';
import { isMainThread, Worker } from 'node:worker_threads';

const [WIDTH, HEIGHT, PICTURES] = [1920, 1080, 120];

/** @type {(pixels: Float32Array) => void} */
function dither(pixels) {
  for (let at = 0; at < pixels.length - WIDTH; at++) {
    const error = pixels[at] - Math.round(pixels[at]);
    pixels[at + 1] += error / 2;
    pixels[at + WIDTH] += error / 2;
  }
}

if (isMainThread && process.argv[2] === 'fixed') {
  await Promise.all([0, 1].map(() => once(new Worker(new URL(import.meta.url)), 'exit')));
} else {
  const pixels = new Float32Array(WIDTH * HEIGHT);
  for (let index = 0; index < (isMainThread ? PICTURES : PICTURES / 2); index++) dither(pixels.fill(index / 200));
}
