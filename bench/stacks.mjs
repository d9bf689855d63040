// What sampling stacks costs: in time beside its peers, in size, and at the start.
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { domain, startCapture, stopCapture } from 'framescope';
import { run, runNode } from '../scripts/run.mjs';
import { printSize, scratchFolder } from './measure.mjs';
import { compareSides } from './turns.mjs';

const FREQUENCY = 99;
const folder = scratchFolder();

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
    await compareSides(job, sides, folder);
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
