// Addons that no integration knows.
import { describe, expect } from 'vitest';
import { buildAddon } from '../support/addons.js';
import { querySqlite, underNsys } from '../support/nsys.js';
import { scopeNamed, test } from '../support/project.js';
import { NODE_VERSIONS, nodeOf, root } from '../support/tools.js';
import { callCounts, linkLibraries, rowsOf, unchanged, underRunAlike } from '../support/unchanged.js';

const LOAD = `const work = process.getBuiltinModule('module').createRequire(process.argv[1])('./any_work.node');
  const engine = new work.Engine();`;

async function underRunWithAddon(project, source, ...flags) {
  await buildAddon(project, 'any_work');
  return underRunAlike(project, unchanged(project, LOAD + source), ...flags);
}

const DRAWING = `
  const { createCanvas, loadImage } = await load('@napi-rs/canvas');
  const { Resvg, renderAsync } = await load('@resvg/resvg-js');
  const svg = '<svg xmlns="http://www.w3.org/2000/svg" width="900" height="900"><filter id="b"><feGaussianBlur stdDeviation="4"/></filter><circle cx="400" cy="400" r="300" filter="url(#b)"/></svg>';
  const [canvas, options] = [createCanvas(1280, 720), { font: { loadSystemFonts: false } }];
  const pen = canvas.getContext('2d');
  for (let index = 0; index < 6; index++) {
    for (let bar = 0; bar < 1000; bar++) pen.fillRect(bar, index, 2, 2);
    hash.update(await canvas.encode('png')).update(canvas.toBuffer('image/png'));
    hash.update(new Resvg(svg, options).render().pixels).update((await renderAsync(svg, options)).pixels);
  }
  const failure = await renderAsync('no svg').catch(({ message }) => message);
  print({ failure, hash: hash.digest('hex') });`;

describe.for(NODE_VERSIONS)('on Node %s', (version) => {
  test('canvas and resvg give frames for their jobs and long calls, and none for fillRect', async ({
    project,
    skip,
  }) => {
    project.node = nodeOf(skip, version);
    linkLibraries(project, '@napi-rs/canvas', '@resvg/resvg-js');
    const { report } = await underRunAlike(project, unchanged(project, DRAWING));
    expect(callCounts(report)).toMatchObject({
      '@napi-rs/canvas:encode': 6,
      '@napi-rs/canvas:toBuffer': 6,
      '@resvg/resvg-js:render': 6,
      '@resvg/resvg-js:renderAsync': 7,
    });
    expect(scopeNamed(report, '@napi-rs/canvas:fillRect')).toBeUndefined();
    expect(scopeNamed(report, '@resvg/resvg-js:renderAsync').failed).toBe(1);
    expect(scopeNamed(report, '@napi-rs/canvas:encode').slowest[1].steps).toContainEqual(
      expect.objectContaining({ kind: 'job', name: '@napi-rs/canvas' }),
    );
  });

  test('a class with locked methods looks and acts the same, and its calls are frames', async ({ project, skip }) => {
    project.node = nodeOf(skip, version);
    const { report, rows, facts } = await underRunWithAddon(
      project,
      `class Own extends work.Engine { twice(ms) { return this.run(ms, 'done'); } }
      const types = [work.Engine, work.Shown, work.Engine, work.Hidden, work.Hidden];
      for (const type of types) type.prototype.added = () => 'added';
      const all = [engine, work.shown, new Own(), work.hidden(), new work.Hidden()];
      const results = [3, 3, 3, 30, 3].map((ms) => all[2].twice(ms));
      try { engine.run(-3); } catch ({ name, message }) { results.push(name + message); }
      const names = (holder) => Object.getOwnPropertyNames(holder).sort();
      print({
        results, added: all.map((each) => each.added()), areInstances: all.map((each, at) => each instanceof types[at]),
        arePlain: [0, 1].map((at) => Object.getPrototypeOf(all[at]) === types[at].prototype),
        constructors: all.map((each) => each.constructor.name), members: names(work.Engine.prototype), keys: Object.keys(work),
        shown: process.getBuiltinModule('util').inspect([work, all]), isWritable: Reflect.set(work.Engine.prototype, 'run', 1),
      });`,
    );
    expect(facts.areInstances).toEqual([true, true, true, true, true]);
    const calls = rowsOf(await rows(), 'any_work:run');
    expect(calls.map(({ frame }) => frame)).toEqual([0, 1, 2, 3, 4, 5]);
    expect(calls[3].elapsed).toBeGreaterThan(30e6);
    expect(scopeNamed(report, 'any_work:run').failed).toBe(1);
  });
});

test('a job without a promise lasts until it is delivered, and a setter is named for its caller', async ({
  project,
}) => {
  const { report, rows } = await underRunWithAddon(
    project,
    `for (const ms of [20, 20, 20]) await new Promise((done) => engine.later(ms, done));
    function loadPicture() { engine.source = 20; }
    loadPicture();
    print(Error.stackTraceLimit);`,
  );
  expect(callCounts(report)).toEqual({ 'any_work:later': 3, 'any_work:loadPicture': 1 });
  for (const { elapsed } of await rows()) expect(elapsed).toBeGreaterThan(20e6);
});

test('a job is the step of the call that waited for it', async ({ project }) => {
  const { report } = await underRunWithAddon(
    project,
    `async function handle(ms) { await new Promise((done) => engine.later(ms, done)); }
    for (const ms of [5, 5, 5, 5, 300, 5]) await handle(ms);
    print(1);`,
    '--wrap',
    './app.mjs#handle',
  );
  const [{ steps }] = scopeNamed(report, 'wrapped:handle').slowest;
  expect(steps[0]).toMatchObject({
    name: 'any_work:later',
    steps: expect.arrayContaining([expect.objectContaining({ kind: 'job' })]),
  });
  expect(steps[0].elapsed).toBeGreaterThan(300e6);
});

test('a cheap function makes no scope, also after a cold first call, and is then timed no more', async ({
  project,
}) => {
  const { report } = await underRunWithAddon(
    project,
    `work.spin(10);
    for (let index = 0; index < 5000; index++) work.spin(0);
    print([5, 5, 5].map((ms) => work.spin(ms, 'passed on')));`,
  );
  expect(report.scopes.filter(({ metrics }) => metrics.elapsed.min < 50e6)).toEqual([]);
});

test('long calls between short ones are frames, and the start of a promise is none', async ({ project }) => {
  const { rows } = await underRunWithAddon(
    project,
    `for (let index = 0; index < 8; index++) (engine.run(10), engine.run(0), await work.spin(2, Promise.resolve()));
    print(1);`,
  );
  const long = (await rows()).filter(({ scope, elapsed }) => elapsed >= (scope === 'any_work:run' ? 10e6 : 0));
  expect(long.filter(({ scope }) => scope === 'any_work:run').length).toBeGreaterThanOrEqual(8);
  expect(long.filter(({ scope, elapsed }) => scope === 'any_work:spin' && elapsed < 50e6)).toEqual([]);
});

test('one very long call is a frame, and the loop that it blocks is still stalled', async ({ project }) => {
  const { report } = await underRunWithAddon(
    project,
    `const timer = setInterval(() => {}, 10);
    await delay(100);
    (function unpack() { work.spin(400); })();
    await delay(50);
    clearInterval(timer);
    print(1);`,
  );
  expect(callCounts(report)).toEqual({ 'any_work:spin': 1 });
  expect(report.scopes[0].metrics.elapsed.max).toBeGreaterThan(400e6);
  expect(report.findings).toMatchObject([{ code: 'stall', caller: { name: 'unpack' } }]);
});

test('long calls that block the loop again and again are blamed by their caller', async ({ project }) => {
  const { report } = await underRunWithAddon(
    project,
    `function hashPassword() { work.spin(120); }
    const timer = setInterval(() => {}, 10);
    for (let index = 0; index < 6; index++) (await delay(30), hashPassword());
    await delay(30);
    clearInterval(timer);
    print(1);`,
  );
  expect(report.findings).toContainEqual(
    expect.objectContaining({ code: 'stall', caller: expect.objectContaining({ name: 'hashPassword' }) }),
  );
});

test('Nsight Systems gets the ranges without a capture', async ({ project, skip }) => {
  await buildAddon(project, 'any_work');
  const [node, file] = unchanged(
    project,
    `${LOAD} for (let index = 0; index < 4; index++) { work.spin(3); await new Promise((done) => engine.later(1, done)); }
    const server = (await load('http')).createServer((_, response) => response.end()).listen(0, '127.0.0.1').unref();
    await once(server, 'listening');
    await fetch('http://127.0.0.1:' + server.address().port);`,
  );
  await underNsys(project, skip, [node, '--require', `${root}/dist/auto.cjs`, file]);
  await project.succeed(['nsys', 'export', '-t', 'sqlite', '-o', 'out.sqlite', 'out.nsys-rep']);
  const query = `SELECT value, count(*) FROM NVTX_EVENTS JOIN StringIds ON textId = id WHERE end IS NOT NULL GROUP BY value`;
  expect(Object.fromEntries(await querySqlite(project, 'out.sqlite', query))).toMatchObject({
    spin: 3,
    later: 4,
    request: 1,
  });
});
