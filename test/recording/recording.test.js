import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import fc from 'fast-check';
import { expect } from 'vitest';
import { makeReport } from '../../lib/analysis/report.ts';
import { toLines } from '../../lib/output/document.ts';
import { framesCsv } from '../../lib/output/frames-csv.ts';
import { reportDocument } from '../../lib/output/report-document.ts';
import { traceLines } from '../../lib/output/trace.ts';
import { assemble } from '../../lib/recording/assemble.ts';
import { readBlocks } from '../../lib/recording/blocks.ts';
import { parseCaptureFile } from '../../lib/recording/capture-file.ts';
import { CLI, codesOf, test } from '../support/project.js';
import { root } from '../support/tools.js';

const SAMPLE = join(root, 'test/samples/v1.fscope');
const sample = readFileSync(SAMPLE);
const blocks = [...readBlocks(SAMPLE, sample)];

test('a recording of format version 1 opens whole, even without the addon', async ({ project }) => {
  const { stdout } = await project.succeed(
    [process.execPath, CLI, 'export', SAMPLE, '--format', 'frames', '--ranges'],
    { FRAMESCOPE_ADDON: 'none' },
  );
  expect(stdout).toBe(readFileSync(join(root, 'test/samples/v1.csv'), 'utf8'));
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

/** The report, or the error's code. Any other error is a fault. */
function outcomeOf(bytes) {
  try {
    const recording = assemble([parseCaptureFile('damaged', bytes)]);
    const report = makeReport(recording);
    Array.from(
      [toLines(reportDocument(report)), framesCsv(recording, recording.scopes), traceLines(recording)],
      (lines) => [...lines],
    );
    return report;
  } catch (error) {
    if (error.name !== 'FramescopeError') throw error;
    return error.code;
  }
}

test('a file that is cut off anywhere opens with a warning, once it has its first block', () => {
  fc.assert(
    fc.property(fc.nat(sample.length - 1), (length) => {
      const outcome = outcomeOf(sample.subarray(0, length));
      expect(length < blocks[1].offset ? [outcome] : codesOf(outcome)).toContain(
        length < blocks[1].offset ? 'recording-empty' : 'truncated',
      );
    }),
  );
});

test('any flipped bit is noticed', () => {
  fc.assert(
    fc.property(fc.nat(sample.length - 1), fc.nat(7), (at, bit) => {
      const bytes = Buffer.from(sample);
      bytes[at] ^= 1 << bit;
      expect(outcomeOf(bytes)).toMatch(/^recording-(damaged|foreign|too-new)$/);
    }),
  );
});

test('damage behind sound checksums gives a report or a coded error', () => {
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
        expect(outcomeOf(bytes)).toSatisfy((outcome) => outcome.scopes ?? outcome.startsWith('recording-'));
      },
    ),
    { numRuns: 10 * fc.readConfigureGlobal().numRuns },
  );
});
