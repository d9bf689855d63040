// What live readers cost the event loop of their host.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { setImmediate as turn } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { MeterProvider, MetricReader } from '@opentelemetry/sdk-metrics';
import * as framescope from 'framescope';
import { publishMetrics } from 'framescope/otel';
import { root } from '../scripts/run.mjs';
import { median, nsPerTurn, paired, printRatio } from './measure.mjs';
import { buildReleased, RELEASED } from './released.mjs';

const SECONDS = 20;
const entryIn = (/** @type {string} */ checkout) => pathToFileURL(join(checkout, 'dist/index.js')).href;
const checkouts = { today: root, [RELEASED]: buildReleased() };

/**
 * @param {typeof framescope} library
 * @param {number} count
 * @returns {import('framescope').Scope[]}
 */
function declareScopes({ domain }, count) {
  return Array.from({ length: count }, (_, index) => domain('bench').frames(`frame${index}`));
}

/**
 * @param {string} what
 * @param {() => void} eachSecond
 * @returns {Promise<void>}
 */
async function printLongestTurns(what, eachSecond) {
  const [scopes, longestMs] = [declareScopes(framescope, 64), []];
  for (let second = 0, id = 0; second < SECONDS; second++) {
    let longest = 0;
    for (let frame = 0, startMs = performance.now(); frame < 60; frame++, id++) {
      for (const scope of scopes) scope.run(id, () => undefined);
      if (frame === 30) setImmediate(eachSecond);
      for (
        let beforeMs = performance.now();
        beforeMs < startMs + ((frame + 1) * 1000) / 60;
        beforeMs = performance.now()
      ) {
        await turn();
        longest = Math.max(longest, performance.now() - beforeMs);
      }
    }
    longestMs.push(longest);
  }
  const [usual, most] = [median(longestMs), Math.max(...longestMs)].map((ms) => ms.toFixed(2));
  console.log(`${what.padEnd(50)}the longest turn of each second: ${usual} ms as a rule, ${most} ms at most`);
}

framescope.startCapture();
await printLongestTurns('64 scopes at 60 fps', () => undefined);
// The SDK's own collection is not ours to shorten, so only our callback is run, each second.
const meter = new MeterProvider({ readers: [new (class extends MetricReader {})()] }).getMeter('bench');
/** @type {(result: object) => unknown} */
let observe = () => undefined;
meter.addBatchObservableCallback = (callback) => (observe = callback);
const publishing = publishMetrics(meter);
await printLongestTurns('The same with publishMetrics (target: 2 ms)', () => observe({ observe: () => undefined }));
publishing[Symbol.dispose]();
framescope.stopCapture();

const readers = [];
for (const checkout of Object.values(checkouts)) {
  const library = await import(entryIn(checkout));
  library.startCapture();
  for (const scope of declareScopes(library, 400)) scope.run(0, () => undefined);
  readers.push(library.createReader());
}
const [ours, theirs] = readers.map((reader) => () => nsPerTurn(() => reader.read(), 1) / 1e6);
printRatio('read(), 400 scopes, nothing new', RELEASED, await paired(ours, theirs, 61, 10), {
  atMost: 0.05,
  unit: 'ms',
});

for (const [name, checkout] of Object.entries(checkouts)) {
  const program = `import { createReader, domain, startCapture } from ${JSON.stringify(entryIn(checkout))};
    startCapture();
    const scopes = Array.from({ length: 64 }, (_, index) => domain('bench').frames('frame' + index));
    for (let id = 0; id < 10000; id++) for (const scope of scopes) scope.run(id, () => {});
    await new Promise((resolve) => setTimeout(resolve, 500));
    const startMs = performance.now();
    createReader().read();
    console.log(Math.round(performance.now() - startMs) + ' ms, ' + Math.round(process.memoryUsage().heapUsed / 1e6) + ' MB of heap');`;
  const flags = name === 'today' ? ['--max-old-space-size=128'] : [];
  const figures = execFileSync(process.execPath, [...flags, '--input-type=module', '--eval', program], {
    encoding: 'utf8',
  });
  console.log(`The first read() of 64 full scopes, ${name}: ${figures.trim()}`);
}
