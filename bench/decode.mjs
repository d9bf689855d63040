// What recording adds to the real decode. Each round decodes the clip twice, in turns.
import { join } from 'node:path';
import { createReader, domain, startCapture, stopCapture } from 'framescope';
import { Decoder, openVideo, packetsOf } from '../examples/av.mjs';
import { runNode } from '../scripts/run.mjs';
import { paired, printRatio, scratchFolder } from './measure.mjs';

const ROUNDS = 101;
const outputPath = scratchFolder();
const clip = join(outputPath, 'clip.ivf');
runNode('examples/encode.mjs', [clip, '--frames', '360']);
const video = openVideo(clip);
const packets = [...packetsOf(video)];
const decoder = Decoder.createSync(video.stream, { threadCount: 1 });
const frame = domain('bench').frames('decode', { fields: ['bytes'] });

/** @type {(packet: import('node-av').Packet) => void} */
const decode = (packet) => decoder.decodeAllSync(packet).forEach((picture) => picture.free());

/** @returns {number} */
function plain() {
  const start = performance.now();
  for (const packet of packets) decode(packet);
  return performance.now() - start;
}

/**
 * @param {number} pollMs
 * @returns {number}
 */
function recorded(pollMs) {
  startCapture({ outputPath, level: 'single' });
  const reader = createReader();
  const start = performance.now();
  let polls = 0;
  packets.forEach((packet, id) => {
    frame.run(id, () => {
      frame.set('bytes', packet.size);
      decode(packet);
    });
    // The first poll comes after half a period, so that a round has at least its due.
    if (id % 16 === 0 && performance.now() - start > (polls + 0.5) * pollMs && ++polls) reader.read();
  });
  const elapsed = performance.now() - start;
  stopCapture();
  return elapsed;
}

printRatio('Every frame at level single', 'without framescope', await paired(() => recorded(Infinity), plain, ROUNDS), {
  atMost: 1.01,
  unit: 'ms',
});
printRatio('And a reader every 250 ms', 'without framescope', await paired(() => recorded(250), plain, ROUNDS), {
  atMost: 1.01,
  unit: 'ms',
});
