// The rules that follow links, on timelines that the tests draw.
import { expect } from 'vitest';
import { test } from '../support/project.js';
import {
  call,
  job,
  nested,
  own,
  ref,
  reportOfTimeline,
  span,
  spansOf,
  stall,
  task,
  timer,
  wait,
  WORKER,
} from '../support/timelines.js';

const between = (...pieces) => [own(1), ...pieces, own(1)];
const findingsOf = async (...request) => (await reportOfTimeline(...request)).findings;

test('a healthy run has no finding', async ({ project }) => {
  const { findings, remarks } = await reportOfTimeline(
    project,
    spansOf('f', 30, (index) => between(timer(20 + (index % 5)))),
  );
  expect([findings, remarks]).toEqual([
    [],
    ['Nothing stands out. No frame is much slower than the others.', expect.stringMatching(/^Not judged: /)],
  ]);
});

test('a slow first frame is no finding, and is not denied either', async ({ project }) => {
  const records = spansOf('f', 30, (index) => between(own(index === 0 ? 200 : 1), timer(20)));
  const { findings, remarks } = await reportOfTimeline(project, records);
  expect([findings, remarks[0]]).toEqual([[], expect.stringContaining('After start-up, no frame is much slower')]);
});

test('two reasons are two findings, each of the step that grew', async ({ project }) => {
  const records = spansOf('f', 30, (index) =>
    between(
      timer(200),
      own(1),
      task([own(index % 10 === 5 ? 300 : 4)]),
      own(1),
      wait('request', 'PUT store\0/7', index === 8 ? 400 : 3),
    ),
  );
  records[8].label = 'eight.png';
  const [worker, upload, ...rest] = await findingsOf(project, records);
  expect(rest).toEqual([]);
  expect(worker).toMatchObject({ code: 'awaited', frames: [5, 15, 25], lostNs: 888e6 });
  expect(worker.headline).toContain('3 waited longer for a worker');
  expect(upload).toEqual({
    code: 'awaited',
    scope: 'm:f',
    calls: [{ frame: 8, run: 0, start: 8000e6, elapsed: 608e6 }],
    during: [{ run: 0, sinceNs: 8000e6, untilNs: 8608e6 }],
    headline: '4 of 30 frames of m:f were slow. 1 waited longer for PUT store (397 ms lost in all; frame 8).',
    evidence: [
      'Frame 8, eight.png, took 608 ms, against a mean of 211 ms in ordinary frames.',
      'Its request was for /7.',
    ],
    advice: 'Look at that server, or at what is sent to it.',
    message: [upload.headline, ...upload.evidence, upload.advice].join(' '),
    frames: [8],
    labels: { file: 'eight.png' },
    lostNs: 397e6,
  });
});

test('the step that grew is named, and not the longest', async ({ project }) => {
  const records = spansOf('f', 20, (index) => between(timer(100), own(1), job('zlib', index === 9 ? 60 : 2)));
  expect(await findingsOf(project, records, { budgetMs: 120 })).toMatchObject([
    { headline: expect.stringContaining("waited longer for the zlib job in libuv's pool") },
  ]);
});

test.for([
  ['links them', true, [{ scope: 'm:f', headline: expect.stringContaining('waited longer for a timer in m:g') }]],
  ['does not link them', false, [{ scope: 'm:f' }, { scope: 'm:g' }]],
])(
  'a slow span during another is the same loss only if the recording %s',
  async ([, isLinked, expected], { project }) => {
    const inner = (index) => between(timer(index === 7 ? 300 : 10));
    const outer = spansOf('f', 20, (index) =>
      between(isLinked ? nested(ref('g', index), inner(index)) : timer(index === 7 ? 310 : 12)),
    );
    expect(
      await findingsOf(project, [
        ...outer,
        ...spansOf('g', 20, inner).map((each) => ({ ...each, start: each.start + 1 })),
      ]),
    ).toMatchObject(expected);
  },
);

test("a worker's collector is the cause of the span that waits for it, and the time is lost once", async ({
  project,
}) => {
  const causesOf = (index) => (index === 5 ? { gc: 200 } : { cpu: 4 });
  const work = (index) => [
    own(index === 5 ? 200 : 4, { cause: index === 5 ? 'gc' : 'cpu' }),
    nested(ref('g', index, WORKER), [], { at: 1, ran: index === 5 ? 200 : 4 }),
  ];
  const { findings, scopes } = await reportOfTimeline(project, [
    ...spansOf('f', 10, (index) => between(task(work(index)))),
    ...Array.from({ length: 10 }, (_, index) => call('g', index, 1000 * index + 1, causesOf(index), { tid: WORKER })),
  ]);
  expect(scopes[0].slowest[0]).toMatchObject({ cause: 'gc', workerGc: { thread: 'filter', ns: 200e6 } });
  expect(findings).toMatchObject([
    { code: 'gc', scope: 'm:f', headline: expect.stringContaining('of the thread filter in m:g') },
  ]);
});

/** Frames 20 to 25 begin 1 ms apart, and each waits for the one before it. */
function queueOf(first, awake) {
  const queued = Array.from({ length: 6 }, (_, place) => {
    const behind = place === 0 ? first.behind : ref('f', 19 + place);
    const piece = job('sharp\0crypto', place === 0 ? first.ran : 10, {
      queued: place === 0 ? first.queued : 300 - place,
      behind,
    });
    return span('f', 20 + place, 20_000 + place, [own(1, { awake: awake && awake + place }), piece, own(1)]);
  });
  return [...spansOf('f', 20, () => between(job('sharp', 10))), ...queued];
}

test('frames that queued behind a long job are grouped under its frame', async ({ project }) => {
  expect(await findingsOf(project, queueOf({ ran: 310, queued: 0 }))).toMatchObject([
    {
      code: 'awaited',
      frames: [20, 25, 24, 23, 22, 21],
      message: expect.stringContaining(', and 5 more only queued behind it'),
    },
  ]);
});

test.for([
  ['longer', 1],
  ['shorter', 50],
])(
  'a frame whose nested span queued is grouped under the one ahead, also if it is %s than that',
  async ([, laterMs], { project }) => {
    const pieces = (index) => {
      const queue = index === 21 ? { queued: 300 - laterMs, behind: ref('g', 20) } : {};
      return between(job('sharp', index === 20 ? 300 : 10, queue));
    };
    const startOf = (index) => (index === 21 ? 20_000 + laterMs : 1000 * index);
    const records = Array.from({ length: 22 }, (_, index) => [
      span('f', index, startOf(index), between(nested(ref('g', index), pieces(index)))),
      span('g', index, startOf(index) + 1, pieces(index)),
    ]);
    expect(await findingsOf(project, records.flat())).toMatchObject([{ scope: 'm:f', frames: [20, 21] }]);
  },
);

test('frames that all queued behind other jobs name those', async ({ project }) => {
  const [finding, ...rest] = await findingsOf(project, queueOf({ ran: 10, queued: 300 }));
  expect([finding.code, rest]).toEqual(['thread-pool', []]);
  expect(finding.message).toMatch(/6 waited for one of libuv's threads.*Its sharp job queued behind a crypto job/);
});

test.for([
  ['before the loop had slept again', 600, ['event-loop']],
  ['after the loop had slept again', undefined, ['thread-pool', 'stall']],
])('a queue that formed after a stall, %s', async ([, awake, codes], { project }) => {
  const findings = await findingsOf(project, [...queueOf({ ran: 10, queued: 300 }, awake), stall(19_400, 599)]);
  expect(findings.map(({ code }) => code)).toEqual(codes);
});

test("a span that another's code held is that one's loss, and its stall is no finding", async ({ project }) => {
  const findings = await findingsOf(project, [
    ...spansOf('f', 20, (index) => between(timer(10), own(index === 9 ? 400 : 1))),
    span('f', 20, 9005, between(timer(10, { held: 396 }))),
    stall(9011, 401, { inSpans: 401 }),
  ]);
  expect(findings).toMatchObject([{ code: 'cpu', frames: [9, 20], lostNs: 794e6 }]);
});

test('a stall outside all frames is the reason of the spans that it held', async ({ project }) => {
  const records = [
    ...spansOf('f', 20, (index) => between(timer(10, { held: index === 9 ? 400 : 0 }))),
    stall(9005, 406, { cause: 'sleep' }),
  ];
  expect(await findingsOf(project, records)).toMatchObject([
    {
      code: 'event-loop',
      frames: [9],
      message: expect.stringContaining('longest stall was 406 ms, while its thread slept'),
    },
  ]);
});

test.for([
  ['by their links', (index) => index + 1, { frame: 10, step: 'm:get', waited: false }],
  ['by their indexes, if none is linked', () => 0, { step: 'm:make', waited: true }],
])('the steps of a journey are joined %s', async ([, chainOf, slowest], { project }) => {
  const gets = Array.from({ length: 30 }, (_, index) =>
    span('get', index, 50 * index, between(timer(index === 10 ? 600 : 5)), { chain: chainOf(index) }),
  );
  const makes = gets
    .map(({ start, index, chain }) => ({ start: start + (index === 10 ? 602 : 7), chain }))
    .sort((a, b) => a.start - b.start)
    .map(({ start, chain }, index) => span('make', index, start, [own(3)], { chain }));
  const { journeys } = await reportOfTimeline(project, [...gets, ...makes], { journey: ['get', 'make'] });
  expect(journeys[0].frames).toBe(30);
  expect(journeys[0].slowest.some((trip) => trip.waited && trip.stepNs > 1e6)).toBe(slowest.waited);
  if (!slowest.waited) expect(journeys[0].slowest[0]).toMatchObject(slowest);
});

test('a frame that another held is grouped under that one, and not under the batch around both', async ({
  project,
}) => {
  const item = (index) => between(timer(10), own(index === 9 ? 400 : 1));
  const findings = await findingsOf(project, [
    ...spansOf('batch', 20, (index) => [own(1), nested(ref('f', 100 + index), item(index), { at: 0 }), own(1)]),
    ...spansOf('f', 20, item).map((each) => ({ ...each, index: 100 + each.index })),
    span('f', 120, 9005, between(timer(10, { held: 396 }))),
  ]);
  expect(findings).toMatchObject([{ scope: 'm:f', frames: [109, 120] }]);
});

test('a hindrance leaves out the time of frames that are told of elsewhere', async ({ project }) => {
  const steady = spansOf('f', 20, () => between(job('sharp', 10, { queued: 10 })));
  const findings = await findingsOf(project, [...steady, ...queueOf({ ran: 310, queued: 0 }).slice(20)]);
  expect(findings).toMatchObject([{ code: 'awaited' }, { code: 'thread-pool', lostNs: 250e6 }]);
});
