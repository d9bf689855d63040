import { once } from 'node:events';
import { describe, expect } from 'vitest';
import { CLI, codesOf, test } from '../support/project.js';

const RECORD_100 = `startCapture({ outputPath: '.', fileName: 'out' });
  const scope = domain().range('r');
  for (let id = 0; id < 100; id++) scope.run(id, () => {});`;

describe('the end of the program', () => {
  test.for([
    ['a normal exit', '', 0],
    ['process.exit()', 'process.exit(3);', 3],
    ['an uncaught error', `throw new Error('own');`, 1],
    ['an unhandled rejection', `Promise.reject(new Error('own'));`, 1],
  ])('%s flushes everything', async ([, ending, status], { project }) => {
    expect((await project.run(project.program(RECORD_100 + ending))).status).toBe(status);
    expect(await project.report('out.fscope')).toMatchObject({ scopes: [{ calls: 100 }], warnings: [] });
  });

  test('SIGKILL keeps what came before, although the event loop was blocked', async ({ project }) => {
    const { child, result } = project.start(project.program(`${RECORD_100} sleep(250); print('ready'); sleep(60000);`));
    await once(child.stdout, 'data');
    child.kill('SIGKILL');
    await result;
    const report = await project.report('out.fscope');
    expect([report.scopes[0].calls, codesOf(report)]).toEqual([100, ['truncated']]);
  });
});

test('a file that cannot grow stops the capture with one warning, and the program goes on', async ({ project }) => {
  const program = project.program(`${RECORD_100}
    sleep(250);
    for (let round = 0; round < 6; round++) { for (let id = 0; id < 50000; id++) scope.run(id, () => {}); sleep(60); }
    print(stopCapture());`);
  const { stdout, stderr } = await project.succeed(['prlimit', '--fsize=100000', ...program]);
  expect(stderr.match(/warning: the capture has stopped/g)).toHaveLength(1);
  expect(JSON.parse(stdout).failure).toContain('EFBIG');
  const report = await project.report('out.fscope');
  expect(codesOf(report)).toContain('truncated');
  expect(report.scopes[0].calls).toBeGreaterThanOrEqual(100);
});

test('a burst of 50,000 ranges loses none', async ({ project }) => {
  const { scope } = await project.record(
    `const scope = domain().range('r'); for (let id = 0; id < 50000; id++) { scope.begin(id); scope.end(); }`,
  );
  expect(scope).toMatchObject({ calls: 50_000, dropped: 0 });
});

test('workers and child processes are recorded, as one run', async ({ project }) => {
  const { scope, report } = await project.record(`
    import { execFileSync } from 'node:child_process';
    domain().frames('f').run(() => {});
    if (isMainThread && !process.argv[2]) { await inWorkers(2); execFileSync(process.execPath, [process.argv[1], 'child']); }`);
  expect(scope).toMatchObject({ calls: 4, runs: 1 });
  expect(report.processes).toHaveLength(2);
});

test('a worker that is already running joins a capture that starts later', async ({ project }) => {
  await project.succeed(
    project.program(`
    if (isMainThread) {
      const worker = startWorker();
      await once(worker, 'message');
      startCapture({ outputPath: '.', fileName: 'out' });
      worker.postMessage('go');
    } else {
      const scope = domain().frames('f');
      scope.run(1, () => {});
      parentPort.postMessage('ready');
      await once(parentPort, 'message');
      scope.run(2, () => {});
    }`),
  );
  expect((await project.rows('out.fscope')).map(({ frame }) => frame)).toEqual([2]);
});

test("under record, the program's own capture works and does not end the command's", async ({ project }) => {
  const { scope } = await project.record(`${RECORD_100} stopCapture(); scope.run(() => {});`);
  expect([scope.calls, (await project.report('out.fscope')).scopes[0].calls]).toEqual([101, 100]);
});

test('the file describes the program and the machine, and holds nothing of the environment', async ({ project }) => {
  const program = project.program(RECORD_100);
  await project.succeed([process.execPath, CLI, 'record', '-o', 'rec', '--', ...program, '--frames=100'], {
    SOME_SECRET: 'hunter2',
  });
  const { processes } = await project.report('rec');
  expect(processes).toMatchObject([
    {
      command: [...program, '--frames=100'],
      node: process.version,
      kernel: expect.stringMatching(/^\d/),
      cpu: expect.any(String),
    },
  ]);
  expect(project.read(`rec/${project.list('rec')[0]}`)).not.toMatch(/hunter2|SOME_SECRET/);
});

describe('starting and stopping', () => {
  test('a second start throws and leaves the first running; stopping when idle succeeds', async ({ project }) => {
    const [second, stopped, again] = await project.evaluate(
      `${RECORD_100} print([failureOf(() => startCapture()), stopCapture(), stopCapture()]);`,
    );
    expect(second.code).toBe('capture-running');
    expect([stopped, again]).toEqual([
      { files: [project.path('out.fscope')], dropped: 0 },
      { files: [], dropped: 0 },
    ]);
  });

  test('a name that is taken gets a timestamp, and the file stays', async ({ project }) => {
    project.write('out.fscope', 'mine');
    const { files } = await project.evaluate(`${RECORD_100} print(stopCapture());`);
    expect(files[0]).toMatch(/\/out-\d{8}T[\d.]+Z\.fscope$/);
    expect(project.read('out.fscope')).toBe('mine');
  });

  test('empty options take the state folder and a timestamp', async ({ project }) => {
    const { files } = await project.evaluate(`startCapture({ fileName: '' }); print(stopCapture());`, {
      XDG_STATE_HOME: project.path('state'),
    });
    expect(files[0].slice(project.folder.length)).toMatch(/^\/state\/framescope\/\d{8}T[\d.]+Z\.fscope$/);
  });

  test.for([
    [`{ outputPath: 'absent' }`, 'output-unwritable'],
    [`{ outputPath: '/proc' }`, 'output-unwritable'],
    [`{ fileName: 'a/b' }`, 'invalid-argument'],
    [`{ level: 'most' }`, 'invalid-argument'],
    [`{ events: ['cylces'] }`, 'unknown-event'],
  ])('startCapture(%s) fails at once', async ([options, code], { project }) => {
    expect(await project.evaluate(`print(failureOf(() => startCapture(${options})).code);`)).toBe(code);
  });
});
