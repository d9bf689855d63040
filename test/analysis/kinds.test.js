// Kinds of frame, stretches of a video and cadence, on recordings that are drawn.
import fc from 'fast-check';
import { describe, expect } from 'vitest';
import { Beat, declaredCadence } from '../../lib/analysis/scopes/cadence.ts';
import { toTimecode } from '../../lib/protocol/timecodes.ts';
import { framesWith, reportOfCalls } from '../support/calls-csv.js';
import { test } from '../support/project.js';
import { upTo } from '../support/running.js';
import { call, job, nested, own, ref, reportOfTimeline, span, stall, timer } from '../support/timelines.js';

const headlines = ({ findings }) => findings.map(({ headline }) => headline);
const labelled = (frames, labelsOf) => frames.map((frame) => ({ ...frame, ...labelsOf(frame.frame) }));

describe("a program's own labels", () => {
  const formatOf = (frame) => ({ 'label:format': frame % 10 === 9 ? 'avif' : 'jpeg', 'label:file': `${frame}.png` });

  test('one that the slow frames share is the finding, and one that names them makes no kinds', async ({ project }) => {
    const report = await reportOfCalls(
      project,
      labelled(
        framesWith(30, (frame) => frame % 10 === 9 && { cpu: 185 }),
        formatOf,
      ),
    );
    expect(report.findings).toMatchObject([
      {
        code: 'kind',
        headline: 'The 3 frames of f whose format is avif take 38 times as long as the ones whose format is jpeg.',
        frames: [9, 19, 29],
        labels: { format: 'avif' },
        lostNs: 555e6,
      },
    ]);
    expect(report.scopes[0].groups).toMatchObject([
      { labels: { format: 'jpeg' }, calls: 27, elapsed: { p50: 5e6 } },
      { labels: { format: 'avif' }, calls: 3, elapsed: { p50: 190e6 } },
    ]);
  });

  test('kinds that cost the same make no finding', async ({ project }) => {
    expect(
      headlines(
        await reportOfCalls(
          project,
          labelled(
            framesWith(30, () => false),
            formatOf,
          ),
        ),
      ),
    ).toEqual([]);
  });

  test('a kind that was only held up is not blamed', async ({ project }) => {
    const frames = framesWith(30, (frame) => frame % 10 === 9 && { 'run-queue': 100 });
    expect((await reportOfCalls(project, labelled(frames, formatOf))).findings).toMatchObject([{ code: 'run-queue' }]);
  });

  test('a slow one of a quick kind is found, though most frames take longer still', async ({ project }) => {
    const frames = framesWith(100, (frame) => (frame % 10 === 9 ? frame === 59 && { gc: 40 } : { cpu: 60 }));
    const { findings } = await reportOfCalls(project, labelled(frames, formatOf));
    expect(findings).toMatchObject([{ code: 'gc', frames: [59], lostNs: 40e6 }]);
  });
});

test.for([
  ['ordinary photos that differ are not called bigger', 3, []],
  ['a far larger one is', 20, ['bigger']],
])('%s', async ([, ratio, codes], { project }) => {
  const isLarge = (frame) => frame % 10 === 9;
  const frames = framesWith(200, (frame) => isLarge(frame) && { cpu: 5 * (ratio - 1) });
  const { findings } = await reportOfCalls(
    project,
    labelled(frames, (frame) => ({ bytes: 1e6 * (isLarge(frame) ? ratio : 1) })),
  );
  expect(findings.map(({ code }) => code)).toEqual(codes);
});

test.for([
  [[200, 40], []],
  [[200, 150], [[1]]],
])('first calls that take %j ms more are a warm-up while each halves', async ([extra, frames], { project }) => {
  const records = upTo(30).map((index) => call('f', index, 1000 * index, { cpu: 5 + (extra[index] ?? 0) }));
  expect((await reportOfTimeline(project, records)).findings.map((finding) => finding.frames)).toEqual(frames);
});

describe("a library's labels", () => {
  const declarations = {
    request: { labels: ['path'], meaning: { noun: 'request', roles: { path: 'path' } } },
    image: { labels: ['to', 'settings'], meaning: { noun: 'image', roles: { to: 'kind', settings: 'settings' } } },
  };

  test('requests that a costly kind made slow are told with it, by their paths', async ({ project }) => {
    const records = upTo(30).flatMap((index) => {
      const [ms, label] = index % 10 === 9 ? [200, 'avif\0effort=4'] : [10, 'jpeg'];
      const pieces = [job('sharp', ms)];
      return [
        span('image', index, 1000 * index + 1, pieces, { label }),
        span('request', index, 1000 * index, [own(1), nested(ref('image', index), pieces)], { label: `/${index}.png` }),
      ];
    });
    const { findings } = await reportOfTimeline(project, records, {}, { declarations });
    expect(findings).toMatchObject([
      {
        code: 'kind',
        headline: 'The 3 AVIF images take 20 times as long as the JPEG ones.',
        advice: 'Try a lower `effort`, which trades size or quality. It is 4.',
      },
    ]);
    expect(findings[0].evidence).toContain('They made 3 of 30 requests slow (/9.png, /19.png, /29.png).');
  });

  const reportOfRoutes = (project, thumbMsOf) => {
    const records = upTo(100).map((index) =>
      span('request', index, 1000 * index, [own(0.2), timer(index % 5 ? 0.1 : thumbMsOf(index))], {
        label: index % 5 ? '/healthz' : `/api/thumb/${index}.png?w=64`,
      }),
    );
    return reportOfTimeline(project, records, {}, { declarations });
  };

  test('a route is not slow for doing more than another', async ({ project }) => {
    const report = await reportOfRoutes(project, () => 40);
    expect(headlines(report)).toEqual([]);
    expect(report.scopes[0].groups).toMatchObject([
      { labels: { path: '/healthz' }, calls: 80 },
      { labels: { path: '/api/thumb/*' }, calls: 20 },
    ]);
  });

  test('a request is slow beside those of its own route', async ({ project }) => {
    const { findings } = await reportOfRoutes(project, (index) => (index === 50 ? 90 : 30));
    expect(findings).toMatchObject([{ code: 'awaited', frames: [50], lostNs: 60e6 }]);
  });

  test('a whole route that keeps people waiting is told by its paths and its step', async ({ project }) => {
    expect(headlines(await reportOfRoutes(project, () => 800))[0]).toMatch(
      /^20 of 100 requests were slow.* for a timer .*\/api\/thumb\/\d+\.png/,
    );
  });
});

describe('a codec', () => {
  const declarations = { encode: { labels: ['time', 'type'], meaning: { roles: { time: 'time', type: 'type' } } } };
  /** Ten seconds at 25 frames each, with a key frame every 100. */
  function reportOfVideo(project, msOf, delays) {
    let start = 0;
    const records = upTo(250).map((index) => {
      const label = `${toTimecode(40 * index)}\0${index % 100 === 0 ? 'key' : 'delta'}`;
      return call('encode', index, (start += msOf(index - 1)), { cpu: msOf(index) }, { label });
    });
    const notes = [{ type: 'codec', scope: 'm:encode', name: 'libx264', isHeldToOneThread: false, delays }];
    return reportOfTimeline(project, records, {}, { declarations, notes });
  }

  test.for([true, false])('a costly stretch is one finding (with a delay: %s)', async (delays, { project }) => {
    const report = await reportOfVideo(project, (index) => (index >= 150 && index < 200 ? 15 : 5), delays);
    expect(headlines(report)).toEqual(['00:06 to 00:08 costs 3 times the rest, in libx264 (m:encode).']);
  });

  test.for([0, 3])('key frames are normal, also if their cost shows %i calls later', async (late, { project }) => {
    expect(headlines(await reportOfVideo(project, (index) => (index % 100 === late ? 300 : 5), late > 0))).toEqual([]);
  });

  test('one picture is blamed only where the codec holds no others', async ({ project }) => {
    const msOf = (index) => (index === 160 ? 400 : 5);
    expect(headlines(await reportOfVideo(project, msOf, false))[0]).toMatch(/^1 of 250 frames .*; 00:06\.400\)\.$/);
    expect(headlines(await reportOfVideo(project, msOf, true))[0]).toMatch(/^00:06 to 00:07 costs/);
  });
});

describe('cadence', () => {
  const sender = (startOf, ms = 1) => upTo(200).map((index) => call('send', index, startOf(index), { cpu: ms }));
  // The loop is held from 1,005 ms on, and the late calls follow in a burst.
  const held = (index) => (index > 50 && index < 53 ? 1047 + 2 * (index - 51) : 20 * index);

  test('a hold under 50 ms is named for the tick that it cost, and is no stall', async ({ project }) => {
    const report = await reportOfTimeline(project, [...sender(held), stall(1005, 42)]);
    expect(report.scopes[0].cadence).toMatchObject({ missed: 1, isDeclared: false });
    expect(report.scopes[0].cadence.periodNs).toBeCloseTo(20e6, -5);
    expect(headlines(report)).toEqual(['m:send missed 1 tick of 20.0 ms, because the event loop was held.']);
    expect(report.stalls).toEqual([]);
  });

  test('a stall that cost ticks is told once', async ({ project }) => {
    const records = [...sender((index) => 20 * index + (index > 50 ? 200 : 0)), stall(1005, 215)];
    expect(headlines(await reportOfTimeline(project, records))).toEqual([expect.stringContaining('missed 10 ticks')]);
  });

  test('a pause is no fault, unless the period is declared', async ({ project }) => {
    const records = sender((index) => 20 * index + (index > 50 ? 2000 : 0));
    const found = await reportOfTimeline(project, records);
    expect([found.scopes[0].cadence.missed, found.findings]).toEqual([0, []]);
    expect(headlines(await reportOfTimeline(project, records, { everyMs: 20 }))).toEqual([
      'm:send missed 100 ticks of 20.0 ms.',
    ]);
  });

  test('a batch has none, however even it is', async ({ project }) => {
    expect(
      (
        await reportOfTimeline(
          project,
          sender((index) => 20 * index, 19.5),
        )
      ).scopes[0].cadence,
    ).toBeUndefined();
  });

  test.for([
    [21.5, 298.5e6, ['m:send drifts: its calls come every 21.5 ms, and are due every 20.0 ms.']],
    [50, 5970e6, ['m:send drifts: its calls come every 50 ms, and are due every 20.0 ms.']],
    [20, 0, []],
  ])('calls every %f ms, against a declared 20', async ([ms, driftNs, expected], { project }) => {
    const report = await reportOfTimeline(
      project,
      sender((index) => ms * index),
      {},
      { declarations: { send: { everyMs: 20 } } },
    );
    expect([report.scopes[0].cadence.driftNs, headlines(report)]).toEqual([driftNs, expected]);
  });

  test('of a pacer that skips ticks, exactly those are missed', () => {
    const jitters = fc.array(fc.integer({ min: 0, max: 1_500_000 }), { minLength: 100, maxLength: 100 });
    fc.assert(
      fc.property(fc.uniqueArray(fc.integer({ min: 1, max: 98 })), jitters, (skipped, jitter) => {
        const starts = Float64Array.from(
          upTo(100).filter((tick) => !skipped.includes(tick)),
          (tick) => 20e6 * tick + jitter[tick],
        );
        return declaredCadence([new Beat(0, 20e6).add(starts).finish()]).missed === skipped.length;
      }),
    );
  });
});
