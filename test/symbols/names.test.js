import { readFileSync, renameSync, rmSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import fc from 'fast-check';
import { describe, expect } from 'vitest';
import { ElfFile } from '../../lib/symbols/elf.ts';
import { labelOf } from '../../lib/symbols/functions.ts';
import { Namer } from '../../lib/symbols/namer.ts';
import { SourceMaps } from '../../lib/symbols/source-maps.ts';
import { symbolFinder } from '../../lib/symbols/v8-map.ts';
import { readZlibCalls, zlibCallOf } from '../../lib/symbols/zlib-calls.ts';
import { buildAddon, loadAddon } from '../support/addons.js';
import { CLI, codesOf, test } from '../support/project.js';
import { root } from '../support/tools.js';

const body = `let sum = 0; for (let i = 0; i < turns; i++) sum = (sum + Math.imul(i, i)) | 0; ${'sum = (sum ^ turns) + 1 | 0;'.repeat(60)} return sum;`;
const MAIN = `import { domain } from 'framescope';
interface Options {
  turns: number;
}
${'\n'.repeat(33)}function denoise({ turns }: Options): number {
  ${body}
}
const sharpen = (turns: number): number => { ${body} };
for (const id of [0, 1]) domain().frames('f').run(id, () => denoise({ turns: 2e8 }) + sharpen(1e8));
console.log([denoise, sharpen].length);`;

const hottestIn = ({ scopes }) => scopes[0].functions.slice(0, 2).map(labelOf).sort();
const bin = (path) => [process.execPath, join(root, 'node_modules', path)];
const bundled = (sourcemap) => (project) => {
  const options = { bundle: true, minify: true, format: 'esm', external: ['framescope'], sourcemap };
  buildSync({ ...options, entryPoints: [project.path('src/main.ts')], outfile: project.path('out/main.mjs') });
  expect(project.read('out/main.mjs')).not.toContain('function denoise');
  return [process.execPath, 'out/main.mjs'];
};

describe('a source map gives the name, file and line, also once the files are gone', () => {
  test.for(
    Object.entries({
      tsc: async (project) => {
        const flags = ['--sourceMap', '--noCheck', '--target', 'es2022', '--module', 'es2022', '--outDir', 'out'];
        await project.succeed([...bin('typescript/bin/tsc'), ...flags, 'src/main.ts']);
        return [process.execPath, 'out/main.js'];
      },
      tsx: () => [...bin('tsx/dist/cli.mjs'), 'src/main.ts'],
      'a minified bundle': bundled(true),
      'a minified bundle that holds its map': bundled('inline'),
    }),
  )('%s', async ([, build], { project }) => {
    project.write('package.json', '{ "type": "module" }');
    project.write('src/main.ts', MAIN);
    const { report, path } = await project.record(await build(project), '--stacks');
    expect(hottestIn(report)).toEqual(['denoise (main.ts:38)', 'sharpen (main.ts:41)']);
    expect(report.scopes[0].functions[0].file).toBe(project.path('src/main.ts'));
    for (const folder of ['src', 'out']) rmSync(project.path(folder), { recursive: true, force: true });
    expect(hottestIn(await project.report(path))).toEqual(hottestIn(report));
  });
});

test('a map that is newer than the run, or damaged, is not used', ({ project }) => {
  project.write('src/main.ts', MAIN);
  const [, script] = bundled(true)(project);
  const [, name, before] = /function (\w+)\(/
    .exec(project.read(script))
    .concat(project.read(script).search(/\(\{turns/));
  const placeAt = (startedMs) =>
    labelOf(new SourceMaps(startedMs).placeOf({ name, script: project.path(script), line: 1, column: before + 1 }));
  utimesSync(project.path(script), 1000, 1000);
  expect([placeAt(2e6), placeAt(0)]).toEqual(['denoise (main.ts:38)', `${name} (main.mjs:1)`]);
  project.write(`${script}.map`, '{"mappings":');
  expect(placeAt(2e6)).toBe(`${name} (main.mjs:1)`);
});

test('a stripped library is told apart by bounds, and named by its own debug file alone', async ({ project }) => {
  await buildAddon(project, 'native_work', [
    'c++',
    '-Wl,--build-id',
    '-fvisibility=hidden',
    '-fvisibility-inlines-hidden',
  ]);
  const { buildId } = ElfFile.open(project.path('native_work.node'));
  const debugFile = project.write(`debug/.build-id/${buildId.slice(0, 2)}/${buildId.slice(2)}.debug`, '');
  await project.succeed(['objcopy', '--only-keep-debug', 'native_work.node', debugFile]);
  await project.succeed(['strip', 'native_work.node']);
  await project.succeed(
    project.program(`${loadAddon('decode', 'native_work')}
      startCapture({ outputPath: '.', fileName: 'ran', stacks: { frequency: 500 } });
      domain().frames('f').run(0, () => decode(4e8));`),
  );
  const reportWith = (folders) =>
    project.json([process.execPath, CLI, 'report', 'ran.fscope', '--json'], { FRAMESCOPE_DEBUG_DIRS: folders });
  const stripped = await reportWith('');
  expect(stripped.scopes[0].functions[0].name).toBe('native_work.node');
  const addressesIn = ({ stacks }) =>
    stacks.addresses
      .slice(0, 2)
      .map(({ name }) => name)
      .sort();
  expect(
    addressesIn(stripped)
      .map((name) => name.replace(/0x[\da-f]+/, 'N'))
      .sort(),
  ).toEqual(['native_work.node+N', 'native_work.node+N (assembly)']);
  expect([codesOf(stripped), stripped.stacks.libraries[0].name]).toEqual([['no-symbols'], 'native_work.node']);
  expect(hottestIn(await reportWith(project.path('debug')))).toEqual([
    'bareLoop',
    expect.stringContaining('filterRows'),
  ]);

  // Another build under the same name has the same offsets, and must give no names.
  await buildAddon(project, 'native_work', ['c++', '-Wl,--build-id=0x1234']);
  renameSync(project.path('native_work.node'), project.path(debugFile));
  expect(addressesIn(await reportWith(project.path('debug')))).toEqual(addressesIn(stripped));
});

test('damage to an ELF file costs a name, and never throws', async ({ project }) => {
  await buildAddon(project, 'native_work', ['c++', '-Wl,--build-id']);
  const sound = readFileSync(project.path('native_work.node'));
  const { stdout } = await project.succeed(['nm', 'native_work.node']);
  const address = Number.parseInt(/^(\w+) . _RNv/m.exec(stdout)[1], 16);
  const readFrom = (bytes) => {
    const file = ElfFile.open(project.path(project.write('damaged.node', bytes)));
    return [file?.symbolAt(address + 1), file?.boundsAt(address + 1)?.start, file?.addressOf(address)];
  };
  const whole = readFrom(sound);
  expect(whole).toEqual([/^\w+ . (_RNv.*)/m.exec(stdout)[1], address, address]);
  const changesAt = (place) =>
    fc.array(fc.tuple(place, fc.constantFrom(0, 1, 0x7f, 0x80, 0xff)), { minLength: 1, maxLength: 40, size: 'max' });
  const damaged = (changes) => {
    const bytes = Buffer.from(sound);
    for (const [at, byte] of changes) bytes[at] = byte;
    return bytes;
  };

  // Damage to the code itself leaves the tables as they were.
  const sections = (await project.succeed(['readelf', '-SW', 'native_work.node'])).stdout;
  const [offset, size] = / \.text +\w+ +\w+ (\w+) (\w+)/
    .exec(sections)
    .slice(1)
    .map((hex) => Number.parseInt(hex, 16));
  const inCode = fc.integer({ min: offset, max: offset + size - 1 });
  fc.assert(fc.property(changesAt(inCode), (changes) => void expect(readFrom(damaged(changes))).toEqual(whole)));

  // The headers are at the two ends.
  const anywhere = fc.oneof(
    fc.nat(700),
    fc.nat(sound.length - 1),
    fc.nat(2000).map((back) => sound.length - 1 - back),
  );
  const otherNames = stdout.match(/\S+$/gm).filter((name) => name !== whole[0]);
  const names = new Set();
  fc.assert(
    fc.property(changesAt(anywhere), fc.option(fc.nat(sound.length), { freq: 2 }), (changes, length) => {
      const bytes = damaged(changes).subarray(0, length ?? undefined);
      const [name] = readFrom(bytes);
      names.add(name);
      // A name may be lost or garbled with its bytes. It is never made up, nor that of a neighbour.
      expect(otherNames).not.toContain(name);
      if (name !== undefined) expect(bytes.toString()).toContain(name);
    }),
  );
  expect([...names]).toEqual(expect.arrayContaining([whole[0], undefined]));
});

test.for([
  ['JS:*decode /app/my codec/main.js:12:3', 'decode (main.js:12)'],
  ['JS:o+hot /app/main.js:1:1', 'hot (main.js:1)'],
  ["JS:o*'hot /app/main.js:1:1", 'hot (main.js:1)'],
  ['JS:*open /app/main.js:1:1', 'open (main.js:1)'],
  ['JS:~ file:///app/main.mjs:1:1', 'anonymous (main.mjs:1)'],
  ['JS:^get size node:internal/a:5:9', 'get size (a:5)'],
  ['JS:wasm-function[7]-7-turbofan', 'wasm-function[7] (WebAssembly)'],
  ['Builtin:JsonParse', 'Builtin:JsonParse'],
])('%s is shown as %s', ([symbol, name]) => {
  expect(labelOf(new Namer().ofV8(symbol, new SourceMaps(0)))).toBe(name);
});

test('an address that V8 used twice has the name that it had at the time', () => {
  const find = symbolFinder('1000 40 first\n2000 10 other\n1020 40 second\n');
  expect([find(0x1030, 20), find(0x1030, Infinity), find(0x1010, Infinity), find(0x1060, Infinity)]).toEqual([
    'first',
    'second',
    'first',
    undefined,
  ]);
});

test.for([
  ['zlib.gzipSync(data)', ['deflate'], 'gzipSync'],
  ["import { deflateSync, gzipSync } from 'node:zlib'; gzipSync(data); // not brotliCompressSync", [], 'gzipSync'],
  ["import { gzipSync as pack } from 'node:zlib'; pack(data)", ['Cr_z_deflate'], 'gzipSync'],
  ['gunzipSync(gzipSync(data))', ['inflate'], 'gunzipSync'],
  ['gzipSync(one); deflateSync(other)', ['deflate'], 'deflateSync or gzipSync'],
  ["gzipSync(one); zlib[method + 'Sync'](other)", ['deflate'], 'a synchronous call of zlib'],
])('the zlib call in `%s` has its name', ([source, natives, name], { project }) => {
  expect(zlibCallOf(readZlibCalls(project.path(project.write('main.js', source))), natives)).toBe(name);
});
