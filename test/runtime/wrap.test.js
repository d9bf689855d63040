import { join } from 'node:path';
import { expect } from 'vitest';
import { codesOf, scopeNamed, test } from '../support/project.js';
import { NODE_VERSIONS, nodeOf, root } from '../support/tools.js';
import { callCounts, linkLibraries, unchanged, underRun, underRunAlike } from '../support/unchanged.js';

const wraps = (...targets) => targets.flatMap((target) => ['--wrap', target]);

const MODULES = {
  'declared.mjs': `export function declared(x) { return x + 1; } export const twice = (x) => declared(declared(x));`,
  'forms.mjs': `
    import { inner } from './inner.mjs';
    export const arrow = (x) => x + 2, other = 1
    function local(x) { return x + 3; }
    export { local as renamed, inner, other as alias };
    export { inner as passedOn } from './inner.mjs';
    export * from './star.mjs';
    export class Model { run(x) { return x + 4; } }
    export default (x) => x + 5 // the last line has no end`,
  'inner.mjs': 'export const inner = (x) => x + 6;',
  'star.mjs': 'export const starred = (x) => x + 7;',
  'common.cjs': `#!/usr/bin/env node
    'use strict';
    function hidden() { return [this === undefined, /:(\\d+):/.exec(new Error().stack)[1]]; }
    exports.assigned = () => hidden();`,
  'node_modules/bundled/index.js': `Object.defineProperty(exports, 'getter', { enumerable: true, get: () => run }); function run() { return 8; }`,
  'node_modules/dual/package.json': '{ "exports": { "import": "./esm.mjs", "require": "./cjs.cjs" } }',
  'node_modules/dual/esm.mjs': `export { Session } from './cjs.cjs';`,
  'node_modules/dual/cjs.cjs': 'exports.Session = class { run() { return 9; } };',
  'node_modules/whole/index.js': 'module.exports = function whole() { return 10; };',
};

test.for(NODE_VERSIONS)(
  'on Node %i, every form of export is reached, and behaves as before',
  async (version, { project, skip }) => {
    project.node = nodeOf(skip, version);
    for (const [name, source] of Object.entries(MODULES)) project.write(name, source);
    const program = `
    import { twice } from './declared.mjs';
    import five, * as forms from './forms.mjs';
    import { assigned } from './common.cjs';
    import bundled from 'bundled';
    import { Session } from 'dual';
    import whole from 'whole';
    import { gzipSync } from 'node:zlib';
    const own = (x) => x + 11;
    const { arrow, renamed, inner, passedOn, starred, Model } = forms;
    const results = [twice, five, arrow, renamed, inner, passedOn, starred, own, assigned, bundled.getter, whole].map((each) => each(0));
    print([results, new Model().run(0), new Session().run(), gzipSync('').length, Object.keys(forms), arrow.name, String(arrow), renamed.length, Object.keys(globalThis).length]);`;
    const targets = [
      './declared.mjs#declared',
      ...['arrow', 'renamed', 'inner', 'passedOn', 'starred', 'Model.prototype.run', 'default'].map(
        (name) => `./forms.mjs#${name}`,
      ),
      'common.cjs#hidden',
      './common.cjs#assigned',
      './app.mjs#own',
      'bundled#getter',
      'dual#Session.prototype.run',
      'whole#default',
      'node:zlib#gzipSync',
    ];
    const { report } = await underRunAlike(project, unchanged(project, program), ...wraps(...targets));
    const once = Object.fromEntries(targets.map((target) => [`wrapped:${target.split('#')[1]}`, 1]));
    expect(callCounts(report)).toEqual({ ...once, 'wrapped:whole': 1, 'wrapped:declared': 2 });
    expect(codesOf(report)).toEqual([]);
  },
);

test('synchronous, promised and called-back work each last until they are done', async ({ project }) => {
  project.write(
    'work.cjs',
    `const { setTimeout: delay } = require('timers/promises');
    const block = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
    exports.blocking = () => block();
    exports.promised = () => delay(21);
    exports.chained = async () => delay(21);
    exports.calledBack = (callback) => void setTimeout(callback, 21);
    exports.visiting = (visit) => { visit(); block(); };
    exports.thenable = () => ({ then: (resolve) => setTimeout(resolve, 21) });
    exports.recursive = function (depth = 3) { return depth > 0 ? exports.recursive(depth - 1) : block(); };`,
  );
  const names = ['blocking', 'promised', 'chained', 'calledBack', 'visiting', 'thenable', 'recursive'];
  const program = `
    const work = require('./work.cjs');
    for (let round = 0; round < 3; round++) {
      work.blocking(); work.visiting(() => {}); work.recursive();
      await work.promised(); await work.chained(); await work.thenable();
      await new Promise((resolve) => work.calledBack(resolve));
    }`;
  const { report, rows } = await underRun(
    project,
    unchanged(project, program, 'require'),
    ...wraps(...names.map((name) => `./work.cjs#${name}`)),
  );
  const all = await rows();
  for (const name of names) {
    const own = all.filter(({ scope }) => scope === `wrapped:${name}`);
    expect(
      own.map(({ frame, elapsed }) => [frame, elapsed > 15e6]),
      name,
    ).toEqual([0, 1, 2].map((frame) => [frame, true]));
    const isSync = ['blocking', 'visiting', 'recursive'].includes(name);
    expect(
      scopeNamed(report, `wrapped:${name}`).slowest.map(({ causes }) => causes.sleep > 10e6),
      name,
    ).toEqual([isSync, isSync, isSync]);
  }
  expect(codesOf(report)).not.toContain('unfinished');
});

test('a function that first calls back at once is still followed to its later callbacks', async ({ project }) => {
  const program = `function fetchTile(index, done) { if (index === 0) done(); else setTimeout(done, 21); }
    for (let index = 0; index < 3; index++) await new Promise((resolve) => fetchTile(index, resolve));`;
  const { rows } = await underRun(project, unchanged(project, program), '--wrap', './app.mjs#fetchTile');
  expect((await rows()).slice(1).map(({ frame, elapsed }) => [frame, elapsed > 15e6])).toEqual([
    [1, true],
    [2, true],
  ]);
});

test.for([20, 26])(
  'on Node %i, promises, errors, order and async context stay the same',
  async (version, { project, skip }) => {
    project.node = nodeOf(skip, version);
    project.write(
      'work.mjs',
      `export const kept = Promise.resolve(1);
    export const cached = () => kept;
    export async function soon(value) { await null; if (value instanceof Error) throw value; return value; }
    export function throwing(error) { throw error; }`,
    );
    const program = `
    import { AsyncLocalStorage } from 'node:async_hooks';
    import { cached, kept, soon, throwing } from './work.mjs';
    const [order, storage, error] = [[], new AsyncLocalStorage(), new Error('mine')];
    process.on('unhandledRejection', (reason, promise) => order.push(['unhandled', reason === error, promise === ignored]));
    storage.run('context', () => soon('a').then((value) => order.push(value, storage.getStore())));
    cached().then(() => order.push('cached'));
    for (let tick = 0; tick < 4; tick++) { await null; order.push(tick); }
    const ignored = soon(error);
    await soon(error).catch((reason) => order.push(reason === error));
    try { throwing(error); } catch (reason) { order.push(reason === error); }
    await delay(10);
    print([order, cached() === kept]);`;
    const { facts, report } = await underRunAlike(
      project,
      unchanged(project, program),
      ...wraps(...['cached', 'soon', 'throwing'].map((name) => `./work.mjs#${name}`)),
    );
    expect(facts[0]).toContainEqual(['unhandled', true, true]);
    expect(callCounts(report)).toEqual({ 'wrapped:soon': 3, 'wrapped:cached': 2, 'wrapped:throwing': 1 });
  },
);

test.for(['mts', 'cts'])(
  'under tsx, a function of a .%s file is wrapped and named, and tsx itself is left out',
  async (extension, { project }) => {
    project.write(
      `app.${extension}`,
      `interface Picture { ms: number }
    function denoise({ ms }: Picture): number {
      let sum = 0;
      for (const end = Date.now() + ms; Date.now() < end; ) for (let at = 0; at < 1e4; at++) sum += Math.sqrt(at);
      return sum;
    }
    for (let index = 0; index < 4; index++) denoise({ ms: 80 });`,
    );
    const { report } = await underRun(
      project,
      [join(root, 'node_modules/.bin/tsx'), `app.${extension}`],
      '--wrap',
      `./app.${extension}#denoise`,
    );
    expect([callCounts(report), report.processes.length]).toEqual([{ 'wrapped:denoise': 4 }, 1]);
    expect(report.scopes[0].functions.find(({ name }) => name === 'denoise')).toMatchObject({
      file: project.path(`app.${extension}`),
      line: 2,
    });
  },
);

test('a target that gives no frames is reported with the reason, by record too', async ({ project }) => {
  linkLibraries(project);
  project.write('work.cjs', 'exports.unused = () => {}; exports.Frozen = Object.freeze({ run() {} });');
  const command = unchanged(project, `require('./work.cjs');`, 'require');
  const flags = wraps('absent#run', './absent.js#run', './work.cjs#typo', './work.cjs#Frozen.run', './work.cjs#unused');
  const { report } = await underRun(project, command, ...flags);
  expect(report.warnings.filter(({ code }) => code === 'wrap-unmatched').map(({ message }) => message)).toEqual(
    [
      /absent#run .* never loaded/,
      /absent.js#run .* never loaded/,
      /typo .* no such function/,
      /Frozen.run .* cannot be replaced/,
      /unused .* never called/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
  const { stderr } = await project.cliOk('record', '-o', 'rec', ...flags, '--', ...command);
  expect(stderr.match(/\[wrap-unmatched\]/g)).toHaveLength(5);
});

test.for(['denoise', './filter.js#', '#denoise', './filter.js#a..b'])(
  '--wrap %s is refused before anything runs',
  async (target, { project }) => {
    const { status, stderr } = await project.cli('run', '--wrap', target, '--', 'touch', 'ran');
    expect([status, project.list()]).toEqual([2, ['node_modules']]);
    expect(stderr).toContain('MODULE#PATH');
  },
);
