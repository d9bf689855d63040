// What a way of recording costs a whole program. Both sides run at once on one core, so whatever slows one slows both.
import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { root } from '../scripts/run.mjs';
import { trialCores } from '../trials/cores.mjs';
import { scratchFolder, summarize } from './measure.mjs';

const folder = scratchFolder();
const preload = { real: join(root, 'dist/auto.cjs'), named: join(root, 'dist/auto.cjs') };

/** @typedef {(directory: string) => { env?: NodeJS.ProcessEnv, flags?: string[] }} Side what it adds to Node's start */
/** @typedef {{ cpuMs: number, elapsedMs: number, printed: string }} Usage */

/** @type {Side} */
export const plain = () => ({});

/** @type {(counting: object) => Side} as `record --auto` starts a program, without the command's own process */
export const preloaded = (counting) => (directory) => {
  const request = { directory, session: 'bench', run: 0, pass: 0, inPasses: false, auto: { preload, wraps: [] } };
  return {
    env: { NODE_OPTIONS: `--require ${preload.real}`, FRAMESCOPE_RECORD: JSON.stringify({ ...request, ...counting }) },
  };
};

export const underRun = preloaded({ stacks: { frequency: 99, allocations: true } });
export const rolling = preloaded({ keep: { ns: 60e9, bytes: 256e6 } });

/** @type {Side} Node's own profiler, at our frequency. It samples only the threads that run JavaScript. */
export const cpuProf = (directory) => ({
  flags: ['--cpu-prof', `--cpu-prof-dir=${directory}`, '--cpu-prof-interval=10101'],
});

/**
 * @param {string[]} args Node's
 * @param {Side} side
 * @param {string[]} [launcher] a command that starts Node
 * @returns {Promise<Usage>} of all its threads and children, from its start to its end
 */
export async function usageOf(args, side, launcher = []) {
  const directory = mkdtempSync(join(folder, 'recording-'));
  const { env: added, flags = [] } = side(directory);
  const command = [...launcher, process.execPath, ...flags, ...args];
  // Without variables such as NODE_EXTRA_CA_CERTS, which slow every start and would flatter us.
  const env = { PATH: process.env.PATH, TIMEFORMAT: '%3U %3S %3R', ...added };
  const { stdout, stderr } = await promisify(execFile)('bash', ['-c', 'time "$@"', 'bash', ...command], { env });
  rmSync(directory, { recursive: true });
  const [user, system, elapsed] = stderr.trim().split('\n').at(-1).split(' ').map(Number);
  return { cpuMs: 1000 * (user + system), elapsedMs: 1000 * elapsed, printed: stdout };
}

/**
 * Each of two cores has a pair of its own.
 * @param {string[]} args Node's
 * @param {Side[]} sides the subject and its baseline
 * @param {number} rounds
 * @returns {Promise<Usage[][]>}
 */
export async function together(args, sides, rounds) {
  const pairs = [];
  let started = 0;
  const onCore = async (/** @type {number} */ core) => {
    while (started++ < rounds)
      pairs.push(await Promise.all(sides.map((side) => usageOf(args, side, ['taskset', '-c', String(core)]))));
  };
  await Promise.all(trialCores().map(onCore));
  return pairs;
}

/** @type {(pairs: Usage[][]) => import('./measure.mjs').Paired} */
export const cpuOf = (pairs) => summarize(pairs.map((pair) => pair.map(({ cpuMs }) => cpuMs)));
