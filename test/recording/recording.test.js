import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect } from 'vitest';
import { CaptureWriter, scopeEntry, seriesEntry, threadEntry } from '../../bench/capture-writer.mjs';
import { makeReport } from '../../lib/analysis/results/report.ts';
import { toLines } from '../../lib/output/document.ts';
import { framesCsv } from '../../lib/output/frames-csv.ts';
import { reportDocument } from '../../lib/output/report-document.ts';
import { Arrows } from '../../lib/output/trace-arrows.ts';
import { traceLines } from '../../lib/output/trace.ts';
import { openCaptures } from '../../lib/recording/open-captures.ts';
import { blocksOf } from '../support/blocks.js';
import { CLI, codesOf, test } from '../support/project.js';
import { root } from '../support/tools.js';

/** The report, or the error's code. Any other error is a fault. */
function outcomeOf(project, bytes) {
  try {
    const path = project.path(project.write('damaged.fscope', bytes));
    makeReport(openCaptures([path], { lastNs: 4e8 }));
    const recording = openCaptures([path]);
    const report = makeReport(recording);
    Array.from(
      [
        toLines(reportDocument(report, { all: true })),
        framesCsv(recording, recording.scopes),
        traceLines(recording, new Arrows(recording)),
      ],
      (lines) => [...lines],
    );
    return report;
  } catch (error) {
    if (error.name !== 'FramescopeError') throw error;
    return error.code;
  }
}

function expectToSurviveDamage(project, sample, rounds = 10) {
  const blocks = blocksOf(sample);
  const byte = fc.oneof(fc.nat(255), fc.constantFrom(0xff, 0x80, ...Buffer.from('0123456789')));
  fc.assert(
    fc.property(
      fc.array(fc.tuple(fc.nat(blocks.length - 1), fc.nat(), byte), { minLength: 1, maxLength: 4 }),
      (changes) => {
        const bytes = Buffer.from(sample);
        for (const [index, at, value] of changes) {
          const { offset, payload } = blocks[index];
          bytes[offset + 16 + (at % payload.length)] = value;
          bytes.writeUInt32LE(crc32(bytes.subarray(offset + 16, offset + 16 + payload.length)), offset + 8);
          bytes.writeUInt32LE(crc32(bytes.subarray(offset, offset + 12)), offset + 12);
        }
        expect(outcomeOf(project, bytes)).toSatisfy((outcome) => outcome.scopes ?? outcome.startsWith('recording-'));
      },
    ),
    { numRuns: rounds * fc.readConfigureGlobal().numRuns },
  );
}

test('the sample of version 2 with stacks opens whole, and survives damage', async ({ project }) => {
  const sample = join(root, 'test/samples/v2-stacks.fscope');
  const { scopes, stalls } = await project.report(sample);
  const leadOf = ({ functions }) => functions[0].name;
  expect([scopes[0].slowest[0].frame, leadOf(scopes[0].slowest[0]), leadOf(stalls[0])]).toEqual([
    9,
    'execFileSync',
    'execFileSync',
  ]);
  // Each case reads the symbols of this machine's Node.
  expectToSurviveDamage(project, readFileSync(sample), 1);
});

test('the samples of a rolling capture that died, and of what it saved, open whole and survive damage', async ({
  project,
}) => {
  const [rolling, saved] = ['v2-rolling', 'v2-saved.fscope'].map((name) => join(root, 'test/samples', name));
  const upload = { scope: 'media:upload', frame: String(2n ** 64n - 1n), thread: 'sample' };
  expect(await project.report(rolling)).toMatchObject({
    openCalls: [upload, { scope: 'media:decode', frame: 50, state: 'died' }],
    gaps: [{ sinceNs: 0 }],
  });
  for (const [sample, last] of [
    [rolling, 49],
    [saved, 45],
  ]) {
    const rows = await project.rows(sample);
    expect(rows.map(({ frame, bytes }) => [frame, bytes])).toEqual(
      rows.map((_, row) => last + 1 - rows.length + row).map((id) => [id, 100 * id]),
    );
    expect(rows.length).toBeGreaterThan(10);
  }
  expect(await project.report(saved)).toMatchObject({ openCalls: [upload], warnings: [] });
  for (const path of [saved, join(rolling, readdirSync(rolling).sort().at(-1))])
    expectToSurviveDamage(project, readFileSync(path), 1);
});

test('the sample of version 2 from the preload opens whole, and survives damage', async ({ project }) => {
  const sample = join(root, 'test/samples/v2-preload.fscope');
  expect(await project.report(sample)).toMatchObject({
    scopes: [{ name: 'node-av:demux' }, { name: 'node-av:decode', calls: 30 }, { name: 'node-av:drain' }],
    children: [
      { command: ['sh', '-c', 'sleep 0.1', 'rtsp://***@camera/live'], stage: 'child:sleep', cpuIsLowerBound: false },
    ],
    stages: [{ name: 'child:sleep' }],
    warnings: [{ code: 'wrap-unmatched' }],
  });
  expectToSurviveDamage(project, readFileSync(sample), 1);
});

test.for(['v2-causes', 'v3'])(
  'the sample %s with causes, stalls and a journey opens whole',
  async (name, { project }) => {
    const sample = join(root, 'test/samples', name);
    const { stdout } = await project.cliOk('export', `${sample}.fscope`, '--format', 'frames', '--ranges');
    expect(stdout).toBe(readFileSync(`${sample}.csv`, 'utf8'));
    expect(await project.report(`${sample}.fscope`)).toMatchObject({
      scopes: [{ name: 'media:decode', lateFrames: [9] }, {}, {}],
      stalls: [{ cause: 'sleep', keptWaiting: true }],
      journeys: [{ name: 'media:way' }],
    });
  },
);

test('the sample of version 3 with links and labels opens whole, and survives damage', async ({ project }) => {
  const sample = join(root, 'test/samples/v3-links.fscope');
  const { scopes, openCalls } = await project.report(sample);
  const stepsOf = (id) => scopes[0].slowest.find(({ frame }) => frame === id).steps.map(({ name }) => name);
  expect(stepsOf(0)).toEqual(expect.arrayContaining(['timer', 'zlib', 'media:resize', 'worker', 'sleep', 'own code']));
  expect(stepsOf(1).sort()).toEqual(['own code', 'zlib']);
  expect(openCalls).toMatchObject([{ frame: 2, labels: { file: 'c.heic' } }]);
  expectToSurviveDamage(project, readFileSync(sample), 1);
});

describe.for([1, 2])('format version %i', (version) => {
  const SAMPLE = join(root, `test/samples/v${version}.fscope`);
  const sample = readFileSync(SAMPLE);
  const blocks = blocksOf(sample);

  test('its sample opens whole, even without the addon', async ({ project }) => {
    const { stdout } = await project.succeed(
      [process.execPath, CLI, 'export', SAMPLE, '--format', 'frames', '--ranges'],
      { FRAMESCOPE_ADDON: 'none' },
    );
    expect([sample[8], stdout]).toEqual([version, readFileSync(join(root, `test/samples/v${version}.csv`), 'utf8')]);
    const report = await project.report(SAMPLE);
    expect(report).toMatchObject({
      scopes: [
        { name: 'media:decode', calls: 9, metrics: { bytes: { total: 2100 } } },
        { name: 'media:parse', calls: 7, marks: 1 },
        { device: 'gpu', calls: 7 },
      ],
      stages: [{ name: 'media:decode', threads: 1 }],
      devices: [{ name: 'gpu', syncPoints: 7 }],
      processes: [{ childCpuNs: expect.any(Number) }],
    });
    expect(report.gauges.find(({ name }) => name === 'media:depth')).toMatchObject({
      parent: 'media:all',
      units: 'frames',
      stats: { count: 7, max: 6 },
    });
    expect(codesOf(report)).toEqual(['unfinished', 'misuse']);
  });

  test('what a later framescope adds is skipped with one warning, and the rest is read', async ({ project }) => {
    const writer = new CaptureWriter(project.path('later.fscope'), version);
    const [known, ofNewKind, ofNewScope] = [
      seriesEntry(0, 1, 'sync'),
      seriesEntry(1, 1, 'wish'),
      seriesEntry(2, 2, 'sync'),
    ];
    const scopes = [scopeEntry(1, 'frames', 'f'), scopeEntry(2, 'journey', 'j')];
    writer.describe(
      threadEntry(0, 'main'),
      ...scopes,
      { type: 'library', path: '/x' },
      { ...known, later: 1 },
      ofNewKind,
      ofNewScope,
    );
    writer.block(99, Buffer.from('anything at all'));
    writer.batch(
      100,
      [ofNewKind, known, ofNewScope].map((series) => [
        series,
        [{ call: 0, key: 7, start: 10, elapsed: 20 + series.id }],
      ]),
    );
    if (version === 2) writer.varintBlock(6, [100, 1, 0, 5, 0, 15, 5]);
    writer.close(100);
    const { scopes: read, warnings } = await project.report('later.fscope');
    expect(read).toMatchObject([{ name: 'm:f', calls: 1, dropped: 0, slowest: [{ frame: 7, elapsed: 20 }] }]);
    expect(warnings).toEqual([
      { code: 'unknown-data', message: expect.stringMatching(/"journey".*"library".*"wish".*type 99.*Upgrade/) },
    ]);
  });

  test('a file that a power cut left ending in zeros is cut off, and not damaged', ({ project }) => {
    expect(codesOf(outcomeOf(project, Buffer.from(sample).fill(0, blocks.at(-3).offset + 18)))).toContain('truncated');
  });

  test('a file that is cut off anywhere opens with a warning, once it has its first block', ({ project }) => {
    fc.assert(
      fc.property(fc.nat(sample.length - 1), (length) => {
        const outcome = outcomeOf(project, sample.subarray(0, length));
        expect(length < blocks[1].offset ? [outcome] : codesOf(outcome)).toContain(
          length < blocks[1].offset ? 'recording-empty' : 'truncated',
        );
      }),
    );
  });

  test('any flipped bit is noticed', ({ project }) => {
    fc.assert(
      fc.property(fc.nat(sample.length - 1), fc.nat(7), (at, bit) => {
        const bytes = Buffer.from(sample);
        bytes[at] ^= 1 << bit;
        expect(outcomeOf(project, bytes)).toMatch(/^recording-(damaged|foreign|too-new)$/);
      }),
    );
  });

  test('damage behind sound checksums gives a report or a coded error', ({ project }) => {
    expectToSurviveDamage(project, sample);
  });
});

test('every key and field that a program can give is read back exactly', async ({ project }) => {
  const numbers = [
    0,
    1,
    -1,
    0.5,
    0.1,
    2 ** 31,
    -(2 ** 31) - 1,
    2 ** 51 - 1,
    2 ** 51,
    -(2 ** 53) + 1,
    1e-300,
    3.5e38,
    1e300,
  ];
  const { rows } = await project.record(`const frame = domain().frames('f', { fields: ['unset', 'x'] });
    for (const number of ${JSON.stringify(numbers)}) frame.run(number, () => frame.set('x', number));`);
  expect(rows.map(({ frame, unset, x }) => [Number(frame), unset, Number(x)])).toEqual(
    numbers.map((number) => [number, null, number]),
  );
});

test('a running capture describes nothing twice', async ({ project }) => {
  const { path, report } = await project.record(`const frame = domain().frames('f');
    for (let id = 0; id < 120; id++) { frame.run(id, () => spin(2)); frame.end(); await delay(8); }`);
  const blocks = blocksOf(readFileSync(project.path(path, project.list(path)[0])));
  const entries = blocks.filter(({ type }) => type === 1).flatMap(({ payload }) => JSON.parse(payload));
  const described = entries.filter(({ type }) => type !== 'thread').map(({ type, id, of }) => `${type} ${id ?? of}`);
  expect(described).toEqual([...new Set(described)]);
  expect(entries.length).toBe(new Set(entries.map((entry) => JSON.stringify(entry))).size);
  expect(report.warnings).toContainEqual({ code: 'misuse', message: expect.stringContaining('120 times') });
  expect(Math.max(...report.threads.map(({ cpuNs }) => cpuNs))).toBeGreaterThanOrEqual(
    report.scopes[0].metrics['task-clock'].total / 2,
  );
});
