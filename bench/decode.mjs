// What recording adds to the real decode. A machine's speed drifts by more than that within a second, so
// two decoders take turns frame by frame, and only one of them is wrapped.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createReader, domain, startCapture, stopCapture } from 'framescope';
import { Decoder, openVideo, packetsOf } from '../examples/av.mjs';
import { runNode } from '../scripts/run.mjs';
import { loadBaseline, printRatio, scratchFolder, summarize } from './measure.mjs';

const ROUNDS = 21;
const POLL_MS = 250;
const outputPath = scratchFolder();
const frame = domain('bench').frames('decode');

/** @typedef {(() => void)[]} Calls a decoder's call for each packet */

/**
 * @param {string} path
 * @returns {Calls}
 */
function callsFor(path) {
  const video = openVideo(path);
  const decoder = Decoder.createSync(video.stream, { threadCount: 1 });
  return [...packetsOf(video)].map(
    (packet) => () => decoder.decodeAllSync(packet).forEach((picture) => picture.free()),
  );
}

/**
 * Each decoder is the wrapped one, and goes first, equally often.
 * @param {Calls[]} decoders
 * @param {(id: number, decode: () => void) => void} wrap
 * @param {number} pollMs
 * @returns {number[]} microseconds a frame, wrapped and plain
 */
function round(decoders, wrap, pollMs) {
  const ms = [0, 0];
  let polls = 0;
  for (let turn = 0; turn < 4; turn++) {
    for (let step = 0; step < 2 * decoders[0].length; step++) {
      const id = step >> 1;
      const side = (step ^ id ^ turn) & 1;
      const decode = decoders[side ^ (turn >> 1)][id];
      const start = performance.now();
      if (side === 1) decode();
      else wrap(id, decode);
      if (side === 0 && ms[0] > (polls + 0.5) * pollMs && ++polls) reader.read();
      ms[side] += performance.now() - start;
    }
  }
  return ms.map((total) => (1000 * total) / (4 * decoders[0].length));
}

/** @returns {number} */
function drainThreadMs() {
  const fileOf = (/** @type {string} */ tid, /** @type {string} */ name) =>
    readFileSync(`/proc/self/task/${tid}/${name}`, 'utf8');
  const drain = readdirSync('/proc/self/task').find((tid) => fileOf(tid, 'comm') === 'framescope\n');
  return Number.parseInt(fileOf(drain, 'schedstat')) / 1e6;
}

const reader = createReader();
const { openGroup, readGroup } = loadBaseline();
openGroup();
/** @type {Record<string, (id: number, decode: () => void) => void>} */
const wraps = {
  frame: (id, decode) => frame.run(id, decode),
  bare: (_, decode) => [readGroup(), decode(), readGroup()],
};
for (const [size, frames] of [
  ['640x360', 240],
  ['1920x1080', 48],
]) {
  const path = join(outputPath, `${size}.ivf`);
  runNode('examples/encode.mjs', [path, '--size', size, '--frames', String(frames)]);
  const decoders = [callsFor(path), callsFor(path)];
  const start = performance.now();
  startCapture({ outputPath, level: 'single' });
  for (const [name, wrap, pollMs, atMost] of [
    [`${size}, every frame recorded`, wraps.frame, Infinity, 1.01],
    [`And a reader every ${POLL_MS} ms`, wraps.frame, POLL_MS, 1.01],
    ['Two bare group reads alone', wraps.bare, Infinity],
  ]) {
    const [, ...pairs] = Array.from({ length: 1 + ROUNDS }, () => round(decoders, wrap, pollMs));
    printRatio(name, 'not wrapped', summarize(pairs), { atMost, unit: 'µs' });
  }
  console.log(`The drain thread used ${((100 * drainThreadMs()) / (performance.now() - start)).toFixed(2)}% of a core`);
  stopCapture();
}
