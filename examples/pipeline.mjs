// Decodes, scales and encodes a video in three stages, and names the bottleneck while it runs.
//   node examples/pipeline.mjs FILE [--workers] [--slow decode|scale|encode] [--pace 10]
// The stages are Node streams, or with --workers threads on Atomics.wait. The scaler denoises first, which
// makes it the bottleneck. To plant another, --slow leaves that out and uses timers: each stage then takes at
// least --pace milliseconds a picture, and the slow one three times that.
import { once } from 'node:events';
import { Transform, Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { setTimeout as delay } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { isMainThread, Worker, workerData } from 'node:worker_threads';
import { createReader, domain, nameThread, startCapture } from 'framescope';
import { transcodeSteps } from './transcode-steps.mjs';

const NAMES = ['decode', 'scale', 'encode'];
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { workers: { type: 'boolean' }, slow: { type: 'string' }, pace: { type: 'string' } },
});
const paceMs = Number(values.pace ?? (values.slow ? 10 : 0));
const { packets, pictureBytes, open } = transcodeSteps(positionals[0], paceMs > 0 ? 'null' : 'nlmeans=r=5');

/**
 * @param {string} name
 * @returns {(item: unknown) => Promise<Buffer[]>}
 */
function pacedStep(name) {
  const step = open[name]();
  if (paceMs === 0) return async (item) => step(item);
  return async (item) => (await Promise.all([delay(paceMs * (name === values.slow ? 3 : 1)), step(item)]))[1];
}

/** @returns {Promise<void>} */
async function runAsStreams() {
  const transforms = NAMES.map((name) => {
    const step = pacedStep(name);
    const transform = new Transform({
      objectMode: true,
      highWaterMark: 1,
      transform(item, _, callback) {
        step(item).then((results) => {
          for (const result of results) this.push(result);
          callback();
        }, callback);
      },
      flush: (callback) => (name === 'encode' ? step(null).then(() => callback(), callback) : callback()),
    });
    return domain('media').stage(name).stream(transform);
  });
  await pipeline(packets, ...transforms, new Writable({ objectMode: true, write: (_, __, callback) => callback() }));
}

// A slot holds one picture. Its first word is the picture's size, or one of these.
const [EMPTY, END] = [0, -1];

/**
 * @param {number} index
 * @param {SharedArrayBuffer[]} slots
 * @param {Int32Array} ready
 * @returns {Promise<void>}
 */
async function runAsWorker(index, slots, ready) {
  nameThread(NAMES[index]);
  const [stage, step] = [domain('media').stage(NAMES[index]), pacedStep(NAMES[index])];
  const [input, output] = [slots[index - 1], slots[index]].map((slot) => slot && new Int32Array(slot, 0, 1));

  function* received() {
    while (stage.wait(() => Atomics.wait(input, 0, EMPTY)) && input[0] !== END) {
      const pixels = Buffer.from(Buffer.from(input.buffer, 4, input[0]));
      Atomics.store(input, 0, EMPTY);
      Atomics.notify(input, 0);
      yield pixels;
    }
  }
  function send(/** @type {Buffer | null} */ pixels) {
    // Also when there is room: a stage is timed from its first wait to its last.
    stage.wait(() => {
      for (let size; (size = Atomics.load(output, 0)) !== EMPTY;) Atomics.wait(output, 0, size);
    }, 'output');
    pixels?.copy(Buffer.from(output.buffer, 4));
    Atomics.store(output, 0, pixels?.length ?? END);
    Atomics.notify(output, 0);
  }

  // All begin together. Otherwise a stage would be starved for as long as the one before it takes to load.
  Atomics.add(ready, 0, 1);
  Atomics.notify(ready, 0);
  for (let count; (count = Atomics.load(ready, 0)) < NAMES.length;) Atomics.wait(ready, 0, count);

  for (const item of input ? received() : packets) {
    for (const result of await step(item)) if (output) send(result);
  }
  if (output) send(null);
  else await step(null);
}

if (isMainThread) {
  startCapture();
  const reader = createReader();
  const watch = setInterval(() => {
    const { metrics } = reader.read();
    const [busiest] = metrics.filter(({ name }) => name === 'busy').sort((a, b) => b.average - a.average);
    const stage = metrics.find(({ uid }) => uid === busiest?.parentUid);
    if (stage) console.log(`The busiest stage is ${stage.name}, at ${Math.round(100 * busiest.average)}%.`);
  }, 500);
  const slots = [0, 1].map(() => new SharedArrayBuffer(4 + pictureBytes));
  const ready = new Int32Array(new SharedArrayBuffer(4));
  const startWorker = (/** @type {number} */ index) =>
    new Worker(new URL(import.meta.url), { argv: process.argv.slice(2), workerData: { index, slots, ready } });
  await (values.workers ? Promise.all(NAMES.map((_, index) => once(startWorker(index), 'exit'))) : runAsStreams());
  clearInterval(watch);
} else {
  await runAsWorker(workerData.index, workerData.slots, workerData.ready);
}
