// No command of ours prints or writes a secret of the command that it runs.
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { encodeBlock } from '../../lib/protocol/encode-blocks.ts';
import { blocksOf } from '../support/blocks.js';
import { parseCsv, test } from '../support/project.js';
import { needProgram, root } from '../support/tools.js';

const ARGUMENTS = ['-i', 'rtsp://admin:SECRET1@camera/live', '--any', 'SECRET2'];
const SHOWN = /rtsp:\/\/\*\*\*@camera\/live/;
const ONE_FRAME = `domain('m').frames('f').run(0, () => {});`;

/** The names and the contents of all that lies in a folder. `theirs` matches what another program wrote. */
function allIn(folder, theirs = /^$/) {
  return readdirSync(folder, { recursive: true })
    .map((name) => [name, join(folder, name)])
    .map(([name, path]) => name + (statSync(path).isFile() && !theirs.test(name) ? readFileSync(path, 'latin1') : ''))
    .join('\n');
}

const expectNoSecret = (...outputs) => expect(JSON.stringify(outputs).match(/.{0,80}SECRET.{0,20}/g)).toBeNull();

test('compare --exec', async ({ project }) => {
  const command = [...project.program(ONE_FRAME), ...ARGUMENTS].join(' ');
  const flags = ['--runs', '1', '-o', 'out', '--html', 'out/page.html', '--markdown'];
  expectNoSecret(await project.cliOk('compare', '--exec', command, command, ...flags), allIn(project.path('out')));
  expect(project.read('out/page.html')).toMatch(SHOWN);
});

test('profile', async ({ project, skip }) => {
  needProgram(skip, 'perf');
  const words = ['--tool', 'perf', '--pre=true SECRET3', '--', 'true', ...ARGUMENTS];
  const results = await Promise.all(
    [['--dry-run'], []].map((flags) => project.cliOk('profile', '-o', 'out', ...flags, ...words)),
  );
  expectNoSecret(results, allIn(project.path('out'), /\/(raw|reports)\/|tgz$/));
  expect(results[0].stdout).toMatch(SHOWN);
});

test('bench, whose rows can still be told apart', async ({ project }) => {
  project.write('clips/one', '');
  project.write('job', '#!/bin/sh\necho "Error: $* $ANY refused"; exit 1', 0o755);
  project.write(
    'bench.yaml',
    `inputs: [clips/one, 'rtsp://admin:SECRET1@camera/live']
jobs:
  - name: job
    command: ./job -i {input} -preset {speed} --any {any} --password {code}
    env: { ANY: '{other}' }
    parameters: { speed: slow, any: [SECRET2, SECRET3], code: 918273, other: SECRET4 }`,
  );
  const outputs = [await project.cliOk('bench', 'bench.yaml', '--dry-run'), await project.cli('bench', 'bench.yaml')];
  const files = allIn(project.path('results'), /log\.txt$/);
  expectNoSecret(outputs, files);
  expect(files).not.toContain('918273');
  const rows = parseCsv(project.read('results/bench/results.csv'));
  expect(rows.map(({ input, speed, any }) => `${input} ${speed} ${any}`)).toEqual([
    'clips/one slow *** (1)',
    'clips/one slow *** (2)',
    'rtsp://***@camera/live (2) slow *** (1)',
    'rtsp://***@camera/live (2) slow *** (2)',
  ]);
  expect(rows[0].error).toContain('Error: -i clips/one -preset slow --any *** --password *** *** refused');
});

test("a parameter that is masked in one place is no label, though a file's name has it", async ({ project }) => {
  project.write('bench.yaml', "jobs: [{ name: job, command: 'true --any {a} {a}.mp4', parameters: { a: SECRET1 } }]");
  await project.cliOk('bench', 'bench.yaml');
  expect(parseCsv(project.read('results/bench/results.csv'))).toMatchObject([
    { a: '*** (1)', id: expect.not.stringContaining('SECRET') },
  ]);
});

test.for([
  ['in the place of a program', ['run', '--', 'login SECRET']],
  ['in the place of a recording', ['compare', 'node a.js --any SECRET', 'node b.js']],
  ['with its flags taken for ours', ['run', '--any=SECRET', 'node']],
  ['in the place of a job', ['bench', 'bench.yaml']],
])('the error for a command %s', async ([, words], { project }) => {
  project.write('bench.yaml', 'jobs: [curl --any SECRET]');
  const result = await project.cli(...words);
  expectNoSecret(result);
  expect(result.stderr).toContain('***');
});

test('a recording that was masked by weaker rules', async ({ project }) => {
  const bytes = readFileSync(join(root, 'test/samples/v2-preload.fscope'));
  const { type, offset, payload } = blocksOf(bytes).find((block) => block.payload.includes('rtsp://***@camera/live'));
  for (let at; (at = payload.indexOf('***@camera/live')) >= 0;) payload.write('cam/live/SECRET', at);
  bytes.set(encodeBlock(type, payload), offset);
  writeFileSync(project.path('old.fscope'), bytes);
  const report = await project.report('old.fscope');
  expectNoSecret(report);
  expect(report.children[0].command.at(-1)).toBe('rtsp://cam/live/***');
});
