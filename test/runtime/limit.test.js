// The limit of real programs, and the screen that tells it. It needs two free cores.
import { spawn } from 'node:child_process';
import { availableParallelism } from 'node:os';
import { describe, expect, onTestFinished } from 'vitest';
import { trialCores } from '../../trials/cores.mjs';
import { makeCgroup } from '../support/cgroup.js';
import { burner } from '../support/planted.js';
import { CLI, expectBetween, test } from '../support/project.js';
import { need, needProgram } from '../support/tools.js';
import { linkLibraries, unchanged } from '../support/unchanged.js';

const BATCH = `const sharp = await load('sharp');
  const raw = { width: 640, height: 480, channels: 3 };
  const pixels = process.getBuiltinModule('crypto').randomBytes(3 * 640 * 480);
  const convert = () => sharp(pixels, { raw }).jpeg({ mozjpeg: true }).toBuffer();
  async function convertAll() {
    for (const end = performance.now() + 2000; performance.now() < end; ) await convert();
  }
  await Promise.all(Array.from({ length: Number(process.env.LANES ?? 1) }, convertAll));`;

function onCores(skip, count) {
  need(skip, availableParallelism() >= count, `${count} cores`);
  return ['taskset', '-c', trialCores().slice(0, count).join()];
}

const run = (project, words, source, env, ...flags) =>
  project.succeed(
    [...words, process.execPath, CLI, 'run', '-o', 'rec', ...flags, '--', ...unchanged(project, source)],
    env,
  );
const reportOf = async (...args) => JSON.parse((await run(...args, '--json')).stdout);

describe('a batch of sharp', () => {
  const batch = (project, words, env = {}) => (linkLibraries(project, 'sharp'), reportOf(project, words, BATCH, env));

  test('in turn names the function that waits', async ({ project, skip }) => {
    const { limit, summary, findings } = await batch(project, onCores(skip, 2));
    expect([limit, summary]).toMatchObject([
      { kind: 'concurrency', name: 'convertAll' },
      { scope: 'sharp:pipeline', cores: { allowed: 2 } },
    ]);
    expect(findings[0]).toMatchObject({ code: 'limit', gain: limit.gain });
    expectBetween(limit.gain, 1.2, 2);
  });

  test('with a small pool has a command that runs', async ({ project, skip }) => {
    const { limit, findings } = await batch(project, onCores(skip, 2), { LANES: '4', UV_THREADPOOL_SIZE: '1' });
    expect(limit.kind).toBe('pool');
    const command = findings[0].command.replace('framescope', `${process.execPath} ${CLI}`);
    expect((await project.succeed(['sh', '-c', `${command} --runs 1`])).stdout).toMatch(/whole run/);
  });

  test('on one core names the setting, and no more threads', async ({ project, skip }) => {
    const { limit, findings } = await batch(project, onCores(skip, 1), { LANES: '8' });
    expect(limit).toMatchObject({ kind: 'cores', name: 'sharp, jpeg' });
    expect(findings.map(({ advice }) => advice)).toContainEqual(expect.stringContaining('without `mozjpeg`'));
    expect(JSON.stringify(findings)).not.toMatch(/UV_THREADPOOL_SIZE|at once/);
  });

  test('under a quota says so', async ({ project, skip }) => {
    const group = makeCgroup(skip);
    project.write('quota', group.quota(0.5));
    await project.succeed(['cp', 'quota', group.quotaFile]);
    const { limit, summary } = await batch(project, group.prefix);
    expect([limit.kind, summary.cores.quota, limit.headline]).toEqual(['cores', 0.5, expect.stringContaining('quota')]);
  });

  test('beside busy neighbours says so', async ({ project, skip }) => {
    const [taskset, ...pinning] = onCores(skip, 2);
    const neighbours = [0, 1].map(() => spawn(taskset, [...pinning, 'sh', '-c', 'while :; do :; done']));
    onTestFinished(() => neighbours.forEach((each) => each.kill()));
    const { limit, summary } = await batch(project, [taskset, ...pinning]);
    expect([limit.kind, limit.headline]).toEqual(['cores', expect.stringContaining('other processes')]);
    expect(summary.cores.available).toBeLessThan(1.3);
  });
});

test.for([
  [
    'forks in turn',
    `const { spawnSync } = await load('node:child_process');
    function forkAll() { for (let job = 0; job < 5; job++) spawnSync(process.execPath, ['-e', 'for (const end = Date.now() + 400; Date.now() < end; );']); }
    forkAll();`,
    { kind: 'concurrency', name: 'forkAll' },
  ],
  [
    'spins',
    `function dither() { for (const end = Date.now() + 1500; Date.now() < end; ) for (let at = 0; at < 1e6; at++) globalThis.sum ^= at; } dither();`,
    { kind: 'thread', name: 'dither' },
  ],
  ['waits for timers', `for (let tick = 0; tick < 3; tick++) await delay(500);`, { kind: 'none' }],
  [
    'waits for a worker to end',
    `await once(new (await load('node:worker_threads')).Worker('setTimeout(() => {}, 1500)', { eval: true }), 'exit');`,
    { kind: 'waiting', headline: expect.stringContaining('a worker') },
  ],
  [
    'waits for a child',
    `await once((await load('node:child_process')).spawn('sleep', ['1.5']), 'exit');`,
    { kind: 'waiting', name: 'sleep' },
  ],
  [
    'waits for a server',
    `const http = await load('node:http');
    const server = (await load('node:net')).createServer((socket) => setTimeout(() => socket.end('HTTP/1.0 200 OK\\r\\n\\r\\nhello'), 300)).listen(0, '127.0.0.1').unref();
    await once(server, 'listening');
    for (let index = 0; index < 5; index++) await once((await once(http.get('http://127.0.0.1:' + server.address().port, { agent: false }), 'response'))[0].resume(), 'end');`,
    { kind: 'waiting', name: expect.stringMatching(/^GET 127\.0\.0\.1/) },
  ],
])('a program without frames that %s', async ([, source, expected], { project, skip }) => {
  expect((await reportOf(project, onCores(skip, 2), source, {})).limit).toMatchObject(expected);
});

test("a dependency's dependency is named with the package that calls it", async ({ project, skip }) => {
  project.write('node_modules/squeezer/index.js', `${burner('squeeze')} module.exports = squeeze;`);
  project.write(
    'node_modules/albums/index.js',
    `const squeeze = require('squeezer');
    exports.save = async () => { await null; for (const end = Date.now() + 1500; Date.now() < end; ) squeeze(1e7); };`,
  );
  const { limit } = await reportOf(project, onCores(skip, 2), `await (await load('albums')).save();`, {});
  expect(limit.evidence).toEqual(['Most of the CPU time goes to squeezer.', 'It is called by albums.']);
});

test("a spawned ffmpeg's threads and preset are named with their values", async ({ project, skip }) => {
  const args = '-v error -f lavfi -i testsrc2=s=1280x720:d=4 -c:v libx264 -preset slow -threads 1 -f null -'.split(' ');
  const source = `(await load('node:child_process')).execFileSync('${needProgram(skip, 'ffmpeg')}', ${JSON.stringify(args)});`;
  const { limit, findings } = await reportOf(project, onCores(skip, 2), source, {});
  expect(limit).toMatchObject({
    kind: 'thread',
    name: 'libx264',
    headline: expect.stringMatching(/^The limit is ffmpeg/),
  });
  expect(findings[0].advice).toMatch(/`-threads` is 1.*`-preset` is slow/);
});

describe('the screen', () => {
  const MANY_FAULTS = `const [{ domain }, long] = [await import('framescope'), 'a-long-name-'.repeat(8)];
    for (let scope = 0; scope < 6; scope++) {
      const frames = domain(long).frames(long + scope, { budgetMs: 5, labels: ['file'] });
      for (let id = 0; id < 12; id++) frames.run(id, () => (frames.label('file', long + id), spin(id % 4 === 3 ? 30 : 1)));
      frames.end();
    }`;

  test('has at most 24 lines of 100 columns, with its warnings', async ({ project }) => {
    const { stdout, stderr } = await run(project, [], MANY_FAULTS, { COLUMNS: '100' });
    const lines = (stdout + stderr).trimEnd().split('\n');
    expect(lines.reduce((sum, line) => sum + Math.max(1, Math.ceil(line.length / 100)), 0)).toBeLessThanOrEqual(24);
    expect(stdout).toMatch(/^1\. [^]*^More \(\d findings.*framescope report rec/m);
  });

  test.for([
    [{}, true],
    [{ NO_COLOR: '1' }, false],
  ])('on a terminal with %j, has bold: %s', async ([env, isBold], { project, skip }) => {
    await run(project, [], MANY_FAULTS, {});
    const unset = ['NO_COLOR', 'FORCE_COLOR', 'CI', 'NODE_DISABLE_COLORS'].flatMap((name) => ['-u', name]);
    const settings = Object.entries({ TERM: 'xterm-256color', ...env }).map((entry) => entry.join('='));
    const { stdout } = await project.succeed([
      'env',
      ...unset,
      ...settings,
      needProgram(skip, 'script'),
      '-qec',
      `${process.execPath} ${CLI} report rec`,
      '/dev/null',
    ]);
    expect([stdout.includes('\u001b[1m1. '), stdout.includes('\\u001b')]).toEqual([isBold, false]);
  });
});
