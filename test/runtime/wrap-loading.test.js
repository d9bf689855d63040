// What --wrap does where modules load in unusual orders and ways.
import { join } from 'node:path';
import { expect } from 'vitest';
import { codesOf, test } from '../support/project.js';
import { NODE_VERSIONS, nodeOf, root } from '../support/tools.js';
import { callCounts, unchanged, underRun, underRunAlike } from '../support/unchanged.js';

const wraps = (targets) => targets.flatMap((target) => ['--wrap', target]);

// early.mjs runs before filters.mjs is even reached.
const CYCLES = {
  'index.mjs': `
    export { passed } from './leaf.mjs';
    export * from './leaf.mjs';
    export * from './early.mjs';
    export * from './filters.mjs';
    export { default as nameless } from './filters.mjs';`,
  'leaf.mjs': 'export const passed = (x) => x + 1, starred = (x) => x + 2;',
  'early.mjs': `
    import { denoise, later, Tile, tiles, nameless, passed, starred } from './index.mjs';
    export const taken = { denoise, later, Tile, tiles, nameless, passed, starred };
    export const atFirst = [denoise.name, denoise.length, denoise(1), passed(1)];`,
  'filters.mjs': `function Tile(x) { this.x = x; }export function denoise(x, y = 2) { return [x + y, denoise.level]; }export async function later(x) { return x; }
    Tile.prototype.double = function () { return 2 * this.x; };
    denoise.level = 3;
    export function* tiles() { yield 4; }
    export default function (x) { return x + 5; }
    export { Tile };`,
  'node_modules/pair/index.js': `exports.first = () => 6; exports.other = require('./other.js');`,
  'node_modules/pair/other.js': `exports.first = require('./index.js').first;`,
};

test.for([20, 26])(
  'on Node %i, a function that an import cycle takes early is the export',
  async (version, { project, skip }) => {
    project.node = nodeOf(skip, version);
    for (const [name, source] of Object.entries(CYCLES)) project.write(name, source);
    const program = `
      import * as all from './index.mjs';
      import pair from 'pair';
      const { denoise, later, Tile, tiles, nameless, passed, starred } = all.taken;
      const same = [...Object.entries(all.taken).map(([name, taken]) => taken === all[name]), pair.first === pair.other.first];
      const results = [denoise(2), await later(3), new Tile(4).double(), new Tile() instanceof Tile, nameless(1), starred(1), pair.other.first()];
      const looks = Object.values(all.taken).map((each) => [each.name, each.length, String(each), each.constructor.name, Object.keys(each)]);
      print([same, all.atFirst, results, looks, Object.keys(all)]);`;
    const { facts, report } = await underRunAlike(
      project,
      unchanged(project, program),
      ...wraps([
        ...['later', 'denoise', 'Tile', 'tiles', 'default'].map((name) => `./filters.mjs#${name}`),
        './index.mjs#passed',
        './index.mjs#starred',
        'pair#first',
      ]),
    );
    expect(facts[0]).not.toContain(false);
    expect(callCounts(report)).toEqual({
      'wrapped:denoise': 2,
      ...Object.fromEntries(['later', 'default', 'passed', 'starred', 'first'].map((name) => [`wrapped:${name}`, 1])),
    });
  },
);

test('under tsx, functions keep their lines beside a wrapped export, which is not its own caller', async ({
  project,
}) => {
  project.write(
    'app.mts',
    `export function denoise(ms: number): number {
      for (const end = Date.now() + ms; Date.now() < end; ) for (let at = 0; at < 1e4; at++) Math.sqrt(at);
      return lineOfCaller();
    }
    const lineOfCaller = (): number => Number(/:(\\d+):\\d+/.exec(new Error().stack.split('\\n')[2])[1]);
    function play(): number[] {
      return [1, 1, 1, 1, 1, 1, 300, 1].map((ms) => denoise(ms));
    }
    console.log(JSON.stringify([play()[0], lineOfCaller()]));`,
  );
  const command = [join(root, 'node_modules/.bin/tsx'), 'app.mts'];
  const { report, printed } = await underRun(project, command, '--wrap', './app.mts#denoise');
  expect(JSON.parse(printed)).toEqual([3, 9]);
  expect(report.scopes[0].functions.filter(({ name }) => name === 'denoise')).toMatchObject([{ line: 1 }]);
  expect(report.findings.map(({ caller }) => caller?.name)).not.toContain('denoise');
});

test.for(NODE_VERSIONS)(
  'on Node %i, what a required ES module imports is wrapped',
  async (version, { project, skip }) => {
    project.node = nodeOf(skip, version);
    const files = {
      'entry.mjs': `export * from './middle.mjs'; export { common } from 'common';`,
      'middle.mjs': `export { own } from './own.mjs'; export { modern } from "modern";`,
      'own.mjs': 'export const own = () => 1;',
      'node_modules/modern/package.json': '{ "type": "module", "exports": { "import": "./main.js" } }',
      'node_modules/modern/main.js': 'export function modern() { return 2; }',
      'node_modules/common/index.js': 'exports.common = () => 3;',
    };
    for (const [name, source] of Object.entries(files)) project.write(name, source);
    const program = `
      const { own, modern, common } = require('./entry.mjs');
      const url = require('url').pathToFileURL('own.mjs');
      print([own(), modern(), common(), String(fs.readFileSync(url)), String((await import('fs')).readFileSync(url))]);`;
    const { report } = await underRunAlike(
      project,
      unchanged(project, program, 'require'),
      ...wraps(['./own.mjs#own', 'modern#modern', 'common#common']),
    );
    expect(callCounts(report)).toEqual({ 'wrapped:own': 1, 'wrapped:modern': 1, 'wrapped:common': 1 });
    expect(codesOf(report)).not.toContain('wrap-unmatched');
  },
);

test.for([
  ['', 7000],
  ['export', 3500],
])('a wrapped %j function can recurse %i deep', async ([keyword, depth], { project }) => {
  const program = `${keyword} function deep(n) { return n ? 1 + deep(n - 1) : 0; } print(deep(${depth}));`;
  const { report } = await underRunAlike(project, unchanged(project, program), '--wrap', './app.mjs#deep');
  expect(callCounts(report)).toEqual({ 'wrapped:deep': 1 });
});
