// `compare --json` on a million frames a side with four counters, beside pandas doing the same sums.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { domain, startCapture, stopCapture } from 'framescope';
import { root } from '../scripts/run.mjs';
import { msOfCommand, paired, printRatio, scratchFolder } from './measure.mjs';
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

/** @type {(sides: string[], ...flags: string[]) => string[]} */
const ours = (sides, ...flags) => [
  process.execPath,
  ...flags,
  join(root, 'dist/cli.js'),
  'compare',
  '--json',
  ...sides,
];
const [million, fiveMillion, halfMillion] = [1e6, 5e6, 5e5].map(csvSides);
const pandas = [python, join(root, 'bench/compare_with_pandas.py'), ...million];
/** @type {(subject: string[], baseline: string[], rounds: number) => Promise<import('./measure.mjs').Paired>} */
const race = (subject, baseline, rounds) =>
  paired(
    () => msOfCommand(subject),
    () => msOfCommand(baseline),
    rounds,
    0,
  );

printRatio('From CSV', 'pandas', await race(ours(million), pandas, 5), { atMost: 1, unit: 'ms' });
printRatio('From recordings', 'from CSV', await race(ours(recordings), ours(million), 5), { atMost: 1, unit: 'ms' });
printRatio('Five million frames', 'half a million', await race(ours(fiveMillion), ours(halfMillion), 1), {
  unit: 'ms',
});
const printPeak =
  'process.on("exit", () => console.error(`Peak memory from CSV: ${process.resourceUsage().maxRSS >> 10} MiB`))';
msOfCommand(ours(million, '--import', `data:text/javascript,${printPeak}`), { stdio: ['ignore', 'ignore', 'inherit'] });
