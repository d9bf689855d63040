// Journeys and budgets of real programs. test/analysis/journeys.test.js has the arithmetic.
import { expect } from 'vitest';
import { openInPerfetto } from '../support/perfetto.js';
import { codesOf, scopeNamed, test } from '../support/project.js';

// A mark on the main thread, a call in a worker, and a span in a child process. Frame 7 is slow in the worker.
const PIPELINE = `
  import { fork } from 'node:child_process';
  const d = domain('m'), [enter, filter, send] = [d.range('enter'), d.frames('filter'), d.frames('send')];
  d.journey('video', { steps: ['enter', 'filter', 'send'], budgetMs: 100 });
  if (!isMainThread) {
    parentPort.on('message', (id) => parentPort.postMessage(filter.run(id, () => (sleep(id === 7 ? 400 : 1), id)))).postMessage(0);
  } else if (process.send) {
    process.on('message', (id) => send.runAsync(id, () => delay(2))).send('ready');
  } else {
    const [worker, child] = [startWorker(), fork(new URL(import.meta.url))];
    await Promise.all([once(worker, 'message'), once(child, 'message')]);
    worker.on('message', (id) => id === 29 ? (child.send(id, () => child.disconnect()), worker.terminate()) : child.send(id));
    for (let id = 0; id < 30; id++) { enter.mark(id); worker.postMessage(id); await delay(30); }
  }`;

test('a journey crosses threads and processes, and its queue is grouped under the slow frame', async ({ project }) => {
  const { report } = await project.record(PIPELINE);
  const [journey] = report.journeys;
  expect(journey).toMatchObject({
    name: 'm:video',
    frames: 30,
    incomplete: 0,
    late: { budgetNs: 100e6 },
    steps: [{ name: 'm:enter' }, { name: 'm:filter' }, { name: 'm:send' }],
  });
  expect(journey.slowest.slice(0, 2)).toMatchObject([
    { frame: 7, step: 'm:filter', waited: false },
    { frame: 8, step: 'm:filter', waited: true, queuedBehind: 7 },
  ]);
  expect(report.findings.filter(({ frames }) => frames.includes(7) || frames.includes(8))).toMatchObject([
    { code: 'sleep', scope: 'm:video', message: expect.stringMatching(/Frame 7: \d+ ms, of which \d+ ms in m:filter/) },
  ]);
});

test("Perfetto draws an arrow from each step to the frame's next", async ({ project, skip }) => {
  const { path } = await project.record(PIPELINE);
  const query = await openInPerfetto(skip, (await project.cliOk('export', path, '--format', 'trace')).stdout);
  const frameOf = (slice) => `extract_arg(${slice}.arg_set_id, 'args.frame')`;
  expect(
    await query(`select group_concat(line, '; ') from (
      select a.name || ' > ' || b.name || ': ' || count(*) as line
      from flow join slice a on slice_out = a.id join slice b on slice_in = b.id
      where a.category != 'link' and ${frameOf('a')} = ${frameOf('b')} group by a.name, b.name order by a.name)`),
  ).toMatch(/^\S*enter > \S*filter: 30; \S*filter > \S*send: 30$/);
});

test('setId gives the open call its key', async ({ project }) => {
  const { rows, report } = await project.record(`
    const frame = domain('m').frames('f');
    frame.run(() => frame.setId(40));
    frame.run(1, () => { frame.run(2, () => frame.setId(2n ** 63n)); frame.setId(0.5); });
    const [first, second] = [frame.start(), frame.start(9)];
    await delay(1);
    first.setId(-7); first.end(); second.end();
    first.setId(99); frame.setId(99);`);
  expect(rows.map(({ frame }) => String(frame))).toEqual(['40', '0.5', '9223372036854775808', '-7', '9']);
  expect(codesOf(report)).toContain('misuse');
});

test('a declared budget marks calls as late, and --budget takes its place', async ({ project }) => {
  const { path, scope } = await project.record(`
    const frame = domain('m').frames('f', { budgetMs: 100 });
    for (let id = 0; id < 10; id++) frame.run(id, () => sleep({ 4: 150, 6: 400 }[id] ?? 1));`);
  expect(scope).toMatchObject({ late: { budgetNs: 100e6, calls: 2, share: 0.2 }, lateFrames: [6, 4] });
  const report = await project.cliJson('report', path, '--json', '--budget', 'f=350');
  expect(scopeNamed(report, 'm:f')).toMatchObject({ late: { budgetNs: 350e6, calls: 1 }, lateFrames: [6] });
});

test('wrong budgets and journeys throw where they are declared', async ({ project }) => {
  const failures = await project.evaluate(`const d = domain('m');
    d.frames('f', { budgetMs: 5 }); d.journey('j', { steps: ['a', 'b'] }); d.journey('j', { steps: ['a', 'b'] });
    print([
      () => d.frames('g', { budgetMs: 0 }), () => d.frames('g', { budgetMs: '5' }), () => d.frames('f', { budgetMs: 6 }),
      () => d.journey('k'), () => d.journey('k', { steps: ['a'] }), () => d.journey('k', { steps: ['a', 'a'] }),
      () => d.journey('k', { steps: ['a', 'b'], budgetMs: NaN }), () => d.journey('j', { steps: ['a', 'c'] }),
    ].map(failureOf));`);
  expect(failures.map((failure) => failure?.name)).toEqual(Array(8).fill('FramescopeError'));
});

test('a declared journey whose step never ran leaves the rest of the report readable', async ({ project }) => {
  const { report } = await project.record(
    `const d = domain('m'); d.journey('j', { steps: ['decode', 'encdoe'] }); for (const name of ['decode', 'encode']) d.frames(name).run(() => 0);`,
  );
  expect([report.scopes.length, report.journeys]).toEqual([2, []]);
  expect(report.warnings).toMatchObject([{ code: 'journey-skipped', message: expect.stringContaining('m:encode') }]);
});
