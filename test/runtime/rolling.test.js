// A capture that keeps only the recent past.
import { readdirSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { calls, report } from 'framescope/analysis';
import { describe, expect } from 'vitest';
import { codesOf, expectBetween, scopeNamed, test } from '../support/project.js';
import { eventually, ownBoxes, startReady, upTo, withSmallDisk } from '../support/running.js';
import { root } from '../support/tools.js';

const rolling = (options) => `startCapture({ outputPath: '.', fileName: 'out', ...${JSON.stringify(options)} });`;
const PARTS = `const parts = () => fs.readdirSync('.').filter((name) => /^out\\.\\d+\\.fscope$/.test(name)).sort();`;
const partsIn = (project, folder = '.') => project.list(folder).filter((name) => /\.\d{6}\.fscope$/.test(name));

async function rowsOf(path, options) {
  const rows = [];
  for await (const row of calls(path, { ranges: true, ...options })) rows.push(row);
  return rows;
}

/** Each scope's ids on each thread count up, so a lost or doubled call shows. Spans that began before `fromNs` are left out. */
function expectUnbroken(rows, fromNs) {
  const lists = new Map();
  for (const { scope, thread, frame, start } of rows)
    if (start >= fromNs) (lists.get(scope + thread) ?? lists.set(scope + thread, []).get(scope + thread)).push(frame);
  for (const [name, ids] of lists) {
    const broken = ids.sort((a, b) => a - b).findIndex((id, index) => id !== ids[0] + index);
    expect(broken, name).toBe(-1);
  }
  return lists;
}

test('it rolls many times under load, while readers read, and has every call of its window once', async ({
  project,
}) => {
  const source = `const d = domain('m');
    const [frame, range, span] = [d.frames('frame'), d.range('range'), d.frames('span')];
    nameThread('lane' + (workerData ?? ''));
    if (isMainThread) { ${rolling({ keepSeconds: 1 })} print('ready'); }
    const workers = isMainThread ? inWorkers(1) : undefined;
    const [reader, spans] = [createReader(), []];
    let id = 0;
    for (const end = performance.now() + 7000; performance.now() < end || (isMainThread && !fs.existsSync('enough')); await delay(1)) {
      for (let burst = 0; burst < 20; burst++, id++) frame.run(id, () => range.run(id, () => {}));
      spans.push(span.start(id / 20));
      if (spans.length > 150) spans.shift().end();
      if (id % 1000 === 0) reader.read();
    }
    for (const open of spans) open.end();
    if (isMainThread) { await workers; print({ id, ...stopCapture() }); }`;
  const { result } = await startReady(project, project.program(source));
  const path = project.path('out.fscope');
  const descriptors = readdirSync('/proc/self/fd').length;
  await eventually(
    async () => {
      const rows = await rowsOf(path, { last: '700ms' });
      expectUnbroken(rows, 0);
      return partsIn(project)[0];
    },
    (oldest) => oldest > 'out.000015',
  );
  expect(readdirSync('/proc/self/fd').length).toBe(descriptors);
  project.write('enough', '');
  const { id, files, dropped } = JSON.parse((await result).stdout.split('\n')[1]);
  const [{ gaps, warnings, scopes }, rows] = [await report(path), await rowsOf(path)];
  expect([files, dropped, gaps.length, warnings.filter(({ code }) => code !== 'low-coverage')]).toEqual([
    partsIn(project).map((name) => project.path(name)),
    0,
    1,
    [],
  ]);
  const lists = expectUnbroken(rows, gaps[0].untilNs);
  expect(['m:framelane', 'm:rangelane', 'm:spanlane'].map((name) => lists.get(name).at(-1))).toEqual([
    id - 1,
    id - 1,
    id / 20,
  ]);
  // Spans that began in a part that is gone are still whole.
  expect(rows.some(({ scope, start }) => scope === 'm:span' && start < gaps[0].untilNs)).toBe(true);
  expectBetween(Math.max(...rows.slice(-20000).map(({ start }) => start)) - gaps[0].untilNs, 0.5e9, 4e9);
  // The parts, each read alone, have the same calls.
  let alone = 0;
  for (const file of files) alone += scopeNamed(await report(file), 'm:frame')?.calls ?? 0;
  expect(alone).toBe(scopeNamed({ scopes }, 'm:frame').calls);
});

test('it keeps at least the time that was asked for, in files for their owner alone', async ({ project }) => {
  await project.succeed(
    project.program(`${rolling({ keepSeconds: 2 })} const f = domain('m').frames('f');
    for (const end = performance.now() + 4500; performance.now() < end; await delay(5)) f.run(() => {});
    f.run(() => {}); stopCapture();`),
  );
  const [{ gaps }, rows] = [await project.report('out.fscope'), await project.rows('out.fscope')];
  expectBetween(rows.at(-1).start - gaps[0].untilNs, 1.9e9, 3.5e9);
  expect(new Set(partsIn(project).map((name) => statSync(project.path(name)).mode & 0o777))).toEqual(new Set([0o600]));
  expect((await project.cliOk('report', '.')).stdout).toMatch(/^This rolling capture holds the time since \d/);
});

test('it deletes only files that it made, and takes a name that is free', async ({ project }) => {
  project.write('out.000002.fscope', 'earlier');
  project.write('other.000001.fscope', 'foreign');
  const [replaced, files] = await project.evaluate(`${rolling({ keepSeconds: 0.3 })}
    const own = () => fs.readdirSync('.').filter((name) => name.startsWith('out-')).sort();
    const [first] = own();
    while (own().length < 2) await delay(5);
    fs.renameSync(first, 'moved'); fs.writeFileSync(first, 'mine');
    while (own()[1].slice(-13) < '000004.fscope') await delay(20);
    print([first, stopCapture().files]);`);
  expect([replaced, 'out.000002.fscope', 'other.000001.fscope'].map(project.read)).toEqual([
    'mine',
    'earlier',
    'foreign',
  ]);
  expect([project.list().includes('moved'), files.includes(project.path(replaced))]).toEqual([true, false]);
});

test('a stretch with a late call stays, and the gap after it is not taken for slowness or loss', async ({
  project,
}) => {
  await project.succeed(
    project.program(`${rolling({ keepSeconds: 0.5 })} const d = domain('m');
    const [read, write] = [d.frames('read', { budgetMs: 400 }), d.frames('write')];
    d.journey('trip', { steps: ['read', 'write'] });
    for (let id = 0, end = performance.now() + 5000; performance.now() < end; id++) {
      read.run(id, () => id === 150 && sleep(450));
      await delay(4);
      write.run(id, () => {});
    }`),
  );
  const { scopes, gaps, findings } = await project.report('out.fscope');
  expect([scopes[0].lateFrames, gaps.length]).toEqual([[150], 2]);
  expect(scopes[0].interval.max).toBeLessThan(gaps[1].untilNs - gaps[1].sinceNs);
  expect(findings.map(({ code }) => code)).not.toContain('incomplete');
});

test('its size is a bound, to which old late calls give way, and the report says when it cut', async ({ project }) => {
  const most = await project.evaluate(`${PARTS} ${rolling({ keepSeconds: 600, keepMegabytes: 1 })}
    const range = domain('m').range('r');
    let most = 0;
    while (parts()[0] < 'out.000020') {
      for (let id = 0; id < 2000; id++) range.run(id, () => {});
      await delay(10);
      const sizes = parts().reverse().map((name) => fs.statSync(name, { throwIfNoEntry: false })?.size ?? 0);
      most = Math.max(most, sizes.reduce((a, b) => a + b));
    }
    print(most);`);
  expectBetween(most, 0.7e6, 1e6);
  expect(codesOf(await project.report('out.fscope'))).toEqual(['keep-cut']);
});

test.for([
  ['its disk was full', `failureOf(() => fs.writeFileSync('disk/ballast', Buffer.alloc(1e7)));`, 'ENOSPC'],
  ['its files were deleted', `for (const name of fs.readdirSync('disk')) fs.rmSync('disk/' + name);`, 'deleted'],
])('it goes on after %s, with one warning and a gap', async ([, mishap, cause], { project, skip }) => {
  const source = `startCapture({ outputPath: 'disk', keepSeconds: 600 });
    const range = domain('m').range('r');
    let id = 0;
    const work = async (ms) => { for (const end = Date.now() + ms; Date.now() < end; await delay(5)) for (let more = 0; more < 100; more++) range.run(id++, () => {}); };
    await work(300); ${mishap} await work(1500);
    fs.rmSync('disk/ballast', { force: true });
    await work(2500);
    await saveRecent({ outputPath: '.', fileName: 'saved' });
    print({ id, ...stopCapture() });
    fs.cpSync('disk', 'copy', { recursive: true });`;
  const { stdout, stderr } = await project.succeed([
    ...(await withSmallDisk(project, skip, 'disk', '4m')),
    ...project.program(source),
  ]);
  const { id, failure, dropped } = JSON.parse(stdout);
  expect([stderr.trim().split('\n'), failure, dropped > 0]).toEqual([
    [expect.stringContaining(cause)],
    expect.stringContaining(cause),
    true,
  ]);
  const [whole, saved] = [await project.report('copy'), await rowsOf(project.path('saved.fscope'))];
  expect([whole.gaps.length, codesOf(whole).includes('keep-cut'), saved.at(-1).frame]).toEqual([1, true, id - 1]);
  expectUnbroken(saved, 0);
});

test('SIGTERM is an ordinary end of it', async ({ project }) => {
  const boxes = ownBoxes();
  const source = `${rolling({ keepSeconds: 60 })} setInterval(() => {}, 1000); domain('m').frames('f').run(() => {}); print('ready');`;
  const { child, result } = await startReady(project, project.program(source), boxes.env);
  child.kill('SIGTERM');
  expect([(await result).signal, boxes.list()]).toEqual(['SIGTERM', []]);
  expect(await project.report('out.fscope')).toMatchObject({ scopes: [{ calls: 1 }], warnings: [] });
});

test('each part has the names, the stacks and the journeys that it needs', async ({ project }) => {
  await project.succeed(
    project.program(`${PARTS} ${rolling({ keepSeconds: 1, stacks: true })}
    nameThread('decoder');
    const f = domain('m').frames('f');
    function early() { spin(5); }
    function culprit() { for (const end = Date.now() + 150; Date.now() < end; ); }
    domain('m').journey('trip', { steps: ['f', 'g'] });
    const run = (id, work) => { f.run(id, work); domain('m').frames('g').run(id, () => {}); };
    let id = 0;
    while (parts()[0] < 'out.000004') { run(id++, early); await delay(1); }
    for (let more = 0; more < 60; more++) { run(id++, more === 30 ? culprit : early); await delay(1); }`),
  );
  const whole = await project.report('out.fscope');
  const [slowest] = whole.scopes[0].slowest;
  expect([slowest.thread, slowest.functions.map(({ name }) => name), whole.journeys.length]).toEqual([
    'decoder',
    expect.arrayContaining(['culprit']),
    1,
  ]);
  expect(slowest.functions.find(({ name }) => name === 'culprit').total).toBeGreaterThan(0.7);
  const alone = await Promise.all(partsIn(project).map((name) => report(project.path(name))));
  expect(
    alone.flatMap(({ scopes }) => scopes[0]?.slowest ?? []).find(({ frame }) => frame === slowest.frame).functions,
  ).toEqual(slowest.functions);
});

describe('saveRecent', () => {
  test('writes the last stretch up to the very last call, as a recording of its own', async ({ project }) => {
    const { id, first, second, turns, startedAgoNs } =
      await project.evaluate(`${rolling({ keepSeconds: 2, stacks: true })}
      const [f, starts] = [domain('m').frames('f'), []];
      let [id, turns] = [0, 0];
      for (const end = performance.now() + 3000; performance.now() < end; await delay(2)) f.run(id++, () => starts.push(performance.now()));
      f.run(id, () => {});
      const [now, timer] = [performance.now(), setInterval(() => turns++, 0)];
      fs.mkdirSync('saved');
      const saving = [1, undefined].map((seconds) => saveRecent({ seconds, outputPath: 'saved', fileName: 'night' }));
      const [first, second] = await Promise.all(saving);
      clearInterval(timer);
      print({ id, first, second, turns, startedAgoNs: starts.map((ms) => 1e6 * (now - ms)) });`);
    const files = [...first.files, ...second.files];
    expect([files.toSorted(), turns > 0]).toEqual([
      project.list('saved').map((name) => project.path('saved', name)),
      true,
    ]);
    for (const [file, leastNs] of [
      [files[0], 1e9],
      [files[1], 1.7e9],
    ]) {
      const [ids, saved] = [(await rowsOf(file)).map(({ frame }) => frame), await report(file)];
      expect([ids, statSync(file).mode & 0o777]).toEqual([upTo(id + 1 - ids[0], ids[0]), 0o600]);
      expectBetween(startedAgoNs[ids[0] - 1], 0.9 * leastNs, leastNs + 1.2e9);
      expect([codesOf(saved).includes('truncated'), saved.stacks.frequency]).toEqual([false, 99]);
    }
  });

  test('has the calls that are open, works under record, and is not counted twice beside its capture', async ({
    project,
  }) => {
    const { path, report: whole } = await project.record(
      `const f = domain('m').frames('f');
      f.run(1, () => {}); const open = f.start(2);
      await delay(400);
      await saveRecent({ outputPath: JSON.parse(process.env.FRAMESCOPE_RECORD).directory, fileName: 'saved' });
      open.end();`,
      '--keep',
      '1m',
    );
    expect([whole.scopes[0].calls, codesOf(whole)]).toEqual([2, ['duplicate']]);
    expect(await project.report(`${path}/saved.fscope`)).toMatchObject({
      scopes: [{ calls: 1 }],
      openCalls: [{ frame: 2 }],
    });
  });

  test("takes no rolling capture's name, and two saves of one stretch count once", async ({ project }) => {
    const { files } = await project.evaluate(`${rolling({ keepSeconds: 60 })} fs.mkdirSync('saved');
      for (let id = 0; id < 60; id++, await delay(5)) {
        domain('m').frames('f', { budgetMs: 200 }).run(id, () => id === 50 && sleep(300));
        if (id === 55 || id === 59) await saveRecent({ seconds: 0.2 + id / 1000, outputPath: 'saved' });
      }
      print(await saveRecent({ outputPath: '.', fileName: 'out' }));`);
    const saved = await project.report('saved');
    expect([files[0], saved.scopes[0].runs, codesOf(saved)]).toEqual([
      expect.stringContaining('/out-'),
      1,
      ['duplicate'],
    ]);
    // The stretch may begin with its slow frame, which is still no start-up.
    expect(saved.findings.map(({ code }) => code)).not.toContain('warm-up');
  });

  test('rejects with a code, and leaves nothing behind', async ({ project }) => {
    const codes =
      await project.evaluate(`const codeOf = (options) => saveRecent(options).then(() => 'saved', ({ code }) => code);
      const codes = [await codeOf({ outputPath: '.' })];
      startCapture({ outputPath: '.', fileName: 'plain' });
      codes.push(await codeOf({ outputPath: '.' }));
      stopCapture(); ${rolling({ keepSeconds: 5 })}
      for (const options of [{ seconds: 0 }, { seconds: '5' }, { secs: 5 }, { outputPath: 'nowhere' }, { outputPath: '/proc' }])
        codes.push(await codeOf(options));
      print(codes);`);
    expect(codes).toEqual([
      'not-rolling',
      'not-rolling',
      ...Array(3).fill('invalid-argument'),
      'output-unwritable',
      'output-unwritable',
    ]);
    expect(project.list().filter((name) => /fscope|partial/.test(name))).toEqual(['out.000001.fscope', 'plain.fscope']);
  });
});

test('wrong options throw at once', async ({ project }) => {
  const codes = await project.evaluate(`print([
    { keepSeconds: 0 }, { keepSeconds: '10' }, { keepSeconds: NaN }, { keepSeconds: Infinity }, { keepMegabytes: 5 },
    { keepSeconds: 1, keepMegabytes: 0.5 }, { keepSeconds: 1, csv: true },
  ].map((options) => failureOf(() => startCapture(options))?.code));`);
  expect(codes).toEqual(Array(7).fill('invalid-argument'));
  for (const flags of [
    ['--keep', '10'],
    ['--keep', '0s'],
    ['--keep-megabytes', '5'],
  ])
    expect((await project.cli('record', '-o', 'rec', ...flags, '--', 'true')).status).toBe(2);
});

describe('the preload', () => {
  const SERVICE = `import sharp from 'sharp';
    const shrink = () => sharp({ create: { width: 64, height: 64, channels: 3, background: 'red' } }).resize(8).png().toBuffer();
    await shrink(); console.log('ready');
    setInterval(shrink, 20);`;
  const command = (project, source) => [
    process.execPath,
    '--import',
    'framescope/auto',
    project.write('app.mjs', source),
  ];

  test('rolls in the state folder with FRAMESCOPE_KEEP, where top finds it', async ({ project }) => {
    symlinkSync(join(root, 'examples/node_modules/sharp'), project.path('node_modules/sharp'));
    const boxes = ownBoxes();
    const state = { XDG_STATE_HOME: project.path('state') };
    const env = {
      ...state,
      ...boxes.env,
      FRAMESCOPE_KEEP: '1s',
      FRAMESCOPE_STACKS: '1',
      FRAMESCOPE_BUDGET: 'pipeline=5000',
    };
    const { child, result } = await startReady(project, command(project, SERVICE), env);
    await eventually(
      () => partsIn(project, 'state/framescope')[0],
      (oldest) => !oldest.includes('.000001.'),
    );
    const top = await project.json(['node', 'node_modules/framescope/dist/cli.js', 'top', '--once', '--json'], state);
    expect(top).toMatchObject({
      processes: [{ pid: child.pid }],
      scopes: [{ name: 'sharp:pipeline', late: { budgetNs: 5e9 } }],
    });
    child.kill('SIGTERM');
    expect([(await result).signal, boxes.list()]).toEqual(['SIGTERM', []]);
    const ended = await project.report('state/framescope');
    expect([codesOf(ended).includes('truncated'), ended.stacks.frequency]).toEqual([false, 99]);
  });

  test.for([
    [{ FRAMESCOPE_KEEP: '10' }, 'FRAMESCOPE_KEEP must be a duration'],
    [{ FRAMESCOPE_KEEP: '1m', FRAMESCOPE_KEEP_MEGABYTES: 'lots' }, 'FRAMESCOPE_KEEP_MEGABYTES must be'],
    [{ FRAMESCOPE_KEEP: '1m', FRAMESCOPE_OUTPUT: 'nowhere' }, 'FRAMESCOPE_OUTPUT "nowhere" is not'],
    [{ FRAMESCOPE_KEEP: '1m', FRAMESCOPE_BUDGET: 'soon' }, 'FRAMESCOPE_BUDGET takes'],
  ])('with %o warns, and the program runs', async ([env, words], { project }) => {
    const { stdout, stderr } = await project.succeed(command(project, `console.log('ran');`), env);
    expect([stdout, stderr]).toEqual(['ran\n', expect.stringContaining(words)]);
  });
});
