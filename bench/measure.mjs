// What the benchmarks share: interleaved rounds, and the table of ratios.
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { root } from '../scripts/run.mjs';

/** @returns {Record<string, () => void>} */
export function loadBaseline() {
  return createRequire(import.meta.url)('./build/Release/baseline.node');
}

/** @returns {string} a folder that is removed at exit */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'framescope-bench-'));
  process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/**
 * @param {number[]} values
 * @returns {number}
 */
export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/**
 * @param {(count: number) => unknown} loop
 * @param {number} count
 * @returns {number}
 */
export function nsPerTurn(loop, count) {
  const start = process.hrtime.bigint();
  loop(count);
  return Number(process.hrtime.bigint() - start) / count;
}

/** @typedef {{ subject: number, baseline: number, ratio: number, low: number, high: number }} Paired */

/**
 * The ratio is the median of the rounds' ratios; `low` and `high` are its 95% interval, by the sign test.
 * @param {number[][]} pairs each round's subject and baseline
 * @returns {Paired}
 */
export function summarize(pairs) {
  const ratios = pairs.map(([ours, theirs]) => ours / theirs).sort((a, b) => a - b);
  const tail = Math.max(0, Math.floor(pairs.length / 2 - 0.98 * Math.sqrt(pairs.length)));
  return {
    subject: median(pairs.map(([ours]) => ours)),
    baseline: median(pairs.map(([, theirs]) => theirs)),
    ratio: median(ratios),
    low: ratios[tail],
    high: ratios[pairs.length - 1 - tail],
  };
}

/**
 * Takes turns between two measurements, so that both meet the same noise.
 * @param {() => number | Promise<number>} subject
 * @param {() => number | Promise<number>} baseline
 * @param {number} rounds
 * @param {number} [warmups]
 * @returns {Promise<Paired>}
 */
export async function paired(subject, baseline, rounds, warmups = 3) {
  const pairs = [];
  for (let round = -warmups; round < rounds; round++) {
    const pair = round % 2 === 0 ? [await subject(), await baseline()] : [await baseline(), await subject()].reverse();
    if (round >= 0) pairs.push(pair);
  }
  return summarize(pairs);
}

/**
 * @param {string} name
 * @param {string} baselineName
 * @param {Paired} result
 * @param {{ atMost?: number, unit?: string }} [options]
 * @returns {void}
 */
export function printRatio(name, baselineName, { subject, baseline, ratio, low, high }, { atMost, unit = 'ns' } = {}) {
  const figure = (/** @type {number} */ value) =>
    `${value.toLocaleString('en', { maximumSignificantDigits: 3 })} ${unit}`.padStart(10);
  const target = atMost === undefined ? '' : `  at most ${atMost}×: ${ratio <= atMost ? 'met' : 'MISSED'}`;
  const range = `(${low.toFixed(3)} to ${high.toFixed(3)})`;
  console.log(
    `${name.padEnd(34)}${figure(subject)}  ${baselineName.padEnd(30)}${figure(baseline)}  ${ratio.toFixed(3).padStart(7)}× ${range}${target}`,
  );
}

/**
 * @param {...string} args
 * @returns {string[]}
 */
export function cli(...args) {
  return [process.execPath, join(root, 'dist/cli.js'), ...args];
}

/**
 * @param {string[]} subject
 * @param {string[]} baseline
 * @param {number} rounds
 * @returns {Promise<Paired>} in milliseconds
 */
export function race(subject, baseline, rounds) {
  return paired(
    () => msOfCommand(subject),
    () => msOfCommand(baseline),
    rounds,
    0,
  );
}

/**
 * @param {string} name
 * @param {string[]} command one that starts Node
 * @param {number} [atMost] megabytes
 * @returns {void}
 */
export function printPeakMemory(name, [node, ...args], atMost) {
  const printPeak = 'process.on("exit", () => console.error("peak", process.resourceUsage().maxRSS))';
  const { stderr } = spawnSync(node, ['--import', `data:text/javascript,${printPeak}`, ...args], {
    stdio: ['ignore', 'ignore', 'pipe'],
    encoding: 'utf8',
  });
  printSize(`${name}, peak memory`, 1024 * Number(/^peak (\d+)/m.exec(stderr)[1]), atMost);
}

/**
 * @param {string} name
 * @param {number} bytes
 * @param {number} [atMost] megabytes
 * @returns {void}
 */
export function printSize(name, bytes, atMost) {
  const target = atMost === undefined ? '' : `  at most ${atMost} MB: ${bytes <= 1e6 * atMost ? 'met' : 'MISSED'}`;
  console.log(`${name.padEnd(34)}${(bytes / 1e6).toPrecision(3).padStart(7)} MB${target}`);
}

/**
 * @param {string[]} command
 * @param {import('node:child_process').ExecFileSyncOptions} [options]
 * @returns {number}
 */
export function msOfCommand([program, ...args], options = {}) {
  const start = performance.now();
  execFileSync(program, args, { stdio: ['ignore', 'ignore', 'pipe'], ...options });
  return performance.now() - start;
}
