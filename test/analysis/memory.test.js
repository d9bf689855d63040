// Memory in drawn runs: which shapes are growth, and what each reason says.
import fc from 'fast-check';
import { describe, expect } from 'vitest';
import { bytesPerSecondOf, findGrowth } from '../../lib/analysis/whole-run/memory-growth.ts';
import { MemoryHistory } from '../../lib/recording/memory-history.ts';
import { Cursor } from '../../lib/recording/cursor.ts';
import { ByteWriter } from '../../lib/recording/black-box/byte-writer.ts';
import { MemoryFigure } from '../../lib/protocol/format.ts';
import { expectBetween, test } from '../support/project.js';
import { upTo } from '../support/running.js';
import { job, reportOfTimeline, span } from '../support/timelines.js';

const SECONDS = 20;
const FRAMES = upTo(10 * SECONDS).map((index) => span('image', index, 100 * index, [job('sharp', 50)]));
const UNTUNED = { type: 'allocator', state: 'read', isTuned: false };

/** A look every 100 ms. `partsAt` gives the parts that differ from a small program's, by the second. */
const looksOf = (partsAt) =>
  upTo(10 * SECONDS, 1).map((index) => {
    const { other = 50, ...figures } = { heap: 10, buffers: 0, native: 5, allocator: 2, ...partsAt(index / 10) };
    const resident = other + figures.heap + figures.buffers + figures.native + figures.allocator;
    return { at: 100 * index, resident, ...figures };
  });

/** Buffers of which `keptAt` stay, beside garbage that a full collection frees every two seconds. */
const collected = (keptAt, garbagePerSecond) => (second) => {
  const last = second - (second % 2);
  const buffers = keptAt(second) + garbagePerSecond * (second - last);
  return { buffers, collectedAt: 1000 * last, keptHeap: 10, keptBuffers: keptAt(last) };
};

async function readDrawn(project, partsAt, { frames = FRAMES, notes = [UNTUNED] } = {}) {
  const { findings, memory } = await reportOfTimeline(project, frames, {}, { memory: looksOf(partsAt), notes });
  return { memory, findings: findings.filter(({ code }) => code === 'memory') };
}

describe('no finding', () => {
  test.for([
    ['a level run', () => ({})],
    ['a sawtooth of garbage', collected(() => 20, 80)],
    ['garbage that no collection has looked at', (second) => ({ buffers: 8 * second })],
    ['a warm-up', (second) => ({ native: 30 * Math.min(second, 5) })],
    ['a cache that is full late', collected((second) => 10 * Math.min(second, 15), 20)],
    ['a cache that fills ever more slowly', (second) => ({ native: 190 * (1 - Math.exp(-second / 4)) })],
    ['one Buffer that is slow to fill', (second) => (second < 19.5 ? { native: 30 * second } : { buffers: 585 })],
    ['data that is loaded, and then worked on', collected((second) => 20 * Math.min(second, 16), 0)],
    ['one step', (second) => ({ native: second > 12 ? 150 : 5 })],
    ['growth of a few megabytes', (second) => ({ native: second })],
  ])('for %s', async ([, partsAt], { project }) => {
    const { findings, memory } = await readDrawn(project, partsAt);
    expect([findings, memory.growth]).toEqual([[], undefined]);
  });

  test.for([
    [FRAMES.slice(10), []],
    [FRAMES.slice(-1), ['memory']],
  ])(
    'for a start-up that takes most of the CPU time, unless no frame shows its end',
    async ([frames, codes], { project }) => {
      const partsAt = (second) => {
        const started = Math.min(second, 1);
        return { other: 50 + 60 * started + second, cpuTime: 600 * started + 20 * second };
      };
      expect((await readDrawn(project, partsAt, { frames })).findings.map(({ code }) => code)).toEqual(codes);
    },
  );

  test('for an allocator that has the setting already', async ({ project }) => {
    const notes = [{ ...UNTUNED, isTuned: true }];
    expect((await readDrawn(project, () => ({ allocator: 400 }), { notes })).findings).toEqual([]);
  });
});

test.for([
  ['buffers', collected((second) => 20 * second, 60), /^Buffers are kept: .* 2 MB for each frame, 20 MB a second/],
  ['native', (second) => ({ native: 20 * second }), /^Native memory is not freed: .* 2 MB for each frame/],
  ['other', (second) => ({ other: 50 + 20 * second }), /^Memory outside the JavaScript heap is not freed/],
])('growth of %s has its rate', async ([part, partsAt, headline], { project }) => {
  const { findings, memory } = await readDrawn(project, partsAt);
  expect(findings.map((finding) => finding.headline)).toEqual([expect.stringMatching(headline)]);
  expect(memory.growth.part).toBe(part);
  expectBetween(memory.growth.bytesPerFrame, 1.98e6, 2.02e6);
});

test('pages that nobody has touched are no part of the rate', async ({ project }) => {
  const partsAt = (second) => ({ ...collected((at) => 60 * at, 0)(second), buffers: 20 * second });
  expectBetween((await readDrawn(project, partsAt)).memory.growth.bytesPerSecond, 19.8e6, 20.2e6);
});

test('a leak is still one after the program has been idle', async ({ project }) => {
  const busy = (second) => Math.min(second, 8);
  const partsAt = (second) => ({ native: 20 * busy(second), cpuTime: 1000 * busy(second) + second });
  expect((await readDrawn(project, partsAt)).memory.growth).toMatchObject({ part: 'native' });
});

test('under a limit, it says when that is reached', async ({ project }) => {
  const partsAt = (second) => ({ native: 10 * second, limit: 2000, limitUsed: 10 * second });
  expect((await readDrawn(project, partsAt)).findings[0].message).toMatch(
    /limit of 2,000 MB is reached about 3 minutes after/,
  );
});

test('an allocator that keeps much is no leak, although it grows', async ({ project }) => {
  const { findings, memory } = await readDrawn(project, (second) => ({ allocator: 20 * second }));
  expect(findings.map(({ message }) => message)).toEqual([
    expect.stringMatching(/Nothing leaks.*MALLOC_MMAP_THRESHOLD_/),
  ]);
  expect(memory.growth).toBeUndefined();
});

test('a backlog comes before the growth that it causes', async ({ project }) => {
  const backlog = { type: 'backlog', id: '1', name: 'stdout', method: 'write', bytes: 390e6, ignored: 190 };
  const { findings } = await readDrawn(
    project,
    collected((second) => 20 * second, 0),
    { notes: [backlog] },
  );
  expect(findings.map(({ message }) => message)).toEqual([expect.stringMatching(/390 MB queued in stdout.*190 times/)]);
});

test('one huge input is named by its label', async ({ project }) => {
  const huge = span('image', 200, 10_060, [job('sharp', 1000)], { label: 'panorama.jpg' });
  const frames = [...FRAMES.filter(({ start }) => start < 10_050 || start > 11_100), huge];
  const { findings } = await readDrawn(project, (second) => ({ native: second > 10.2 && second < 11 ? 505 : 5 }), {
    frames,
  });
  expect(findings).toMatchObject([{ headline: expect.stringMatching(/500 MB .*panorama\.jpg/), frames: [200] }]);
});

test('many frames at once have the rise that began when their inputs were read', async ({ project }) => {
  const frames = upTo(100).map((index) => span('image', index, 1000, [job('sharp', 100, { queued: 180 * index })]));
  const partsAt = (second) => ({ buffers: second <= 1.2 ? 480 * Math.max(0, second - 0.2) : 480 + second });
  const { findings } = await readDrawn(project, partsAt, { frames });
  expect(findings[0].headline).toMatch(/rose by 4[5-9]\d MB .* (99|100) frames were open at once/);
});

test('the parts add up to the peak, even one that came between two looks', async ({ project }) => {
  const { memory } = await readDrawn(project, (second) => ({ buffers: 30, peak: second > 5 ? 300 : 97 }));
  expectBetween(
    Object.values(memory.parts).reduce((sum, bytes) => sum + bytes),
    299.99e6,
    300.01e6,
  );
  expect(memory.notes[0]).toMatch(/203 MB of "other" came and went/);
});

describe('whatever the noise', () => {
  const noises = fc.array(fc.integer({ min: 0, max: 20e6 }), { minLength: 100, maxLength: 400, size: 'max' });
  const withNoise = (noise, bytesAt) =>
    noise.map((extra, index) => {
      const [atNs, native] = [1e8 * index, bytesAt(index / noise.length) + extra];
      return { atNs, cpuTime: atNs, resident: native + 1e7, heap: 1e7, buffers: 0, native, allocator: 0 };
    });

  test('steady growth is found, within a fifth of its rate', () =>
    fc.assert(
      fc.property(noises, fc.integer({ min: 400e6, max: 2e9 }), (noise, bytes) => {
        const rate = bytesPerSecondOf(findGrowth(withNoise(noise, (share) => bytes * share)));
        expectBetween(rate / ((10 * bytes) / noise.length), 0.8, 1.2);
      }),
    ));

  test('what is level for the last third is no growth', () =>
    fc.assert(
      fc.property(
        noises,
        fc.integer({ min: 400e6, max: 2e9 }),
        fc.integer({ min: 1, max: 66 }),
        (noise, bytes, full) => {
          expect(findGrowth(withNoise(noise, (share) => bytes * Math.min(1, (100 * share) / full)))).toBeUndefined();
        },
      ),
    ));
});

test('a day of looks takes bounded room, and keeps its peak and its last', () => {
  const [history, looks] = [new MemoryHistory(), 200_000];
  for (let look = 0; look < looks; look++) {
    const bytes = new ByteWriter()
      .varint(1e8 * look)
      .varint(MemoryFigure.resident)
      .varint(look === 777 ? 9000 : look % 50);
    const cursor = new Cursor();
    cursor.useBuffer(Buffer.from(bytes.toBytes()));
    cursor.end = cursor.bytes.length;
    history.readLook(cursor, undefined, false);
  }
  expect(history.looks.length).toBeLessThanOrEqual(4096);
  expect([Math.max(...history.looks.map(({ resident }) => resident)), history.looks.at(-1).atNs]).toEqual([
    9000 * 1024,
    1e8 * (looks - 1),
  ]);
});
