import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect } from 'vitest';
import { syntheticCsv, uniformFrom } from '../../bench/synthetic.mjs';
import { matchRows } from '../../lib/analysis/compare/match.ts';
import { formatFrameList, listHas, parseFrameList } from '../../lib/protocol/frame-list.ts';
import { example, testClip } from '../support/clip.js';
import { compareTexts } from '../support/comparing.js';
import { codesOf, test } from '../support/project.js';
import { needInstalled, root } from '../support/tools.js';

/** Every number in `expected` is matched to a relative 1e-9. */
function expectAgreement(actual, expected, path = '') {
  if (typeof expected === 'number')
    expect(Math.abs(actual - expected), `${path}: ${actual} and ${expected}`).toBeLessThanOrEqual(
      1e-9 * Math.abs(expected) + 1e-15,
    );
  else if (typeof expected !== 'object' || expected === null) expect(actual, path).toBe(expected);
  else for (const key of Object.keys(expected)) expectAgreement(actual[key], expected[key], `${path}.${key}`);
  if (Array.isArray(expected)) expect(actual, path).toHaveLength(expected.length);
}

test.for(['median', 'mean'])(
  'statistics, what-if, correlations and the interval agree with pandas and SciPy, by %s',
  async (aggregate, { project, skip }) => {
    const python = needInstalled(skip, 'pandas/bin/python');
    for (let run = 0; run < 7; run++) {
      const random = uniformFrom(run);
      const [header, ...lines] = syntheticCsv(1537 + run, run + 1, (run < 4 ? 1 : 1.09) + 0.02 * random())
        .trim()
        .split('\n');
      const kept = lines
        .filter(() => random() > 0.01)
        .map((line) => (random() < 0.3 ? line.replace(/\d+$/, '') : line));
      project.write(`${run < 4 ? 'base' : 'new'}/${run}.csv`, [header, ...kept.sort(() => random() - 0.5)].join('\n'));
    }
    const { scopes } = await project.cliJson('compare', 'base', 'new', '--json', '--aggregate', aggregate);
    expectAgreement(
      scopes[0],
      await project.json([python, join(root, 'bench/compare_with_pandas.py'), 'base', 'new', aggregate]),
    );
    expect(scopes[0]).toMatchObject({ verdict: 'slower', runs: { base: 4, new: 3 }, unmatched: { base: 0, new: 3 } });
  },
);

const slowerFrom = (first) => (frames, slowdown) => (_, index) =>
  `frame,elapsed\n${Array.from({ length: frames }, (_, frame) => `${frame},${(1000 + index) * (frame < first ? 1 : slowdown)}`).join('\n')}`;

test('a run that was cut short does not hide a slowdown in the frames that it lacks', () => {
  const run = slowerFrom(10);
  const [base, next] = [1, 2].map((slowdown) => Array.from({ length: 3 }, run(1000, slowdown)));
  const short = run(10, 1)(0, 0);
  expect(compareTexts([short, ...base], next)).toMatchObject({
    verdict: 'slower',
    change: { estimate: expect.closeTo(0.99, 6) },
    runs: { base: 4, new: 3 },
    judgedRuns: { base: 3, new: 3 },
    codes: ['incomplete-runs'],
  });
  expect(compareTexts([short, base[0]], next).verdict).toBe('unknown');
});

test('nor does one that lacks only its last tenth, unless nothing changed there', () => {
  const run = slowerFrom(90);
  const [base, next] = [1, 2.5].map((slowdown) => Array.from({ length: 3 }, run(100, slowdown)));
  const short = run(90, 1)(0, 1);
  expect(compareTexts([short, ...base], next)).toMatchObject({
    verdict: 'slower',
    change: { estimate: expect.closeTo(0.15, 6) },
    codes: ['incomplete-runs'],
  });
  expect(compareTexts([short, ...base], base)).toMatchObject({ verdict: 'same', judgedRuns: { base: 4, new: 3 } });
});

test('sides whose calls overlap differently get a warning', async ({ project }) => {
  const [, program] = project.program(`
    const work = (id) => domain().frames('f').runAsync(id, () => delay(20));
    if (process.argv[2]) await Promise.all([0, 1, 2, 3].map(work));
    else for (const id of [0, 1, 2, 3]) await work(id);`);
  const sides = ['', 'together'].map((how) => `'${process.execPath}' ${program} ${how}`);
  const exec = ['compare', '--exec', ...sides, '--runs', '1'];
  expect(codesOf(await project.cliJson(...exec, '--json', '-o', 'sides'))).toEqual(['different-overlap']);
  expect((await project.cli('report', 'sides')).stderr).toContain('sides/base or sides/new');
  expect(await project.cli(...exec, '--fail-above', '5')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('--runs 2'),
  });
});

describe('matching', () => {
  test('is by key, then by thread name where both sides have the same names, then in order', () => {
    const calls = fc.array(fc.tuple(fc.nat(4), fc.nat(2)), { maxLength: 25 });
    const keysOf = (rows) => ({
      frame: Float64Array.from(rows, ([key]) => key),
      thread: Uint32Array.from(rows, ([, thread]) => thread),
      threadNames: ['a', 'b', 'c'],
    });
    const namesOf = (rows) => [...new Set(rows.map(([, thread]) => thread))].sort().join();
    fc.assert(
      fc.property(calls, calls, (a, b) => {
        const expected = b.map(() => -1);
        for (const isByName of namesOf(a) === namesOf(b) ? [true, false] : [false]) {
          b.forEach(([key, thread], row) => {
            if (expected[row] < 0)
              expected[row] = a.findIndex(
                (other, at) => other[0] === key && (!isByName || other[1] === thread) && !expected.includes(at),
              );
          });
        }
        expect([...matchRows(keysOf(a), keysOf(b))]).toEqual(expected);
      }),
    );
  });

  test('tells ids beyond 2^53 apart, counts unmatched frames, and skips warm-up calls', () => {
    const scope = compareTexts(
      'frame,elapsed\n5,1\n9007199254740993,10\n9007199254740992,20\n1,5',
      'frame,elapsed\n5,99\n9007199254740992,22\n9007199254740993,15\n2,5\n3,5',
      { skip: 1 },
    );
    expect(scope.slowest.map(({ frame, diff }) => [frame, diff])).toEqual([
      ['9007199254740993', 5],
      ['9007199254740992', 2],
    ]);
    expect(scope).toMatchObject({ frames: 2, unmatched: { base: 1, new: 2 }, codes: ['unmatched'] });
  });

  test('sides with nothing in common get an error', () => {
    expect(() => compareTexts('frame,elapsed\n1,1', 'frame,elapsed\n2,1')).toThrow('matched by their ids');
    expect(() => compareTexts('scope,frame,elapsed\na,1,1\nb,1,1', 'frame,elapsed\n1,1')).toThrow('share no scope');
  });
});

test('a counter is correlated with the time of its own pass, and a constant one gives null', () => {
  const side = (times, later) =>
    `pass,frame,elapsed,flat,misses\n${times.map((ns, frame) => `0,${frame},${ns},0.1,\n1,${frame},${later[frame]},,${later[frame] / 10}`).join('\n')}`;
  const { correlations, metrics } = compareTexts(side([0, 10, 10], [10, 10, 10]), side([40, 30, 20], [20, 50, 90]));
  expect(
    correlations.filter(({ slowestPercent }) => slowestPercent === 100).map(({ metric, r }) => [metric, r]),
  ).toEqual([
    ['flat', null],
    ['misses', expect.closeTo(1, 12)],
  ]);
  expect(metrics.elapsed.ratio).toMatchObject({ count: 2, mean: 2.5 });
});

test('one program measured twice, different events and loud noise are warned of', () => {
  expect(
    compareTexts(
      'frame,elapsed,PAPI_TOT_INS\n0,5,1000000\n1,9,3000000',
      'frame,elapsed,instructions\n0,6,1000020\n1,9,3000001',
    ).codes,
  ).toEqual(['same-program']);
  expect(
    compareTexts('frame,elapsed,instructions,a\n0,5,1000000,1', 'frame,elapsed,instructions,b\n0,6,1020000,1').codes,
  ).toEqual(['different-events']);
  expect(
    compareTexts(['frame,elapsed\n0,80', 'frame,elapsed\n0,120'], ['frame,elapsed\n0,82', 'frame,elapsed\n0,121'])
      .codes,
  ).toEqual(['noisy']);
});

test('a printed list of frames reads back as the same frames', () => {
  fc.assert(
    fc.property(
      fc.array(fc.oneof(fc.integer({ min: -9, max: 9 }), fc.double({ min: -1e6, max: 1e6, noNaN: true })), {
        minLength: 1,
      }),
      fc.integer({ min: -9, max: 9 }),
      (frames, other) => {
        const list = parseFrameList(formatFrameList(frames));
        expect([...frames, other].map((frame) => listHas(list, frame))).toEqual([
          ...frames.map(() => true),
          frames.includes(other),
        ]);
      },
    ),
  );
  expect(parseFrameList('40-44, 7,42-50 -3--1')).toEqual([
    [-3n, -1n],
    [7n, 7n],
    [40n, 50n],
  ]);
});

describe('real runs', () => {
  test('--exec interleaves the sides, and a slowdown planted in chosen frames puts them on top', async ({
    project,
  }) => {
    const command = project
      .program(
        `fs.appendFileSync('order', process.argv[2]); console.log('own output');
      const frame = domain().frames(process.argv[2]);
      for (let id = 0; id < 200; id++) frame.run(id, () => spin(process.argv[2] === 'N' && [17, 90, 151].includes(id) ? 40 : 0.1));`,
      )
      .join(' ');
    const {
      scopes: [scope],
    } = await project.cliJson(
      'compare',
      '--exec',
      `${command} B`,
      `${command} N`,
      '--runs',
      '3',
      '--json',
      '-o',
      'kept',
    );
    expect(project.read('order')).toBe('BNNBBN');
    expect(
      scope.slowest
        .slice(0, 3)
        .map(({ frame }) => frame)
        .sort((a, b) => a - b),
    ).toEqual([17, 90, 151]);
    expect((await project.cliOk('compare', 'kept/base', 'kept/new', '--all')).stdout).toMatch(
      /--frames (\d+,)*17,(\d+,)*90,(\d+,)*151/,
    );
    expect((await project.cli('compare', '--exec', 'exit 9', command)).status).toBe(9);
  });

  test('dav1d in WebAssembly is slower than native dav1d on the same clip', async ({ project }) => {
    const decode = example('decode.mjs', testClip(), '--workers', '0').join(' ');
    const {
      scopes: [scope],
    } = await project.cliJson('compare', '--exec', decode, `${decode} --wasm`, '--runs', '1', '--json');
    expect(scope).toMatchObject({
      name: 'media:decode',
      frames: 90,
      unmatched: { base: 0, new: 0 },
      verdict: 'unknown',
      metrics: { bytes: { diff: { min: 0, max: 0 } } },
    });
    expect(scope.metrics['task-clock'].diff.total).toBeGreaterThan(0);
  });

  test('our own export reads back with the same results, and names stay text', async ({ project }) => {
    const { path, report } = await project.record(
      `nameThread('@main\\u001b[2J');
      const frame = domain('=1+1').frames('a,"b"', { fields: ['-x', 'elapsed'] });
      for (let id = 0; id < 30; id++) frame.run(2n ** 60n + BigInt(id), () => { frame.set('-x', id / 7); frame.set('elapsed', id); });`,
      '--runs',
      '2',
      '--events',
      'task-clock,Faults',
      '--group-size',
      '1',
    );
    await project.cliOk('export', path, '--format', 'frames', '-o', 'frames.csv');
    expect(project.read('frames.csv')).not.toMatch(/(^|,)"?[=+@-]/m);
    expect((await project.report('frames.csv')).scopes).toEqual(
      report.scopes.map((scope) => ({
        ...scope,
        notes: {},
        gc: undefined,
        slowest: scope.slowest.map((call) => ({ ...call, gcNs: undefined })),
      })),
    );
    expect((await project.cliOk('report', path)).stdout).toMatch(/=1\+1:a,"b"[^]*@main\\u001b/);
  });
});
