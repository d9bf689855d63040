import fc from 'fast-check';
import { expect } from 'vitest';
import { reportOfCalls } from '../support/calls-csv.js';
import { codesOf, test } from '../support/project.js';

const STEPS = ['read', 'filter', 'write'];

/** Frames enter every 20 ms, and each step has one thread that takes them in turn. */
function simulate(frames, msOf) {
  const freeAt = STEPS.map(() => 0);
  return Array.from({ length: frames }, (_, frame) => {
    let readyAt = 20 * frame;
    return STEPS.map((scope, step) => {
      const [start, elapsed] = [Math.max(readyAt, freeAt[step]), msOf(scope, frame)];
      readyAt = freeAt[step] = start + elapsed;
      return { scope, frame, thread: scope, start, elapsed, 'cause:cpu': elapsed };
    });
  }).flat();
}

const judge = (project, calls, options) => reportOfCalls(project, calls, { journey: STEPS, ...options });

test('frames that only queued are grouped under the one that held them up', async ({ project }) => {
  const calls = simulate(100, (scope, frame) => (scope === 'filter' && frame === 37 ? 243 : 2));
  const { journeys, findings } = await judge(project, calls, { budgetMs: { [STEPS.join()]: 50 } });
  expect(journeys[0]).toMatchObject({ frames: 100, latency: { min: 6e6, max: 247e6 }, late: { calls: 11 } });
  expect(journeys[0].steps[1].wait.max).toBe(223e6);
  expect(journeys[0].slowest.map(({ frame, queuedBehind }) => [frame, queuedBehind])).toEqual([
    [37, undefined],
    ...Array.from({ length: 9 }, (_, index) => [38 + index, 37]),
  ]);
  expect(findings).toMatchObject([{ code: 'cpu', frames: Array.from({ length: 11 }, (_, index) => 37 + index) }]);
  expect(findings[0].message).toMatch(
    /^11 of 100 frames .* were late\. .* and 10 more only queued behind it .* Frame 37: 247 ms, of which 243 ms in filter\./,
  );
});

test('a queue that holds most frames still belongs to the one that began it', async ({ project }) => {
  const calls = simulate(60, (scope, frame) => (scope === 'filter' ? (frame === 3 ? 900 : 5) : 1));
  const { findings } = await judge(project, calls, { budgetMs: { [STEPS.join()]: 50 } });
  expect(findings).toMatchObject([{ message: expect.stringMatching(/5\d more only queued .* Frame 3: /) }]);
});

test.for([2, 3])(
  '%i workers: frames that are kept in order wait for the one that is late',
  async (workers, { project }) => {
    const freeAt = Array(workers).fill(0);
    let writtenAt = 0;
    const calls = Array.from({ length: 100 }, (_, frame) => {
      const worker = frame % workers;
      const [start, elapsed] = [Math.max(20 * frame + 1, freeAt[worker]), frame === 37 ? 300 : 2];
      freeAt[worker] = start + elapsed;
      // The writes overlap, as spans do.
      writtenAt = Math.max(freeAt[worker], writtenAt + 0.1);
      return [
        { scope: 'read', thread: 'main', start: 20 * frame, elapsed: 1 },
        { scope: 'filter', thread: `worker${worker}`, start, elapsed },
        { scope: 'write', thread: 'main', start: writtenAt, elapsed: 1 },
      ].map((call) => ({ ...call, frame, 'cause:cpu': call.elapsed }));
    }).flat();
    const { findings, journeys } = await judge(project, calls, { budgetMs: { [STEPS.join()]: 50 } });
    expect(findings).toMatchObject([{ code: 'cpu', message: expect.stringContaining('Frame 37:') }]);
    expect(findings[0].frames).toEqual(Array.from({ length: journeys[0].late.calls }, (_, index) => 37 + index));
  },
);

test('a step that writes in batches has no frame to blame', async ({ project }) => {
  const calls = simulate(100, () => 2).map((call) =>
    call.scope === 'write'
      ? { ...call, start: 200 * Math.floor(call.frame / 10) + 184 + (call.frame % 10) / 10 }
      : call,
  );
  const { findings, journeys } = await judge(project, calls, { budgetMs: { [STEPS.join()]: 50 } });
  expect(findings).toMatchObject([{ code: 'wait' }]);
  expect(journeys[0].slowest.filter(({ queuedBehind }) => queuedBehind !== undefined)).toEqual([]);
});

test('frames that never left come before those that were only slow', async ({ project }) => {
  const calls = simulate(60, (scope, frame) => (scope === 'filter' && frame === 37 ? 243 : 2));
  const { findings } = await judge(
    project,
    calls.filter(({ scope, frame }) => scope !== 'write' || frame !== 3),
  );
  expect(findings.map(({ code }) => code)).toEqual(['incomplete', 'cpu']);
});

test('time is lost once, with two slow steps', async ({ project }) => {
  const calls = simulate(40, (scope, frame) => (frame === 39 && { read: 202, write: 152 }[scope]) || 2);
  expect((await judge(project, calls)).findings).toMatchObject([
    { scope: STEPS.join(), lostNs: 200e6 },
    { scope: 'write', lostNs: 150e6 },
  ]);
});

test('steps in the wrong order get a warning', async ({ project }) => {
  const report = await reportOfCalls(
    project,
    simulate(5, () => 2),
    { journey: STEPS.toReversed() },
  );
  expect(codesOf(report)).toEqual(['steps-out-of-order']);
});

test.for([
  ['a step that cannot keep up', (scope) => (scope === 'filter' ? 25 : 2), true],
  ['one stall in the middle', (scope, frame) => (scope === 'filter' && frame === 50 ? 900 : 2), false],
  ['a step that becomes slower once', (scope, frame) => (scope === 'filter' && frame > 50 ? 19 : 2), false],
])('growing latency, with %s', async ([, msOf, grows], { project }) => {
  const { findings } = await judge(project, simulate(100, msOf));
  expect(findings.filter(({ code }) => code === 'growing-latency')).toMatchObject(
    grows ? [{ message: expect.stringContaining('pile up at filter') }] : [],
  );
});

test('frames that never left are a finding, unless they were only the last on their way', async ({ project }) => {
  const without = (...frames) =>
    simulate(30, () => 2).filter(({ scope, frame }) => scope !== 'write' || !frames.includes(frame));
  expect(await judge(project, without(3, 9, 29))).toMatchObject({
    journeys: [{ frames: 27, incomplete: 3 }],
    findings: [
      { code: 'incomplete', frames: [3, 9], lostNs: null, message: expect.stringContaining('no further than filter') },
    ],
  });
  expect(await judge(project, without(29))).toMatchObject({ journeys: [{ incomplete: 1 }], findings: [] });
  // The last step dies, and frames go on entering.
  expect((await judge(project, without(26, 27, 28, 29))).findings).toMatchObject([{ frames: [26, 27, 28] }]);
});

test('an id that a step has twice is reported, and is in no figure', async ({ project }) => {
  const calls = simulate(10, () => 2);
  const report = await judge(project, [...calls, { ...calls[3 * 4 + 2], start: 5000 }]);
  expect(report.journeys).toMatchObject([{ frames: 9, incomplete: 0, ambiguous: 1, latency: { max: 6e6 } }]);
  expect(codesOf(report)).toContain('ambiguous-ids');
});

test('a step that is no scope is refused with its cause', async ({ project }) => {
  await expect(
    reportOfCalls(
      project,
      simulate(3, () => 2),
      { journey: ['read', 'filtre'] },
    ),
  ).rejects.toThrow(/"filtre".* no calls or marks.*filter/);
});

test('latency is the sum of the waits and the steps, in whatever order the rows come', async ({ project }) => {
  const times = fc.array(fc.integer({ min: 1, max: 60 }), { minLength: 3, maxLength: 60 });
  await fc.assert(
    fc.asyncProperty(times, fc.boolean(), async (all, isReversed) => {
      const calls = simulate(Math.floor(all.length / 3), (scope, frame) => all[3 * frame + STEPS.indexOf(scope)]);
      const [{ latency, steps }] = (await judge(project, isReversed ? calls.toReversed() : calls)).journeys;
      const ends = calls.filter(({ scope }) => scope === 'write').map(({ start, elapsed }) => start + elapsed);
      const expected = ends.reduce((sum, end, frame) => sum + 1e6 * (end - calls[3 * frame].start), 0);
      expect(latency.total).toBe(expected);
      expect(steps.reduce((sum, { wait, elapsed }) => sum + wait.total + elapsed.total, 0)).toBe(expected);
    }),
  );
});
