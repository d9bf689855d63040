// A command keeps its status and its files, whatever becomes of its output and its disk.
import { quote } from 'shlex';
import { expect } from 'vitest';
import { CLI, test } from '../support/project.js';
import { eventually, withSmallDisk } from '../support/running.js';
import { needProgram } from '../support/tools.js';
import { callCounts, runCommand } from '../support/unchanged.js';

const FRAMES = `const scope = domain('m').frames('f');
  for (let id = 0; id < 3; id++) scope.run(id, () => spin(15));`;

/** Descriptor 9 is a pipe whose reader has gone. */
const redirected = (command, redirection) => [
  'bash',
  '-c',
  `exec 9> >(:); wait $!; exec ${command.map(quote).join(' ')} ${redirection}`,
];

test.for([
  ['>&9', 7],
  ['>&9 2>&9', 7],
  ['>/dev/full', 0],
  ['>/dev/full 2>/dev/full', 7],
  ['>&- 2>&-', 7],
])("run %s has the page, and the program's status %i", async ([redirection, status], { project }) => {
  const command = runCommand('-o', 'out', '--', ...project.program(`${FRAMES} process.exitCode = ${status};`));
  expect((await project.run(redirected(command, redirection))).status).toBe(status);
  expect(project.read('out/report.html')).toContain('m:f');
});

test("after its terminal has hung up, run has the page and the program's status", async ({ project, skip }) => {
  const program = project.program(`${FRAMES}
    process.on('SIGHUP', () => process.exit(7));
    fs.writeFileSync('ready', '');
    await delay(60_000);`);
  // The program has no terminal, or its own Node would abort.
  const command = runCommand('-o', 'out', '--', 'sh', '-c', 'exec "$@" <&- >&- 2>&-', 'sh', ...program);
  const script = `trap 'kill -HUP $!' HUP; ${command.map(quote).join(' ')} & wait $!; wait $!; echo $? >status`;
  const { child } = project.start([needProgram(skip, 'script'), '-qc', script, '/dev/null'], { SHELL: '/bin/sh' });
  await eventually(project.list, (names) => names.includes('ready'));
  child.kill('SIGKILL');
  expect(await eventually(() => project.list().includes('status') && project.read('status'), Boolean)).toBe('7\n');
  expect(project.list('out')).toContain('report.html');
});

test('a gate fails though nobody reads it, and an export fails only if its output does', async ({ project }) => {
  const { path } = await project.record(FRAMES);
  const statusOf = async (words, redirection) =>
    (await project.run(redirected([process.execPath, CLI, ...words.split(' ')], redirection))).status;
  expect(await statusOf(`report ${path} --budget 1 --fail-late 0 --html page.html`, '>&9')).toBe(1);
  expect(project.list()).toContain('page.html');
  expect(await statusOf(`export ${path} --format frames`, '>&9')).toBe(0);
  expect(await statusOf(`export ${path} --format frames`, '>/dev/full')).toBe(1);
});

test.for([0, 7])('a disk that fills costs neither the report nor the status %i', async (status, { project, skip }) => {
  const program = project.program(`${FRAMES}
    const isSaved = () => fs.readdirSync('disk/out').some((name) => fs.readFileSync('disk/out/' + name).includes('"domain":"m"'));
    while (!isSaved()) await delay(20);
    await delay(300);
    failureOf(() => fs.writeFileSync('disk/filler', Buffer.alloc(2e6)));
    process.exitCode = ${status};`);
  const disk = await withSmallDisk(project, skip, 'disk', '1m');
  const result = await project.run([...disk, ...runCommand('--json', '-o', 'disk/out', '--', ...program)]);
  expect([result.status, callCounts(JSON.parse(result.stdout))]).toEqual([status, { 'm:f': 3 }]);
  expect(result.stderr).toMatch(/Cannot write disk\/out\/report\.html \(ENOSPC/);
});

test('a folder that can never be made is an error of a command, and a warning in a program', async ({ project }) => {
  const bounded = (command, env) => project.run(['timeout', '-s', 'KILL', '60', ...command], env);
  expect(await bounded(runCommand('-o', '/proc/x/y', '--', 'true'))).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('Cannot write to the folder /proc/x/y'),
  });
  const env = { HOME: '/proc', XDG_STATE_HOME: '', FRAMESCOPE_KEEP: '1m' };
  expect(await bounded([project.node, '--require', 'framescope/auto', '-p', '1 + 1'], env)).toMatchObject({
    status: 0,
    stdout: '2\n',
    stderr: expect.stringContaining('not-recorded'),
  });
});

/** Node's arguments with which packing the page's charts does this instead. Nothing else deflates. */
const failingPage = (project, statement) => [
  '--require',
  `./${project.write('fail.cjs', `require('node:zlib').deflateSync = () => { ${statement} };`)}`,
];

test.for([0, 7])('a page that throws costs neither the screen nor the status %i', async (status, { project }) => {
  const [node, ...words] = runCommand('-o', 'out', '--', ...project.program(`${FRAMES} process.exitCode = ${status};`));
  const result = await project.run([node, ...failingPage(project, "throw new RangeError('no room');"), ...words]);
  expect(result).toMatchObject({ status, stdout: expect.stringContaining('3 frames') });
  expect(result.stderr).toContain('Cannot make the page out/report.html (no room)');
  expect(project.list('out')).not.toContain('report.html');
});

test('a process that is killed over its page has printed all, to a slow reader too', async ({ project }) => {
  const rows = Array.from({ length: 3000 }, (_, row) => `s${row % 300},${row},${2 + (row % 7)}`);
  project.write('calls.csv', `scope,frame,elapsed_ms\n${rows.join('\n')}`);
  const command = [
    process.execPath,
    ...failingPage(project, "process.kill(process.pid, 'SIGKILL');"),
    CLI,
    ...'report calls.csv --json --budget s7=1 --fail-late 0 --html page.html'.split(' '),
  ];
  const { stdout, stderr } = await project.run(['sh', '-c', `${command.map(quote).join(' ')} | (sleep 2; cat)`]);
  expect(JSON.parse(stdout).scopes).toHaveLength(300);
  expect(stderr).toContain('s7 has 10 late frames');
  expect(project.list()).not.toContain('page.html');
});
