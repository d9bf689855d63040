// How fast the file of a real server grows: dav1d decodes eight streams at 60 frames a second each.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { domain, startCapture, stopCapture } from 'framescope';
import { Decoder, openVideo, packetsOf } from '../examples/av.mjs';
import { runNode } from '../scripts/run.mjs';
import { printRatio, scratchFolder, summarize } from './measure.mjs';

const SECONDS = 20;
const FRAMES_A_SECOND = 60;

/**
 * @param {number} streams
 * @returns {Promise<number[]>} kilobytes a second, of the recording and of the same data as CSV
 */
async function serve(streams) {
  const outputPath = scratchFolder();
  const clip = join(outputPath, 'clip.ivf');
  runNode('examples/encode.mjs', [clip, '--frames', '60', '--size', '320x180'], { stdio: 'ignore' });
  startCapture({ outputPath, csv: true });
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
  const elapsedMs = performance.now() - start;
  const { files } = stopCapture();
  return ['.fscope', '.csv'].map((extension) =>
    files.filter((file) => file.endsWith(extension)).reduce((sum, file) => sum + statSync(file).size / elapsedMs, 0),
  );
}

for (const [name, streams] of [
  ['An idle capture', 0],
  ['8 streams at 60 fps', 8],
])
  printRatio(name, 'the same as CSV', summarize([await serve(streams)]), { unit: 'kB/s' });
