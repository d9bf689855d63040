// The sampler, on real programs with planted causes.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { BlockType } from '../../lib/protocol/format.ts';
import { buildAddon, loadAddon } from '../support/addons.js';
import { blocksOf } from '../support/blocks.js';
import { example, testClip } from '../support/clip.js';
import { burner } from '../support/planted.js';
import { CLI, codesOf, expectBetween, test } from '../support/project.js';
import { RIGHTS } from '../support/rights.js';
import { needProgram, nodeOf } from '../support/tools.js';

const totalOf = ({ functions }, name) => functions.find((each) => each.name === name)?.total ?? 0;

test('a healthy run has no culprit, and without stacks nothing counts as no samples', async ({ project }) => {
  const program = project.program(`${burner('ordinary')} ordinary(3e7);
    for (let id = 0; id < 150; id++) domain().frames('f', { budgetMs: 5000 }).run(id, () => ordinary(4e6));`);
  const { report, scope } = await project.record(program, '--stacks');
  expect(report.findings.filter((finding) => finding.function)).toEqual([]);
  expect(scope.functions[0]).toMatchObject({ name: 'ordinary', self: expect.toSatisfy((share) => share > 0.8) });
  expect(scope.slowest.map(({ samples }) => typeof samples)).toEqual(Array(10).fill('number'));
  const plain = await project.record(program);
  expect([plain.report.stacks, plain.scope.slowest[0].samples]).toEqual([undefined, null]);
});

test.for(Object.keys(RIGHTS))('%s, a long system call that never sleeps is seen', async (rights, { project, skip }) => {
  const program = project.program(`const [zeros, into] = [fs.openSync('/dev/urandom'), Buffer.alloc(6e7, 1)];
    const frame = domain().frames('f');
    for (let id = 0; id < 20; id++) frame.run(id, () => (id === 15 ? fs.readSync(zeros, into) : spin(5)));`);
  const { scope } = await project.record([...(await RIGHTS[rights](project, skip)), ...program], '--stacks');
  expect(scope.slowest.find(({ frame }) => frame === 15).functions[0].name).toBe('readSync');
});

test("spans that enclose others, or a stall, keep all their functions, and a steady thread is nobody's culprit", async ({
  project,
}) => {
  const { report, path } = await project.record(
    `import { pbkdf2 } from 'node:crypto';
    ${burner('heavy')}
    let isBusy = true;
    const hash = () => isBusy && pbkdf2('a', 'b', 5e5, 32, 'sha256', hash);
    const [outer, inner, timed] = ['outer', 'inner', 'timed'].map((name) => domain('m').frames(name));
    await outer.runAsync(1, () => inner.runAsync(2, async () => { await delay(5); heavy(3e8); await delay(5); }));
    hash(), hash();
    for (let id = 0; id < 60; id++) await timed.runAsync(id, () => delay(id === 40 ? 600 : 20));
    isBusy = false;`,
    '--stacks',
  );
  expect(report.scopes.slice(0, 2).map(({ functions }) => functions[0].name)).toEqual(['heavy', 'heavy']);
  const { stdout } = await project.cliOk('export', path, '--format', 'folded');
  expect(new Set(stdout.match(/^[^;]*;[^;]*(?=;.*heavy)/gm))).toEqual(new Set(['m:inner;frame 2']));
  expect(report.findings.find(({ code }) => code === 'awaited')).not.toHaveProperty('function');
});

test("on Node 20, V8's routines go to the function that called them", async ({ project, skip }) => {
  project.node = nodeOf(skip, 20);
  const { scope } = await project.record(
    `function fillMap() { const map = new Map(); for (let i = 0; i < 3e6; i++) map.set(i, i); return map.size; }
    for (const id of [0, 1]) domain().frames('f').run(id, fillMap);`,
    '--stacks',
  );
  expect([totalOf(scope, '[unknown]'), totalOf(scope, 'fillMap') > 0.9]).toEqual([0, true]);
});

test('workers that are terminated as they start do not crash the program', async ({ project }) => {
  project.write('starting.mjs', `import 'framescope'; await null;`);
  const { stdout } = await project.record(
    `for (let ms = 0; ms < 60; ms += 2) { const worker = new Worker('./starting.mjs'); await delay(ms); await worker.terminate(); } print('done');`,
    '--stacks',
  );
  expect(stdout).toContain('done');
});

test.for([
  ['sleeps', 'sleep(1e9)', 'Atomics.wait'],
  ['spins', 'for (;;);', 'hang'],
])('a call that %s for ever shows where, although its program is killed', async ([, body, name], { project }) => {
  const { child, result } = project.start(
    project.program(`startCapture({ outputPath: '.', fileName: 'hung', stacks: true });
      function hang() { print('hanging'); ${body} }
      for (let id = 0; ; id++) domain('m').frames('f').run(id, () => id === 137 && hang());`),
  );
  await once(child.stdout, 'data');
  await expect
    .poll(async () => (await project.report('hung.fscope')).openCalls[0]?.samples ?? 0, { timeout: 60_000 })
    .toBeGreaterThan(0);
  child.kill('SIGKILL');
  await result;
  const [open] = (await project.report('hung.fscope')).openCalls;
  expect(open).toMatchObject({ scope: 'm:f', frame: 137, functions: { 0: { name } } });
  expect([open.openNs >= 5e8, totalOf(open, 'hang') > 0.8]).toEqual([true, true]);
  expect((await project.cliOk('report', 'hung.fscope')).stdout).toMatch(
    /^1\. Process \d+ died during frame 137 of m:f[^]*`(hang|sleep)`[^]*never ended\n.*\n +m:f +137 /m,
  );
});

test("a span gets the work of libuv's pool, whose threads were born after the capture began", async ({ project }) => {
  project.write(
    'pool.cjs',
    `const { domain } = require('framescope');
    const pbkdf2 = require('node:util').promisify(require('node:crypto').pbkdf2);
    (async () => { for (let id = 0; id < 30; id++) await domain('m').frames('f').runAsync(id, () => pbkdf2('a', 'b', id === 20 ? 2e6 : 2e4, 32, 'sha256')); })();`,
  );
  const { report, scope } = await project.record([process.execPath, 'pool.cjs'], '--stacks');
  expect(scope.slowest[0]).toMatchObject({ frame: 20, functions: { 0: { name: expect.stringMatching(/pbkdf2/i) } } });
  expect(report.findings[0].message).toMatch(/the crypto job .* \d frames? lost about .*`\w*pbkdf2/i);
});

test('interpreted functions keep their names while the collector moves their bytecode', async ({ project }) => {
  const program = project.program(
    `const frame = domain().frames('f');
    const make = (name) => eval('(function ' + name + '() { let sum = 0; for (let i = 0; i < 6e6; i++) sum += i & 3; return sum; })');
    const all = Array.from({ length: 3000 }, (_, index) => eval('(function f' + index + '() { return ' + index + '; })'));
    const kept = [0, 1, 2].map((index) => (all.splice(0, 1000).forEach((each) => each()), make('kept' + index)));
    kept.forEach((each) => each());
    for (const [id, each] of kept.entries()) { gc(); frame.run(id, each); }`,
    ...['--no-opt', '--no-sparkplug', '--no-maglev', '--expose-gc', '--compact-on-every-full-gc'],
  );
  const { scope } = await project.record(program, '--frequency', '500');
  expect(scope.slowest.map(({ frame, functions }) => `${frame} ${functions[0].name}`).sort()).toEqual([
    '0 kept0',
    '1 kept1',
    '2 kept2',
  ]);
});

test('a step out of assembly is a marked guess, which return addresses of earlier calls do not mislead', async ({
  project,
}) => {
  await buildAddon(project, 'native_work');
  const program = project.program(`${loadAddon('decode', 'native_work')}
    function decodeFrame() { return decode(3e8) + 1; }
    domain().frames('f').run(0, decodeFrame);`);
  const { path, scope } = await project.record(program, '--frequency', '500');
  const lines = (await project.cliOk('export', path, '--format', 'folded')).stdout.split('\n');
  const endingIn = (leaf) => [...new Set(lines.flatMap((line) => leaf.exec(line)?.[1] ?? []))];
  expect(endingIn(/;decodeFrame \(program\d.mjs:\d+\);[^;]+;(.*bareLoop) \d+$/)).toEqual([
    'codec::decodeBlock ~;bareLoop',
  ]);
  expect(endingIn(/;(codec::decodeBlock.*filterRows.*) \d+$/)).toEqual([
    expect.stringMatching(/^codec::decodeBlock;rav1e::predict::intra;.*codec::filterRows<unsigned short>$/),
  ]);
  expect(totalOf(scope, 'decodeFrame')).toBeGreaterThan(0.95);
});

describe('on the real dav1d decode', () => {
  const decode = (...flags) => example('decode.mjs', testClip(), '--workers', '0', ...flags);

  test.for(['with full rights', 'under seccomp'])(
    '%s, nine tenths of the samples in the codec reach JavaScript, and the pixels stay the same',
    async (rights, { project, skip }) => {
      const command = [...(await RIGHTS[rights](project, skip)), ...decode()];
      const { path, stdout, report } = await project.record(command, '--frequency', '2000', '--runs', '2');
      expect(stdout).toBe((await project.succeed(decode())).stdout.repeat(2));
      const lines = (await project.cliOk('export', path, '--format', 'folded')).stdout.split('\n');
      const inCodec = lines.filter((line) => /^media:decode;.*node-av\.node\+0x[^;]*$/.test(line));
      const timeOf = (some) => some.reduce((us, line) => us + Number(line.split(' ').at(-1)), 0);
      expectBetween(timeOf(inCodec.filter((line) => line.includes(';work (decode.mjs:'))) / timeOf(inCodec), 0.9, 1);
      expect(inCodec.some((line) => line.includes('(assembly)'))).toBe(true);
      expect(report.stacks.libraries.map(({ name }) => name)).toContain('node-av.node');
    },
  );

  test('self time by library agrees with perf report on the same run, within 3 points', async ({ project, skip }) => {
    needProgram(skip, 'perf');
    await RIGHTS['with full rights'](project, skip);
    project.write(
      'steady.mjs',
      `import { createHash } from 'node:crypto';
      import { domain, startCapture, stopCapture } from 'framescope';
      import { Decoder, openVideo, packetsOf } from ${JSON.stringify(example('av.mjs')[1])};
      const video = openVideo(${JSON.stringify(testClip())});
      const [decoder, packets] = [Decoder.createSync(video.stream, { threadCount: 1 }), [...packetsOf(video)]];
      startCapture({ outputPath: '.', fileName: 'ours', stacks: { frequency: 1500 } });
      const from = process.hrtime.bigint();
      for (let id = 0; process.cpuUsage().user < 6e6; id++)
        for (const picture of domain().frames('f').run(id, () => decoder.decodeAllSync(packets[id % packets.length])))
          createHash('sha256').update(picture.toBuffer()), picture.free();
      console.log([from, process.hrtime.bigint()].map((ns) => (Number(ns) / 1e9).toFixed(6)).join());
      stopCapture();`,
    );
    const perf = ['perf', 'record', '-q', '-o', 'perf.data', '-e', 'cpu-clock', '-F', '1700', '--clockid', 'monotonic'];
    const { stdout: times } = await project.succeed([...perf, process.execPath, 'steady.mjs']);
    const { stdout } = await project.succeed([
      'perf',
      'report',
      '-i',
      'perf.data',
      '--stdio',
      '--sort',
      'comm,dso',
      `--time=${times.trim()}`,
    ]);
    // Our own thread is not among our samples.
    const rows = [...stdout.matchAll(/^ *([\d.]+)% +(?!framescope )\S+ +(\S+)/gm)];
    const percentIn = (some) => some.reduce((sum, [, percent]) => sum + Number(percent), 0);
    const { libraries } = (await project.report('ours.fscope')).stacks;
    // perf counts V8's routines for node's file.
    for (const names of [['node-av.node'], ['node', 'V8'], ['libc.so.6']]) {
      const theirs = (100 * percentIn(rows.filter(([, , name]) => name === names[0]))) / percentIn(rows);
      const ours = libraries.reduce((sum, { name, self }) => sum + (names.includes(name) ? 100 * self : 0), 0);
      expectBetween(ours, theirs - 3, theirs + 3);
    }
  });

  test('WebAssembly reaches JavaScript too', async ({ project }) => {
    const { scope } = await project.record(decode('--wasm'), '--frequency', '500');
    expect(scope.functions[0].name).toMatch(/\(WebAssembly\)$/);
    expect(totalOf(scope, 'decodeAllSync')).toBeGreaterThan(0.9);
  });
});

test('no recording holds what was on a stack', async ({ project }) => {
  // A double in an optimised function's frame, and a path in the C library's.
  const { path } = await project.record(
    `const secret = ['s3cr3t', 'on', 'the', 'stack'].join('-');
    domain().frames('f').run(0, () => { for (const end = Date.now() + 300; Date.now() < end; ) fs.existsSync(secret); });`,
    ...['--frequency', '2000'],
  );
  expect(project.list(path).filter((name) => project.read(`${path}/${name}`).includes('s3cr3t-on'))).toEqual([]);
  expect((await project.report(path)).stacks.samples).toBeGreaterThan(50);
});

test('a worker that never imports framescope gets the flag that would name its JavaScript', async ({ project }) => {
  project.write('plain.cjs', `${burner('inPlainWorker')} inPlainWorker(3e8);`);
  const source = `await once(new Worker('./plain.cjs'), 'exit');`;
  const { report } = await project.record(source, '--stacks');
  expect(report.warnings).toContainEqual({
    code: 'no-symbols',
    message: expect.stringContaining('--require framescope'),
  });
  const cured = await project.record(project.program(source, '--require', 'framescope'), '--stacks');
  expect([codesOf(cured.report).includes('no-symbols'), cured.report.stacks.functions[0].name]).toEqual([
    false,
    'inPlainWorker',
  ]);
});

test('when every call is late, the stacks stay within their bound and the longest keep theirs', async ({ project }) => {
  await project.succeed(
    project.program(`startCapture({ outputPath: '.', fileName: 'late', stacks: true, history: 0 });
      const frame = domain().frames('f', { budgetMs: 1e-6 });
      for (let id = 0; id < 500_000; id++) frame.run(id, () => id === 499_000 && sleep(400));`),
  );
  const profiles = blocksOf(readFileSync(project.path('late.fscope'))).filter(
    ({ type }) => type === BlockType.profiles,
  );
  expectBetween(
    profiles.reduce((bytes, { payload }) => bytes + payload.length, 0),
    4e6,
    5e6,
  );
  const report = await project.report('late.fscope');
  expect(codesOf(report)).toContain('samples-lost');
  expect(report.scopes[0].slowest.find(({ frame }) => frame === 499_000).functions[0].name).toBe('Atomics.wait');
});

test('where stacks cannot be copied, the recording says so and the program goes on', async ({ project }) => {
  const limited = [
    'sh',
    '-c',
    'ulimit -f 200; exec "$@"',
    'sh',
    // The black box fails too, which is noticed only in a round of the drain.
    ...project.program(`domain().frames('f').run(() => {}); await delay(1000);`),
  ];
  const { report, scope } = await project.record(limited, '--stacks');
  expect([codesOf(report), scope.calls, report.stacks]).toEqual([['no-stacks', 'no-black-box'], 1, undefined]);
});

test('wrong options are refused at once', async ({ project }) => {
  const failures = await project.evaluate(
    `print(['yes', null, { frequency: 0 }, { frequency: 2001 }, { frequenzy: 5 }].map((stacks) => failureOf(() => startCapture({ stacks }))?.code));`,
  );
  expect(failures).toEqual(Array(5).fill('invalid-argument'));
  expect(
    (await project.run([process.execPath, CLI, 'record', '-o', 'r', '--frequency', '0', '--', 'true'])).status,
  ).toBe(2);
});
