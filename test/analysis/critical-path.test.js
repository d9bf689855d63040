// A span's steps and causes, from links that the tests draw.
import fc from 'fast-check';
import { expect } from 'vitest';
import { calls } from '../../lib/analysis.ts';
import { test } from '../support/project.js';
import {
  call,
  job,
  nested,
  own,
  ref,
  reportOfTimeline,
  span,
  task,
  timer,
  wait,
  writeTimeline,
} from '../support/timelines.js';

const inMs = (causes) =>
  Object.fromEntries(Object.entries(causes).flatMap(([cause, ns]) => (ns ? [[cause, ns / 1e6]] : [])));
const shapeOf = (steps) =>
  steps.map(({ name, elapsed, steps: inner }) => [name, elapsed / 1e6, ...(inner ? [shapeOf(inner)] : [])]);
const INNER = call('g', 0, 5000, { cpu: 1 });

test.for([
  [
    'a job that queues, runs and is held',
    [own(1), job('zlib', 10, { queued: 20, held: 5 }), own(2)],
    { cpu: 3, 'thread-pool': 20, awaited: 10, 'event-loop': 5 },
    [
      ['zlib', 35],
      ['own code', 3],
    ],
  ],
  [
    'a job that a chore held, which the span only started',
    [own(1), job('zlib', 9, { held: 41 }), wait('timer', '\0f', 4, { at: 1 }), own(45), own(1, { at: 51 })],
    { cpu: 2, awaited: 9, 'event-loop': 41 },
    [
      ['zlib', 50],
      ['own code', 2],
    ],
  ],
  [
    "a nested span that the outer one's code held",
    [own(1), nested(ref('g', 0), [job('zlib', 9, { held: 41 })]), timer(4, { at: 1 }), own(45), own(1, { at: 51 })],
    { cpu: 42, awaited: 9, 'event-loop': 1 },
    [
      ['own code', 42],
      ['m:g', 10, [['zlib', 10]]],
    ],
  ],
  [
    'its own code between two waits',
    [own(1), timer(5), own(40), timer(7), own(1)],
    { cpu: 42, awaited: 12 },
    [
      ['own code', 42],
      ['timer', 7],
      ['timer', 5],
    ],
  ],
  [
    'two waits at once, of which the longer counts',
    [own(1), job('fs', 10), own(1), wait('request', 'GET a\0/b', 30, { at: 1 }), own(1)],
    { cpu: 2, awaited: 30 },
    [
      ['GET a', 30],
      ['own code', 2],
    ],
  ],
  [
    'a short wait that leads to the last one, beside a longer one',
    [own(1), job('fs', 30), own(1), timer(10, { at: 1 }), own(1), job('zlib', 40), own(1)],
    { cpu: 3, awaited: 50 },
    [
      ['zlib', 40],
      ['timer', 10],
      ['own code', 3],
    ],
  ],
  [
    'a job that was ready before the code that began it had ended',
    [own(30), job('fs', 2, { at: 1, held: 28 }), own(1)],
    { cpu: 31, 'event-loop': 1 },
    [
      ['own code', 31],
      ['fs', 1],
    ],
  ],
  [
    'a job that its own other branch held',
    [own(1), timer(4), own(50), job('fs', 9, { at: 1, held: 46 }), own(1)],
    { cpu: 47, awaited: 9, 'event-loop': 1 },
    [
      ['own code', 47],
      ['fs', 10],
    ],
  ],
  [
    "a request's headers and body",
    [own(1), wait('request', 'GET a\0/b', 10), own(1), wait('request', 'GET a\0/b', 20), own(1)],
    { cpu: 3, awaited: 30 },
    [
      ['GET a', 30],
      ['own code', 3],
    ],
  ],
  [
    'a request that ends in the callback of its socket',
    [own(1), wait('socket', '', 20, { held: 5 }), own(2), wait('request', 'GET a', 26, { at: 1 })],
    { cpu: 3, awaited: 20, 'event-loop': 5 },
    [
      ['GET a', 25],
      ['own code', 3],
    ],
  ],
  [
    'a nested span',
    [own(3), nested(ref('g', 0), [own(2), timer(20), own(1)], { at: 1 }), own(1)],
    { cpu: 5, awaited: 20 },
    [
      [
        'm:g',
        23,
        [
          ['timer', 20],
          ['own code', 3],
        ],
      ],
      ['own code', 2],
    ],
  ],
  [
    'a synchronous call inside its code',
    [own(10, { cause: 'sleep' }), nested(ref('g', 0), [], { at: 1, ran: 8 })],
    { sleep: 10 },
    [
      ['m:g', 8],
      ['own code', 2],
    ],
  ],
  [
    "a task, whose worker's collector shows",
    [own(1), task([own(10), timer(4), own(30, { cause: 'gc' })], { queued: 6 }), own(1)],
    { cpu: 2, 'thread-pool': 6, awaited: 14, gc: 30 },
    [
      [
        'worker',
        50,
        [
          ['own code', 40],
          ['timer', 4],
        ],
      ],
      ['own code', 2],
    ],
  ],
])('the path through %s', async ([, pieces, causes, steps], { project }) => {
  const [slowest] = (await reportOfTimeline(project, [span('f', 0, 0, pieces), INNER])).scopes[0].slowest;
  expect(inMs(slowest.causes)).toEqual(causes);
  expect(shapeOf(slowest.steps)).toEqual(steps);
});

test("a synchronous frame's steps are the calls inside it", async ({ project }) => {
  const { scopes } = await reportOfTimeline(project, [
    call('f', 0, 0, { cpu: 10, sleep: 30 }),
    call('g', 0, 2, { sleep: 30 }, { parent: 'f', label: 'a.lut' }),
    call('g', 1, 50, { cpu: 5 }),
  ]);
  expect(scopes[0].slowest[0].steps).toMatchObject([
    { name: 'm:g', labels: { file: 'a.lut' }, elapsed: 30e6, cause: 'sleep' },
    { name: 'own code', elapsed: 10e6 },
  ]);
});

test('whatever the links, the steps and the causes add up, and the exports agree', async ({ project }) => {
  const ms = fc.nat(20);
  const placing = fc.record({ at: fc.nat(60), queued: ms, held: ms }, { requiredKeys: [] });
  const { pieces } = fc.letrec((tie) => ({
    pieces: fc.array(tie('piece'), { minLength: 1, maxLength: 6 }),
    piece: fc.oneof(
      { maxDepth: 2 },
      fc.tuple(ms, fc.record({ at: fc.nat(60) }, { requiredKeys: [] })).map((each) => own(...each)),
      fc
        .tuple(fc.constantFrom('job', 'timer', 'socket', 'wait'), fc.constantFrom('', 'a'), ms, placing)
        .map((each) => wait(...each)),
      tie('pieces').map((inner) =>
        nested(
          ref('g', 0),
          inner.map((piece) => ({ ...piece, at: undefined })),
        ),
      ),
      tie('pieces').map((inner) => task(inner.map((piece) => ({ ...piece, at: undefined })))),
    ),
  }));
  const total = (numbers) => numbers.reduce((sum, ns) => sum + ns, 0);
  await fc.assert(
    fc.asyncProperty(pieces, async (drawn) => {
      const records = [span('f', 0, 0, drawn), INNER];
      const [{ elapsed, causes, steps }] = (await reportOfTimeline(project, records)).scopes[0].slowest;
      expect(Math.min(...Object.values(causes))).toBeGreaterThanOrEqual(0);
      expect([total(Object.values(causes)), total(steps.map((step) => step.elapsed))]).toEqual([elapsed, elapsed]);
      for await (const row of calls(writeTimeline(project, records)))
        if (row.scope === 'm:f')
          for (const [cause, ns] of Object.entries(causes)) expect(row[`cause:${cause}`]).toBe(ns);
    }),
    { numRuns: 200 },
  );
});

test.for([-0.001, 0.001])('a span that ends %d ms after its last wait has still waited', async (skew, { project }) => {
  const { scopes } = await reportOfTimeline(project, [span('f', 0, 0, [own(1), wait('wait', 'codec', 50)], { skew })]);
  expect(scopes[0].causes.awaited / 1e6).toBeCloseTo(50);
});
