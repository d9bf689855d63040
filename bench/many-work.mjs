// The programs of many.mjs. Each has many of something, and does next to nothing with each.
//   node bench/many-work.mjs NAME COUNT
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readlinkSync, statSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { runInThisContext } from 'node:vm';
import { Worker } from 'node:worker_threads';

const [name, count] = [process.argv[2], Number(process.argv[3])];
const IDLE_MS = 4000;

/** @returns {Promise<void>} It prints what the workers cost while nothing happens. */
async function idleWorkers() {
  const library = JSON.stringify(new URL('../dist/index.cjs', import.meta.url).pathname);
  const code = `require(${library}).domain('bench').frames('frame').run(0, () => {});
    require('node:worker_threads').parentPort.on('message', () => {}).postMessage('ready');`;
  for (let made = 0; made < count; made++) await once(new Worker(code, { eval: true }), 'message');
  // V8 tidies a new heap once, some seconds after it was last used.
  await delay(12_000);
  const before = process.cpuUsage();
  await delay(IDLE_MS);
  const { user, system } = process.cpuUsage(before);
  const files = readdirSync('/proc/self/fd')
    .map((fd) => `/proc/self/fd/${fd}`)
    .filter((path) => statSync(path, { throwIfNoEntry: false }));
  const box = files.find((path) => readlinkSync(path).includes('framescope-box-'));
  const boxBytes = box ? 512 * statSync(box).blocks : 0;
  console.log(JSON.stringify({ cores: (user + system) / 1000 / IDLE_MS, descriptors: files.length, boxBytes }));
  process.exit();
}

/** @returns {Promise<void>} */
async function shortWorkers() {
  for (let made = 0; made < count; made++) await once(new Worker('', { eval: true }), 'exit');
}

/** @type {(command: string, ...args: string[]) => () => Promise<void>} */
const children =
  (command, ...args) =>
  async () => {
    for (let made = 0; made < count; made++) await once(spawn(command, args, { stdio: 'ignore' }), 'exit');
  };

/** @returns {void} */
function functions() {
  const IN_SCRIPT = 1000;
  for (let first = 0; first < count; first += IN_SCRIPT) {
    const sources = Array.from(
      { length: IN_SCRIPT },
      (_, index) => `function f${first + index}(x) { return x + ${index}; }`,
    );
    for (const each of runInThisContext(`[${sources.join()}]`, `script${first}.js`)) each(1);
  }
}

await {
  idleWorkers,
  shortWorkers,
  shortChildren: children('ffmpeg', '-version'),
  emptyChildren: children('true'),
  functions,
}[name]();
