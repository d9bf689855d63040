// Services that drop their rights, run out of descriptors, are process 1, or live under a filter that kills.
import { chmodSync, mkdirSync, readFileSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { buildAddon } from '../support/addons.js';
import { CLI, codesOf, test } from '../support/project.js';
import { eventually, ownBoxes, startReady } from '../support/running.js';
import { builtTool, need, needNamespaces } from '../support/tools.js';

const start = (options) => `startCapture({ outputPath: 'rec', fileName: 'out', ...${JSON.stringify(options)} });`;
const DIE = `process.kill(process.pid, 'SIGKILL')`;
const WORK = `let id = 0;
  const work = async (turns, calls = 1, name = 'f') => {
    for (let turn = 0; turn < turns; turn++, await delay(10))
      for (let call = 0; call < calls; call++) domain('m').frames(name).run(id++, () => {});
  };`;
const needRoot = (skip) => need(skip, process.getuid() === 0, 'root', 'run the tests as root');
const contentsOf = (project) => project.list('rec').map((name) => [name, readFileSync(project.path('rec', name))]);

describe('a server that drops its rights', () => {
  const DROP = `await delay(150); process.setgid(65534); process.setuid(65534);`;

  test.for([
    ['one file', {}],
    ['a rolling capture', { keepSeconds: 2 }],
  ])('keeps every call in %s, which the next capture leaves as it is', async ([, options], { project, skip }) => {
    needRoot(skip);
    mkdirSync(project.path('rec'));
    const boxes = ownBoxes();
    await project.succeed(project.program(`${WORK} ${start(options)} ${DROP} await work(60, 1000);`), boxes.env);
    expect(await project.report('rec')).toMatchObject({
      scopes: [{ calls: 60_000 }],
      findings: expect.not.arrayContaining([expect.objectContaining({ code: 'never-ended' })]),
    });
    expect(codesOf(await project.report('rec'))).not.toContain('truncated');
    const before = contentsOf(project);
    await project.succeed(project.program(`startCapture({ outputPath: '.' });`), boxes.env);
    expect([
      contentsOf(project).map(([name, bytes], index) => bytes.equals(before[index][1]) && name),
      boxes.list(),
    ]).toEqual([before.map(([name]) => name), []]);
  });

  test('keeps its black box', async ({ project, skip }) => {
    needRoot(skip);
    mkdirSync(project.path('rec'));
    const source = `${WORK} ${start({ keepSeconds: 2 })} ${DROP} await work(40); domain('m').frames('f').run(id, () => ${DIE});`;
    await project.run(project.program(source), ownBoxes().env);
    expect(await project.report('rec')).toMatchObject({
      scopes: [{ calls: 40 }],
      openCalls: [{ frame: 40, state: 'died' }],
    });
  });

  test('keeps to its size and goes on recording, though it can make no new part', async ({ project, skip }) => {
    needRoot(skip);
    mkdirSync(project.path('rec'));
    chmodSync(project.folder, 0o755);
    const { stdout, stderr } = await project.succeed(
      project.program(`${start({ keepSeconds: 600, keepMegabytes: 1 })} ${DROP}
      const range = domain('m').range('r');
      let [id, most, size, wraps] = [0, 0, 0, 0];
      for (; wraps < 2; await delay(10)) {
        for (let call = 0; call < 1000; call++) range.run(id++, () => {});
        const now = fs.readdirSync('rec').reduce((sum, name) => sum + fs.statSync('rec/' + name).size, 0);
        [wraps, size, most] = [wraps + (now < size), now, Math.max(most, now)];
      }
      print({ id, most });`),
      ownBoxes().env,
    );
    const [{ id, most }, report] = [JSON.parse(stdout), await project.report('rec')];
    expect(most).toBeLessThan(1.25e6);
    expect([
      (await project.rows('rec')).at(-1).frame,
      report.gaps.length,
      codesOf(report).includes('keep-cut'),
    ]).toEqual([id - 1, 1, true]);
    expect(stderr).toContain('EACCES');
  });
});

test('a moment without descriptors loses no call, and the black box goes on', async ({ project }) => {
  mkdirSync(project.path('rec'));
  const source = `${WORK} ${start({ keepSeconds: 2 })} await work(5);
    const held = [];
    failureOf(() => { for (;;) held.push(fs.openSync('/dev/null')); });
    await work(45, 1, 'meanwhile');
    held.forEach((fd) => fs.closeSync(fd));
    await work(15, 1, 'meanwhile');
    domain('m').frames('meanwhile').run(id, () => ${DIE});`;
  const { stderr } = await project.run(['prlimit', '--nofile=128', ...project.program(source)], ownBoxes().env);
  const { scopes, gaps = [], openCalls } = await project.report('rec');
  expect([stderr, scopes.map(({ calls }) => calls).sort(), gaps, openCalls]).toMatchObject([
    '',
    [5, 60],
    [],
    [{ frame: 65, state: 'died' }],
  ]);
});

describe('a signal that does not end the process does not end its capture', () => {
  const signalled = (signal) => `await work(3); process.kill(process.pid, '${signal}'); await work(15);`;
  const expectWhole = async (project, command) => {
    mkdirSync(project.path('rec'));
    await project.succeed(command, ownBoxes().env);
    expect((await project.report('rec')).scopes).toMatchObject([{ calls: 18 }]);
  };

  test.for(['SIGHUP', 'SIGTERM', 'SIGINT'])('%s to process 1', async (signal, { project, skip }) => {
    const container = await needNamespaces(project, skip, [
      'unshare',
      '--map-root-user',
      '--pid',
      '--fork',
      '--mount-proc',
    ]);
    await expectWhole(project, [
      ...container,
      ...project.program(WORK + start({ keepSeconds: 60 }) + signalled(signal)),
    ]);
  });

  test.for(['before', 'after'])('a native library handles it, from %s the start', async (when, { project }) => {
    await buildAddon(project, 'chained_handler');
    const steps = [`process.dlopen({ exports: {} }, './chained_handler.node');`, start({ keepSeconds: 60 })];
    await expectWhole(
      project,
      project.program(WORK + (when === 'before' ? steps : steps.reverse()).join('') + signalled('SIGHUP')),
    );
  });
});

describe('under a seccomp filter that kills', () => {
  const SYSTEMD = 'perf_event_open,sched_setscheduler,sched_setaffinity,setpriority';
  const killingAt = (calls) => ['prlimit', '--core=unlimited', builtTool('kill-at'), calls];
  const BUSY = `function busy() { spin(20); } const f = domain('m').frames('f'); for (let id = 0; id < 20; id++) f.run(id, busy);`;

  test("the service runs as under systemd's, is sampled by timers, and leaves no trace of the trial", async ({
    project,
  }) => {
    mkdirSync(project.path('rec'));
    const source = `process.on('SIGCHLD', () => print('a child')); ${start({ keepSeconds: 60, stacks: true })} ${BUSY} await delay(20);`;
    const { stdout, stderr } = await project.succeed([...killingAt(SYSTEMD), ...project.program(source)]);
    const { scopes } = await project.report('rec');
    expect([stdout, stderr, scopes[0].calls, project.list().filter((name) => name.startsWith('core'))]).toEqual([
      '',
      '',
      20,
      [],
    ]);
    expect(scopes[0].functions.map(({ name }) => name)).toContain('busy');
    expect(readFileSync(project.path('rec', project.list('rec').at(-1)), 'latin1')).not.toContain('"children"');
  });

  test.for([
    ['memfd_create', 'no-stacks'],
    ['perf_event_open,timer_create,timerfd_create,timerfd_settime', 'samples-lost'],
    ['flock,fallocate,fstatfs', 'no-black-box'],
  ])('at %s, every call is recorded, and the report warns %s', async ([calls, code], { project }) => {
    mkdirSync(project.path('rec'));
    await project.succeed([...killingAt(calls), ...project.program(start({ stacks: true }) + BUSY)]);
    const report = await project.report('rec');
    expect([report.scopes[0].calls, codesOf(report)]).toEqual([20, expect.arrayContaining([code])]);
  });

  test('doctor names the filter, and run and top work', async ({ project }) => {
    const cli = (...words) => project.run([...killingAt(SYSTEMD), process.execPath, CLI, ...words]);
    const { checks } = JSON.parse((await cli('doctor', '--json')).stdout);
    for (const refused of ['perf-events', 'libpfm4'])
      expect(checks.find(({ name }) => name === refused)).toMatchObject({
        ok: false,
        detail: expect.stringContaining('seccomp'),
      });
    expect(await cli('run', '-o', 'rec', '--', ...project.program(BUSY))).toMatchObject({ status: 0 });
    expect(await cli('top', 'rec')).toMatchObject({ status: 0 });
  });
});

test('a frozen file system holds up the exit only for a while, and the recording has every call', async ({
  project,
  skip,
}) => {
  needRoot(skip);
  mkdirSync(project.path('rec'));
  const mounting = await project.run([
    'sh',
    '-c',
    'truncate -s 16M disk && mkfs.ext4 -q disk && mount -o loop disk rec',
  ]);
  need(skip, mounting.status === 0, 'a loop device', mounting.stderr);
  try {
    const source = `${WORK} ${start({})} print('ready'); while (!fs.existsSync('frozen')) await work(1); await work(3); print(id);`;
    const { child, result } = await startReady(project, project.program(source), ownBoxes().env);
    await project.succeed(['sh', '-c', 'fsfreeze --freeze rec && touch frozen']);
    // The kernel keeps the thread that writes until the thaw. All the others have ended.
    await eventually(
      () => readFileSync(`/proc/${child.pid}/stat`, 'utf8'),
      (stat) => stat.includes(') Z '),
      30_000,
    );
    await project.succeed(['fsfreeze', '--unfreeze', 'rec']);
    const [{ status, stdout }, report] = [await result, await project.report('rec')];
    expect([status, report.scopes[0].calls, codesOf(report).includes('truncated')]).toEqual([
      0,
      Number(stdout.split('\n')[1]),
      false,
    ]);
  } finally {
    await project.run(['sh', '-c', 'fsfreeze --unfreeze rec; umount --lazy rec']);
  }
});
