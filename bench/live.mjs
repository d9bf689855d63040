// What live readers cost the event loop of their host.
import { execFileSync } from 'node:child_process';
import { setImmediate as turn } from 'node:timers/promises';
import { AggregationTemporality, MeterProvider, MetricReader } from '@opentelemetry/sdk-metrics';
import * as framescope from 'framescope';
import { publishMetrics } from 'framescope/otel';
import { root } from '../scripts/run.mjs';
import { median, paired, printRatio } from './measure.mjs';

const SECONDS = 20;

/**
 * @param {number} count
 * @returns {import('framescope').Scope[]}
 */
function declareScopes(count) {
  return Array.from({ length: count }, (_, index) => framescope.domain('bench').frames(`frame${index}`));
}

/**
 * @param {string} what
 * @param {() => void} eachSecond
 * @returns {Promise<void>}
 */
async function printLongestTurns(what, eachSecond) {
  const [scopes, longestMs] = [declareScopes(64), []];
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

/**
 * @param {() => unknown} read
 * @returns {() => Promise<number>} milliseconds
 */
function timed(read) {
  return async () => {
    const startMs = performance.now();
    await read();
    return performance.now() - startMs;
  };
}

framescope.startCapture();
const reader = framescope.createReader();
const peer = new (class extends MetricReader {})({
  aggregationTemporalitySelector: () => AggregationTemporality.DELTA,
});
const peerMeter = new MeterProvider({ readers: [peer] }).getMeter('bench');
for (const [index, scope] of declareScopes(400).entries()) {
  scope.run(0, () => undefined);
  peerMeter.createHistogram(`frame${index}`).record(1);
}
const [ours, theirs] = [() => reader.read(), () => peer.collect()].map(timed);
printRatio('read(), 400 scopes, nothing new', "OpenTelemetry's collect()", await paired(ours, theirs, 61, 10), {
  unit: 'ms',
});
framescope.stopCapture();

const program = `import { createReader, domain, startCapture } from 'framescope';
  startCapture();
  const scopes = Array.from({ length: 64 }, (_, index) => domain('bench').frames('frame' + index));
  for (let id = 0; id < 10000; id++) for (const scope of scopes) scope.run(id, () => {});
  await new Promise((resolve) => setTimeout(resolve, 500));
  const startMs = performance.now();
  createReader().read();
  console.log(Math.round(performance.now() - startMs) + ' ms, ' + Math.round(process.memoryUsage().heapUsed / 1e6) + ' MB of heap');`;
const figures = execFileSync(process.execPath, ['--max-old-space-size=128', '--input-type=module', '--eval', program], {
  cwd: root,
  encoding: 'utf8',
});
console.log(`The first read() of 64 full scopes: ${figures.trim()}`);
