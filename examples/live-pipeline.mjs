// A live pipeline at 30 frames a second: ffmpeg makes pictures, two workers blur them, and ffmpeg encodes them.
//   framescope record -o rec -- node examples/live-pipeline.mjs [--variant spike|gc|sleep|overload|drop] [--seconds 4]
// spike: one picture gets far more blurring.
// gc: a worker that holds a large heap collects it.
// sleep: a worker runs a program and waits for it.
// overload: every picture takes longer than two workers can afford.
// drop: some pictures are lost after the filter.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { parseArgs } from 'node:util';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { isMainThread, parentPort, Worker, workerData } from 'node:worker_threads';
import { domain, nameThread } from 'framescope';

const FAULTS = ['spike', 'gc', 'sleep', 'overload', 'drop'];
const { values } = parseArgs({ options: { variant: { type: 'string' }, seconds: { type: 'string', default: '4' } } });
const [WIDTH, HEIGHT, FAULTY_FRAME] = [320, 240, 37];
const RAW = ['-f', 'rawvideo', '-pix_fmt', 'gray'];

const live = domain('live');
const [capture, filter, encode] = [live.range('capture'), live.frames('filter'), live.frames('encode')];
live.journey('video', { steps: ['capture', 'filter', 'encode'], budgetMs: 100 });

/**
 * Blurs once, and then for as long as it is told to.
 * @param {Uint8Array} pixels
 * @param {number} ms
 * @returns {void}
 */
function blur(pixels, ms = 0) {
  const end = performance.now() + ms;
  do {
    for (let at = WIDTH; at < pixels.length - WIDTH; at++)
      pixels[at] = (pixels[at - 1] + pixels[at + 1] + pixels[at - WIDTH] + pixels[at + WIDTH]) >> 2;
  } while (performance.now() < end);
}

/** @returns {void} */
function filterPictures() {
  nameThread('filter', { index: workerData });
  if (values.variant === 'gc' && workerData === FAULTY_FRAME % 2)
    globalThis.cache = Array.from({ length: 3e6 }, (_, key) => ({ key, list: [key] }));
  setFlagsFromString('--expose-gc');
  const faults = {
    spike: (/** @type {Uint8Array} */ pixels) => blur(pixels, 300),
    gc: runInNewContext('() => gc()'),
    sleep: () => execFileSync('sleep', ['0.3']),
  };
  parentPort.on('message', ({ id, pixels }) => {
    filter.run(id, () => {
      blur(pixels, values.variant === 'overload' ? 80 : 0);
      if (id === FAULTY_FRAME) faults[values.variant]?.(pixels);
    });
    parentPort.postMessage({ id, pixels }, [pixels.buffer]);
  });
  parentPort.postMessage('ready');
}

/**
 * @param {...string} args
 * @returns {import('node:child_process').ChildProcess}
 */
const ffmpeg = (...args) => spawn('ffmpeg', ['-v', 'error', ...args], { stdio: ['pipe', 'pipe', 'inherit'] });

/** @returns {Promise<void>} */
async function runPipeline() {
  const encoder = ffmpeg(...RAW, '-s', `${WIDTH}x${HEIGHT}`, '-r', '30', '-i', '-', '-c:v', 'mpeg4', '-f', 'null', '-');
  const workers = [0, 1].map(
    (index) => new Worker(new URL(import.meta.url), { argv: process.argv.slice(2), workerData: index }),
  );
  await Promise.all(workers.map((worker) => once(worker, 'message')));

  // The workers may finish out of turn, and the encoder needs the pictures in order.
  const filtered = new Map();
  let [captured, written, hasEnded] = [0, 0, false];
  const writeInOrder = () => {
    for (; filtered.has(written); filtered.delete(written++)) {
      if (values.variant === 'drop' && written % 25 === 12) continue;
      const span = encode.start(written);
      encoder.stdin.write(filtered.get(written), () => span.end());
    }
    if (hasEnded && written === captured) encoder.stdin.end();
  };
  for (const worker of workers) worker.on('message', ({ id, pixels }) => (filtered.set(id, pixels), writeInOrder()));

  const camera = ffmpeg(
    '-f',
    'lavfi',
    '-i',
    `testsrc2=s=${WIDTH}x${HEIGHT}:r=30:d=${Number(values.seconds)},realtime`,
    ...RAW,
    '-',
  );
  camera.stdout.on('readable', () => {
    for (let picture; (picture = camera.stdout.read(WIDTH * HEIGHT)); captured++) {
      const pixels = Uint8Array.from(picture);
      capture.mark(captured);
      workers[captured % workers.length].postMessage({ id: captured, pixels }, [pixels.buffer]);
    }
  });
  await once(camera.stdout, 'end');
  hasEnded = true;
  writeInOrder();
  await once(encoder, 'exit');
  await Promise.all(workers.map((worker) => worker.terminate()));
}

if (![undefined, ...FAULTS].includes(values.variant)) throw new Error(`--variant is one of ${FAULTS.join(', ')}.`);
if (isMainThread) await runPipeline();
else filterPictures();
