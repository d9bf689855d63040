import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import ts from 'typescript';
import { expect, test } from 'vitest';
import { root } from '../support/tools.js';

// What each folder and entry point of lib/ may import.
const GROUND = ['protocol', 'base'];
const MAY_IMPORT = {
  base: [],
  protocol: ['base'],
  runtime: GROUND,
  recording: GROUND,
  symbols: GROUND,
  analysis: ['symbols', 'recording', ...GROUND],
  output: ['analysis', 'symbols', 'recording', ...GROUND],
  // The tools ask the runtime what this machine can count.
  tools: ['output', 'analysis', 'symbols', 'recording', 'runtime', ...GROUND],
  cli: ['tools', 'output', 'analysis', 'recording', ...GROUND],
  // They hand the runtime a writer of CSV files and a reader of black boxes, which are loaded when first used.
  'index.ts': ['runtime', 'output', 'recording', ...GROUND],
  'auto.ts': ['runtime', 'recording', 'base'],
  'analysis.ts': ['analysis', 'recording', ...GROUND],
  'otel.ts': ['index.ts', ...GROUND],
};
const MAY_INCLUDE = {
  os: [],
  nvtx: ['os'],
  counters: ['os'],
  producer: ['counters', 'nvtx', 'os'],
  stacks: ['os'],
  memory: ['stacks', 'os'],
  sinks: ['producer', 'counters', 'os'],
  sources: ['sinks', 'memory', 'stacks', 'producer', 'nvtx', 'os'],
  session: ['sources', 'sinks', 'stacks', 'producer', 'counters', 'nvtx', 'os'],
  bind: ['session', 'sources', 'sinks', 'memory', 'stacks', 'producer', 'counters', 'nvtx', 'os', 'napi.h'],
};
// Bundles that are loaded by name, and the files that they are made from.
const BUNDLES = {
  './call-sites.cjs': 'symbols/call-sites.ts',
  './salvage.cjs': 'recording/black-box/salvage.ts',
  './save-csv.cjs': 'output/save-csv.ts',
  './wrap-hooks.cjs': 'runtime/integrations/wrap/hooks.ts',
};

/** By file, the files that it uses. */
function graphOf(folder, usesOf) {
  const paths = readdirSync(join(root, folder), { recursive: true }).filter((path) => /\.(ts|cc|h)$/.test(path));
  return new Map(paths.map((path) => [path, usesOf(path, readFileSync(join(root, folder, path), 'utf8'))]));
}

/** Imports of values and of types, import(), and lazy requires. */
function importsOf(path, text) {
  const imported = ts.preProcessFile(text, true, true).importedFiles.map(({ fileName }) => fileName);
  const required = [...text.matchAll(/requireLazily\('(\.\/[^']*)'/g)].map(([, name]) => BUNDLES[name] ?? name);
  const own = imported.filter((name) => name.startsWith('.'));
  return [...own.map((name) => join(dirname(path), name).replace(/\.js$/, '.ts')), ...required];
}

function includesOf(_, text) {
  return [...text.matchAll(/^#include (?:"(.*)"|<(?:napi|node_api|js_native_api)\.h>)/gm)].map(
    ([, own]) => own ?? 'napi.h',
  );
}

function wrongWays(graph, rules) {
  const partOf = (path) => path.split('/')[0];
  return [...graph].flatMap(([path, targets]) => [
    ...(rules[partOf(path)] ? [] : [`${path} is in no known folder`]),
    ...targets
      .filter((target) => partOf(target) !== partOf(path) && !rules[partOf(path)]?.includes(partOf(target)))
      .map((target) => `${path} uses ${target}`),
  ]);
}

function circlesIn(graph) {
  const [circles, done] = [[], new Set()];
  const visit = (path, trail) => {
    if (trail.includes(path)) circles.push([...trail.slice(trail.indexOf(path)), path].join(' → '));
    else if (!done.has(path)) for (const target of graph.get(path) ?? []) visit(target, [...trail, path]);
    done.add(path);
  };
  for (const path of graph.keys()) visit(path, []);
  return circles;
}

test('the check sees type imports, lazy loads and circles', () => {
  const graph = new Map(
    Object.entries({
      'output/a.ts': `import type { T } from '../tools/b.js';`,
      'runtime/c.ts': `requireLazily('./save-csv.cjs'); let x: typeof import('../analysis/d.js');`,
      'analysis/d.ts': `await import('./e.js');`,
      'analysis/e.ts': `export type { T } from './d.js';`,
    }).map(([path, text]) => [path, importsOf(path, text)]),
  );
  expect([...wrongWays(graph, MAY_IMPORT), ...circlesIn(graph)]).toEqual([
    'output/a.ts uses tools/b.ts',
    'runtime/c.ts uses analysis/d.ts',
    'runtime/c.ts uses output/save-csv.ts',
    'analysis/d.ts → analysis/e.ts → analysis/d.ts',
  ]);
});

test.for([
  ['imports point one way', 'lib', importsOf, MAY_IMPORT],
  ['includes point one way, and only bind/ knows of Node-API', 'native', includesOf, MAY_INCLUDE],
])('%s', ([, folder, usesOf, rules]) => {
  const graph = graphOf(folder, usesOf);
  expect([...graph.values()].flat().length).toBeGreaterThan(100);
  expect([...wrongWays(graph, rules), ...circlesIn(graph)]).toEqual([]);
});

test('lib/analysis has no loose files', () => {
  const entries = readdirSync(join(root, 'lib/analysis'), { withFileTypes: true });
  expect(entries.filter((entry) => entry.isFile()).map(({ name }) => name)).toEqual([]);
});

test("import 'framescope' holds no command-line or report code", () => {
  const bundled = readFileSync(join(root, 'dist/index.cjs'), 'utf8').matchAll(/^\/\/ ?(?:#region )?lib\/(\w+)\//gm);
  expect([...new Set(Array.from(bundled, ([, part]) => part))].sort()).toEqual(['base', 'protocol', 'runtime']);
});
