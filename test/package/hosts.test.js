// The tools that users run their programs under.
import { cpSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { nodeFileTrace } from '@vercel/nft';
import { expect } from 'vitest';
import { codesOf, test } from '../support/project.js';
import { needInstalled, NODE_VERSIONS, nodeOf, root } from '../support/tools.js';

const link = (project, name) => symlinkSync(join(root, 'node_modules', name), project.path('node_modules', name));

test.for(['before', 'after'])(
  'fake timers that are installed %s the import get none of ours',
  async (when, { project }) => {
    link(project, '@sinonjs');
    link(project, '@opentelemetry');
    project.write(
      'faked.cjs',
      `const install = () => require('@sinonjs/fake-timers').install({ toNotFake: ['nextTick', 'queueMicrotask'] });
    const { setTimeout: realTimeout } = globalThis;
    const early = ${when === 'before'} && install();
    const { domain, nameNewThreads, nameThreadPool, startCapture, stopCapture } = require('framescope');
    const clock = early || install();
    (async () => {
      startCapture({ outputPath: '.' });
      require('framescope/otel').publishMetrics(require('@opentelemetry/api').metrics.getMeter('m'));
      domain('m').stage('s').stream(new (require('node:stream').PassThrough)());
      const named = nameNewThreads('t', () => new Promise((resolve) => realTimeout(resolve, 50)));
      domain('m').frames('f').run(0, gc);
      const timers = clock.countTimers();
      clock.runAll();
      await Promise.all([named, nameThreadPool('io')]);
      console.log(JSON.stringify({ timers, files: stopCapture().files }));
    })();`,
    );
    const { stdout, scope } = await project.record([process.execPath, '--expose-gc', 'faked.cjs']);
    const { timers, files } = JSON.parse(stdout);
    expect([timers, files[0]]).toEqual([0, expect.stringContaining(`/${new Date().getUTCFullYear()}`)]);
    expect(scope.slowest[0].gcNs).toBeGreaterThan(0);
  },
);

test('what the program throws during one of our timers is still its uncaught exception', async ({ project }) => {
  const { status, stderr } = await project.run(
    project.program(`
    import { publishMetrics } from 'framescope/otel';
    const instrument = { record: () => process.nextTick(() => { throw new Error('own'); }), add() {} };
    startCapture();
    publishMetrics(new Proxy({}, { get: () => () => instrument }), { intervalMs: 1 });
    domain().range('r').run(() => {});
    await delay(10_000);`),
  );
  expect([status, stderr]).toEqual([1, expect.stringContaining('Error: own')]);
});

test.for([['bun/bun'], ['deno/bin/deno', 'run', '-A']])(
  'under %s, which has other timers and clocks, a recorded source flows and new threads are watched for',
  async ([runtime, ...words], { project, skip }) => {
    const [, program] = project.program(`
      import { Readable } from 'node:stream';
      startCapture();
      async function* items() { for (let i = 0; i < 5; i++) yield await delay(20, i); }
      print(await nameNewThreads('t', () => domain().stage('s').stream(Readable.from(items())).toArray()));`);
    const env = { DENO_NO_UPDATE_CHECK: '1', DO_NOT_TRACK: '1' };
    project.write('package.json', '{}');
    expect(await project.json([needInstalled(skip, runtime), ...words, program], env)).toEqual([0, 1, 2, 3, 4]);
  },
);

test.for([['bun/bun'], ['deno/bin/deno', 'run', '-A']])(
  'under %s, a call has causes, and what cannot be seen of a span is unknown with the reason',
  async ([runtime, ...words], { project, skip }) => {
    const [, program] = project.program(`
      domain('m').frames('call').run(() => sleep(200));
      await domain('m').frames('span').runAsync(() => delay(200));`);
    project.write('package.json', '{}');
    const quiet = ['env', 'DENO_NO_UPDATE_CHECK=1', 'DO_NOT_TRACK=1'];
    const { report } = await project.record([...quiet, needInstalled(skip, runtime), ...words, program]);
    expect(report.scopes.map(({ slowest }) => slowest[0].cause)).toEqual(['sleep', 'unknown']);
    expect(Object.keys(report.scopes[1].causes)).not.toContain('event-loop');
    expect(report.scopes[1].unavailable).toMatchObject({
      'cause:gc': expect.stringContaining('does not tell of collections'),
      'cause:event-loop': expect.stringContaining('no libuv loop'),
    });
  },
);

test.for(NODE_VERSIONS)(
  'Node %i tells of its collections, its stalls and its pool',
  async (version, { project, skip }) => {
    project.node = nodeOf(skip, version);
    const { report } = await project.record(
      project.program(
        `import { pbkdf2 } from 'node:crypto';
      const hash = (rounds) => new Promise((done) => pbkdf2('a', 'b', rounds, 32, 'sha256', done));
      const frame = domain('m').frames('f');
      await frame.runAsync(() => hash(1));
      frame.run(() => gc());
      setTimeout(sleep, 1, 200);
      await frame.runAsync(() => delay(5));
      for (let job = 0; job < 4; job++) hash(300_000);
      await frame.runAsync(() => hash(1));`,
        '--expose-gc',
      ),
    );
    const [{ causes }] = report.scopes;
    expect(['gc', 'event-loop', 'thread-pool'].filter((cause) => !(causes[cause] > 0))).toEqual([]);
    expect(report.stalls.map(({ cause }) => cause)).toContain('sleep');
  },
);

test('Jest runs several files that record, in silence, and no timer outlives a capture', async ({ project }) => {
  project.copyLibrary();
  project.write('package.json', '{}');
  for (const name of ['a', 'b']) {
    project.write(
      `${name}.test.js`,
      `const { domain, startCapture, stopCapture } = require('framescope');
      const timers = () => process.report.getReport().libuv.filter(({ type, is_active }) => type === 'timer' && is_active).length;
      test('records', () => {
        const before = timers();
        startCapture();
        domain('m').frames('f').run(1, () => {});
        expect([timers() > before, stopCapture().dropped, timers()]).toEqual([true, 0, before]);
      });`,
    );
  }
  const jest = [process.execPath, join(root, 'node_modules/jest/bin/jest.js'), '-i', '--no-cache', '--transform={}'];
  for (const options of [[], ['--testEnvironmentOptions={"globalsCleanup":"on"}']]) {
    const { stderr } = await project.succeed([...jest, ...options]);
    expect([/2 passed, 2 total/.test(stderr), /warning|JEST-/i.test(stderr)], stderr).toEqual([true, false]);
  }
});

test.for([
  [
    'app.cjs',
    `const { capabilities, domain, startCapture, stopCapture } = require('framescope'); require('framescope/otel');`,
  ],
  [
    'app.mjs',
    `import { capabilities, domain, startCapture, stopCapture } from 'framescope'; import 'framescope/otel';`,
  ],
])('the files that @vercel/nft traces from %s measure, and write CSV', async ([entry, imports], { project }) => {
  project.copyLibrary(['package.json', 'dist', 'build/Release/framescope.node', 'node_modules/fastest-levenshtein']);
  project.write(
    entry,
    `${imports} startCapture({ outputPath: '.', csv: true }); domain().frames('f').run(() => {});
    console.log(JSON.stringify([capabilities().addon, stopCapture().files.length]));`,
  );
  const { fileList } = await nodeFileTrace([project.path(entry)], { base: project.folder });
  for (const file of fileList) cpSync(project.path(file), project.path('standalone', file));
  expect(await project.json([process.execPath, join('standalone', entry)])).toEqual([{ available: true }, 4]);
});

test.for([
  ['the library', `domain('m').frames('f', { colour: 1 });`, /FramescopeError: .*colour[^]*at checkOptions/],
  ['the reader', `await (await import('framescope/analysis')).report('absent');`, /FramescopeError: .*absent/],
])('an uncaught error of %s is short', async ([, source, said], { project }) => {
  const { stderr } = await project.run(project.program(source));
  expect([stderr, stderr.length < 2000]).toEqual([expect.stringMatching(said), true]);
});

test('a generator and a frozen thenable, which cannot be followed, each get a warning', async ({ project }) => {
  const { report } = await project.record(`
    [...domain().frames('sync').wrap(function* () { yield 1; })()];
    for await (const _ of domain().frames('async').wrapAsync(async function* () { yield 1; })());
    await domain().frames('frozen').wrapAsync(() => Object.freeze({ then: (ok) => ok() }))();
    domain().frames('iterator').run(() => [].values());`);
  expect(codesOf(report)).toEqual(['misuse', 'misuse', 'misuse']);
  expect(
    report.warnings.map(({ message }) => /^:(\w+).* a (generator|frozen)/.exec(message).slice(1).join(' ')),
  ).toEqual(['sync generator', 'async generator', 'frozen frozen']);
});
