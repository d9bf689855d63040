// How fast the file of a real server grows: dav1d decodes eight streams at 60 frames a second each.
import { execFileSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { Decoder, openVideo, packetsOf } from '../examples/av.mjs';
import { root, runNode } from '../scripts/run.mjs';
import { printRatio, scratchFolder, summarize } from './measure.mjs';
import { buildReleased, RELEASED } from './released.mjs';

const SECONDS = 20;
const FRAMES_A_SECOND = 60;

/**
 * @param {string} checkout whose library records
 * @param {number} streams
 * @returns {Promise<number>} kilobytes a second
 */
async function serve(checkout, streams) {
  const { domain, startCapture, stopCapture } = await import(pathToFileURL(join(checkout, 'dist/index.js')).href);
  const outputPath = scratchFolder();
  const clip = join(outputPath, 'clip.ivf');
  runNode('examples/encode.mjs', [clip, '--frames', '60', '--size', '320x180'], { stdio: 'ignore' });
  startCapture({ outputPath });
  const start = performance.now();
  const served = Array.from({ length: streams }, async (_, index) => {
    const frame = domain('server').frames(`stream${index}`, { fields: ['bytes'] });
    const video = openVideo(clip);
    const [decoder, packets] = [Decoder.createSync(video.stream, { threadCount: 1 }), [...packetsOf(video)]];
    for (let id = 0; id < SECONDS * FRAMES_A_SECOND; id++) {
      await delay(Math.max(0, start + (1000 * id) / FRAMES_A_SECOND - performance.now()));
      const packet = packets[id % packets.length];
      frame.run(id, () => {
        frame.set('bytes', packet.size);
        for (const picture of decoder.decodeAllSync(packet)) picture.free();
      });
    }
    decoder.close();
  });
  await Promise.all([...served, delay(1000 * SECONDS)]);
  return statSync(stopCapture().files[0]).size / (performance.now() - start);
}

/**
 * In a process of its own, because a second copy of the library would borrow the first one's addon.
 * @param {string} checkout
 * @param {number} streams
 * @returns {number}
 */
function measure(checkout, streams) {
  return Number(execFileSync(process.execPath, [fileURLToPath(import.meta.url), checkout, String(streams)]));
}

if (process.argv.length > 2) {
  console.log(await serve(process.argv[2], Number(process.argv[3])));
} else {
  const released = buildReleased();
  for (const [name, streams, atMost] of [
    ['An idle capture', 0],
    ['8 streams at 60 fps', 8, 0.5],
  ]) {
    printRatio(name, RELEASED, summarize([[measure(root, streams), measure(released, streams)]]), {
      atMost,
      unit: 'kB/s',
    });
  }
}
