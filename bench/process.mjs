// The cost of a frame that counts all threads, as their number grows.
import { readdirSync } from 'node:fs';
import { domain, startCapture, stopCapture } from 'framescope';
import { loadBaseline, nsPerTurn, paired, printRatio, scratchFolder } from './measure.mjs';

const { openGroup, readGroup, startIdleThread } = loadBaseline();
const events = ['task-clock', 'page-faults', 'minor-faults', 'major-faults'];
const frame = domain('bench').frames('frame', { events, threads: 'process' });
openGroup();

/** @type {(count: number) => void} */
const frames = (count) => {
  for (let i = 0; i < count; i++) {
    frame.begin(i);
    frame.end();
  }
};

let added = 0;
for (const wanted of [1, 8, 64]) {
  for (; added < wanted; added++) startIdleThread();
  const threads = readdirSync('/proc/self/task').length;
  /** @type {(count: number) => void} */
  const reads = (count) => {
    for (let i = 0; i < 2 * threads * count; i++) readGroup();
  };
  startCapture({ outputPath: scratchFolder() });
  const result = await paired(
    () => nsPerTurn(frames, 200),
    () => nsPerTurn(reads, 200),
    31,
  );
  printRatio(`${wanted} beside Node's ${threads - wanted} threads`, 'two bare reads a thread', result);
  stopCapture();
}
