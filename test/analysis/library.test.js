// `framescope/analysis`, as a program imports it.
import { join } from 'node:path';
import { calls, compare, FramescopeError, report } from 'framescope/analysis';
import { expect } from 'vitest';
import { syntheticCsv } from '../../bench/synthetic.mjs';
import { test } from '../support/project.js';
import { root } from '../support/tools.js';

const SAMPLE = join(root, 'test/samples/v2.fscope');

async function all(rows) {
  const list = [];
  for await (const row of rows) list.push(row);
  return list;
}

test('report() and compare() give the objects of --json', async ({ project }) => {
  expect(await report(SAMPLE)).toStrictEqual(await project.cliJson('report', SAMPLE, '--json'));
  expect(await report(SAMPLE, { last: '400ms' })).toStrictEqual(
    await project.cliJson('report', SAMPLE, '--last', '400ms', '--json'),
  );
  const sides = [1, 2].map((seed) => project.path(project.write(`${seed}.csv`, syntheticCsv(50, seed))));
  expect(await compare(...sides, { skip: 3, aggregate: 'mean' })).toStrictEqual(
    await project.cliJson('compare', ...sides, '--skip', '3', '--aggregate', 'mean', '--json'),
  );
});

test('calls() gives the rows of --format frames', async ({ project }) => {
  const exported = await project.rows(SAMPLE);
  const rows = await all(calls(SAMPLE, { ranges: true }));
  expect(rows.map((row) => ({ estimated: null, ...row }))).toEqual(exported);
  expect(await all(calls(SAMPLE))).toHaveLength(9);
});

test.for([
  [() => report('absent'), 'recording-missing'],
  [() => report(7), 'invalid-argument'],
  [() => report(SAMPLE, { lats: '1s' }), 'invalid-argument'],
  [() => report(SAMPLE, { last: 'soon' }), 'invalid-argument'],
  [() => compare(SAMPLE, SAMPLE, { skip: -1 }), 'invalid-argument'],
  [() => compare(SAMPLE, SAMPLE, { scope: 'decoed' }), 'invalid-argument'],
  [() => all(calls(SAMPLE, { ranges: 'yes' })), 'invalid-argument'],
])('%s rejects with %s', async ([call, code]) => {
  await expect(call()).rejects.toSatisfy((error) => error instanceof FramescopeError && error.code === code);
});

test("it loads by require, without the addon, and its errors are the package's, with their cause", async ({
  project,
}) => {
  project.write(
    'main.cjs',
    `require('framescope/analysis').report('absent').catch((error) => {
      const hasAddon = require('node:fs').readFileSync('/proc/self/maps', 'utf8').includes('framescope.node');
      console.log(JSON.stringify([hasAddon, error instanceof require('framescope').FramescopeError, error.cause.code]));
    });`,
  );
  expect(await project.json([process.execPath, 'main.cjs'])).toEqual([false, true, 'ENOENT']);
});
