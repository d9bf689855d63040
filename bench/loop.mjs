// What watching the event loop adds to each of its turns, what a span costs with its links, and what following those adds to an `await`.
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

/** @type {(isRecorded: boolean, isInSpan: boolean) => Promise<number>} */
async function nsPerAwait(isRecorded, isInSpan) {
  const AWAITS = 20_000;
  const awaitOften = async () => {
    const start = performance.now();
    for (let count = 0; count < AWAITS; count++) await Promise.resolve(count);
    return (1e6 * (performance.now() - start)) / AWAITS;
  };
  if (isRecorded) startCapture();
  // A thread's first span sets the hooks.
  await frame.runAsync(() => setImmediate());
  const ns = await (isInSpan ? frame.runAsync(awaitOften) : awaitOften());
  stopCapture();
  return ns;
}

for (const isInSpan of [true, false]) {
  const [recorded, plain] = [true, false].map((isRecorded) => () => nsPerAwait(isRecorded, isInSpan));
  printRatio(`An await ${isInSpan ? 'in' : 'outside'} a span`, 'without a capture', await paired(recorded, plain, 41));
}
