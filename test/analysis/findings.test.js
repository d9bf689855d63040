import fc from 'fast-check';
import { expect } from 'vitest';
import { compare } from '../../lib/analysis.ts';
import { framesWith, reportOfCalls, writeCalls } from '../support/calls-csv.js';
import { test } from '../support/project.js';

const planted = (extras) => (frame) => extras[frame];

test('a finding says how many frames, how much time, the cause, the evidence and what to try', async ({ project }) => {
  const calls = framesWith(100, planted({ 10: { sleep: 30 }, 20: { gc: 60 }, 30: { gc: 90, cpu: 1 } }));
  const { findings, scopes } = await reportOfCalls(project, calls, { budgetMs: 20 });
  expect(findings).toMatchObject([
    { code: 'gc', scope: 'f', frames: [30, 20], lostNs: 151e6 },
    { code: 'sleep', scope: 'f', frames: [10], lostNs: 30e6 },
  ]);
  expect(findings[0].message).toMatch(
    /^3 of 100 frames of f were late\. 2 waited for the garbage collector \(151 ms lost in all; frames 30, 20\)\. Frame 30 took 96.0 ms \(gc: 90.0 ms\), against a mean of 5.00 ms in ordinary frames\. Try /,
  );
  expect(scopes[0]).toMatchObject({
    causes: { cpu: 501e6, gc: 150e6, sleep: 30e6, 'run-queue': 0 },
    late: { budgetNs: 20e6, calls: 3, share: 0.03 },
    interval: { count: 99, min: 100e6, max: 100e6 },
  });
  expect(Object.keys(scopes[0].metrics)).toEqual(['elapsed']);
});

test("a slow call's cause is that of its excess, and not its largest part", async ({ project }) => {
  const calls = framesWith(50, (frame) => ({ sleep: 40, 'run-queue': frame === 9 ? 25 : 0 }));
  const { scopes } = await reportOfCalls(project, calls);
  expect(scopes[0].slowest[0]).toMatchObject({ frame: 9, start: 900e6, cause: 'run-queue', causes: { sleep: 40e6 } });
});

test('there are at most five, most time lost first', async ({ project }) => {
  const calls = [1, 2, 3, 4, 5, 6, 7].flatMap((scope) =>
    framesWith(20, planted({ [2 * scope]: { sleep: 30 + scope } }), { scope: `s${scope}` }),
  );
  expect((await reportOfCalls(project, calls)).findings.map(({ scope }) => scope)).toEqual(
    [7, 6, 5, 4, 3].map((scope) => `s${scope}`),
  );
});

test.for([
  ['are bigger by a field', (isSlow) => (isSlow ? 9000 : 1000), 'bigger'],
  ['are no bigger', () => 1000, 'cpu'],
  ['are bigger, but far slower still', (isSlow) => (isSlow ? 2500 : 1000), 'cpu'],
  ['are bigger, as a third of the others are', (isSlow, frame) => (isSlow || frame % 3 === 0 ? 9000 : 1000), 'cpu'],
])('slow frames that %s', async ([, bytesOf, code], { project }) => {
  const isSlow = (frame) => frame % 40 === 7;
  const calls = framesWith(100, (frame) => isSlow(frame) && { cpu: 40 });
  const { findings } = await reportOfCalls(
    project,
    calls.map((call) => ({ ...call, bytes: bytesOf(isSlow(call.frame), call.frame) })),
  );
  expect(findings).toMatchObject([{ code }]);
});

test('scopes that merely share an id keep their own causes', async ({ project }) => {
  const calls = [
    ...framesWith(20, planted({ 9: { sleep: 90 } }), { scope: 'audio', thread: 'a' }),
    ...framesWith(20, planted({ 9: { gc: 60 } }), { scope: 'video', thread: 'b' }),
  ];
  expect((await reportOfCalls(project, calls)).findings).toMatchObject([
    { scope: 'audio', code: 'sleep', lostNs: 90e6 },
    { scope: 'video', code: 'gc', lostNs: 60e6 },
  ]);
});

test('a cause that holds little of the excess is not named alone', async ({ project }) => {
  const { findings } = await reportOfCalls(project, framesWith(20, planted({ 9: { gc: 35, sleep: 33, cpu: 32 } })));
  expect(findings[0].message).toContain('not the only cause: gc 35%, sleep 33%, cpu 32%.');
});

test('where nearly all frames are late, they lose what is over the budget', async ({ project }) => {
  const calls = framesWith(100, (frame) => frame !== 50 && { cpu: 25 });
  expect((await reportOfCalls(project, calls, { budgetMs: 20 })).findings).toMatchObject([{ lostNs: 990e6 }]);
});

test('with more late calls than are held, the count stays exact and the finding says "at least"', async ({
  project,
}) => {
  const { findings, scopes } = await reportOfCalls(
    project,
    framesWith(25_000, (frame) => frame === 9 && { cpu: 1 }),
    { budgetMs: 1 },
  );
  expect(scopes[0].late.calls).toBe(25_000);
  expect(findings[0].message).toMatch(/^25,000 of 25,000 frames of f were late\. At least 10,000 .* frames 9, 0, 1…/);
});

test('a hindrance that all frames share is a finding', async ({ project }) => {
  const { findings } = await reportOfCalls(
    project,
    framesWith(50, () => ({ 'run-queue': 5 })),
  );
  expect(findings).toMatchObject([
    { code: 'run-queue', lostNs: 250e6, message: expect.stringContaining('50% of their time') },
  ]);
});

test('causes are read from headers in any case and spelling', async ({ project }) => {
  const { scopes } = await project.report(
    project.write('a.csv', 'Elapsed,CAUSE:CPU,Cause:Run Queue,cause_gc\n10,5,3,2\n'),
  );
  expect(scopes[0].causes).toMatchObject({ cpu: 5, 'run-queue': 3, gc: 2 });
});

test('a recording without causes blames none', async ({ project }) => {
  const calls = framesWith(30, planted({ 9: { sleep: 80 } })).map(({ frame, elapsed }) => ({ frame, elapsed }));
  const { findings, scopes } = await reportOfCalls(project, calls);
  expect(findings).toMatchObject([{ code: 'unknown', frames: [9], message: expect.stringContaining('no causes') }]);
  expect(scopes[0].causes).toEqual({ unknown: 230e6 });
});

test('no more time is lost than the frames took, and no frame is in two findings', async ({ project }) => {
  const extra = fc.dictionary(fc.constantFrom('cpu', 'gc', 'sleep', 'run-queue'), fc.nat(80), { maxKeys: 2 });
  const extras = fc.array(fc.option(extra, { freq: 2 }), { minLength: 1, maxLength: 40 });
  await fc.assert(
    fc.asyncProperty(extras, fc.integer({ min: 1, max: 50 }), async (all, budgetMs) => {
      const calls = framesWith(all.length, planted(all));
      const { findings, scopes } = await reportOfCalls(project, calls, { budgetMs });
      const [{ metrics, late, causes }] = scopes;
      const lateFrames = calls.filter(({ elapsed }) => elapsed > budgetMs).map(({ frame }) => frame);
      expect(late.calls).toBe(lateFrames.length);
      expect(findings.flatMap(({ frames }) => frames).sort((a, b) => a - b)).toEqual(lateFrames);
      expect(findings.reduce((sum, { lostNs }) => sum + lostNs, 0)).toBeLessThanOrEqual(metrics.elapsed.total);
      expect(Object.values(causes).reduce((sum, ns) => sum + ns)).toBe(metrics.elapsed.total);
    }),
  );
});

test('a comparison says where the lost time went, and never offers task-clock', async ({ project }) => {
  const side = (name, extraOf) =>
    writeCalls(
      project,
      framesWith(40, extraOf).map((call) => ({ ...call, 'task-clock': 1e6 * call.elapsed })),
      name,
    );
  const sides = [side('base.csv', () => ({})), side('new.csv', (frame) => ({ gc: frame % 4, cpu: frame % 2 }))];
  const [{ causes }] = (await compare(...sides)).scopes;
  expect(causes).toMatchObject({ gc: { base: 0, new: 60e6, diff: 60e6 }, cpu: { diff: 20e6 }, sleep: { diff: 0 } });
  const [paragraph] = (await project.cliOk('compare', ...sides)).stdout.split('\n\n');
  expect(paragraph.replaceAll(/\s+/g, ' ')).toMatch(/gc.* cpu/);
  expect(paragraph).not.toContain('task-clock');
});
