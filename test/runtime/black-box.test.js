// What a recording knows after its process has died, or while it hangs.
import { mkdirSync, renameSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { expect } from 'vitest';
import { buildAddon, loadAddon } from '../support/addons.js';
import { CLI, codesOf, scopeNamed, test } from '../support/project.js';
import { eventually, ownBoxes, startReady, upTo, withSmallDisk } from '../support/running.js';
import { needNamespaces } from '../support/tools.js';

const START = `startCapture({ outputPath: '.', fileName: 'out' });`;
const DIE = `process.kill(process.pid, 'SIGKILL');`;
const until137 = (ending) => `${loadAddon('codec', 'deadly_work')}
  const decode = domain('m').frames('decode');
  nameThread('decoder');
  for (let id = 0; ; id++) decode.run(id, () => { if (id === 137) { ${ending} } });`;
const OPEN_137 = { scope: 'm:decode', frame: 137, thread: 'decoder' };

test.for([
  ['a segmentation fault', 'codec.fault();', 'SIGSEGV'],
  ['an abort', 'codec.abort();', 'SIGABRT'],
  ['a kill', `print('in it'); codec.spin();`, 'SIGKILL'],
])('%s in frame 137 leaves 137 ended calls and that frame open', async ([, ending, signal], { project }) => {
  await buildAddon(project, 'deadly_work');
  const [boxes, command] = [ownBoxes(), ['prlimit', '--core=0', ...project.program(START + until137(ending))]];
  const died =
    signal === 'SIGKILL' ? (await startReady(project, command, boxes.env)).kill() : project.run(command, boxes.env);
  expect((await died).signal).toBe(signal);
  const [report, rows] = [await project.report('out.fscope'), await project.rows('out.fscope')];
  expect(rows.map(({ frame }) => frame)).toEqual(upTo(137));
  expect(report.openCalls).toMatchObject([{ ...OPEN_137, state: 'died' }]);
  expect(report.findings[0]).toMatchObject({ code: 'never-ended', frames: [137] });
  expect(report.findings[0].message).toContain('died during frame 137 of m:decode');

  // The next capture moves the box into its recording, which then says the same by itself.
  expect(boxes.list()).toHaveLength(1);
  await project.succeed(project.program(`startCapture({ outputPath: '.', fileName: 'next' });`), boxes.env);
  expect([boxes.list(), await project.report('out.fscope')]).toEqual([[], report]);
});

test('under run, an unchanged program that crashes gets its report, and leaves no box', async ({ project }) => {
  await buildAddon(project, 'deadly_work');
  project.write(
    'app.cjs',
    `const codec = require('./deadly_work.node');
    function decode(id) { if (id === 137) codec.fault(); }
    for (let id = 0; ; id++) decode(id);`,
  );
  const boxes = ownBoxes();
  const words = ['run', '-o', 'rec', '--json', '--wrap', './app.cjs#decode', '--', 'node', 'app.cjs'];
  const { status, stdout } = await project.run(['prlimit', '--core=0', process.execPath, CLI, ...words], boxes.env);
  expect([status, boxes.list(), codesOf(JSON.parse(stdout))]).toEqual([139, [], ['truncated']]);
  expect(JSON.parse(stdout)).toMatchObject({
    scopes: [{ calls: 137 }],
    openCalls: [{ scope: 'wrapped:decode', frame: 137 }],
  });
});

test('an endless loop is seen by report and top while it spins, and when its process is stopped', async ({
  project,
}) => {
  await buildAddon(project, 'deadly_work');
  const source = `startCapture({ outputPath: '.', fileName: 'out', stacks: true }); ${until137(`print('in it'); codec.spin();`)}`;
  const { child } = await startReady(project, project.program(source), ownBoxes().env);
  const running = { scopes: [{ calls: 137 }], openCalls: [{ ...OPEN_137, state: 'running' }] };
  expect(await project.report('out.fscope')).toMatchObject(running);
  await delay(1500);
  expect(await project.cliJson('top', '.', '--once', '--json')).toMatchObject({ openCalls: running.openCalls });
  const { findings, openCalls } = await project.cliJson('report', '.', '--last', '1200ms', '--json');
  expect(findings[0].message).toMatch(/^Frame 137 of m:decode has not ended after .*spinForever/);
  expect(openCalls[0].openNs).toBeGreaterThan(1e9);
  child.kill('SIGSTOP');
  await delay(2100);
  expect(await project.report('out.fscope')).toMatchObject(running);
});

test('without a black box, a call that was open for long is still known', async ({ project }) => {
  const source = `${START} domain('m').frames('f').run(7, () => { sleep(1500); ${DIE} });`;
  await project.run(project.program(source), { FRAMESCOPE_BLACK_BOX: 'none' });
  expect((await project.report('out.fscope')).openCalls).toMatchObject([{ frame: 7, state: 'unended' }]);
});

test('every kind of record comes out of the box as it would have out of the file', async ({ project }) => {
  const work = `const d = domain('m');
    const [frame, range, gauge] = [d.frames('f', { fields: ['a', 'b'] }), d.range('r'), d.gauge('g')];
    const ids = [0, -5, 1.5, 2 ** 40, 2n ** 63n + 1n, -(2n ** 62n), undefined];
    for (let turn = 0; turn < 700; turn++) {
      const id = ids[turn % ids.length];
      frame.run(id, () => { if (turn % 3) frame.set('a', turn / 4); range.run(id, () => turn === 5 && sleep(3)); });
      const span = frame.start(id); span.set('b', -turn); span.end();
      gauge.set(turn);
    }`;
  const read = async (name, ending) => {
    await project.run(
      project.program(`startCapture({ outputPath: '.', fileName: '${name}' }); ${work} ${ending}`),
      ownBoxes().env,
    );
    const [rows, report] = [await project.rows(`${name}.fscope`), await project.report(`${name}.fscope`)];
    for (const row of rows.filter(({ scope }) => scope === 'm:f')) {
      const causes = Object.entries(row).filter(([column]) => column.startsWith('cause:'));
      expect([causes.reduce((sum, [, ns]) => sum + ns, 0), row['task-clock'] >= 0]).toEqual([row.elapsed, true]);
    }
    expect(rows.find(({ scope, call }) => scope === 'm:r' && call === 5).elapsed).toBeGreaterThan(2.9e6);
    const { stats } = report.gauges.find((gauge) => gauge.name === 'm:g');
    return [rows.map(({ scope, call, frame, a, b }) => [scope, call, frame, a, b]), stats];
  };
  expect(await read('killed', DIE)).toEqual(await read('whole', ''));
});

test('nested calls, spans and workers are all named, and none is singled out', async ({ project }) => {
  await project.run(
    project.program(`
    const d = domain('m');
    const [frame, range, upload] = [d.frames('f'), d.range('r'), d.frames('upload')];
    if (!isMainThread) { nameThread('helper'); frame.run(9, () => { parentPort.postMessage(0); sleep(60000); }); }
    nameThread('main');
    ${START}
    await once(startWorker(), 'message');
    upload.start(1).end(); upload.start(2n ** 60n); upload.start().setId(3.5);
    const nest = (depth) => range.run(depth, () => (depth < 19 ? nest(depth + 1) : ${DIE.slice(0, -1)}));
    frame.run(4, () => nest(0));`),
    ownBoxes().env,
  );
  const { openCalls, findings } = await project.report('out.fscope');
  expect(openCalls.map(({ scope, frame, thread }) => `${scope} ${frame} ${thread}`).sort()).toEqual(
    [
      'm:f 9 helper',
      'm:f 4 main',
      `m:upload ${2n ** 60n} main`,
      'm:upload 3.5 main',
      ...upTo(20).map((id) => `m:r ${id} main`),
    ].sort(),
  );
  expect(findings[0].message).toMatch(/died during 4 calls: .*each of those/);
});

test.for([
  ['one file', {}],
  ['a rolling capture', { keepSeconds: 1 }],
])('a kill at any moment loses and doubles no call of %s', async ([, options], { project }) => {
  const { calls, report } = await import('framescope/analysis');
  const { env } = ownBoxes();
  for (const [index, waitMs] of [0, 37, 98, 103, 301, 555].entries()) {
    const source = `startCapture({ outputPath: '.', fileName: 'out${index}', ...${JSON.stringify(options)} });
      const [range, progress] = [domain('m').range('r'), fs.openSync('progress', 'w')];
      for (let id = 0; ; id++) {
        range.run(id, () => spin(0.004));
        if (id % 16 === 0) fs.writeSync(progress, String(id), 0);
        if (id === 0) print('ready');
      }`;
    const { kill } = await startReady(project, project.program(source), env);
    await delay(waitMs);
    await kill();
    const [path, ids] = [project.path(`out${index}.fscope`), []];
    for await (const { frame } of calls(path, { ranges: true })) ids.push(frame);
    const last = ids.at(-1);
    expect([ids.length, new Set(ids).size]).toEqual([last - ids[0] + 1, ids.length]);
    expect(last).toBeGreaterThanOrEqual(Number(project.read('progress')));
    expect([[], [last + 1]]).toContainEqual((await report(path)).openCalls.map(({ frame }) => frame));
  }
});

test('a span that hangs is a finding, and a begin() that merely lacks its end() is none', async ({ project }) => {
  const { report } = await project.record(`
    const [stuck, leaked] = [domain('m').frames('stuck'), domain('m').frames('leaked')];
    for (let id = 0; id < 20; id++) { await stuck.runAsync(id, async () => {}); leaked.next(id); }
    stuck.start(20);
    await delay(1500);`);
  expect(report.openCalls.map(({ scope, state }) => [scope, state]).sort()).toEqual([
    ['m:leaked', 'unended'],
    ['m:stuck', 'unended'],
  ]);
  expect(report.findings.filter(({ code }) => code === 'never-ended')).toMatchObject([
    { scope: 'm:stuck', frames: [20] },
  ]);
});

test('a long frame in which other frames come and go does not hang', async ({ project }) => {
  const source = `${START} const [file, frame] = [domain('m').frames('file'), domain('m').frames('frame')];
    file.run(0, () => { for (let id = 0; ; id++) { frame.run(id, () => sleep(10)); if (id === 80) print('ready'); } });`;
  await startReady(project, project.program(source), ownBoxes().env);
  const { findings, openCalls } = await project.report('out.fscope');
  expect([findings.filter(({ code }) => code === 'never-ended'), openCalls[0].scope]).toEqual([[], 'm:file']);
});

test.for([
  ['a normal exit', ''],
  ['process.exit() while a worker records', `await once(startWorker(), 'message'); process.exit();`],
  ['an uncaught error', `throw new Error('own');`],
  ['stopCapture()', `stopCapture(); ${DIE}`],
])('%s leaves no box', async ([, ending], { project }) => {
  const boxes = ownBoxes();
  const source = `const frame = domain('m').frames('f');
    while (!isMainThread) frame.run(() => { parentPort.postMessage(0); sleep(1); });
    ${START} frame.run(() => {}); print(fs.readdirSync('${boxes.folder}').length); ${ending}`;
  expect([(await project.run(project.program(source), boxes.env)).stdout, boxes.list()]).toEqual(['1\n', []]);
});

test("a box is left alone while its process runs, and a worker's room is freed when it has ended", async ({
  project,
}) => {
  const boxes = ownBoxes();
  const source = `domain('m').frames('f').run(() => {});
    if (isMainThread) { ${START} domain('m').frames('f').run(() => {}); await inWorkers(3); print('ready'); await delay(60000); }`;
  await startReady(project, project.program(source), boxes.env);
  await project.succeed(project.program(`startCapture({ outputPath: '.', fileName: 'other' });`), boxes.env);
  const takenBytes = () => 512 * statSync(join(boxes.folder, boxes.list()[0])).blocks;
  await eventually(takenBytes, (bytes) => bytes < 2e6);
  expect((await project.report('out.fscope')).scopes[0].calls).toBe(4);
});

test('a box on a volume is found beside its recording, wherever that is mounted', async ({ project }) => {
  mkdirSync(project.path('inside'));
  const source = `startCapture({ outputPath: 'inside' }); domain('m').frames('f').run(5, () => { ${DIE} });`;
  const { folder } = ownBoxes();
  await project.run(project.program(source), { FRAMESCOPE_BLACK_BOX: folder });
  renameSync(project.path('inside'), project.path('outside'));
  await project.succeed(['sh', '-c', `mv ${join(folder, '*')} outside`]);
  expect((await project.report('outside')).openCalls).toMatchObject([{ frame: 5, state: 'died' }]);
});

test('the box of a recording that was moved aside outlasts the next start, and few such are kept', async ({
  project,
}) => {
  const boxes = ownBoxes();
  for (let start = 0; start < 7; start++) {
    await project.run(project.program(`${START} domain('m').frames('f').run(${start}, () => { ${DIE} });`), boxes.env);
    renameSync(project.path('out.fscope'), project.path(`aside${start}.fscope`));
  }
  expect([boxes.list().length, (await project.report('aside5.fscope')).openCalls]).toMatchObject([
    5,
    [{ frame: 5, state: 'died' }],
  ]);
});

test('a death between calls is no report in which nothing stands out', async ({ project }) => {
  await project.run(
    project.program(`${START} for (let id = 0; id < 5; id++) domain('m').frames('f').run(() => {}); ${DIE}`),
    ownBoxes().env,
  );
  expect((await project.cliOk('report', 'out.fscope')).stdout).toMatch(
    /^\d\. Process \d+ died while none of its frames was open/m,
  );
});

test('a service that restarts in a new container tells how its last one died', async ({ project, skip }) => {
  const container = await needNamespaces(project, skip, [
    'unshare',
    '--map-root-user',
    '--pid',
    '--fork',
    '--mount-proc',
  ]);
  await buildAddon(project, 'deadly_work');
  mkdirSync(project.path('volume'));
  const boxes = ownBoxes();
  const env = { ...boxes.env, FRAMESCOPE_KEEP: '10m', FRAMESCOPE_STACKS: '1', FRAMESCOPE_OUTPUT: 'volume' };
  const start = (source) =>
    project.run([...container, 'prlimit', '--core=0', ...project.program(source, '--import', 'framescope/auto')], env);
  await start(until137('codec.fault();'));
  const capture = join('volume', project.list('volume')[0].replace('.000001', ''));
  expect(await project.report(capture)).toMatchObject({ scopes: [{ calls: 137 }], openCalls: [OPEN_137] });
  await start('');
  expect([boxes.list(), (await project.report(capture)).openCalls]).toMatchObject([
    [],
    [{ ...OPEN_137, state: 'died' }],
  ]);
});

const BURST = `const range = domain('m').range('r'); for (let id = 0; id < 600000; id++) { range.begin(id); range.end(); }`;

test.for([
  ['a folder that is missing', 'nowhere', 'ENOENT'],
  ['a file system that cannot reserve space', '/proc', 'can promise the space'],
  ['a file system with no room to spare', 'small', 'too little room', '1m'],
  ['a file system that fills up', 'small', 'no room for a thread', '6m'],
])(
  'with %s for the box, every call is recorded, and the report says so',
  async ([, folder, words, size], { project, skip }) => {
    const prefix = size ? await withSmallDisk(project, skip, folder, size) : [];
    await project.succeed([...prefix, ...project.program(`${START} ${BURST} sleep(400);`)], {
      FRAMESCOPE_BLACK_BOX: folder,
    });
    const report = await project.report('out.fscope');
    expect(scopeNamed(report, 'm:r')).toMatchObject({ calls: 600_000, dropped: 0 });
    expect(report.warnings).toEqual([{ code: 'no-black-box', message: expect.stringContaining(words) }]);
  },
);
