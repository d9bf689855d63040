// One side of bench/stacks.mjs. For each message it does a turn's work, and answers with the CPU time of all its threads.
//   node bench/stacks-work.mjs (CLIP | filter) (plain | FREQUENCY | pprof:PACKAGE:FREQUENCY) FOLDER
import { createRequire } from 'node:module';
import { setImmediate } from 'node:timers/promises';

const [work, profiler, outputPath] = process.argv.slice(2);
const FRAMES_A_TURN = 48;

/** @returns {Promise<(id: number) => void>} */
async function decoding() {
  const { Decoder, openVideo, packetsOf } = await import('../examples/av.mjs');
  const video = openVideo(work);
  const [decoder, packets] = [Decoder.createSync(video.stream, { threadCount: 1 }), [...packetsOf(video)]];
  // A stream lives only as long as its demuxer.
  process.on('exit', () => video.input.closeSync());
  return (id) => decoder.decodeAllSync(packets[id % packets.length]).forEach((picture) => picture.free());
}

/** @returns {(id: number) => void} a box blur of a 720p plane */
function filtering() {
  const [width, height] = [1280, 720];
  const [from, to] = [new Uint8Array(width * height).map((_, at) => at * 31), new Uint8Array(width * height)];
  const blurRow = (/** @type {number} */ start) => {
    for (let at = start + 1; at < start + width - 1; at++)
      to[at] = (from[at - width] + from[at - 1] + 4 * from[at] + from[at + 1] + from[at + width]) >> 3;
  };
  return () => {
    for (let row = 1; row < height - 1; row++) blurRow(row * width);
  };
}

const bare = work === 'filter' ? filtering() : await decoding();
let step = bare;
if (profiler.startsWith('pprof:')) {
  const [, folder, frequency] = profiler.split(':');
  createRequire(import.meta.url)(folder).time.start({ intervalMicros: Math.round(1e6 / Number(frequency)) });
} else if (profiler !== 'plain') {
  const { domain, startCapture } = await import('framescope');
  const frame = domain('bench').frames('frame');
  startCapture({ outputPath, stacks: { frequency: Number(profiler) } });
  step = (id) => frame.run(id, () => bare(id));
}

process.on('message', async () => {
  const before = process.cpuUsage();
  for (let id = 0; id < FRAMES_A_TURN; id++) {
    step(id);
    await setImmediate();
  }
  const { user, system } = process.cpuUsage(before);
  process.send((user + system) / FRAMES_A_TURN);
});
