import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { root } from '../support/tools.js';

// What each folder of lib/ may import, besides the shared files at its top.
const MAY_IMPORT = {
  addon: [],
  counters: ['addon'],
  instrument: ['counters', 'addon'],
  capture: ['instrument', 'counters', 'addon'],
  recording: [],
  analysis: ['recording'],
  output: ['analysis', 'recording'],
  profilers: ['analysis', 'recording', 'counters', 'capabilities.ts'],
  harness: ['profilers', 'output', 'analysis', 'recording', 'counters'],
  cli: ['harness', 'profilers', 'output', 'analysis', 'recording', 'counters'],
  'capabilities.ts': ['counters', 'addon'],
  'replay.ts': ['instrument', 'counters', 'analysis'],
  'index.ts': ['capture', 'instrument', 'counters', 'addon', 'capabilities.ts', 'replay.ts'],
  'otel.ts': ['index.ts'],
};
const MAY_INCLUDE = {
  os: [],
  nvtx: ['os'],
  perf: ['os'],
  capture: ['perf', 'nvtx', 'os'],
  bind: ['capture', 'perf', 'nvtx', 'os', 'napi.h'],
};

function sourcesIn(folder) {
  const paths = readdirSync(join(root, folder), { recursive: true }).filter((path) => /\.(ts|cc|h)$/.test(path));
  return paths.map((path) => ({
    path,
    part: path.split('/')[0],
    text: readFileSync(join(root, folder, path), 'utf8'),
  }));
}

function wrongWays(sources, rules, targetsOf) {
  const uses = sources.flatMap((source) => targetsOf(source).map((target) => ({ ...source, target })));
  expect(uses.length).toBeGreaterThan(100);
  const isRuled = (part) => Object.hasOwn(rules, part) || part === 'napi.h';
  return uses
    .filter(({ part, target }) => isRuled(target) && target !== part && !rules[part]?.includes(target))
    .map(({ path, target }) => `${path} uses ${target}`);
}

test('imports point one way', () => {
  const importsOf = ({ path, text }) =>
    [...text.matchAll(/(?:^(?:import|export) (?!type )[^;]*? from |import\()'(\.[^']*)\.js'/gm)].map(
      ([, target]) => `${join(dirname(path), target)}.ts`.split('/')[0],
    );
  const sources = sourcesIn('lib');
  expect(wrongWays(sources, MAY_IMPORT, importsOf)).toEqual([]);
  expect(sources.filter(({ path, part }) => path !== part && !MAY_IMPORT[part])).toEqual([]);
});

test('includes point one way, and only bind/ knows of Node-API', () => {
  const includesOf = ({ text }) =>
    [...text.matchAll(/^#include ["<]([^/">]*)/gm)].map(([, target]) =>
      target.replace(/^(node|js_native)_api\.h$/, 'napi.h'),
    );
  expect(wrongWays(sourcesIn('native'), MAY_INCLUDE, includesOf)).toEqual([]);
});

test("import 'framescope' holds no command-line or report code", () => {
  const parts = [
    ...readFileSync(join(root, 'dist/index.cjs'), 'utf8').matchAll(/^\/\/ ?(?:#region )?lib\/(\w+)\/(.*)$/gm),
  ].map(([, part, file]) => (part === 'analysis' || part === 'recording' ? file : part));
  expect([...new Set(parts)].sort()).toEqual(['addon', 'capture', 'counters', 'instrument', 'select.ts', 'stats.ts']);
});
