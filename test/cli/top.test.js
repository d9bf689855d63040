import { expect, onTestFinished } from 'vitest';
import { CLI, expectBetween, scopeNamed, test } from '../support/project.js';
import { eventually, ownBoxes, startReady } from '../support/running.js';
import { needProgram } from '../support/tools.js';

const SERVICE = `
  startCapture({ outputPath: '.', fileName: 'out', keepSeconds: 30, stacks: true });
  const d = domain('media');
  const [decode, upload] = [d.frames('decode', { budgetMs: 60 }), d.frames('upload-to-a-bucket-with-a-very-long-name\\u001b[31m-日本語')];
  function sharpen() { for (const end = Date.now() + 120; Date.now() < end; ); }
  async function* source() { for (let id = 0; !fs.existsSync('enough'); id++) yield id; }
  upload.start(999);
  for await (const id of d.stage('work').input(source())) {
    decode.run(id, () => (id % 20 === 10 ? sharpen() : spin(1)));
    await upload.runAsync(id, () => delay(10));
    if (id === 40) print('ready');
  }`;

const startService = (project) => startReady(project, project.program(SERVICE), ownBoxes().env);

test('--once --json has the scopes, the stages, the slow frames and the open calls', async ({ project }) => {
  const { child } = await startService(project);
  const top = await project.cliJson('top', 'out.fscope', '--once', '--json');
  expect(top).toMatchObject({
    processes: [{ pid: child.pid, state: 'running' }],
    stages: [{ name: 'media:work' }],
    bottleneck: 'media:work',
    openCalls: [{ frame: 999, state: 'running' }],
  });
  const { perSecond, calls, p50, p99, late, trend } = scopeNamed(top, 'media:decode');
  expect(perSecond).toBeCloseTo((1e9 * calls) / top.lastNs);
  expectBetween(p50, 1e6, 60e6);
  expect([p99 > 60e6, late.calls >= 2, Math.max(...trend) >= 119e6]).toEqual([true, true, true]);
  const planted = top.slowFrames.filter(({ scope, frame }) => scope === 'media:decode' && frame % 20 === 10);
  expect(planted.map(({ frame }) => frame)).toEqual(planted.map(({ frame }) => frame).sort((a, b) => b - a));
  expect(planted.flatMap(({ functions }) => functions.map(({ name }) => name))).toContain('sharpen');
});

test('it has a call that ended just before it looked', async ({ project }) => {
  const source = `startCapture({ outputPath: '.', fileName: 'out' });
    import { execFileSync } from 'node:child_process';
    for (let id = 0; id < 3; id++) domain('m').frames('f').run(id, () => {});
    fs.writeSync(1, execFileSync(process.execPath, ['${CLI}', 'top', 'out.fscope', '--once', '--json']));`;
  expect((await project.evaluate(source)).scopes).toMatchObject([{ name: 'm:f', calls: 3 }]);
});

test('it shows a call that was longer than its stretch, and follows a restart under the same name', async ({
  project,
}) => {
  const source = `startCapture({ outputPath: '.', fileName: 'out', keepSeconds: 1 });
    if (fs.existsSync('again')) { domain('m').frames('f', { budgetMs: 10 }).run(7, () => sleep(1800)); print(process.pid); }`;
  await project.succeed(project.program(source));
  project.write('again', '');
  const pid = await project.evaluate(source);
  expect(await project.cliJson('top', 'out.fscope', '--once', '--json')).toMatchObject({
    processes: [{ pid, state: 'ended' }],
    scopes: [{ calls: 1, late: { calls: 1 } }],
    slowFrames: [{ frame: 7, cause: 'sleep' }],
  });
});

test('into a pipe it prints plain lines until the capture ends', async ({ project }) => {
  await startService(project);
  const { child, result } = await startReady(project, [process.execPath, CLI, 'top', '.']);
  child.stdout.once('data', () => project.write('enough', ''));
  const { status, stdout } = await result;
  expect([status, stdout.includes('\x1b')]).toEqual([0, false]);
  expect(
    stdout
      .match(/^Process \d+, (\w+)/gm)
      .map((line) => line.split(' ')[2])
      .join(),
  ).toMatch(/^(running,)+ended$/);
});

test.for([
  ['no capture in the state folder', [], 'There is no capture in'],
  ['a missing file', ['nowhere'], 'nowhere does not exist'],
  ['a CSV file', ['a.csv'], 'is no capture'],
])('%s is a clear error', async ([, args, words], { project }) => {
  project.write('a.csv', 'frame,elapsed\n1,2\n');
  const { status, stderr } = await project.run([process.execPath, CLI, 'top', ...args], {
    XDG_STATE_HOME: project.folder,
  });
  expect([status, stderr]).toEqual([1, expect.stringContaining(words)]);
});

test('in a real terminal it follows the size, and gives the terminal back', async ({ project, skip }) => {
  needProgram(skip, 'tmux');
  await startService(project);
  const tmux = async (...args) =>
    (
      await project.succeed(['tmux', '-u', '-f', '/dev/null', '-S', project.path('tmux'), ...args], {
        LC_ALL: 'C.UTF-8',
      })
    ).stdout;
  const screenWith = (passes) => eventually(() => tmux('capture-pane', '-p'), passes);
  const modes = () => tmux('display-message', '-p', '#{alternate_on} #{cursor_flag} #{wrap_flag}');
  const TOP = `'${process.execPath}' '${CLI}' top .`;
  await tmux('new-session', '-d', '-x', '80', '-y', '24', 'env PS1="$ " sh');
  const server = Number(await tmux('display-message', '-p', '#{pid}'));
  onTestFinished(() => void process.kill(server));
  await tmux(
    'send-keys',
    `echo before; stty -g > first; ${TOP}; ended=$?; stty -g > second; echo after $ended`,
    'Enter',
  );

  const barsOf = (screen) => /^ {2}media:decode .*?([▁-█][ ▁-█]*[▁-█])/m.exec(screen)?.[1].length ?? 0;
  const narrow = await screenWith((screen) => /Open calls[^]*999/.test(screen) && barsOf(screen) > 0);
  for (const words of [
    'calls/s',
    'p50',
    'p99',
    'late',
    'The limit is the stage media:work',
    'Latest slow frames',
    'sharpen',
  ])
    expect(narrow).toContain(words);
  expect([await modes(), barsOf(narrow) <= 10]).toEqual(['1 0 0\n', true]);

  await tmux('resize-window', '-x', '200', '-y', '50');
  expect(await screenWith((screen) => barsOf(screen) > 20)).toContain('very-long-name');
  await tmux('resize-window', '-x', '80', '-y', '14');
  await screenWith((screen) => /^Process[^]*Open calls/.test(screen) && barsOf(screen) <= 10);

  await tmux('send-keys', 'q');
  expect(await screenWith((screen) => screen.includes('after 0'))).toMatch(/^before\nafter 0$/m);
  expect([await modes(), project.read('second')]).toEqual(['0 1 1\n', project.read('first')]);

  await tmux(
    'send-keys',
    `sh -c "echo \\$\\$ > pid; exec ${TOP}"; ended=$?; stty -g > second; echo killed $ended`,
    'Enter',
  );
  await screenWith((screen) => screen.includes('Open calls'));
  process.kill(Number(project.read('pid')), 'SIGTERM');
  await screenWith((screen) => /killed 143/.test(screen));
  expect([await modes(), project.read('second')]).toEqual(['0 1 1\n', project.read('first')]);
});
