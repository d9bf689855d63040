// An image proxy and its client. Its origin is slow for one picture in ten, unless it is told otherwise.
import { readFileSync } from 'node:fs';
import { createIPX, createIPXNodeServer, ipxHttpStorage } from 'ipx';
import { listen } from './parts/listen.mjs';
import { paced } from './parts/pace.mjs';

const archiveMs = process.argv[2] === 'fixed' ? 0 : 800;
const photo = readFileSync('photo.jpg');
const origin = await listen(({ method, url }, response) => {
  setTimeout(() => response.end(photo), method === 'GET' && url.startsWith('/archive/') ? archiveMs : 0);
});
const storage = ipxHttpStorage({ domains: ['127.0.0.1'] });
const proxy = await listen(createIPXNodeServer(createIPX({ storage, httpStorage: storage })));

/** @type {(index: number) => Promise<number>} */
async function timeRequest(index) {
  const start = performance.now();
  const response = await fetch(`${proxy}/w_400/${origin}/${index % 10 === 5 ? 'archive' : 'recent'}/${index}.jpg`);
  if (!response.ok) throw new Error(await response.text());
  await response.arrayBuffer();
  return performance.now() - start;
}

const requests = [];
for await (const index of paced(40, 100)) requests.push(timeRequest(index));
console.log(`slowest request: ${Math.round(Math.max(...(await Promise.all(requests))))} ms`);
