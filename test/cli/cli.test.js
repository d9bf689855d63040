import { readFileSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { CLI, codesOf, test } from '../support/project.js';

const THREE_FRAMES = `const frame = domain('media').frames('decode', { fields: ['bytes'] });
  for (const ms of [1, 120, 2]) frame.run(ms, () => { frame.set('bytes', ms); sleep(ms); });`;

test('every command has --help with an example', async ({ project }) => {
  const commands = [...(await project.cliOk('--help')).stdout.matchAll(/^ {2}([a-z]+) /gm)]
    .map(([, name]) => name)
    .filter((name) => name !== 'help');
  expect(commands).toEqual(expect.arrayContaining(['record', 'report', 'export']));
  for (const command of commands)
    expect((await project.cliOk(command, '--help')).stdout).toContain(`$ framescope ${command}`);
});

test.for([
  'nonsense',
  'report',
  'record -o x --runs 0 true',
  'record -o x --events cylces true',
  'export x --format xml',
])('wrong usage exits with 2: %s', async (line, { project }) => {
  expect(await project.cli(...line.split(' '))).toMatchObject({
    status: 2,
    stdout: '',
    stderr: expect.stringContaining('error'),
  });
  expect(project.list()).toEqual(['node_modules']);
});

describe('record', () => {
  test("passes on the program's failure, and keeps what it recorded", async ({ project }) => {
    expect(
      (
        await project.cli(
          'record',
          '-o',
          'rec',
          '--runs',
          '3',
          '--',
          ...project.program(`${THREE_FRAMES} process.exit(7);`),
        )
      ).status,
    ).toBe(7);
    expect((await project.report('rec')).scopes[0]).toMatchObject({ calls: 3, runs: 1 });
  });

  test.for([
    ['no-such-program', 'it was not found'],
    ['true', 'must import framescope'],
  ])('explains %s', async ([command, text], { project }) => {
    expect(await project.cli('record', '-o', 'rec', '--', command)).toMatchObject({
      status: 1,
      stderr: expect.stringContaining(text),
    });
  });
});

test('report and export give the same calls, summed over runs', async ({ project }) => {
  const { path, scope, rows } = await project.record(THREE_FRAMES, '--runs', '2');
  expect(Object.keys(rows[0]).join()).toMatch(
    /^scope,run,pass,call,frame,thread,start,elapsed,task-clock,page-faults,context-switches,instructions,cycles,bytes/,
  );
  expect(rows.map(({ run, frame }) => [run, frame])).toEqual([
    [0, 1],
    [0, 120],
    [0, 2],
    [1, 1],
    [1, 120],
    [1, 2],
  ]);
  expect(scope).toMatchObject({
    calls: 6,
    runs: 2,
    metrics: { bytes: { count: 6, total: 246, mean: 41, min: 1, p50: 2, max: 120 } },
  });
  expect(scope.metrics.elapsed.max).toBe(Math.max(...rows.map(({ elapsed }) => elapsed)));
  expect((await project.cliOk('report', path)).stdout).toMatch(
    /media:decode: 6 calls in 2 runs[^]*Slowest frames\n.*\n +120 /,
  );
});

test('nothing is overwritten', async ({ project }) => {
  const { path } = await project.record(THREE_FRAMES);
  project.write('mine.csv', 'mine');
  for (const args of [
    ['export', path, '--format', 'frames', '-o', 'mine.csv'],
    ['record', '-o', path, '--', 'true'],
  ]) {
    expect(await project.cli(...args)).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('never overwrites'),
    });
  }
  expect([project.read('mine.csv'), project.list(path).length]).toEqual(['mine', 1]);
});

test('a bad recording gets an error that names the cause, and a cut-off one a warning', async ({ project }) => {
  const { path } = await project.record(THREE_FRAMES);
  const good = readFileSync(project.path(path, project.list(path)[0]));
  const changed = (at, byte) => Buffer.concat([good.subarray(0, at), Buffer.of(byte), good.subarray(at + 1)]);
  project.write('empty-folder/.keep', '');
  const cases = {
    'recording-missing': ['absent'],
    'recording-empty': [project.write('empty.fscope', ''), 'empty-folder'],
    'recording-foreign': [project.write('picture.fscope', Buffer.from('89504e470d0a1a0a', 'hex'))],
    'recording-damaged': [project.write('damaged.fscope', changed(60, good[60] ^ 1))],
    'recording-too-new': [project.write('new.fscope', changed(8, 99))],
  };
  for (const [code, paths] of Object.entries(cases)) {
    for (const bad of paths)
      expect(await project.cli('report', bad)).toMatchObject({
        status: 1,
        stdout: '',
        stderr: expect.stringContaining(`[${code}]`),
      });
  }
  const cut = await project.report(project.write('cut.fscope', good.subarray(0, -3)));
  expect([cut.scopes[0].calls, codesOf(cut)]).toEqual([3, ['truncated']]);
});

test('a reader of the warnings that leaves early does not change the exit status', async ({ project }) => {
  const side = project.write('side.csv', 'frame,elapsed,note\n0,1,text\n');
  const { child, result } = project.start([process.execPath, CLI, 'compare', side, side]);
  child.stderr.destroy();
  expect((await result).status).toBe(0);
});
