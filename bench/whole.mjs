// What users pay: whole programs under `run` and under the preload, beside the same programs alone.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { root } from '../scripts/run.mjs';
import { median, paired, printRatio, printSize, scratchFolder } from './measure.mjs';
import { cpuOf, cpuProf, plain, preloaded, rolling, together, underRun, usageOf } from './together.mjs';

const ROUNDS = 6;
const folder = scratchFolder();
const [photo, clip] = ['photo.jpg', 'clip.mp4'].map((name) => join(folder, name));
const make = (/** @type {string} */ words, /** @type {string} */ path) =>
  execFileSync('ffmpeg', [...`-v error -f lavfi -i ${words}`.split(' '), path]);
make('testsrc2=s=2400x1600,noise=alls=12 -frames:v 1 -q:v 3', photo);
make('testsrc2=s=1280x720:r=30,noise=alls=8:allf=t -t 24 -preset veryfast', clip);

const CASES = [
  ['under run', underRun, 1.02],
  ['with a rolling capture', rolling, 1.01],
  ['run --no-allocations', preloaded({ stacks: { frequency: 99, allocations: false } })],
  ['node --cpu-prof, as a peer', cpuProf],
];

/** @type {(args: string[], side: import('./together.mjs').Side, rounds: number) => Promise<import('./measure.mjs').Paired>} */
function elapsedInTurn(args, side, rounds) {
  const [ours, theirs] = [side, plain].map((each) => async () => (await usageOf(args, each)).elapsedMs);
  return paired(ours, theirs, rounds, 0);
}

for (const [title, ...args] of [
  ['A sharp batch', 'batch', photo],
  ['A node-av transcode', 'transcode', clip],
]) {
  console.log(title);
  const work = [join(root, 'bench/whole-work.mjs'), ...args];
  for (const [name, side, atMost] of CASES) {
    const pairs = await together(work, [side, plain], ROUNDS);
    printRatio(name, 'alone', cpuOf(pairs), { atMost, unit: 'ms' });
    printSize('  more memory at the peak', median(pairs.map(([ours, theirs]) => ours.printed - theirs.printed)));
  }
  printRatio('under run, elapsed on free cores', 'alone', await elapsedInTurn(work, underRun, ROUNDS), { unit: 'ms' });
}

console.log('An empty program, from its start to its end');
for (const [name, side] of CASES) printRatio(name, 'alone', await elapsedInTurn(['-e', ''], side, 30), { unit: 'ms' });
