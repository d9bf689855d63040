import stringWidth from 'string-width';
import { expect } from 'vitest';
import { framesWith, writeCalls } from '../support/calls-csv.js';
import { CLI, test } from '../support/project.js';

const twoLate = (shared) => framesWith(100, (frame) => frame % 50 === 9 && { sleep: 60 }, shared);

test('one scope fits on a screen, and --all and --limit show more', async ({ project }) => {
  const { path } = await project.record(`const frame = domain('m').frames('f', { fields: ['n'] });
    for (let id = 0; id < 100; id++) frame.run(id, () => { frame.set('n', id); sleep(id === 9 ? 80 : 0); });`);
  const textOf = async (...flags) => (await project.cliOk('report', path, ...flags)).stdout;
  const [brief, all, longer] = await Promise.all([textOf(), textOf('--all'), textOf('--limit', '25')]);
  expect(brief).toMatch(/^1\. \d+ of 100 frames of m:f/m);
  expect(brief.split('\n').length).toBeLessThanOrEqual(56);
  for (const detail of [/Pearson/, /What if/i, /resident/]) {
    expect(brief).not.toMatch(detail);
    expect(all).toMatch(detail);
  }
  const listed = (text) => /Slowest frames\n.*\n((?:.+\n)+)/.exec(text)[1].split('\n').length - 1;
  expect([brief, longer].map(listed)).toEqual([10, 25]);
});

test('a healthy recording says that nothing stands out, and prints no r for few frames', async ({ project }) => {
  const calls = framesWith(19, (frame) => ({ cpu: frame / 10 })).map((call) => ({ ...call, loads: call.frame }));
  const { stdout } = await project.cliOk('report', writeCalls(project, calls), '--all');
  expect(stdout).toMatch(/^19 frames of f in 1.81 s, 10.5 a second\.\n\nNothing stands out\..*\nNot judged: /);
  expect(stdout).not.toContain('Pearson');
});

test('a notice is printed once for all scopes', async ({ project }) => {
  const { path } = await project.record(
    `for (const name of 'abcde') await domain('m').frames(name).runAsync(() => delay(1));`,
  );
  expect((await project.cliOk('report', path)).stdout.match(/became ready/g)).toHaveLength(1);
});

test.for([40, 60, 80])('the output fits a terminal of %i columns', async (columns, { project }) => {
  const path = writeCalls(project, twoLate({ scope: `${'長い'.repeat(30)}`, thread: 'x'.repeat(70) }));
  for (const words of [
    ['report', path, '--all', '--budget', '20'],
    ['compare', path, path, '--all'],
  ]) {
    const { stdout } = await project.succeed([process.execPath, CLI, ...words], { COLUMNS: String(columns) });
    expect(stdout.split('\n').filter((line) => stringWidth(line) > columns)).toEqual([]);
    expect(stdout).toContain('65.0 ms');
  }
});

test.for([
  [['--budget', '20', '--fail-late', '1.9'], 1, /f has 2 late frames, 2% of all/],
  [['--budget', '20', '--fail-late', '2'], 0, /^$/],
  [['--budget', 'f=65', '--fail-late', '0'], 0, /^$/],
  [['--fail-late', '1'], 2, /no frame has a budget/],
  [['--budget', 'g=20'], 2, /no such scope or journey/],
  [['--budget', '-1'], 2, /milliseconds above 0/],
  [['--journey', 'f'], 2, /at least two scopes/],
  [['--markdown', '--json'], 2, /cannot be used with/],
])('report %j', async ([flags, status, message], { project }) => {
  expect(await project.cli('report', writeCalls(project, twoLate()), ...flags)).toMatchObject({
    status,
    stderr: expect.stringMatching(message),
  });
});

test('names stay text in Markdown', async ({ project }) => {
  const name = 'a|b <img> *c* [d](e) `f` @someone #12';
  const path = writeCalls(project, twoLate({ scope: name, thread: name }));
  const { stdout } = await project.cliOk('report', path, '--markdown');
  const escaped = String.raw`a\|b \<img\> \*c\* \[d\](e) \`f\` @&#8203;someone \#&#8203;12`;
  expect(stdout).toMatch(/^1\. \*\*2 of 100 frames/m);
  expect(stdout).toContain(`### ${escaped}: 100 calls`);
  expect(stdout).toContain(`| 9 | ${escaped} | 900 ms | 65.0 ms | sleep |`);
  expect(stdout.replaceAll(escaped, '')).not.toContain('someone');
});

test('causes come back whole from the frames export', async ({ project }) => {
  const { path, scope } = await project.record(`const frame = domain('m').frames('f');
    for (let id = 0; id < 20; id++) await (id % 2 ? frame.run(id, () => sleep(id)) : frame.runAsync(id, () => delay(2)));`);
  await project.cliOk('export', path, '--format', 'frames', '-o', 'frames.csv');
  expect(scope.causes.sleep).toBeGreaterThan(50e6);
  expect((await project.report('frames.csv')).scopes[0].causes).toEqual(scope.causes);
});
