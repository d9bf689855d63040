// What real spans wait for, against the program's own stopwatch.
import { symlinkSync } from 'node:fs';
import { expect } from 'vitest';
import { report } from '../../lib/analysis.ts';
import { buildAddon, loadAddon } from '../support/addons.js';
import { openInPerfetto } from '../support/perfetto.js';
import { scopeNamed, test, withoutLimit } from '../support/project.js';
import { RIGHTS } from '../support/rights.js';
import { NODE_VERSIONS, nodeOf, root } from '../support/tools.js';
import { linkLibraries } from '../support/unchanged.js';

const HELPERS = `
import { execFile } from 'node:child_process';
import { pbkdf2 } from 'node:crypto';
import http from 'node:http';
import { promisify } from 'node:util';
import zlib from 'node:zlib';
const frame = domain('m').frames('f');
const hash = (rounds) => promisify(pbkdf2)('a', 'b', rounds, 32, 'sha256');
const serve = async (ms) => {
  const server = http.createServer((_, response) => (response.flushHeaders(), setTimeout(() => response.end('ok'), ms))).listen(0, '127.0.0.1').unref();
  await once(server, 'listening');
  return 'http://127.0.0.1:' + server.address().port;
};`;

const namesOf = (steps) => steps.map(({ name }) => name.replace(/:\d+$/, ''));
const stepNamed = ({ steps }, wanted) => steps[namesOf(steps).indexOf(wanted)];
const slowestIn = async (project, path) => scopeNamed(await report(project.path(path), { limit: 100 }), 'm:f').slowest;

// Each stopwatch starts and stops next to what begins and ends its step, so that a rival for the CPU seldom comes between.
const UNDER_LOAD = `${HELPERS}
const [url, inner, watches] = [await serve(15), domain('m').frames('inner'), []];
async function handle(id) {
  const watch = (watches[id] = {});
  const timed = (name, start) => new Promise((done) => {
    const from = performance.now();
    start(() => done((watch[name] = performance.now() - from)));
  });
  await timed('timer', (done) => setTimeout(done, 5 + (id % 20)));
  await timed('crypto', (done) => pbkdf2('a', 'b', 5000, 32, 'sha256', done));
  await timed('GET 127.0.0.1', (done) => http.get(url + '/' + id, (response) => response.resume().on('end', done)));
  await timed('m:inner', (done) => inner.runAsync(id, async () => { await delay(3); spin(1); await hash(2000); }).then(done));
  await timed('fs', (done) => fs.stat('.', done));
}
// The first requests compile Node's code, between a stopwatch and its step.
for (const first of [50, 0]) await Promise.all(Array.from({ length: 50 }, (_, id) => frame.runAsync(first + id, () => handle(first + id))));
print(watches.slice(0, 50));`;

test.for([
  ...NODE_VERSIONS.map((version) => [version, 'with full rights']),
  [20, 'unprivileged'],
  [26, 'under seccomp'],
])('under load, each step agrees with a stopwatch on Node %i, %s', async ([version, rights], { project, skip }) => {
  project.node = rights === 'unprivileged' ? process.execPath : nodeOf(skip, version);
  const { path, stdout } = await project.record([
    ...(await RIGHTS[rights](project, skip)),
    ...project.program(UNDER_LOAD),
  ]);
  const slowest = await slowestIn(project, path);
  const misses = JSON.parse(stdout).flatMap((watch, id) => {
    const call = slowest.find(({ frame }) => frame === id);
    expect(namesOf(call.steps)).toEqual(expect.arrayContaining(Object.keys(watch)));
    return Object.entries(watch)
      .map(([name, ms]) => ({ id, name, ms, recorded: stepNamed(call, name).elapsed / 1e6 }))
      .filter(({ ms, recorded }) => Math.abs(recorded - ms) > Math.max(1, 0.05 * ms));
  });
  // Five threads share the cores, so of 250 steps a few lose the CPU between their stopwatch and their own start or end.
  expect(misses.length, JSON.stringify(misses)).toBeLessThanOrEqual(15);
});

test.for([20, 26])('each kind of wait is a step, on Node %i', async (version, { project, skip }) => {
  project.node = nodeOf(skip, version);
  await buildAddon(project, 'pool_jobs');
  const { path } = await project.record(`${HELPERS} ${loadAddon('nap', 'pool_jobs')}
    import dns from 'node:dns/promises';
    const url = await serve(80);
    await (await fetch(url)).text();
    const waits = [
      () => delay(80),
      async () => { for (let job = 0; job < 4; job++) await nap(20); },
      () => promisify(zlib.gzip)(crypto.getRandomValues(Buffer.alloc(65536)).toString('hex').repeat(20)),
      async () => (await fetch(url + '/7', { method: 'PUT' })).text(),
      () => promisify(execFile)('sleep', ['0.08']),
      () => dns.lookup('localhost'),
      () => fs.promises.readdir('.'),
    ];
    for (const [id, wait] of waits.entries()) await frame.runAsync(id, wait);
    process.exit();`);
  const calls = (await slowestIn(project, path)).sort((a, b) => a.frame - b.frame);
  const waits = calls.map(({ steps }) => steps.find(({ kind }) => kind !== 'code' && kind !== 'loop'));
  expect(namesOf(waits)).toEqual(['timer', 'pool_jobs.node', 'zlib', 'PUT 127.0.0.1', 'sleep', 'dns', 'fs']);
  expect(waits[3].labels).toEqual({ path: '/7' });
  for (const id of [0, 1, 3, 4])
    expect(waits[id]).toMatchObject({ cause: 'awaited', elapsed: expect.toSatisfy((ns) => ns > 70e6) });
});

test.for([
  ['piscina', `new (await import('piscina')).Piscina(options)`],
  ['tinypool', `new (await import('tinypool')).Tinypool(options)`],
])("a task of %s has its queue, its worker's steps and its samples", async ([name, makePool], { project }) => {
  linkLibraries(project, name);
  project.write(
    'work.mjs',
    `export default function denoise(turns) { let sum = 0; for (let i = 0; i < turns; i++) sum = (sum + Math.imul(i, i)) | 0; return sum; }`,
  );
  project.write(
    'app.mjs',
    `const options = { filename: new URL('work.mjs', import.meta.url).href, minThreads: 1, maxThreads: 1 };
    const pool = ${makePool};
    async function handle(turns) { return pool.run(turns); }
    for (let id = 0; id < 20; id++) await handle(1e5);
    await Promise.all([handle(4e8), handle(1e5)]);
    await pool.destroy();`,
  );
  await project.cliOk('run', '--wrap', './app.mjs#handle', '-o', 'rec', '--', process.execPath, 'app.mjs');
  const { findings, scopes } = withoutLimit(await project.report('rec'));
  const [long, queued] = [20, 21].map((id) => scopes[0].slowest.find(({ frame }) => frame === id));
  expect([long.cause, long.steps[0].name]).toEqual(['awaited', `${name}:run`]);
  expect(long.steps[0].steps[0]).toMatchObject({ kind: 'task', steps: { 0: { name: 'own code' } } });
  expect([queued.cause, queued.samples < long.samples / 4]).toEqual(['thread-pool', true]);
  expect(findings[0]).toMatchObject({
    code: 'awaited',
    frames: expect.arrayContaining([20, 21]),
    function: { name: 'denoise' },
  });
});

test('a task whose worker does not load framescope is still grouped under the one ahead of it', async ({ project }) => {
  linkLibraries(project, 'piscina');
  symlinkSync(root, project.path('node_modules/framescope'));
  project.write('work.mjs', `export default (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);`);
  const { report } = await project.record(`${HELPERS}
    const pool = new (await import('piscina')).Piscina({ filename: new URL('work.mjs', import.meta.url).href, maxThreads: 1 });
    await pool.run(1);
    for (let id = 0; id < 20; id++) await frame.runAsync(id, () => pool.run(1));
    await Promise.all([400, 1, 1].map(async (ms, place) => (await delay(50 * place), frame.runAsync(20 + place, () => pool.run(ms)))));
    await pool.destroy();`);
  expect(report.findings[0]).toMatchObject({ code: 'awaited', frames: expect.arrayContaining([20, 21, 22]) });
});

test("a span gets none of a bystander's samples", async ({ project }) => {
  const { scope } = await project.record(
    `function bystander() { for (;;); }
    if (!isMainThread) { parentPort.postMessage(0); bystander(); }
    await once(startWorker(), 'message');
    for (let id = 0; id < 8; id++) await domain('m').frames('f').runAsync(id, () => delay(id === 5 ? 500 : 10));
    process.exit();`,
    '--stacks',
  );
  expect(scope.slowest[0].frame).toBe(5);
  expect(JSON.stringify([scope.functions, scope.slowest])).not.toContain('bystander');
});

test('a span with more links than are kept has their totals', async ({ project }) => {
  const { scope } = await project.record(`${HELPERS}
    await frame.runAsync(async () => { for (let job = 0; job < 1000; job++) await hash(100); await delay(50); });`);
  const [call] = scope.slowest;
  expect(namesOf(call.steps).sort()).toEqual(['crypto', 'own code', 'timer']);
  expect(['awaited', 'event-loop']).not.toContain(stepNamed(call, 'own code').cause);
  expect(call.steps.reduce((ns, { elapsed }) => ns + elapsed, 0) / call.elapsed).toBeGreaterThan(0.8);
});

test.for(NODE_VERSIONS)(
  "Node %i's AsyncLocalStorage and hooks see the same with links as without",
  async (version, { project, skip }) => {
    project.node = nodeOf(skip, version);
    const program = project.program(`
    import { AsyncLocalStorage, createHook } from 'node:async_hooks';
    import { inspect } from 'node:util';
    const [frame, storage, seen] = [domain('m').frames('f'), new AsyncLocalStorage(), []];
    await frame.runAsync(async () => { await delay(1); seen.push(inspect(Promise.resolve(1)), Reflect.ownKeys(delay(1)).length); });
    await Promise.all(['a', 'b'].map((name, index) => storage.run(name, () => frame.runAsync(async () => {
      await delay(5 + 20 * index);
      seen.push(storage.getStore());
    }))));
    await frame.runAsync(async () => {
      await null;
      storage.disable();
      const hook = createHook({ init: (_, type) => seen.push(type) }).enable();
      await delay(1);
      hook.disable();
    });
    await delay(1);
    print([...seen, inspect(Promise.resolve(2))]);`);
    const { stdout, scope } = await project.record(program);
    expect(JSON.parse(stdout)).toEqual(await project.json(program));
    expect(scope.slowest.filter((call) => stepNamed(call, 'timer'))).toHaveLength(4);
  },
);

test.for([20, 22])(
  "on Node %i, the first span may start just as the program's last hook goes",
  async (version, { project, skip }) => {
    project.node = nodeOf(skip, version);
    const { scope } = await project.record(`${HELPERS}
    const hook = (await import('node:async_hooks')).createHook({ init() {} }).enable();
    await delay(1);
    await delay(1).then(() => (hook.disable(), frame.runAsync(() => delay(5))));`);
    expect(namesOf(scope.slowest[0].steps)).toContain('timer');
  },
);

test('no hook is set while nothing records, and none is left afterwards', async ({ project }) => {
  const hooks = await project.json(
    project.program(
      `const { async_hook_fields: fields, constants } = process.binding('async_wrap');
      const count = async () => (await domain('m').frames('f').runAsync(() => delay(1)), fields[constants.kTotals]);
      const before = await count();
      startCapture();
      const during = await count();
      stopCapture();
      print([before, during > 0, await count()]);`,
      '--no-deprecation',
    ),
  );
  expect(hooks).toEqual([0, true, 0]);
});

test('Perfetto draws the links, with arrows along the critical path', async ({ project, skip }) => {
  const { path } = await project.record(`${HELPERS}
    await frame.runAsync(7, async () => { await hash(20_000); await delay(5); });`);
  await project.cliOk('export', path, '--format', 'trace', '-o', 'trace.json');
  const query = await openInPerfetto(skip, project.read('trace.json'));
  const arrows = `select group_concat(name, ' → ') from (select slice.name from flow join slice on slice.id = slice_in order by ts)`;
  expect(await query(arrows)).toBe('crypto → own code → timer → own code');
  const thread = `select thread.name from slice join thread_track on thread_track.id = track_id join thread using (utid)`;
  expect(await query(`${thread} where slice.name = 'crypto'`)).toMatch(/^(libuv-worker|node)$/);
});
