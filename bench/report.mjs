// `report` on long recordings and on many scopes, beside the first release.
import { rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { root, run } from '../scripts/run.mjs';
import { cliIn, msOfCommand, paired, printPeakMemory, printRatio, printSize, race, scratchFolder } from './measure.mjs';
import { buildReleased, RELEASED } from './released.mjs';
import { writeServer } from './synthetic-server.mjs';

const [folder, released] = [scratchFolder(), buildReleased()];

/**
 * Really records empty frames, as fast as they come.
 * @param {string} checkout whose library records
 * @param {string} fileName
 * @param {number} scopes
 * @param {number} calls of each scope
 * @returns {string}
 */
function recordBurst(checkout, fileName, scopes, calls) {
  const program = `import { domain, startCapture } from 'framescope';
    const frames = Array.from({ length: ${scopes} }, (_, index) => domain('m').frames('s' + index));
    startCapture(${JSON.stringify({ outputPath: folder, fileName })});
    for (let id = 0; id < ${calls}; id++) for (const frame of frames) { frame.begin(id); frame.end(); }`;
  run(process.execPath, ['--input-type=module', '--eval', program], { cwd: checkout });
  return join(folder, `${fileName}.fscope`);
}

/** @type {(path: string, ...flags: string[]) => string[]} */
const report = (path, ...flags) => cliIn(root, 'report', path, '--json', ...flags);
/** @type {(frames: number, version?: 1 | 2) => string} */
const server = (frames, version = 2) => writeServer(join(folder, `${frames}-v${version}.fscope`), { frames, version });

const paced = [server(4e6, 1), server(4e6)];
const bursts = [recordBurst(released, 'burst1', 8, 5e5), recordBurst(root, 'burst2', 8, 5e5)];
for (const [name, files] of Object.entries({ '4M at 60 fps': paced, '4M in a burst': bursts })) {
  const before = cliIn(released, 'report', files[0], '--json');
  for (const [index, path] of files.entries()) {
    printRatio(`${name}, version ${index + 1}`, RELEASED, await race(report(path), before, 5), {
      atMost: 0.33,
      unit: 'ms',
    });
    printPeakMemory('The same', report(path), 400);
  }
}

const day = server(4e7);
printRatio('40M, a day', '4M', await race(report(day), report(paced[1]), 3), { atMost: 10, unit: 'ms' });
printPeakMemory('The same', report(day), 500);
const last = await race(report(day, '--last', '30s'), report(server(30 * 480)), 11);
printRatio('--last 30s of the day', 'a recording of 30 s', last, { atMost: 3, unit: 'ms' });

const [many, page] = [recordBurst(root, 'many', 4000, 20), join(folder, 'page.html')];
/** @returns {number} */
function msOfPage() {
  rmSync(page, { force: true });
  return msOfCommand(cliIn(root, 'report', many, '--html', page));
}
const shown = await paired(msOfPage, () => msOfCommand(report(many)), 5, 0);
printRatio('4,000 scopes, text and --html', '--json', shown, { atMost: 3, unit: 'ms' });
printSize('The page', statSync(page).size, 5);
