// `report` on long recordings and on many scopes, and the wait for `run`'s screen.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { root, run } from '../scripts/run.mjs';
import {
  cli,
  msOfCommand,
  paired,
  printPeakMemory,
  printRatio,
  printSize,
  race,
  scratchFolder,
  summarize,
} from './measure.mjs';
import { writeServer } from './synthetic-server.mjs';

const folder = scratchFolder();

/**
 * Really records empty frames, as fast as they come.
 * @param {string} fileName
 * @param {number} scopes
 * @param {number} calls of each scope
 * @returns {string}
 */
function recordBurst(fileName, scopes, calls) {
  const program = `import { domain, startCapture } from 'framescope';
    const frames = Array.from({ length: ${scopes} }, (_, index) => domain('m').frames('s' + index));
    startCapture(${JSON.stringify({ outputPath: folder, fileName })});
    for (let id = 0; id < ${calls}; id++) for (const frame of frames) { frame.begin(id); frame.end(); }`;
  run(process.execPath, ['--input-type=module', '--eval', program]);
  return join(folder, `${fileName}.fscope`);
}

/** @type {(path: string, ...flags: string[]) => string[]} */
const report = (path, ...flags) => cli('report', path, '--json', ...flags);
/** @type {(frames: number, version?: 1 | 2) => string} */
const server = (frames, version = 2) => writeServer(join(folder, `${frames}-v${version}.fscope`), { frames, version });

const paced = server(4e6);
for (const [name, path] of Object.entries({
  '4M at 60 fps': paced,
  '4M at 60 fps, in format 1': server(4e6, 1),
  '4M in a burst': recordBurst('burst', 8, 5e5),
})) {
  const floor = [process.execPath, '--eval', 'zlib.crc32(fs.readFileSync(process.argv[1]))', path];
  printRatio(name, "the file's checksum, in Node", await race(report(path), floor, 5), { unit: 'ms' });
  printPeakMemory('The same', report(path), 400);
}

const day = server(4e7);
printRatio('40M, a day', '4M', await race(report(day), report(paced), 3), { atMost: 10, unit: 'ms' });
printPeakMemory('The same', report(day), 500);
const last = await race(report(day, '--last', '30s'), report(server(30 * 480)), 11);
printRatio('--last 30s of the day', 'a recording of 30 s', last, { atMost: 3, unit: 'ms' });

const [many, page] = [recordBurst('many', 4000, 20), join(folder, 'page.html')];
/** @returns {number} */
function msOfPage() {
  rmSync(page, { force: true });
  return msOfCommand(cli('report', many, '--html', page));
}
const shown = await paired(msOfPage, () => msOfCommand(report(many)), 5, 0);
printRatio('4,000 scopes, text and --html', '--json', shown, { atMost: 3, unit: 'ms' });
printSize('The page', statSync(page).size, 5);

/**
 * Really runs a program under `run`. The peak is that of the command alone, with its page.
 * @param {string} shape
 * @param {number} calls
 * @returns {Promise<{ screenMs: number, peakBytes: number, pageBytes: number }>}
 */
async function afterRun(shape, calls) {
  const output = join(folder, 'run');
  const program = [process.execPath, join(root, 'bench/synthetic-calls.mjs'), shape, String(calls)];
  const [node, ...args] = cli('run', '-o', output, '--', ...program);
  const printPeak = 'process.on("exit", () => console.log("peak", process.resourceUsage().maxRSS))';
  const child = spawn(node, ['--import', `data:text/javascript,${printPeak}`, ...args], {
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  let [endedMs, shownMs, peakBytes] = [NaN, NaN, NaN];
  createInterface(child.stdout).on('line', (line) => {
    if (line === 'ended') endedMs = performance.now();
    else if (line.startsWith('More')) shownMs = performance.now();
    else if (line.startsWith('peak ')) peakBytes = 1024 * Number(line.slice('peak '.length));
  });
  await once(child, 'close');
  const pageBytes = statSync(join(output, 'report.html')).size;
  rmSync(output, { recursive: true });
  return { screenMs: shownMs - endedMs, peakBytes, pageBytes };
}

const MOST_SCREEN_MS = 3000;
/** @type {(result: { peakBytes: number, pageBytes: number }) => void} */
const printSizes = ({ peakBytes, pageBytes }) => {
  printSize('The same, peak memory', peakBytes, 300);
  printSize('Its page', pageBytes, 5);
};
for (const shape of ['frames', 'journey', 'spans', 'requests']) {
  const short = await afterRun(shape, 1.2e6);
  const against = summarize([[short.screenMs, MOST_SCREEN_MS]]);
  printRatio(`1.2M calls of ${shape}, to the screen`, 'the target', against, { atMost: 1, unit: 'ms' });
  printSizes(short);
  // Serving so many would take a quarter of an hour.
  if (shape === 'requests') continue;
  const long = await afterRun(shape, 1.2e7);
  printRatio('12M of them', '1.2M', summarize([[long.screenMs, short.screenMs]]), { atMost: 10, unit: 'ms' });
  printSizes(long);
}
