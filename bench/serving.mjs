// What the preload costs a server, and an addon's cheap calls.
import { fork } from 'node:child_process';
import { pbkdf2Sync } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { get } from 'node:http';
import { join } from 'node:path';
import { root } from '../scripts/run.mjs';
import { median, nsPerTurn, printRatio, summarize } from './measure.mjs';

const [STARTS, ROUNDS, REQUESTS, WARM_UP_REQUESTS, CALLS] = [4, 12, 40, 4000, 20_000];
const HANDLER_NS = 5e6;

/** @typedef {{ child: import('node:child_process').ChildProcess, port: number }} Side */

/** @type {(side: Side, index: number) => Promise<unknown>} */
async function ask({ port }, index) {
  const [response] = await once(get(`http://127.0.0.1:${port}/photos/cat-${index}.jpg?w=640`), 'response');
  return response.toArray();
}

/** @type {(side: Side) => number} of all its threads */
function cpuMicroseconds({ child: { pid } }) {
  const usedNs = (/** @type {string} */ tid) =>
    Number.parseInt(readFileSync(`/proc/${pid}/task/${tid}/schedstat`, 'utf8'));
  return readdirSync(`/proc/${pid}/task`).reduce((sum, tid) => sum + usedNs(tid) / 1000, 0);
}

/**
 * Both sides get their requests at once, so that each is as busy as a loaded server.
 * @param {Side[]} sides
 * @param {number} requests
 * @returns {Promise<number[]>} each side's CPU time for a request
 */
async function load(sides, requests) {
  const before = sides.map(cpuMicroseconds);
  for (let index = 0; index < requests; index++) await Promise.all(sides.map((side) => ask(side, index)));
  return sides.map((side, place) => (cpuMicroseconds(side) - before[place]) / requests);
}

/** @type {(side: Side) => Promise<number>} nanoseconds for a call */
async function draw({ child }) {
  child.send(CALLS);
  return (1e6 * (await once(child, 'message'))[0]) / CALLS;
}

/**
 * @param {number} iterations of the handler's hash
 * @param {import('node:child_process').ForkOptions} options of the side that is held against a plain one
 * @param {...string} args
 * @returns {Promise<{ requests: number[][], calls: number[][] }>}
 */
async function againstPlain(iterations, options, ...args) {
  const [requests, calls, file] = [[], [], join(root, 'bench/served.mjs')];
  for (let start = 0; start < STARTS; start++) {
    const children = [fork(file, [String(iterations), ...args], options), fork(file, [String(iterations)])];
    const sides = await Promise.all(
      children.map(async (child) => ({ child, port: (await once(child, 'message'))[0] })),
    );
    await load(sides, WARM_UP_REQUESTS);
    for (let round = 0; round < ROUNDS; round++) requests.push(await load(sides, REQUESTS));
    for (let round = 0; round < 50; round++)
      calls.push(
        round % 2
          ? [await draw(sides[0]), await draw(sides[1])]
          : [await draw(sides[1]), await draw(sides[0])].reverse(),
      );
    for (const child of children) child.kill();
  }
  return { requests, calls };
}

/**
 * @param {import('node:child_process').ForkOptions} auto how to start a program under the preload
 * @returns {Promise<void>}
 */
export async function compareServers(auto) {
  const hash = (/** @type {number} */ count) => pbkdf2Sync('', 'salt', count, 32, 'sha256');
  const iterations = Math.round(HANDLER_NS / median(Array.from({ length: 9 }, () => nsPerTurn(hash, 20_000))));
  const [ours, peers] = [await againstPlain(iterations, auto), await againstPlain(iterations, {}, 'otel')];
  printRatio('A request of 5 ms, in CPU time', 'no profiler', summarize(ours.requests), { atMost: 1.02, unit: 'µs' });
  printRatio('The same under OpenTelemetry', 'no profiler', summarize(peers.requests), { unit: 'µs' });
  printRatio('fillRect of @napi-rs/canvas', 'no profiler', summarize(ours.calls), { atMost: 1.02 });
}
