// What `run` costs a program with many workers, children or functions, where each does next to nothing.
import { join } from 'node:path';
import { root } from '../scripts/run.mjs';
import { printRatio, printSize } from './measure.mjs';
import { cpuOf, cpuProf, plain, rolling, together, underRun, usageOf } from './together.mjs';

const ROUNDS = 4;
const work = (/** @type {string} */ name, /** @type {number} */ count) => [
  join(root, 'bench/many-work.mjs'),
  name,
  String(count),
];
const verdict = (/** @type {number} */ figure, /** @type {number} */ atMost) =>
  `at most ${atMost}: ${figure <= atMost ? 'met' : 'MISSED'}`;

for (const [title, name, count] of [
  ['200 empty workers, in turn', 'shortWorkers', 200],
  ['200 children: ffmpeg -version', 'shortChildren', 200],
  ['200 children: true', 'emptyChildren', 200],
  ['400,000 compiled functions', 'functions', 400_000],
]) {
  console.log(title);
  for (const [sideName, side, atMost] of [
    ['under run', underRun, 1.1],
    ['with a rolling capture', rolling],
    ['node --cpu-prof, as a peer', cpuProf],
  ])
    printRatio(sideName, 'alone', cpuOf(await together(work(name, count), [side, plain], ROUNDS)), {
      atMost,
      unit: 'ms',
    });
}

/** @type {(count: number) => Promise<{ percent: number, descriptors: number, boxBytes: number }>} what `run` adds */
async function ofIdleWorkers(count) {
  const sides = await Promise.all([underRun, plain].map((side) => usageOf(work('idleWorkers', count), side)));
  const [ours, theirs] = sides.map(({ printed }) => JSON.parse(printed));
  return { ...ours, percent: 100 * (ours.cores - theirs.cores), descriptors: ours.descriptors - theirs.descriptors };
}

for (const count of [0, 100]) {
  const { percent } = await ofIdleWorkers(count);
  console.log(`${count} idle workers: ${percent.toFixed(2)}% of a core, ${verdict(percent, 0.5)}`);
}
const { descriptors } = await ofIdleWorkers(32);
console.log(`32 workers: ${descriptors} descriptors, ${verdict(descriptors, 93)}`);
printSize('300 workers, in /dev/shm', (await ofIdleWorkers(300)).boxBytes, 40);
