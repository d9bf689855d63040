// What recording adds to the real decode. A machine's speed drifts by more than that within a second, so
// two decoders take turns frame by frame, and only one of them is wrapped.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { createReader, domain, startCapture, stopCapture } from 'framescope';
import { Decoder, Demuxer, Encoder, Muxer, packetsOf } from '../examples/av.mjs';
import { runNode } from '../scripts/run.mjs';
import { loadBaseline, printRatio, scratchFolder, summarize } from './measure.mjs';
import { eachRights } from './rights.mjs';

const ROUNDS = 21;
const POLL_MS = 250;
// Where the two decodes of a frame differ by more, a collection or another process hit one, and both are left out.
const DISTURBED_MS = 0.3;
const outputPath = scratchFolder();
const frame = domain('bench').frames('decode');
// A stream lives only as long as its demuxer.
const keptInputs = [];

/** @typedef {(() => void)[]} Calls a decoder's call for each packet */

/**
 * @param {string} path
 * @returns {Calls}
 */
function callsFor(path) {
  const input = Demuxer.openSync(path);
  keptInputs.push(input);
  const stream = input.video() ?? input.audio();
  const decoder = Decoder.createSync(stream, { threadCount: 1 });
  return [...packetsOf({ input, stream })].map(
    (packet) => () => decoder.decodeAllSync(packet).forEach((picture) => picture.free()),
  );
}

/**
 * Twenty seconds of stereo noise as Opus, in frames of 20 ms.
 * @returns {Promise<string>}
 */
async function audioClip() {
  const input = Demuxer.openSync('anoisesrc=d=20:r=48000:c=pink:seed=1,aformat=flt:48000:stereo', { format: 'lavfi' });
  const source = { input, stream: input.audio() };
  const [decoder, encoder] = [Decoder.createSync(source.stream), Encoder.createSync('libopus', { bitrate: 96_000 })];
  const path = join(outputPath, 'audio.ogg');
  const output = await Muxer.open(path);
  const stream = output.addStream(encoder);
  for (const samples of [...[...packetsOf(source)].flatMap((packet) => decoder.decodeAllSync(packet)), null])
    for (const packet of await encoder.encodeAll(samples)) await output.writePacket(packet, stream);
  await output.close();
  return path;
}

/**
 * @param {string} size
 * @param {number} frames
 * @returns {string}
 */
function videoClip(size, frames) {
  const path = join(outputPath, `${size}.ivf`);
  runNode('examples/encode.mjs', [path, '--size', size, '--frames', String(frames)]);
  return path;
}

/**
 * Each decoder is the wrapped one, and goes first, equally often.
 * @param {Calls[]} decoders
 * @param {(id: number, decode: () => void) => void} wrap
 * @param {number} pollMs
 * @returns {Promise<number[]>} microseconds a frame, wrapped and plain
 */
async function round(decoders, wrap, pollMs) {
  const totals = [0, 0];
  let [pairs, pollAt] = [0, pollMs / 2];
  for (let turn = 0; turn < 4; turn++) {
    for (let id = 0; id < decoders[0].length; id++) {
      const ms = [0, 0];
      for (let step = 0; step < 2; step++) {
        const side = (step ^ id ^ turn) & 1;
        const decode = decoders[side ^ (turn >> 1)][id];
        const start = performance.now();
        if (side === 1) decode();
        else wrap(id, decode);
        ms[side] = performance.now() - start;
      }
      if (Math.abs(ms[0] - ms[1]) > DISTURBED_MS) continue;
      if (totals[0] > pollAt) {
        const start = performance.now();
        reader.read();
        ms[0] += performance.now() - start;
        pollAt += pollMs;
      }
      for (const side of [0, 1]) totals[side] += ms[side];
      pairs++;
    }
  }
  // node-av frees its objects only when the event loop turns.
  await setImmediate();
  return totals.map((total) => (1000 * total) / pairs);
}

/** @returns {number} */
function drainThreadMs() {
  const fileOf = (/** @type {string} */ tid, /** @type {string} */ name) =>
    readFileSync(`/proc/self/task/${tid}/${name}`, 'utf8');
  const drain = readdirSync('/proc/self/task').find((tid) => fileOf(tid, 'comm') === 'framescope\n');
  return Number.parseInt(fileOf(drain, 'schedstat')) / 1e6;
}

const reader = createReader();
const { readUsage } = loadBaseline();
/** @type {Record<string, (id: number, decode: () => void) => void>} */
const wraps = {
  frame: (id, decode) => frame.run(id, decode),
  bare: (_, decode) => [readUsage(), decode(), readUsage()],
};
const [small, large, audio] = [videoClip('640x360', 240), videoClip('1920x1080', 48), await audioClip()].map((path) => [
  callsFor(path),
  callsFor(path),
]);
const CASES = {
  root: [
    ['640x360', small, wraps.frame, Infinity, 1.005],
    ['Opus', audio, wraps.frame, Infinity, 1.02],
  ],
  unprivileged: [
    ['640x360', small, wraps.frame, Infinity, 1.005],
    ['  two bare getrusage() alone', small, wraps.bare, Infinity],
    [`  and a reader every ${POLL_MS} ms`, small, wraps.frame, POLL_MS],
    ['1920x1080', large, wraps.frame, Infinity, 1.005],
    ['Opus', audio, wraps.frame, Infinity],
  ],
  refused: [['640x360', small, wraps.frame, Infinity]],
};
for (const rights of eachRights()) {
  const start = performance.now();
  startCapture({ outputPath, level: 'single' });
  console.log(rights);
  for (const [name, decoders, wrap, pollMs, atMost] of CASES[rights]) {
    const pairs = [];
    while (pairs.length <= ROUNDS) pairs.push(await round(decoders, wrap, pollMs));
    printRatio(name, 'not wrapped', summarize(pairs.slice(1)), { atMost, unit: 'µs' });
  }
  console.log(`The drain thread used ${((100 * drainThreadMs()) / (performance.now() - start)).toFixed(2)}% of a core`);
  stopCapture();
}
