// What sampling costs beside the same work without any profiler. The cost has two parts, which are added:
//
// - How much longer a frame takes. A machine's speed drifts, so the processes take turns frame by frame. They are
//   started afresh several times, because a process keeps the luck of its memory's layout.
// - The CPU time of the profiler's own thread, while the process runs frames without a break.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { domain, startCapture, stopCapture } from 'framescope';
import { root, run, runNode } from '../scripts/run.mjs';
import { median, printRatio, printSize, scratchFolder, summarize } from './measure.mjs';

const [STARTS, ROUNDS, FRAMES_A_ROUND, UNBROKEN_FRAMES] = [10, 5, 48, 384];
// A frame that differs by more between the sides met a collection or another process, and is left out on both.
const DISTURBED = { share: 0.15, ms: 0.3 };
const FREQUENCY = 99;
const folder = scratchFolder();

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
 * @param {string} job
 * @param {Record<string, { profiler: string, execArgv?: string[], execPath?: string, atMost?: number }>} sides
 * @returns {Promise<void>}
 */
async function compareSides(job, sides) {
  const results = Object.entries(sides).map(([name, side]) => ({ name, ...side, pairs: [], shares: [] }));
  for (let start = 0; start < STARTS; start++) {
    const children = results.map(({ profiler, execArgv, execPath }) =>
      fork(join(root, 'bench/stacks-work.mjs'), [job, profiler, folder], { execArgv, execPath }),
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

/** @returns {Promise<void>} */
async function overhead() {
  const [clip, refuse, pprof] = ['clip.ivf', 'refuse-perf', 'node_modules/@datadog/pprof'].map((name) =>
    join(folder, name),
  );
  runNode('examples/encode.mjs', [clip, '--size', '1920x1080', '--frames', '48']);
  run('c++', ['-std=c++20', 'test/tools/refuse_perf.cc', '-o', refuse]);
  run('npm', ['install', '--silent', '--ignore-scripts', '--prefix', folder, '@datadog/pprof@5.20.1']);
  const cpuProf = ['--cpu-prof', `--cpu-prof-dir=${folder}`, `--cpu-prof-interval=${Math.round(1e6 / FREQUENCY)}`];
  const sides = {
    plain: { profiler: 'plain' },
    'without stacks': { profiler: '0' },
    'by perf_event_open': { profiler: String(FREQUENCY), atMost: 1.015 },
    'by timers': { profiler: String(FREQUENCY), execPath: refuse, execArgv: ['1', process.execPath], atMost: 1.015 },
    'node --cpu-prof': { profiler: 'plain', execArgv: cpuProf },
    '@datadog/pprof': { profiler: `pprof:${pprof}:${FREQUENCY}` },
  };
  for (const [title, job] of Object.entries({ 'dav1d, 1920x1080': clip, 'A filter in JavaScript': 'filter' })) {
    console.log(`${title}, at ${FREQUENCY} Hz`);
    await compareSides(job, sides);
  }
}

/**
 * An hour at 60 frames a second has 216,000 frames, and here they take 0.3 ms each. At 16 times the usual frequency,
 * they get as many samples as frames of 5 ms would.
 * @returns {Promise<void>}
 */
async function anHour() {
  const spinners = Array.from({ length: 200 }, (_, index) =>
    eval(`(function spinner${index}(ms) { for (const end = performance.now() + ms; performance.now() < end; ); })`),
  );
  const [frame, outputPath] = [domain('bench').frames('frame'), scratchFolder()];
  startCapture({ outputPath, history: 0, stacks: { frequency: 16 * FREQUENCY } });
  for (let id = 1; id <= 216_000; id++) {
    frame.run(id, () => spinners[(id * id) % 199](id % 100 === 0 ? 10 : 0.3));
    if (id % 10 === 0) await new Promise(setImmediate);
    if (id % 54_000 === 0) printSize(`Resident after ${id} frames`, process.memoryUsage.rss());
  }
  stopCapture();
  printSize('Its file, frames included', statSync(join(outputPath, readdirSync(outputPath)[0])).size, 50);
}

/** @returns {void} */
function starting() {
  for (const objects of [0, 1e7]) {
    const heap = Array.from({ length: objects }, (_, index) => ({ index }));
    const [withStacks, without] = [true, false].map((stacks) => {
      const start = performance.now();
      startCapture({ outputPath: folder, stacks });
      const ms = performance.now() - start;
      stopCapture();
      return ms.toFixed(1);
    });
    console.log(`startCapture beside ${heap.length} objects: ${withStacks} ms with stacks, ${without} ms without`);
  }
}

await overhead();
await anHour();
starting();
