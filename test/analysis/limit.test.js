// The limit of drawn runs, on machines of several sizes.
import { describe, expect } from 'vitest';
import { answerPanels } from '../../lib/output/answer.ts';
import { toLines } from '../../lib/output/document.ts';
import { test } from '../support/project.js';
import { call, job, own, reportOfTimeline, span, task, wait, WORKER } from '../support/timelines.js';

const busy = (threads) => Array(threads).fill(1);
const IMAGES = { image: { madeBy: 'library', meaning: { noun: 'image' } } };
const REQUESTS = {
  request: { madeBy: 'library', labels: ['path'], meaning: { noun: 'request', roles: { path: 'path' } } },
};

/** So many lanes, each of which starts a call of 50 ms as its last has ended, for 10 s. */
const inLanes = (lanes, scope = 'image', piecesOf = () => [own(1), job('sharp', 48), own(1)]) =>
  Array.from({ length: 200 * lanes }, (_, index) => span(scope, index, (50 * index) / lanes, piecesOf(index)));
/** All are queued at the start, and so many run at a time. */
const queued = (threads, pieceOf = (queued) => job('sharp', 50, { queued })) =>
  Array.from({ length: 200 * threads }, (_, index) =>
    span('image', index, 0, [pieceOf(50 * Math.floor(index / threads))]),
  );
const inPool = (jobs) => ({ helpers: busy(jobs), jobsRunning: jobs, poolBusy: 1 });

const drawn = (project, records, phases, more) =>
  reportOfTimeline(
    project,
    records,
    {},
    { declarations: { ...IMAGES, ...REQUESTS }, phases: phases.map((phase) => ({ ms: 10_000, ...phase })), ...more },
  );
const near = (value) => expect.toSatisfy((found) => Math.abs(found / value - 1) < 0.03, `within 3% of ${value}`);
const quota = (cores) => ({ notes: [{ type: 'limits', quotaMillicores: 1000 * cores, poolThreads: 0 }] });

describe('on one core', () => {
  test.for([
    ['one image at a time', inLanes(1), { main: 0.02, ...inPool(1), helpers: [0.97] }],
    ['a busy main thread', [], { main: 1 }],
    ['a queue for the pool', queued(1), { ...inPool(1), poolBacklog: 1, jobsQueued: 100 }],
  ])('%s has all that it can get, and no advice', async ([, records, phase], { project }) => {
    const { limit, findings } = await drawn(project, records, [{ cpus: 1, ...phase }]);
    expect([limit.kind, limit.gain, findings]).toEqual(['cores', undefined, []]);
  });
});

describe.for([8, 72])('on %i cores', (cpus) => {
  test('one image at a time gains until the cores or the main thread are full', async ({ project }) => {
    const { limit, summary, findings } = await drawn(project, inLanes(1), [
      { cpus, main: 0.04, ...inPool(1), helpers: [0.96] },
    ]);
    const most = Math.min(cpus, 25);
    expect(limit).toMatchObject({
      kind: 'concurrency',
      gain: near(most),
      headline: `One image at a time leaves ${cpus - 1} cores idle.`,
    });
    expect(findings.map(({ advice }) => advice)).toEqual([
      `Try ${most} at once, with a UV_THREADPOOL_SIZE of ${most}: up to ${most} times as fast.`,
    ]);
    expect(summary).toMatchObject({
      elapsed: 10e9,
      cpuNs: 10e9,
      cores: { used: 1, available: cpus },
      frames: 200,
      perSecond: 20,
    });
  });

  test('two lanes are too few as well', async ({ project }) => {
    const { limit } = await drawn(project, inLanes(2), [{ cpus, ...inPool(2) }]);
    expect(limit).toMatchObject({
      kind: 'concurrency',
      gain: near(cpus / 2),
      headline: expect.stringMatching(/^Only 2 images at a time/),
    });
  });

  test('groups that wait for their slowest are told to queue, and never to be smaller', async ({ project }) => {
    const groups = Array.from({ length: 400 }, (_, index) =>
      span('image', index, 100 * (index >> 2), [job('sharp', index % 4 ? 5 : 100)]),
    );
    const { limit, findings } = await drawn(project, groups, [{ cpus, main: 0.5, ...inPool(1) }]);
    expect(limit.headline).toMatch(/^Each group of 4 images waits for its slowest/);
    expect(findings.find(({ code }) => code === 'limit').advice).toMatch(
      /^Try 4 at once, starting the next as soon as any has ended/,
    );
  });

  test('one long call after a few short ones is not told to run beside them', async ({ project }) => {
    const records = [5, 5, 5, 9985].map((ms, index) => span('image', index, 5 * index, [job('sharp', ms)]));
    expect((await drawn(project, records, [{ cpus, ...inPool(1) }])).limit.kind).toBe('thread');
  });

  test("a server is not blamed for its one client's turns", async ({ project }) => {
    const requests = inLanes(1, 'request').map((each) => ({ ...each, label: '/a' }));
    const { limit } = await drawn(project, [...requests, ...inLanes(1)], [{ cpus, ...inPool(1), helpers: [0.5, 0.5] }]);
    expect(limit.kind).toBe('none');
  });

  test('calls that overlap because each is due are not', async ({ project }) => {
    const due = Array.from({ length: 250 }, (_, index) => span('image', index, 40 * index, [job('sharp', 100)]));
    const { limit, findings } = await drawn(project, due, [
      { cpus, ...inPool(2), helpers: Array(4).fill(0.5), sleptUntilTimer: 0.6 },
    ]);
    expect([limit.kind, findings]).toEqual(['none', []]);
  });

  test("a queue for libuv's four threads is the limit and no loss, and has its command", async ({ project }) => {
    const { limit, findings } = await drawn(project, queued(4), [
      { cpus, ...inPool(4), poolBacklog: 1, jobsQueued: 400 },
    ]);
    expect(limit).toMatchObject({ kind: 'pool', name: "libuv's pool", gain: near(cpus / 4) });
    expect(findings).toMatchObject([
      {
        code: 'limit',
        command: `framescope compare --exec "UV_THREADPOOL_SIZE=4 node" "UV_THREADPOOL_SIZE=${cpus} node"`,
      },
    ]);
  });

  test('the same queue with full cores gets no advice', async ({ project }) => {
    const { limit, findings } = await drawn(project, queued(4), [
      { cpus, ...inPool(4), helpers: busy(cpus), poolBacklog: 1, jobsQueued: 400 },
    ]);
    expect([limit.headline, findings]).toEqual(['The cores are full.', []]);
  });

  test('tasks queue for one worker', async ({ project }) => {
    const tasks = queued(1, (ms) => task([own(50)], { queued: ms }));
    const { limit, findings } = await drawn(project, tasks, [{ cpus, worker: 1 }]);
    expect([limit.kind, findings.map(({ advice }) => advice)]).toEqual([
      'pool',
      [expect.stringContaining(`Try ${cpus} workers`)],
    ]);
  });

  test.for([
    [
      'a quota',
      { throttled: 0.5, runQueue: 2 },
      quota(2),
      /its quota of 2 cores/,
      /Try a CPU quota of 4: up to 2 times/,
    ],
    ['a hidden quota', { throttled: 0.5, runQueue: 2 }, {}, /a quota allows, which is about 2 cores/, /CPU quota of 4/],
    [
      'neighbours',
      { others: cpus - 2, runQueue: 2 },
      {},
      new RegExp(`other processes take ${cpus - 2}.0 of its ${cpus}`),
      /other processes rest: up to 2 times/,
    ],
  ])('under %s, more threads are no cure', async ([, phase, more, headline, advice], { project }) => {
    const { limit, summary, findings } = await drawn(
      project,
      queued(4),
      [{ cpus, ...inPool(4), helpers: [0.5, 0.5, 0.5, 0.5], poolBacklog: 1, ...phase }],
      more,
    );
    expect([limit.kind, summary.cores.available, findings.length]).toEqual(['cores', 2, 1]);
    expect(limit.headline).toMatch(headline);
    expect(findings[0].advice).toMatch(advice);
  });

  test('a program that sleeps beside busy neighbours is not short of cores', async ({ project }) => {
    const { limit } = await drawn(
      project,
      [],
      [{ cpus, main: 0.05, others: cpus, runQueue: 0.05, sleptUntilTimer: 0.9 }],
    );
    expect(limit.kind).toBe('none');
  });

  test('of two phases, the longer one is given with its stretch', async ({ project }) => {
    const { limit } = await drawn(
      project,
      [],
      [
        { cpus, ms: 4000, helpers: busy(cpus) },
        { cpus, ms: 6000, main: 1 },
      ],
    );
    expect(limit).toMatchObject({ kind: 'thread', during: { sinceNs: 4e9, untilNs: 10e9 } });
  });

  test("a server's start-up and idle time are left out", async ({ project }) => {
    const burst = Array.from({ length: 60 }, (_, index) =>
      span('request', index, 10_000 + 50 * index, [own(50)], { label: '/a' }),
    );
    const [startup, idle] = [
      { cpus, ms: 5000, helpers: busy(cpus) },
      { cpus, ms: 5000, sleptUntilInput: 1 },
    ];
    const overloaded = await drawn(project, burst, [startup, idle, { cpus, ms: 3000, main: 1 }, idle]);
    const calm = await drawn(
      project,
      burst.filter((_, index) => index % 5 === 0),
      [startup, idle, { cpus, ms: 3000, main: 0.2 }, idle],
    );
    expect([overloaded.limit.kind, calm.limit.kind]).toEqual(['thread', 'none']);
  });

  test('calls that wait for a server in turn may run eight at once', async ({ project }) => {
    const records = inLanes(1, 'image', () => [own(1), wait('request', 'GET origin', 48), own(1)]);
    const { limit } = await drawn(project, records, [{ cpus, main: 0.04, sleptUntilInput: 0.96 }]);
    expect(limit).toMatchObject({ kind: 'waiting', name: 'GET origin', gain: near(8) });
  });
});

test.for([
  ['timers', { sleptUntilTimer: 0.9 }, 'none'],
  ['input', { sleptUntilInput: 0.9 }, 'waiting'],
  ['nothing that shows', {}, 'unknown'],
])('a program without frames that waits for %s', async ([, phase, kind], { project }) => {
  expect((await drawn(project, [], [{ cpus: 8, main: 0.1, ...phase }])).limit.kind).toBe(kind);
});

test("a main thread that sleeps beside a busy worker is not said to set the run's pace", async ({ project }) => {
  const records = [call('f', 0, 0, { cpu: 1 }, { tid: WORKER })];
  const { limit } = await drawn(project, records, [{ cpus: 8, main: 0.1, worker: 0.8, sleptUntilTimer: 0.9 }]);
  expect(limit.kind).toBe('unknown');
});

test.for([
  ['decode', '2 frames of decode in'],
  ['frames', '2 frames in'],
])('the summary of a scope named %s begins "%s"', async ([name, words], { project }) => {
  const report = await drawn(
    project,
    [0, 1].map((index) => call(name, index, 10 * index, { cpu: 5 })),
    [{ cpus: 8, main: 1 }],
  );
  expect(toLines([{ panels: answerPanels(report) }])[0]).toMatch(new RegExp(`^${words}`));
});

test('where the system does not tell its idle time, nothing is said of other processes', async ({ project }) => {
  const { summary } = await drawn(project, [], [{ cpus: 8, main: 1, idle: undefined }]);
  expect([summary.cores.available, summary.cores.takenByOthers]).toEqual([8, undefined]);
});

test.for([
  [300, []],
  [700, ['awaited']],
])('in a batch of 10 s, an image that loses %i ms has the findings %j', async ([lostMs, codes], { project }) => {
  const records = inLanes(1, 'image', (index) => [own(1), job('sharp', index === 100 ? 48 + lostMs : 48), own(1)]);
  const { findings } = await drawn(project, records, [{ cpus: 1, ...inPool(1) }]);
  expect(findings.map(({ code }) => code)).toEqual(codes);
});

test('requests that queue together are not said to lose more than the run took', async ({ project }) => {
  const requests = Array.from({ length: 200 }, (_, index) =>
    span('request', index, 0, [job('sharp', 50, { queued: 50 * index })], { label: '/a' }),
  );
  const { findings } = await drawn(project, requests, [{ cpus: 1, ...inPool(1), poolBacklog: 1, jobsQueued: 100 }]);
  expect(findings).toMatchObject([
    {
      code: 'thread-pool',
      headline: expect.stringContaining('(4.97 s lost by each)'),
      advice: expect.stringContaining('The cores were full'),
    },
  ]);
});
