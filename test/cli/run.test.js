import { once } from 'node:events';
import { spawn } from 'node:child_process';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { codesOf, test } from '../support/project.js';
import { root } from '../support/tools.js';
import { callCounts, linkLibraries, runCommand, unchanged, underRun } from '../support/unchanged.js';

const THUMBNAILS = `const sharp = await load('sharp');
  for (let index = 0; index < 5; index++) await sharp({ create: { width: 8, height: 8, channels: 3, background: 'red' } }).png().toBuffer();`;
const NPM = { npm_config_local_prefix: undefined, npm_config_update_notifier: 'false' };

/** Presses Ctrl-C some time after the program has printed "ready". */
async function interrupted(project, command, afterMs = 0) {
  const [program, ...args] = runCommand('--json', '--', ...command);
  const child = spawn(program, args, { cwd: project.folder, detached: true, env: { ...process.env, ...NPM } });
  let stdout = '';
  child.stdout.on('data', (text) => (stdout += text));
  child.stderr.on(
    'data',
    (text) => String(text).includes('"ready"') && setTimeout(() => process.kill(-child.pid, 'SIGINT'), afterMs),
  );
  const [status] = await once(child, 'close');
  return { status, report: JSON.parse(stdout) };
}

test('without -o it makes a new folder each time, with the recording and the page', async ({ project }) => {
  linkLibraries(project, 'sharp');
  const command = unchanged(project, `${THUMBNAILS} print('mine');`);
  const results = await Promise.all([0, 1].map(() => project.cliOk('run', '--budget', '5000', '--', ...command)));
  const folders = results.map(({ stdout }) => /(\S+)\/report\.html/.exec(stdout)[1]);
  expect(new Set(folders).size).toBe(2);
  expect(results[0].stdout).toMatch(/^"mine"\n5 images in [^]*no frame was late/);
  expect(project.read(join(folders[0], 'report.html'))).toContain('sharp:pipeline');
  // The budget stays with the recording.
  expect((await project.report(folders[0])).scopes[0].late).toMatchObject({ budgetNs: 5e9 });
  const again = await project.cli('run', '-o', folders[0], '--', ...command);
  expect([again.status, again.stdout]).toEqual([1, '']);
});

test.for([
  ['a plain script', 'node app.mjs', ''],
  ['a script that sets NODE_OPTIONS', 'NODE_OPTIONS=--max-old-space-size=300 node app.mjs', ''],
  ['node-options in .npmrc', 'node app.mjs', 'node-options=--max-old-space-size=300'],
])('behind npm start, with %s, the program alone is recorded', async ([, start, npmrc], { project }) => {
  linkLibraries(project, 'sharp');
  unchanged(project, `${THUMBNAILS} fs.writeFileSync('env.json', JSON.stringify(process.env));`);
  project.write('package.json', JSON.stringify({ scripts: { start } }));
  project.write('.npmrc', npmrc);
  const report = await project.json(runCommand('--json', '--', 'npm', 'start'), NPM);
  expect([callCounts(report), report.processes.length]).toEqual([{ 'sharp:pipeline': 5 }, 1]);
  const { PATH, NODE_OPTIONS } = JSON.parse(project.read('env.json'));
  expect([PATH.includes('framescope-node'), NODE_OPTIONS.includes('=300')]).toEqual([
    false,
    `${start}${npmrc}`.includes('=300'),
  ]);
});

test('from a folder with spaces and quotes in its name, a shell script records each of its programs', async ({
  project,
}) => {
  const copy = project.path(`it's "here" $HOME`);
  await project.succeed(['mv', project.copyLibrary(), copy]);
  project.write('a.js', 'function work() {} work();');
  project.write('job.sh', '#!/bin/sh\nnode a.js\nNODE_OPTIONS= node a.js', 0o755);
  await project.succeed([
    'ln',
    '-s',
    ...['bindings', 'fastest-levenshtein'].map((name) => join(root, 'node_modules', name)),
    'node_modules',
  ]);
  const report = await project.json([
    process.execPath,
    join(copy, 'dist/cli.js'),
    'run',
    '--json',
    '--wrap',
    './a.js#work',
    '--',
    './job.sh',
  ]);
  expect([callCounts(report), report.processes.length]).toEqual([{ 'wrapped:work': 2 }, 2]);
});

test.for([
  ['without a handler', ['node', 'app.mjs'], ''],
  ['that shuts down slowly behind npm', ['npm', 'start'], `process.on('SIGINT', () => setTimeout(process.exit, 300));`],
])('Ctrl-C ends a server %s, and the report has every call', async ([, command, handler], { project }) => {
  linkLibraries(project, 'sharp');
  unchanged(project, `${handler} setInterval(() => {}, 1000); ${THUMBNAILS} print('ready');`);
  project.write('package.json', '{ "scripts": { "start": "node app.mjs" } }');
  const { status, report } = await interrupted(project, command);
  expect([status, callCounts(report)]).toEqual([130, { 'sharp:pipeline': 5 }]);
  expect(codesOf(report)).not.toContain('truncated');
});

test('Ctrl-C tells of a loop that is stuck', async ({ project }) => {
  const command = unchanged(project, `setTimeout(() => { print('ready'); for (;;); }, 50);`);
  expect(codesOf((await interrupted(project, command, 1200)).report)).toContain('stuck');
});

test('a signal to an idle loop makes no stall, though libuv forgets that it idled', async ({ project }) => {
  const program = `
    process.on('SIGUSR2', () => {});
    const signals = 'for i in 1 2 3 4 5; do sleep 0.2; kill -USR2 ' + process.pid + '; done &';
    process.getBuiltinModule('child_process').execSync(signals, { stdio: 'ignore' });
    await delay(1500);`;
  const { report } = await underRun(project, unchanged(project, program));
  expect(report.stalls.filter(({ cause, start }) => cause === 'sleep' && start > 200e6)).toEqual([]);
});

describe('without frames', () => {
  const SHARPEN = `function sharpen() { let sum = 0; for (const end = Date.now() + 150; Date.now() < end; ) for (let at = 0; at < 1e4; at++) sum += Math.sqrt(at); return sum; }`;

  test('it suggests a --wrap that works, for a function that is called again and again', async ({ project }) => {
    const command = unchanged(
      project,
      `${SHARPEN} function main() { for (let left = 3; left > 0; left--) sharpen(); } main();`,
    );
    const [, target] = /--wrap\s+'(.*)'/.exec((await project.cliOk('run', '--', ...command)).stdout);
    expect(callCounts((await underRun(project, command, '--wrap', target)).report)).toEqual({ 'wrapped:sharpen': 3 });
  });

  test('it suggests none that is called once', async ({ project }) => {
    const { report } = await underRun(project, unchanged(project, `${SHARPEN} sharpen();`));
    expect(report.remarks).toContain(
      'No frame was seen, so only the whole run was judged. To time a function, give --wrap.',
    );
  });

  test('it gives the stalls and the hottest functions, and does not take their culprit for a frame', async ({
    project,
  }) => {
    const source = `${SHARPEN} let left = 3;
      const timer = setInterval(() => (sharpen(), --left || clearInterval(timer)), 10);`;
    const { path } = await underRun(project, unchanged(project, source));
    const { stdout } = await project.cliOk('report', path);
    expect(stdout).toMatch(/^\d\. The event loop[^]*Longest stalls[^]*Hottest functions[^]*sharpen \(app\.mjs:\d+\)/m);
    expect(stdout).not.toContain('#');
  });
});

test('--every is kept in the recording, and --fail-late counts its missed ticks', async ({ project }) => {
  const source = `function send() {}
    function saveState() { spin(45); }
    setInterval(saveState, 250).unref();
    for (let tick = 0, start = performance.now(); tick < 150; tick++) (await delay(start + 20 * tick - performance.now()), send());`;
  const { report, path } = await underRun(
    project,
    unchanged(project, source),
    '--wrap',
    './app.mjs#send',
    '--every',
    '20',
  );
  expect(report.scopes[0].cadence).toMatchObject({ periodNs: 20e6, isDeclared: true });
  expect(report.scopes[0].cadence.missed).toBeGreaterThanOrEqual(5);
  const finding = report.findings.find(({ code, caller }) => code === 'cadence' && caller);
  expect(finding).toMatchObject({ function: { name: 'spin' }, caller: { name: 'saveState' } });
  const failing = await project.cli('report', path, '--fail-late', '1');
  expect([failing.status, failing.stderr]).toEqual([1, expect.stringMatching(/wrapped:send has \d+ missed ticks/)]);
  await project.cliOk('report', path, '--fail-late', '0', '--every', 'send=5000');
  expect((await project.cli('report', path, '--every', 'sned=20')).stderr).toMatch(/a period for "sned".*wrapped:send/);
});

test('our own visit to the pool is nothing that a batch kept waiting', async ({ project }) => {
  const source = `await Promise.all([fs.promises.stat('.'), fs.promises.stat('.'), delay(20)]);
    await Promise.all([fs.promises.stat('.'), fs.promises.stat('.')]);
    spin(400);`;
  const { report } = await underRun(project, unchanged(project, source));
  expect(report.stalls.filter(({ elapsed }) => elapsed > 400e6)).toMatchObject([{ keptWaiting: false }]);
});

test('loading the program is no stall to be told of, though its loop has turned before', async ({ project }) => {
  project.write('heavy.mjs', 'for (const end = Date.now() + 300; Date.now() < end; );');
  const { report } = await underRun(
    project,
    unchanged(project, `setTimeout(() => {}, 600); await import('./heavy.mjs');`),
  );
  expect(report.stalls[0]).toMatchObject({ keptWaiting: true, atStartup: true });
  expect(report.findings.filter(({ lostNs }) => lostNs > 250e6)).toEqual([]);
});

test("a program's failure, or a budget for no scope, still gives the report", async ({ project }) => {
  linkLibraries(project, 'sharp');
  const command = unchanged(project, `${THUMBNAILS} process.exitCode = Number(process.argv[2]);`);
  const failed = await project.cli('run', '--json', '--', ...command, '7');
  const misnamed = await project.cli('run', '--json', '--budget', 'pipelin=5', '--', ...command, '0');
  expect([failed, misnamed].map(({ status, stdout }) => [status, JSON.parse(stdout).scopes[0].calls])).toEqual([
    [7, 5],
    [2, 5],
  ]);
  expect(misnamed.stderr).toContain('sharp:pipeline');
});

test("it takes record's options for runs, events, stacks and keeping", async ({ project }) => {
  const command = project.program(`fs.appendFileSync('starts', '.');
    domain('m').frames('f').run(() => spin(20));`);
  const run = async (...flags) => {
    project.write('starts', '');
    const report = await project.cliJson('run', '--json', ...flags, '--', ...command);
    return { starts: project.read('starts').length, frequency: report.stacks.frequency, calls: callCounts(report) };
  };
  const inTwoPasses = ['--events', 'task-clock,page-faults', '--group-size', '1'];
  expect(await run('--runs', '2', '--frequency', '500', ...inTwoPasses)).toEqual({
    starts: 4,
    frequency: 500,
    calls: { 'm:f': 2 },
  });
  expect(await run('-o', 'kept', '--auto', '--stacks', '--keep', '1m')).toEqual({
    starts: 1,
    frequency: 99,
    calls: { 'm:f': 1 },
  });
  expect(statSync(project.path('kept/report.html')).mode & 0o777).toBe(0o600);
});

test('a later run that records nothing does not cost the report of the first', async ({ project }) => {
  linkLibraries(project, 'sharp');
  const cached = ['sh', '-c', 'test -e done || { "$@"; touch done; }', 'sh', ...unchanged(project, THUMBNAILS)];
  const { status, stdout, stderr } = await project.cli('run', '--runs', '2', '--json', '--', ...cached);
  expect([status, callCounts(JSON.parse(stdout))]).toEqual([1, { 'sharp:pipeline': 5 }]);
  expect(stderr).toContain('recorded nothing this time');
});

test('Ctrl-C while a leftover process is waited for still gives the report', async ({ project }) => {
  linkLibraries(project, 'sharp');
  const leftover = unchanged(
    project,
    `${THUMBNAILS}
    const shell = process.ppid;
    process.on('SIGINT', () => process.exit());
    fs.writeFileSync('started', '');
    while (fs.existsSync('/proc/' + shell)) await delay(5);
    print('ready');
    await delay(20_000);`,
  );
  const leaving = ['sh', '-c', '"$@" & while ! test -e started && kill -0 $!; do sleep 0.02; done', 'sh', ...leftover];
  const { status, report } = await interrupted(project, leaving);
  expect([status, callCounts(report)]).toEqual([130, { 'sharp:pipeline': 5 }]);
});

test.for([
  ['no-such-program', 1, /Cannot run no-such-program/],
  ['true', 1, /nothing was recorded\. It must start Node/],
  ['--events cylces true', 2, /cylces/],
])('%s gets a clear error, and leaves no folder', async ([words, expected, message], { project }) => {
  const { status, stderr } = await project.cli('run', ...words.split(' '));
  expect([status, project.list()]).toEqual([expected, ['node_modules']]);
  expect(stderr).toMatch(message);
});
