// What users pay: whole programs under `run` and under the preload, beside the same programs alone.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { root } from '../scripts/run.mjs';
import { median, printRatio, printSize, scratchFolder, summarize } from './measure.mjs';
import { plain, preloaded, together, underRun } from './together.mjs';

const ROUNDS = 6;
const folder = scratchFolder();
const [photo, clip] = ['photo.jpg', 'clip.mp4'].map((name) => join(folder, name));
const make = (/** @type {string} */ words, /** @type {string} */ path) =>
  execFileSync('ffmpeg', [...`-v error -f lavfi -i ${words}`.split(' '), path]);
make('testsrc2=s=2400x1600,noise=alls=12 -frames:v 1 -q:v 3', photo);
make('testsrc2=s=1280x720:r=30,noise=alls=8:allf=t -t 24 -preset veryfast', clip);

const withoutAllocations = preloaded({ stacks: { frequency: 99, allocations: false } });
const CASES = [
  ['under run', underRun, 'alone', plain, 1.02],
  ['with a rolling capture', preloaded({ keep: { ns: 60e9, bytes: 256e6 } }), 'alone', plain, 1.01],
  ['with allocations sampled', underRun, 'run --no-allocations', withoutAllocations, 1.01],
];

for (const [title, ...args] of [
  ['A sharp batch', 'batch', photo],
  ['A node-av transcode', 'transcode', clip],
]) {
  console.log(title);
  const command = [process.execPath, join(root, 'bench/whole-work.mjs'), ...args];
  for (const [name, side, baselineName, baseline, atMost] of CASES) {
    const pairs = await together(command, [side, baseline], ROUNDS);
    const cpu = summarize(pairs.map((pair) => pair.map(({ cpuMs }) => cpuMs)));
    printRatio(name, baselineName, cpu, { atMost, unit: 'ms' });
    const added = median(pairs.map(([ours, theirs]) => Number(ours.printed) - Number(theirs.printed)));
    printSize('  more memory at the peak', added, baseline === plain ? undefined : 10);
  }
}
