// What is made of stacks: culprits, comparisons and exports.
import { describe, expect } from 'vitest';
import { findCulprits } from '../../lib/analysis/stacks/culprits.ts';
import { nodeModuleOf, Plumbing } from '../../lib/analysis/stacks/plumbing.ts';
import { Namer } from '../../lib/symbols/namer.ts';
import { burner } from '../support/planted.js';
import { CLI, codesOf, test } from '../support/project.js';
import { needInstalled } from '../support/tools.js';

const namer = new Namer();
const KINDS = {
  js: { language: 'script', file: '/app/main.js' },
  npm: { language: 'script', file: '/app/node_modules/x/index.js' },
  own: { language: 'script', file: '/lib/framescope/dist/index.js' },
  node: { language: 'script', file: 'node:fs' },
  v8: { language: 'engine', module: 'node' },
  c: { language: 'native', module: 'libc.so.6' },
  so: { language: 'native', module: 'libcrypto.so.3' },
  addon: { language: 'native', module: 'codec.node' },
};
/** From `js/main v8/Invoke~`. Without a kind, a function is the user's. */
const stackOf = (text) =>
  text.split(' ').map((word) => {
    const [, kind = 'js', name, guess] = /^(?:(\w+)\/)?(.*?)(~)?$/.exec(word);
    return { function: namer.intern({ name, ...KINDS[kind] }), isGuessed: Boolean(guess) };
  });

test.for([
  [
    'c/start v8/Start node/main load own/run work node/readFileSync node/readSync v8/Read c/read',
    'load work readFileSync',
  ],
  ['main v8/Builtin:ArrayMap each v8/Builtin:KeyedLoadIC', 'main each'],
  [
    'main v8/v8::internal::Builtin_JsonParse v8/v8::internal::Heap::CollectGarbage',
    'main JSON.parse (garbage collector)',
  ],
  ['main node/now v8/uv_hrtime', 'main'],
  ['main v8/Invoke~ addon/decode c/pthread_cond_wait c/futex', 'main~ decode pthread_cond_wait'],
  ['c/start_thread v8/worker v8/node::Work v8/deflate v8/longest_match', 'deflate'],
  ['c/start_thread v8/v8::internal::compiler::Pipeline', '(compiler)'],
  ['main node/update v8/Update so/SHA256_Update', 'main update'],
  ['v8/node::Start v8/uv_run c/epoll_pwait', 'epoll_pwait'],
])('%s folds to %s', ([whole, folded]) => {
  const { kept, standIns } = new Plumbing(namer, '/lib/framescope', 0).fold(stackOf(whole));
  const steps = [...kept, ...standIns];
  expect(steps.map((step) => step.function.name + (step.isGuessed ? '~' : '')).join(' ')).toBe(folded);
});

describe('a culprit', () => {
  const stacksOf = (msByStack) =>
    new Map(Object.entries(msByStack).map(([text, ms]) => [stackOf(text), { samples: ms, amount: ms }]));

  test.for([
    ['is what is hotter than usual, not what is hottest', { 'a b': 200, 'a c': 100 }, { 'a b': 190 }, 110, ['c a 100']],
    ["has the user's own caller", { 'a b npm/x addon/y': 100 }, {}, 100, ['y b 100']],
    [
      'is the caller of many small ones',
      { 'a b c': 25, 'a b d': 25, 'a b e': 25, 'a b f': 25 },
      {},
      100,
      ['b a 100 c,d,e,f'],
    ],
    ['is not a callee that has the smaller part', { 'a b': 65, 'a b c': 35 }, {}, 100, ['b a 65', 'c b 35']],
    ['has no caller if several share it', { 'a x': 34, 'b x': 33, 'c x': 33 }, {}, 100, ['x undefined 100']],
    ['is none if the time is spread', { a: 25, b: 25, c: 25, d: 25 }, {}, 100, []],
    ['is none if the samples miss most of the loss', { 'a b': 20 }, {}, 100, []],
    ['is none on two samples', { 'a b': 2 }, {}, 2, []],
    ['is none if the calls are as usual', { 'a b': 50 }, { 'a b': 50 }, 1, []],
  ])('%s', ([, slow, ordinary, lostNs, expected]) => {
    const culprits = findCulprits({ slow: stacksOf(slow), ordinary: stacksOf(ordinary), scale: 1, lostNs });
    expect(
      culprits.map(
        (each) =>
          `${each.function.name} ${each.caller?.name} ${each.excessNs}${each.callees ? ` ${each.callees.map(({ name }) => name)}` : ''}`,
      ),
    ).toEqual(expected);
  });
});

test('compare names the function that costs more, although its line and its file have changed', async ({ project }) => {
  const side = (turns, lines) =>
    project
      .program(
        `${'\n'.repeat(lines)}${burner('same')}\n${burner('grown')}
        for (let id = 0; id < 100; id++) domain().frames('f').run(id, () => same(2e6) + grown(${turns}));`,
      )
      .at(-1);
  const files = [side(2e6, 0), side(16e6, 5)];
  const commands = files.map((file) => `node ${file}`);
  const { stdout } = await project.cliOk(
    'compare',
    '--exec',
    ...commands,
    '--runs',
    '2',
    '--frequency',
    '500',
    '-o',
    'both',
    '--all',
  );
  expect(stdout).toMatch(/own time changed.*\n.*\n +grown \(program1.mjs:\d+\)/);
  const { functions } = (await project.cliJson('compare', 'both/base', 'both/new', '--json')).scopes[0];
  expect(functions.filter(({ name }) => name === 'grown')).toEqual([functions[0]]);
  expect(functions[0].new).toBeGreaterThan(3 * functions[0].base);
  expect((await project.cliJson('compare', 'both/new', 'both/new', '--json')).scopes[0].functions).toEqual([]);
});

describe('exported stacks', () => {
  const NESTED = `${burner('ordinary')} ${burner('planted')}
    const [outer, inner] = ['outer', 'in;ner'].map((name) => domain('m').frames(name));
    for (let id = 0; id < 200; id++) outer.run(id, () => inner.run(id, () => ordinary(5e6) + (id === 47 && planted(3e8))));`;

  test('open in the real pprof, with scope and frame as labels, and hold each sample once', async ({
    project,
    skip,
  }) => {
    const pprof = needInstalled(skip, 'go/go/pkg/tool/linux_amd64/pprof');
    const { path, report } = await project.record(NESTED, '--stacks');
    await project.cliOk('export', path, '--format', 'pprof', '-o', 'stacks.pb.gz');
    const top = async (...flags) => (await project.succeed([pprof, '-top', ...flags, 'stacks.pb.gz'])).stdout;
    expect(await top('-tagfocus=frame=^47$')).toMatch(/cum%\n.* planted\n/);
    expect(await top('-tagfocus=scope=m:in;ner', '-tagignore=frame=^47$')).not.toContain('planted');
    expect(await top('-sample_index=samples')).toContain(` of ${report.stacks.samples} total`);

    const lines = (await project.cliOk('export', path, '--format', 'folded')).stdout.trim().split('\n');
    expect(new Set(lines.flatMap((line) => /^(.*?;.*?);.*planted/.exec(line)?.[1] ?? []))).toEqual(
      new Set(['m:in,ner;frame 47']),
    );
    const timeIn = async (...window) =>
      (await project.cliOk('export', path, '--format', 'folded', ...window)).stdout
        .split('\n')
        .filter((line) => line.includes('(other frames)'))
        .reduce((us, line) => us + Number(line.split(' ').at(-1)), 0);
    const middle = `${Math.round(report.scopes[0].slowest[0].start / 1e6)}ms`;
    const [whole, before, after] = [await timeIn(), await timeIn('--until', middle), await timeIn('--since', middle)];
    expect([before < whole, after < whole, Math.abs(before + after - whole) < 50]).toEqual([true, true, true]);
    const early = await project.cliOk('export', path, '--format', 'folded', '--until', '1ms');
    expect(early.stdout).not.toContain('frame 47');
  });

  test('need a recording that has some', async ({ project }) => {
    const { path } = await project.record(`domain().frames('f').run(() => {});`);
    expect(await project.run([process.execPath, CLI, 'export', path, '--format', 'pprof', '-o', 'no'])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('Record it with --stacks'),
    });
  });
});

test('a damaged list of names costs only what it held', async ({ project }) => {
  const { path } = await project.record(`${burner('work')} domain().frames('f').run(() => work(2e8));`, '--stacks');
  project.write(`${path}/framescope-names.json`, '{"cut');
  const report = await project.report(path);
  expect([codesOf(report), report.scopes[0].functions[0].name]).toEqual([['no-symbols'], 'work']);
});

test.for([
  ['node:zlib', 'zlib'],
  ['node:internal/fs/promises', 'fs'],
  ['node:internal/deps/undici/undici', 'undici'],
  ['/app/zlib.js', undefined],
])("a function in %s is of Node's module %s", ([file, module]) => {
  expect(nodeModuleOf({ file })).toBe(module);
});
