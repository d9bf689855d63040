// What a profiler costs beside the same work without any. The cost has two parts, which are added:
//
// - How much longer a frame takes. A machine's speed drifts, so the processes take turns frame by frame. They are
//   started afresh several times, because a process keeps the luck of its memory's layout.
// - The CPU time of the profiler's own thread, while the process runs frames without a break.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from '../scripts/run.mjs';
import { median, printRatio, summarize } from './measure.mjs';

const [STARTS, ROUNDS, FRAMES_A_ROUND, UNBROKEN_FRAMES] = [10, 5, 48, 384];
// A frame that differs by more between the sides met a collection or another process, and is left out on both.
const DISTURBED = { share: 0.15, ms: 0.3 };

/** @typedef {import('node:child_process').ChildProcess} Child */

/**
 * @param {Child} child
 * @param {number} frames
 * @returns {Promise<number>} milliseconds
 */
async function work(child, frames) {
  child.send(frames);
  return (await once(child, 'message'))[0];
}

/**
 * @param {Child} child
 * @returns {Promise<number>} the CPU time of its profiler's thread, as a share of its frames' time
 */
async function shareOfProfiler(child) {
  const tasks = `/proc/${child.pid}/task`;
  const usedMs = () =>
    readdirSync(tasks)
      .filter((tid) => /^(framescope|v8:Prof)/.test(readFileSync(`${tasks}/${tid}/comm`, 'utf8')))
      .reduce((ms, tid) => ms + Number.parseInt(readFileSync(`${tasks}/${tid}/schedstat`, 'utf8')) / 1e6, 0);
  const before = usedMs();
  const ms = await work(child, UNBROKEN_FRAMES);
  return (usedMs() - before) / ms;
}

/**
 * @param {Child[]} children the first is the baseline
 * @returns {Promise<number[][]>} for each child, its mean frame and the baseline's, in microseconds
 */
async function takeTurns(children) {
  const frames = [];
  for (let frame = 0; frame < FRAMES_A_ROUND; frame++) {
    const ms = children.map(() => 0);
    // Each comes after every other about equally often.
    for (const index of [...children.keys()].sort(() => Math.random() - 0.5))
      ms[index] = await work(children[index], 1);
    frames.push(ms);
  }
  return children.map((_, index) => {
    const calm = frames.filter((ms) => Math.abs(ms[index] - ms[0]) < Math.max(DISTURBED.ms, DISTURBED.share * ms[0]));
    return [index, 0].map((side) => (1000 * calm.reduce((sum, ms) => sum + ms[side], 0)) / calm.length);
  });
}

/**
 * @param {string} job as bench/turns-work.mjs takes it
 * @param {Record<string, import('node:child_process').ForkOptions & { profiler: string, atMost?: number }>} sides
 * @param {string} folder for the recordings
 * @returns {Promise<void>}
 */
export async function compareSides(job, sides, folder) {
  const results = Object.entries(sides).map(([name, side]) => ({ name, ...side, pairs: [], shares: [] }));
  for (let start = 0; start < STARTS; start++) {
    const children = results.map(({ profiler, execArgv, execPath }) =>
      fork(join(root, 'bench/turns-work.mjs'), [job, profiler, folder], { execArgv, execPath }),
    );
    for (const child of children) await work(child, 2 * FRAMES_A_ROUND);
    for (const [index, child] of start % 3 === 0 ? [...children.entries()].slice(1) : [])
      results[index].shares.push(await shareOfProfiler(child));
    for (let round = 0; round < ROUNDS; round++)
      for (const [index, pair] of (await takeTurns(children)).entries()) results[index].pairs.push(pair);
    for (const child of children) child.kill();
  }
  const others = results.slice(1).map((result) => ({ ...result, share: median(result.shares) }));
  for (const { name, pairs, share, atMost } of others) {
    const withThreads = pairs.map(([ours, theirs]) => [ours * (1 + share), theirs]);
    printRatio(name, 'no profiler', summarize(withThreads), { atMost, unit: 'µs' });
    console.log(`  of which its own thread: ${(100 * share).toFixed(2)}%`);
  }
}
