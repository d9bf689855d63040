import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { example, testClip } from '../support/clip.js';
import { buildAddon, LOAD_LOOP } from '../support/addons.js';
import { codesOf, expectBetween, scopeNamed, test, total } from '../support/project.js';
import { builtTool, needPmu, needProgram, root } from '../support/tools.js';

const AV = `const av = await import(${JSON.stringify(join(root, 'examples/av.mjs'))});`;
const ON_THE_POOL = `import { pbkdf2 } from 'node:crypto';
  const hashOnThePool = () => new Promise((resolve) => pbkdf2('a', 'b', 800000, 32, 'sha256', resolve));`;

// What runs between two frames, such as the reading of the counters, is in neither. So the frames here are large.
const STRETCH = `
  const frame = domain().frames('f', { threads: 'process' });
  const cpuNs = () => { const { user, system } = process.cpuUsage(); return 1000 * (user + system); };
  const stolenNs = () => 1e7 * Number(fs.readFileSync('/proc/stat', 'utf8').split(/ +/)[8]);
  async function stretch(items, work) {
    const [stolenBefore, cpuBefore] = [stolenNs(), cpuNs()];
    for (const item of items) await frame.runAsync(() => work(item));
    print({ cpuNs: cpuNs() - cpuBefore, stolenNs: stolenNs() - stolenBefore });
  }`;

/** task-clock runs on while a hypervisor takes the core, and the process's CPU time does not. */
function expectAllCpuTime({ rows, stdout }) {
  const { cpuNs, stolenNs } = JSON.parse(stdout);
  expectBetween(total(rows, 'task-clock'), 0.95 * cpuNs, 1.05 * cpuNs + stolenNs);
}

describe("the frames' task-clock is within 5% of the process's CPU time", () => {
  test('on the real threaded, awaited decode', async ({ project }) => {
    expectAllCpuTime(
      await project.record(`${AV}${STRETCH}
      const video = av.openVideo(${JSON.stringify(testClip(24, '1920x1080'))});
      const packets = [...av.packetsOf(video)];
      const decoder = av.Decoder.createSync(video.stream, { threadCount: 4 });
      await stretch(Array(8).fill(packets).flat(), async (packet) => (await decoder.decodeAll(packet)).forEach((picture) => picture.free()));
      decoder.close();`),
    );
  });

  test("for an encoder whose threads start from libuv's pool after the capture began", async ({ project }) => {
    expectAllCpuTime(
      await project.record(`${AV}${STRETCH}
      const encoder = av.createAv1Encoder(10);
      await stretch([...av.testPictures(16, '1920x1080'), null], (picture) => encoder.encodeAll(picture));
      encoder.close();`),
    );
  });

  test('for threads that are born and end within a frame, and without child processes', async ({ project }) => {
    expectAllCpuTime(
      await project.record(`import { execFileSync } from 'node:child_process';
      if (isMainThread) { ${STRETCH} await stretch([0, 1], async () => { await inWorkers(3); execFileSync(process.execPath, ['-e', 'for (let i = 0; i < 3e8; i++);']); }); }
      else spin(200);`),
    );
  });

  test('when descriptors are too few for counters, which then leave the program its own', async ({ project }) => {
    const recorded = await project.record(
      [
        'prlimit',
        '--nofile=64',
        ...project.program(`${ON_THE_POOL}${STRETCH}
      await stretch([0, 1], hashOnThePool);
      for (let i = 0; i < 20; i++) fs.openSync('/dev/null');`),
      ],
      '--events',
      'task-clock,alignment-faults,emulation-faults',
    );
    expectAllCpuTime(recorded);
    expect(recorded.scope.unavailable['alignment-faults']).toContain('ulimit -n');
  });
});

test('overlapping calls are marked as shared, and their total holds nothing twice', async ({ project }) => {
  const { report, rows } = await project.record(`
    const [whole, job] = [domain().frames('whole'), domain().frames('job')];
    await job.runAsync(0, () => spin(5));
    await whole.runAsync(() => Promise.all([1, 2, 3].map((id) => job.runAsync(id, async () => { await delay(1); spin(50); }))));`);
  const jobs = rows.filter(({ scope }) => scope === ':job');
  expect(jobs.map(({ estimated }) => estimated?.includes('task-clock') ?? false)).toEqual([false, true, true, true]);
  expect(scopeNamed(report, ':job').estimates['task-clock']).toMatchObject({
    calls: 3,
    reason: expect.stringContaining('shared'),
  });
  expectBetween(total(jobs.slice(1), 'task-clock') / scopeNamed(report, ':whole').metrics['task-clock'].total, 0.9, 1);
});

describe('low-coverage', () => {
  test("warns of a synchronous decode on the codec's own threads, whose CPU time the report names", async ({
    project,
  }) => {
    const { report } = await project.record(example('decode.mjs', testClip(), '--workers', '0', '--threads', '4'));
    expect(report.warnings).toEqual([{ code: 'low-coverage', message: expect.stringContaining("threads: 'process'") }]);
    expect(
      total(
        report.threads.filter(({ name }) => /^codec\d/.test(name)),
        'cpuNs',
      ),
    ).toBeGreaterThan(0);
  });

  test('warns of awaited calls that count only their own thread', async ({ project }) => {
    const { report } = await project.record(
      `${ON_THE_POOL} await domain().frames('f', { threads: 'self' }).runAsync(hashOnThePool);`,
    );
    expect(codesOf(report)).toEqual(['low-coverage']);
  });

  test('is silent about a worker that is still starting, and later counts its own frames', async ({ project }) => {
    const { report } = await project.record(`
      const frame = domain().frames('f');
      if (isMainThread) {
        const isReady = new Int32Array(new SharedArrayBuffer(4));
        frame.run(0, () => { startWorker(isReady); Atomics.wait(isReady, 0, 0, 60_000); });
      } else {
        spin(900);
        Atomics.store(workerData, 0, 1);
        Atomics.notify(workerData, 0);
        sleep(200);
        frame.run(1, () => spin(200));
      }`);
    expect([report.scopes[0].calls, codesOf(report)]).toEqual([2, []]);
  });

  test('is silent about threads that only take its CPU away', async ({ project }) => {
    const rival = `require('node:worker_threads').parentPort.postMessage(0); for (;;);`;
    const { report } = await project.record([
      ...['taskset', '-c', '0'],
      ...project.program(`
        await Promise.all([1, 2, 3].map(() => once(new Worker(${JSON.stringify(rival)}, { eval: true }), 'message')));
        for (let id = 0; id < 20; id++) domain().frames('f').run(id, () => spin(40));
        process.exit();`),
    ]);
    expect([report.scopes[0].calls, codesOf(report)]).toEqual([20, []]);
  });

  test('is silent when workers each count their own frames', async ({ project }) => {
    expect(codesOf((await project.record(example('decode.mjs', testClip(), '--workers', '3'))).report)).toEqual([]);
  });
});

describe('passes', () => {
  test('are joined by frame, each with its own time, and count as one run', async ({ project }) => {
    const { rows, scope, report } = await project.record(
      `
      const ids = JSON.parse(process.env.FRAMESCOPE_RECORD).pass === 0 ? [1, 2, 3] : [3, 1, 2];
      for (const id of ids) domain().frames('f').run(id, () => touchPages(new Uint8Array(new WebAssembly.Memory({ initial: 20 }).buffer, 0, id * 409600)));`,
      '--events',
      'task-clock,minor-faults,page-faults',
      '--group-size',
      '2',
    );
    expect(
      rows.map((row) => [row.pass, row['minor-faults'] !== null, row['page-faults'] !== null, row.elapsed > 0]),
    ).toEqual([0, 0, 0, 1, 1, 1].map((pass) => [pass, pass === 0, pass === 1, true]));
    expect([scope.calls, scope.runs, scope.metrics['page-faults'].count, report.warnings]).toEqual([3, 1, 3, []]);
    for (const { frame, values } of scope.slowest) expectBetween(values['page-faults'], 100 * frame, 100 * frame + 90);
  });

  test("are planned for a scope's own events too, and warn when they saw different frames", async ({ project }) => {
    const { report } = await project.record(
      `domain().frames('f', { events: ['task-clock', 'cs'] }).run(process.pid, () => {});`,
      '--group-size',
      '1',
    );
    expect(codesOf(report)).toEqual(['passes-differ']);
  });
});

test.for([
  ['EPERM', '1'],
  ['ENOSYS', '38'],
])(
  'under a seccomp filter that answers %s, frames get the fallbacks and a reason',
  async ([name, errno], { project }) => {
    const { rows, scope } = await project.record([
      builtTool('refuse-perf'),
      errno,
      ...project.program(`
    const work = () => { touchPages(new Uint8Array(new WebAssembly.Memory({ initial: 25 }).buffer)); for (let i = 0; i < 20; i++) sleep(2); };
    nameThread('named');
    domain().frames('f').run(work);
    await domain().frames('f').runAsync(work);`),
    ]);
    expect(rows).toHaveLength(2);
    for (const row of rows) {
      expect(row).toMatchObject({ thread: 'named', instructions: null });
      expectBetween(row['page-faults'], 400, 900);
      expectBetween(row['context-switches'], 18, 70);
      expectBetween(row['task-clock'], 1, row.elapsed);
    }
    expect(scope.unavailable.instructions).toMatch(new RegExp(`seccomp.*${name}`));
    expect(scope.notes['page-faults']).toContain('from getrusage');
  },
);

test('on a real PMU, instructions agree with perf stat', async ({ project, skip }) => {
  needProgram(skip, 'perf');
  await needPmu(project, skip);
  await buildAddon(project, 'counted_loop');
  const program = project.program(
    `${LOAD_LOOP} print(openCounters(['instructions:u']).measure(() => loop(4e9)).counts['instructions:u']);`,
  );
  const { stdout, stderr } = await project.succeed(['perf', 'stat', '-x,', '-e', 'instructions:u', ...program]);
  const byPerf = stderr.split('\n').reduce((sum, line) => sum + (Number.parseInt(line) || 0), 0);
  expectBetween(JSON.parse(stdout) / 8e9, 0.999, 1.001);
  expectBetween(JSON.parse(stdout) / byPerf, 0.9, 1);
});
