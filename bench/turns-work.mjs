// One side of bench/turns.mjs. Each message asks for some frames, and is answered with the milliseconds they took.
//   node bench/turns-work.mjs (CLIP | filter) (plain | FREQUENCY | pprof:PACKAGE:FREQUENCY) FOLDER
import { createRequire } from 'node:module';
import { setImmediate } from 'node:timers/promises';

const [work, profiler, outputPath] = process.argv.slice(2);
let nextId = 0;

/** @returns {Promise<(id: number) => unknown>} */
async function decoding() {
  const { Decoder, openVideo, packetsOf } = await import('../examples/av.mjs');
  const video = openVideo(work);
  const [decoder, packets] = [Decoder.createSync(video.stream, { threadCount: 1 }), [...packetsOf(video)]];
  // A stream lives only as long as its demuxer.
  process.on('exit', () => video.input.closeSync());
  return (id) => decoder.decodeAllSync(packets[id % packets.length]).forEach((picture) => picture.free());
}

/**
 * @param {Uint8Array} from
 * @param {Uint8Array} to
 * @param {number} width
 * @returns {void}
 */
function blur(from, to, width) {
  for (let at = width; at < from.length - width; at++)
    to[at] = (from[at - width] + from[at - 1] + 4 * from[at] + from[at + 1] + from[at + width]) >> 3;
}

/** @returns {() => void} */
function filtering() {
  const planes = [0, 1].map(() => new Uint8Array(1920 * 1080).map((_, at) => at * 31));
  return () => blur(planes[0], planes[1], 1920);
}

const bare = work === 'filter' ? filtering() : await decoding();
let step = bare;
if (profiler.startsWith('pprof:')) {
  const [, folder, frequency] = profiler.split(':');
  createRequire(import.meta.url)(folder).time.start({ intervalMicros: Math.round(1e6 / Number(frequency)) });
} else if (profiler !== 'plain') {
  const { domain, startCapture } = await import('framescope');
  const frame = domain('bench').frames('frame');
  startCapture({ outputPath, stacks: profiler !== '0' && { frequency: Number(profiler) } });
  step = (id) => frame.run(id, () => bare(id));
}

process.on('message', async (/** @type {number} */ frames) => {
  let ms = 0;
  for (let left = frames; left > 0; left--) {
    const start = performance.now();
    step(nextId++);
    ms += performance.now() - start;
    await setImmediate();
  }
  process.send(ms);
});
