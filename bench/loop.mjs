// What watching the event loop adds to each of its turns, and what a span that awaits costs with its causes.
import { setImmediate } from 'node:timers/promises';
import { domain, startCapture, stopCapture } from 'framescope';
import { paired, printRatio } from './measure.mjs';

const TURNS = 5000;
const frame = domain('bench').frames('frame');

/**
 * @param {boolean} isRecorded
 * @param {() => Promise<unknown>} turn
 * @returns {Promise<number>}
 */
async function nsPerAsyncTurn(isRecorded, turn) {
  if (isRecorded) startCapture();
  // The first opens the counters.
  await turn();
  const start = performance.now();
  for (let count = 0; count < TURNS; count++) await turn();
  const ns = (1e6 * (performance.now() - start)) / TURNS;
  stopCapture();
  return ns;
}

/** @type {[string, () => Promise<unknown>][]} */
const CASES = [
  ['An empty turn of the loop', () => setImmediate()],
  ['A span around one', () => frame.runAsync(() => setImmediate())],
];
for (const [name, turn] of CASES) {
  const [recorded, plain] = [true, false].map((isRecorded) => () => nsPerAsyncTurn(isRecorded, turn));
  printRatio(name, 'without a capture', await paired(recorded, plain, 41));
}
