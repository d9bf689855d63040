// What sampling costs, in the CPU time of all a process's threads, beside the same work without any profiler.
//
// A machine's speed drifts, so the processes take short turns, and each is stopped outside its own. They are started
// afresh several times, because a process keeps the luck of its memory's layout.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { domain, startCapture, stopCapture } from 'framescope';
import { root, run, runNode } from '../scripts/run.mjs';
import { printRatio, printSize, scratchFolder, summarize } from './measure.mjs';

const [STARTS, WARM_UP_TURNS, TURNS] = [6, 4, 12];
const FREQUENCY = 99;
const folder = scratchFolder();

/**
 * @param {string} work
 * @param {Record<string, { profiler: string, execArgv?: string[], execPath?: string }>} sides the first is the baseline
 * @returns {Promise<Record<string, number[]>>} microseconds a frame, in each turn
 */
async function takeTurns(work, sides) {
  const times = Object.fromEntries(Object.keys(sides).map((name) => [name, []]));
  for (let start = 0; start < STARTS; start++) {
    const children = Object.entries(sides).map(([name, { profiler, ...options }]) => ({
      name,
      child: fork(join(root, 'bench/stacks-work.mjs'), [work, profiler, folder], options),
    }));
    for (let turn = -WARM_UP_TURNS; turn < TURNS; turn++) {
      for (const { name, child } of turn % 2 === 0 ? children : children.toReversed()) {
        child.kill('SIGCONT');
        child.send('work');
        const [us] = await once(child, 'message');
        child.kill('SIGSTOP');
        if (turn >= 0) times[name].push(us);
      }
    }
    for (const { child } of children) child.kill('SIGKILL');
  }
  return times;
}

/** @returns {Promise<void>} */
async function overhead() {
  const [clip, refuse, pprof] = ['clip.ivf', 'refuse-perf', 'node_modules/@datadog/pprof'].map((name) => join(folder, name));
  runNode('examples/encode.mjs', [clip, '--size', '1920x1080', '--frames', '48']);
  run('c++', ['-std=c++20', 'test/tools/refuse_perf.cc', '-o', refuse]);
  run('npm', ['install', '--silent', '--ignore-scripts', '--prefix', folder, '@datadog/pprof@5.20.1']);
  const cpuProf = ['--cpu-prof', `--cpu-prof-dir=${folder}`, `--cpu-prof-interval=${Math.round(1e6 / FREQUENCY)}`];
  const sides = {
    plain: { profiler: 'plain' },
    'by perf_event_open': { profiler: String(FREQUENCY), atMost: 1.015 },
    'by timers': { profiler: String(FREQUENCY), execPath: refuse, execArgv: ['1', process.execPath], atMost: 1.015 },
    'node --cpu-prof': { profiler: 'plain', execArgv: cpuProf },
    '@datadog/pprof': { profiler: `pprof:${pprof}:${FREQUENCY}` },
  };
  for (const [title, work] of Object.entries({ 'dav1d, 1920x1080': clip, 'A filter in JavaScript': 'filter' })) {
    console.log(`${title}, at ${FREQUENCY} Hz`);
    const { plain, ...others } = await takeTurns(work, sides);
    for (const [name, times] of Object.entries(others)) {
      const pairs = times.map((us, turn) => [us, plain[turn]]);
      printRatio(name, 'no profiler', summarize(pairs), { atMost: sides[name].atMost, unit: 'µs' });
    }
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

await overhead();
await anHour();
