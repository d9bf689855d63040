// `compare --json` on a million frames a side with four counters, beside pandas doing the same sums.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { domain, startCapture, stopCapture } from 'framescope';
import { root } from '../scripts/run.mjs';
import { cli, printPeakMemory, printRatio, race, scratchFolder } from './measure.mjs';
import { syntheticCsv } from './synthetic.mjs';

const folder = scratchFolder();
const python = process.env.FRAMESCOPE_PYTHON ?? 'python3';
const frame = domain('bench').frames('frame', {
  events: ['task-clock', 'page-faults', 'minor-faults', 'major-faults'],
});

/**
 * @param {number} frames
 * @returns {string[]}
 */
function csvSides(frames) {
  return [1, 1.09].map((slowdown, side) => {
    const path = join(folder, `${frames}-${side}.csv`);
    writeFileSync(path, syntheticCsv(frames, side + 1, slowdown));
    return path;
  });
}

const recordings = [0, 1].map(() => {
  startCapture({ outputPath: folder });
  for (let id = 0; id < 1e6; id++) frame.run(id, () => {});
  return stopCapture().files[0];
});

/** @type {(sides: string[]) => string[]} */
const ours = (sides) => cli('compare', '--json', ...sides);
const [million, fiveMillion, halfMillion] = [1e6, 5e6, 5e5].map(csvSides);
const pandas = [python, join(root, 'bench/compare_with_pandas.py'), ...million];

printRatio('From CSV', 'pandas', await race(ours(million), pandas, 5), { atMost: 1, unit: 'ms' });
printRatio('From recordings', 'pandas on the CSV', await race(ours(recordings), pandas, 7), {
  atMost: 0.25,
  unit: 'ms',
});
printRatio('Five million frames', 'half a million', await race(ours(fiveMillion), ours(halfMillion), 1), {
  unit: 'ms',
});
printPeakMemory('From CSV', ours(million));
