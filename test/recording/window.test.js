import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect } from 'vitest';
import { writeServer } from '../../bench/synthetic-server.mjs';
import { makeReport } from '../../lib/analysis/results/report.ts';
import { durationNs } from '../../lib/base/duration.ts';
import { openCaptures } from '../../lib/recording/open-captures.ts';
import { readWhole } from '../../lib/recording/whole-tables.ts';
import { blocksOf } from '../support/blocks.js';
import { codesOf, parseCsv, test } from '../support/project.js';

// Ten minutes of eight streams, which is several segments.
const FRAMES = 288_000;
const startsOf = (recording) =>
  [...readWhole(recording, recording.scopes).values()].flat().flatMap(({ start }) => [...start]);

describe.for([1, 2])('in format version %i', (version) => {
  test('a window holds exactly the calls that began in it', ({ project }) => {
    const path = writeServer(project.path('a.fscope'), { frames: FRAMES, version });
    const all = startsOf(openCaptures([path]));
    const edge = fc.oneof(
      fc.integer({ min: 0, max: 7e11 }),
      fc.nat(FRAMES - 1).map((row) => all[row]),
    );
    fc.assert(
      fc.property(edge, fc.integer({ min: 1, max: 2e11 }), (sinceNs, lengthNs) => {
        const recording = openCaptures([path], { sinceNs, untilNs: sinceNs + lengthNs });
        const expected = all.filter((ns) => ns >= sinceNs && ns < sinceNs + lengthNs);
        expect(startsOf(recording).join()).toBe(expected.join());
        expect(makeReport(recording).scopes.reduce((sum, { calls }) => sum + calls, 0)).toBe(expected.length);
      }),
      { numRuns: 8 },
    );
  });

  test("--last counts back from the end, of a file that is cut off too, with the window's own CPU time", async ({
    project,
  }) => {
    const path = writeServer(project.path('a.fscope'), { frames: FRAMES, version });
    project.write('cut.fscope', readFileSync(path).subarray(0, -5));
    for (const file of ['a.fscope', 'cut.fscope']) {
      const { window, scopes, threads } = await project.cliJson('report', file, '--last', '30s', '--json');
      expect([window, scopes.map(({ calls }) => calls)]).toEqual([{ lastNs: 30e9 }, Array(8).fill(1800)]);
      expect(threads).toMatchObject([{ cpuNs: 12e9, cpuIsLowerBound: true }]);
    }
  });
});

test('the last stretch is found without reading what lies before it', async ({ project }) => {
  const bytes = readFileSync(writeServer(project.path('a.fscope'), { frames: FRAMES }));
  const expected = await project.cliJson('report', 'a.fscope', '--last', '30s', '--json');
  for (const { type, offset, payload } of blocksOf(bytes))
    if (type === 4 && offset < bytes.length / 2) payload.fill(0xff);
  project.write('a.fscope', bytes);
  expect(await project.cliJson('report', 'a.fscope', '--last', '30s', '--json')).toEqual(expected);
  expect((await project.cli('report', 'a.fscope')).stderr).toContain('[recording-damaged]');
});

test('an index that no longer fits its file is not trusted', async ({ project }) => {
  const bytes = readFileSync(writeServer(project.path('a.fscope'), { frames: FRAMES }));
  const [first, second] = blocksOf(bytes).filter(({ type }) => type === 4);
  project.write('moved.fscope', Buffer.concat([bytes.subarray(0, first.offset), bytes.subarray(second.offset)]));
  const read = (file) => project.cliJson('report', file, '--since', '4m', '--until', '5m', '--json');
  expect(await read('moved.fscope')).toEqual(await read('a.fscope'));
});

test("a real capture's index leads to its windows, also to a scope declared long before and a span that outlasts them", async ({
  project,
}) => {
  await project.succeed(
    project.program(`startCapture({ outputPath: '.', fileName: 'real' });
    const [range, job] = [domain().range('r'), domain().range('job').start(1)];
    for (let id = 0; id < 1.5e6; id++) { range.begin(id); range.end(); if (id % 1e5 === 0) sleep(120); }
    job.end();`),
  );
  const path = project.path('real.fscope');
  expect(blocksOf(readFileSync(path)).filter(({ type }) => type === 5).length).toBeGreaterThan(3);
  const starts = startsOf(openCaptures([path])).sort((a, b) => a - b);
  const cuts = [0, starts[1000], starts[900_000], starts[1_400_000], 1e12];
  const counts = cuts
    .slice(1)
    .map((untilNs, index) => startsOf(openCaptures([path], { sinceNs: cuts[index], untilNs })).length);
  expect(counts).toEqual(
    cuts.slice(1).map((untilNs, index) => starts.filter((ns) => ns >= cuts[index] && ns < untilNs).length),
  );
});

test('report, export and compare take a window, of each run, and count only its misuses', async ({ project }) => {
  const { path, rows } = await project.record(
    `const frame = domain().frames('f');
    frame.end(); frame.run(1, () => {}); sleep(2500); frame.run(2, () => {}); frame.run(3, () => {});`,
    '--runs',
    '2',
  );
  // However busy the machine, this lies within the sleep of both runs.
  const ms = Math.min(...rows.filter(({ frame }) => frame === 2).map(({ start }) => start)) / 1e6 - 100;
  const [early, late] = await Promise.all(
    ['--until', '--since'].map((flag) => project.cliJson('report', path, flag, `${ms}ms`, '--json')),
  );
  expect([early.scopes[0].calls, codesOf(early), late.scopes[0].calls, codesOf(late)]).toEqual([2, ['misuse'], 4, []]);
  const exported = await project.cliOk('export', path, '--format', 'frames', '--since', `${ms}ms`);
  expect(parseCsv(exported.stdout).map(({ frame }) => frame)).toEqual([2, 3, 2, 3]);
  expect((await project.cliJson('compare', path, path, '--since', `${ms}ms`, '--json')).scopes[0].frames).toBe(2);
  expect((await project.cliOk('report', path, '--since', '1.5s', '--until', '2h')).stdout).toContain(
    'Only from 1.5 s to 7200 s',
  );
  expect(await project.cliJson('report', path, '--last', '2h', '--json')).toEqual(await project.report(path));
  expect((await project.cliJson('report', path, '--since', '2h', '--json')).warnings).toEqual([
    { code: 'no-calls', message: expect.stringContaining('window') },
  ]);
});

test('a CSV file has windows if it has starts', async ({ project }) => {
  project.write('timed.csv', 'frame,start_s,elapsed_s\n0,0,1\n1,5,1\n2,9,1\n');
  const framesIn = async (...window) =>
    parseCsv((await project.cliOk('export', 'timed.csv', '--format', 'frames', ...window)).stdout).map(
      ({ call }) => call,
    );
  expect([await framesIn('--last', '5s'), await framesIn('--since', '1s', '--until', '9s')]).toEqual([[1, 2], [1]]);
  expect(await project.cli('report', project.write('plain.csv', 'frame,elapsed\n0,1'), '--last', '1s')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('column named start'),
  });
});

test.for(['--last 30', '--last 0s', '--last -1s', '--last 1s --since 1s', '--since 2s --until 1s', '--until 0s'])(
  '%s is wrong usage',
  async (flags, { project }) => {
    expect((await project.cli('report', 'absent', ...flags.split(' '))).status).toBe(2);
  },
);

test('a duration is its amount times its unit', () => {
  fc.assert(
    fc.property(
      fc.nat(1e5),
      fc.constantFrom(['ms', 1e6], ['s', 1e9], ['m', 6e10], ['h', 3.6e12]),
      (tenths, [unit, ns]) => {
        expect(durationNs(`${tenths / 10}${unit}`, 'x') / ns).toBeCloseTo(tenths / 10, 9);
      },
    ),
  );
});
