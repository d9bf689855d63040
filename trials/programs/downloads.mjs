// Fetches pictures from a distant server, one after another. Its twin asks for eight at once.
import { listen } from './parts/listen.mjs';

const origin = await listen((_, response) => {
  // An open connection would keep the program alive.
  response.setHeader('Connection', 'close');
  setTimeout(() => response.end(Buffer.alloc(20_000)), 150);
});
const paths = Array.from({ length: 32 }, (_, index) => `/${index}.jpg`);

/** @type {(path: string) => Promise<ArrayBuffer>} */
async function download(path) {
  return (await fetch(origin + path)).arrayBuffer();
}

async function downloadAll() {
  while (paths.length > 0) await download(paths.pop());
}

await Promise.all(Array.from({ length: process.argv[2] === 'fixed' ? 8 : 1 }, downloadAll));
