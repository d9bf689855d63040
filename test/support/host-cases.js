// framescope cannot hurt its host. These cases run on the release build, and under each sanitizer.
import { once } from 'node:events';
import { expect } from 'vitest';
import { buildAddon, loadAddon } from './addons.js';
import { codesOf, test } from './project.js';
import { withSmallDisk } from './running.js';
import { builtTool } from './tools.js';

const WORKERS = Number(process.env.FRAMESCOPE_WORKERS ?? 40);

const BUSY = `
  if (!capabilities().addon.available) throw new Error(capabilities().addon.reason);
  const d = domain('m');
  const [frame, range, stage, gauge, gpu] = [d.frames('f', { fields: ['n'] }), d.range('r'), d.stage('s'), d.gauge('g'), d.device('gpu', { ticksPerSecond: 1e3 })];
  const turn = (id) => { frame.next(id); frame.set('n', id); range.run(() => gauge.set(id)); frame.start(id).end(); stage.wait(() => {}); gpu.sync(id); gpu.record(range, id, id + 1); };
  const countIn = (folder) => fs.readdirSync('/proc/self/' + folder).length;
  if (!isMainThread) {
    nameThread('worker', { index: workerData });
    const reader = createReader();
    openCounters(['task-clock'], { threads: workerData % 2 ? 'self' : 'process' });
    for (let id = 0; ; id++) {
      turn(id);
      if (id === 3) parentPort.postMessage('busy');
      if (id % 20 === 0) reader.read();
      if (id % 50 === 49 && workerData % 5 === 4) { stopCapture(); failureOf(() => startCapture()); }
    }
  }
  const busyWorker = async (index) => { const worker = startWorker(index); await once(worker, 'message'); return worker; };`;

/** `prepare` gives a project the build to test, and returns the words that run a command on it. */
export function testHostCases(prepare = () => []) {
  const starter = async (project, skip) => {
    const words = await prepare(project, skip);
    return (source, ...prefix) => project.start([...prefix, ...words, ...project.program(BUSY + source)]);
  };
  const run = async (project, skip, source, ...prefix) => (await starter(project, skip))(source, ...prefix).result;

  test(
    `${WORKERS} workers are terminated mid-frame, while captures start and stop and readers read`,
    { timeout: 3_000_000 },
    async ({ project, skip }) => {
      const { status, stdout, stderr } = await run(
        project,
        skip,
        `
      await (await busyWorker(0)).terminate();
      const before = [countIn('fd'), countIn('task')];
      await Promise.all([0, 1].map(async (lane) => {
        for (let index = lane; index < ${WORKERS}; index += 2) {
          const worker = await busyWorker(index);
          if (index % 3 === 0) stopCapture(); else failureOf(() => startCapture({ outputPath: '.', maxOverhead: index % 4 ? undefined : 0.01 }));
          await delay(index % 7);
          createReader().readJson();
          await worker.terminate();
        }
      }));
      stopCapture();
      await delay(100);
      print([before, [countIn('fd'), countIn('task')]]);`,
      );
      expect([status, stderr], stderr).toEqual([0, '']);
      expect(JSON.parse(stdout)[1]).toEqual(JSON.parse(stdout)[0]);
      expect(codesOf(await project.report('.'))).not.toContain('truncated');
    },
  );

  test('jobs are cancelled, and workers are terminated in mid-job while their addon is unloaded', async ({
    project,
    skip,
  }) => {
    await buildAddon(project, 'pool_jobs');
    const worker = project.program(`${loadAddon('nap', 'pool_jobs')}
      const frame = domain('m').frames('job');
      const naps = () => Array.from({ length: 12 }, (_, job) => frame.runAsync(() => nap(5, job % 3 === 2)));
      const cancelled = (await Promise.all(naps())).filter(Boolean).length;
      naps();
      parentPort.postMessage(cancelled);
      for (;;) await Promise.all(naps());`);
    const { status, stdout, stderr } = await run(
      project,
      skip,
      `startCapture({ outputPath: '.', stacks: true });
      let cancelled = 0;
      for (let round = 0; round < 6; round++) {
        const worker = new Worker('./${worker.at(-1)}');
        cancelled += (await once(worker, 'message'))[0];
        await frame.runAsync(() => { worker.postMessage(0); return worker.terminate(); });
        await frame.runAsync(() => fs.promises.readdir('.'));
      }
      stopCapture();
      print([cancelled > 0, fs.readFileSync('/proc/self/maps', 'latin1').includes('pool_jobs')]);`,
    );
    expect([status, stderr], stderr).toEqual([0, '']);
    expect(JSON.parse(stdout)).toEqual([true, false]);
    const { slowest } = (await project.report('.')).scopes.find(({ name }) => name === 'm:job');
    expect(slowest[0].steps.map(({ name }) => name)).toContain('pool_jobs.node');
  });

  test.for(['perf_event_open', 'timers'])(
    'workers are terminated and their library is unloaded, while %s sample them',
    async (way, { project, skip }) => {
      const start = await starter(project, skip);
      await buildAddon(project, 'native_work');
      project.write(
        'decoding.mjs',
        `import { parentPort } from 'node:worker_threads';
        import { domain } from 'framescope';
        ${loadAddon('decode', 'native_work')}
        for (let id = 0; ; id++) domain('m').frames('decode').run(id, () => parentPort.postMessage(decode(1e7)));`,
      );
      const source = `const isLoaded = () => fs.readFileSync('/proc/self/maps', 'utf8').includes('native_work.node');
        let unloads = 0;
        for (let index = 0; index < ${WORKERS / 5}; index++) {
          failureOf(() => startCapture({ outputPath: '.', stacks: { frequency: 1000 } }));
          const worker = new Worker('./decoding.mjs');
          for (let frames = 0; frames < 12; frames++) await once(worker, 'message');
          createReader().read();
          if (index % 4 === 2) stopCapture();
          await worker.terminate();
          unloads += !isLoaded();
        }
        print(unloads);`;
      const { status, stdout, stderr } = await start(
        source,
        ...(way === 'timers' ? [builtTool('refuse-perf'), '1'] : []),
      ).result;
      expect([status, stderr, Number(stdout)], stderr).toEqual([0, '', WORKERS / 5]);
      expect((await project.report('.')).stacks.libraries.map(({ name }) => name)).toContain('native_work.node');
    },
  );

  test('workers are terminated, and captures stop, while their allocations are sampled', async ({ project, skip }) => {
    const start = await starter(project, skip);
    await buildAddon(project, 'leaky_work');
    const worker = project.program(`${loadAddon('allocate', 'leaky_work')}
      const kept = Array.from({ length: 4000 }, () => new Array(1000).fill(0.5));
      const frame = domain('m').frames('allocate');
      for (;;) parentPort.postMessage(await frame.runAsync(() => Promise.all([allocate(4e6), allocate(4e6), kept.push(Buffer.alloc(4e6))])));`);
    const { status, stderr } = await start(`
      for (let index = 0; index < ${WORKERS / 5}; index++) {
        failureOf(() => startCapture({ outputPath: '.', stacks: true }));
        const workers = [0, 1].map(() => new Worker('./${worker.at(-1)}'));
        for (let frames = 0; frames < 30; frames++) await once(workers[0], 'message');
        if (index % 2) stopCapture();
        await Promise.all(workers.map((worker) => worker.terminate()));
      }`).result;
    expect([status, stderr], stderr).toEqual([0, '']);
    expect((await project.report('.')).memory.parts.heap).toBeGreaterThan(0);
  });

  test('workers are terminated, and captures stop, while their spans wait for a full pool', async ({
    project,
    skip,
  }) => {
    const start = await starter(project, skip);
    project.write(
      'hashing.mjs',
      `import { pbkdf2 } from 'node:crypto';
      import { promisify } from 'node:util';
      import { parentPort } from 'node:worker_threads';
      import { domain } from 'framescope';
      const hash = domain('m').frames('hash').wrapAsync(() => promisify(pbkdf2)('a', 'b', 3000, 32, 'sha256'));
      for (let lane = 0; lane < 12; lane++) (async () => { for (;;) parentPort.postMessage(await hash()); })();`,
    );
    const { status, stderr } = await start(`
      for (let index = 0; index < 8; index++) {
        failureOf(() => startCapture({ outputPath: '.' }));
        const worker = new Worker('./hashing.mjs');
        for (let hashes = 0; hashes < 20; hashes++) await once(worker, 'message');
        if (index % 2) stopCapture();
        await worker.terminate();
      }`).result;
    expect([status, stderr], stderr).toEqual([0, '']);
    expect((await project.report('.')).scopes[0].causes['thread-pool']).toBeGreaterThan(0);
  });

  test('process.exit() inside a frame, while workers record, keeps its status and a whole file', async ({
    project,
    skip,
  }) => {
    const result = await run(
      project,
      skip,
      `startCapture({ outputPath: '.' }); await Promise.all([0, 1].map(busyWorker)); turn(0); range.run(() => process.exit(42));`,
    );
    expect(result.status, result.stderr).toBe(42);
    expect(codesOf(await project.report('.'))).not.toContain('truncated');
  });

  test("signals stay the program's own", async ({ project, skip }) => {
    const start = await starter(project, skip);
    const { child, result } = start(
      `startCapture({ outputPath: '.' }); process.on('SIGINT', () => print('handled')); setInterval(turn, 1, 1); print('ready');`,
    );
    for (const signal of ['SIGINT', 'SIGTERM']) {
      await once(child.stdout, 'data');
      child.kill(signal);
    }
    expect(await result).toEqual({ status: null, signal: 'SIGTERM', stdout: '"ready"\n"handled"\n', stderr: '' });
  });

  test('children inherit none of our descriptors', async ({ project, skip }) => {
    const { stdout, stderr } = await run(
      project,
      skip,
      `import { execSync } from 'node:child_process';
      startCapture({ outputPath: '.' }); turn(0); print(execSync('ls -l /proc/self/fd', { encoding: 'utf8', env: {} }));`,
    );
    expect([stdout, stderr]).toEqual([expect.stringMatching(/^(?!.*(perf_event|fscope)).* 2 -> /), '']);
  });

  test.for([
    ['a full disk', '', 'EFBIG', 'prlimit', '--fsize=30000'],
    ['a deleted output folder', `fs.rmSync('out', { recursive: true });`, 'deleted'],
  ])('%s gives one warning, and the program goes on', async ([, mishap, cause, ...prefix], { project, skip }) => {
    project.write('out/.keep', '');
    const { status, stdout, stderr } = await run(
      project,
      skip,
      `startCapture({ outputPath: 'out' }); ${mishap}
      for (let id = 0; id < 1000; id++) { turn(id); if (id % 100 === 0) await delay(30); }
      print(stopCapture().failure);`,
      ...prefix,
    );
    expect([status, stdout, stderr.trim().split('\n')]).toEqual([
      0,
      expect.stringContaining(cause),
      [expect.stringContaining(cause)],
    ]);
  });

  test.for([
    ['a disk that is really full', `failureOf(() => fs.writeFileSync('out/ballast', Buffer.alloc(2e7)));`, 'ENOSPC'],
    [
      'a folder that is deleted',
      `for (const name of fs.readdirSync('out')) failureOf(() => fs.rmSync('out/' + name, { recursive: true }));`,
      /deleted|ENOENT/,
    ],
  ])(
    'a rolling capture and its black box, on %s, leave the program unharmed',
    async ([, mishap, cause], { project, skip }) => {
      const { status, stdout, stderr } = await run(
        project,
        skip,
        `process.env.FRAMESCOPE_BLACK_BOX = 'out';
      startCapture({ outputPath: 'out', keepSeconds: 0.5, stacks: true });
      const first = await busyWorker(0);
      await delay(700);
      await saveRecent({ outputPath: '.' });
      await first.terminate();
      // Rings grow, and a new thread asks for its files, when there is no room.
      for (let round = 0; round < 4; round++, await delay(200)) {
        ${mishap}
        for (let id = 0; id < 60000; id++) range.run(id, () => {});
        await (await busyWorker(1)).terminate();
      }
      turn(0);
      print(stopCapture().failure);`,
        ...(await withSmallDisk(project, skip, 'out', '16m')),
      );
      expect([status, stdout], stderr).toEqual([0, expect.stringMatching(cause)]);
      expect(
        stderr
          .trim()
          .split('\n')
          .filter((line) => !line.includes('black box')),
      ).toEqual([expect.stringMatching(cause)]);
      expect((await project.report('.')).scopes.length).toBeGreaterThan(0);
    },
  );

  test('with every descriptor taken, calls are still recorded', async ({ project, skip }) => {
    const { status, stderr } = await run(
      project,
      skip,
      `startCapture({ outputPath: '.' });
      // The undefined behaviour sanitizer needs descriptors the first time that it meets a type.
      turn(0); createReader().read(); await delay(300);
      const taken = [];
      while (!failureOf(() => taken.push(fs.openSync('/dev/null'))));
      const late = d.frames('late', { events: ['task-clock', 'minor-faults'] });
      for (let id = 0; id < 10; id++) { turn(id); late.run(() => {}); await late.runAsync(() => delay(40)); createReader().read(); nameThread('main'); }
      taken.forEach((fd) => fs.closeSync(fd));`,
      'prlimit',
      '--nofile=400',
    );
    expect([status, stderr], stderr).toEqual([0, '']);
    expect((await project.report('.')).scopes.find(({ name }) => name === 'm:late').metrics['task-clock'].count).toBe(
      20,
    );
  });
}
