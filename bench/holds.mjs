// How long a look at the memory holds the program, beside a million live Buffers and as many holes between them.
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { startCapture, stopCapture } from 'framescope';
import { paired, printRatio, scratchFolder } from './measure.mjs';

setFlagsFromString('--expose-gc');
const [gc, outputPath] = [runInNewContext('gc'), scratchFolder()];
const made = Array.from({ length: 2e6 }, (_, index) => Buffer.allocUnsafeSlow(index % 200 === 1 ? 4000 : 200));
const kept = made.filter((_, index) => index % 2 === 0);
made.length = 0;
gc();

/** @returns {number} in microseconds. Memory moves meanwhile, so that each round looks at it. */
function longestTurn() {
  const ballast = Buffer.allocUnsafeSlow(2e8);
  // The first collection leaves work for the second, and that for its threads.
  gc();
  gc();
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 500);
  let [longestMs, last] = [0, performance.now()];
  for (let end = last + 1000, touched = 0; last < end; touched += 4096) {
    // The turns are long enough to make little garbage.
    for (let at = 0; at < 20_000; at++) ballast[(touched + at) % ballast.length] = 1;
    const now = performance.now();
    longestMs = Math.max(longestMs, now - last);
    last = now;
  }
  return 1000 * longestMs;
}

/** @returns {number} */
function whileRecording() {
  startCapture({ outputPath, stacks: true });
  const longest = longestTurn();
  stopCapture();
  return longest;
}

const result = await paired(whileRecording, longestTurn, 9, 1);
printRatio(`A second's longest turn, ${kept.length} Buffers`, 'no capture', result, { unit: 'µs' });
