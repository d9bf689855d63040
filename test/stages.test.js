import { describe, expect } from 'vitest';
import { example, testClip } from './support/clip.js';
import { querySqlite, underNsys } from './support/nsys.js';
import { expectBetween, test } from './support/project.js';

const byName = ({ stages }) => Object.fromEntries(stages.map((stage) => [stage.name, stage]));
const near = (share) => expect.toSatisfy((value) => Math.abs(value - share) <= 0.05, `within 5 points of ${share}`);

/** Of stages in a row that take 1, 1 and 3 in some order, those before the slow one are blocked, and those after it starved. */
function expectPlanted(report, names, slow) {
  expect(report.bottleneck).toBe(slow);
  names.forEach((name, index) => {
    const waiting = index < names.indexOf(slow) ? 'blocked' : 'starved';
    expect(byName(report)[name]).toMatchObject(
      name === slow ? { busy: near(1) } : { busy: near(1 / 3), [waiting]: near(2 / 3) },
    );
  });
}

describe.for([['streams'], ['workers', '--workers']])('the real transcoder, as %s', ([, ...flags]) => {
  test.for(['decode', 'scale', 'encode'])(
    'a slow %s is named live and in the report, with the planted shares',
    { retry: 1 },
    async (slow, { project }) => {
      const { report, stdout } = await project.record(
        example('pipeline.mjs', testClip(), '--slow', slow, '--pace', '25', ...flags),
      );
      expectPlanted(report, ['media:decode', 'media:scale', 'media:encode'], `media:${slow}`);
      expect(stdout.trim().split('\n').at(-2)).toContain(`media:${slow}`);
    },
  );
});

test('generators that pull from each other are blocked while they are not pulled', async ({ project }) => {
  const { report } = await project.record(`
    const [a, b, c] = ['a', 'b', 'c'].map((name) => domain().stage(name));
    async function* first() { for (let i = 0; i < 20; i++) { await delay(10); yield i; } }
    async function* second() { for await (const item of b.input(a.output(first()))) { await delay(30); yield item; } }
    for await (const item of c.input(second())) await delay(10);`);
  expect(byName(report)).toMatchObject({
    ':a': { busy: near(0.2), blocked: near(0.8) },
    ':b': { starved: near(0.2), busy: near(0.6), blocked: near(0.2) },
    ':c': { starved: near(0.8), busy: near(0.2) },
  });
});

test("a synchronous transform is not charged for the next one's work", async ({ project }) => {
  const { report } = await project.record(`
    import { Readable, Transform, Writable } from 'node:stream';
    import { pipeline } from 'node:stream/promises';
    const step = (name, ms) => domain().stage(name).stream(new Transform({ objectMode: true, transform(item, _, done) { sleep(ms); this.push(item); done(); } }));
    await pipeline(domain().stage('source').stream(Readable.from(Array(40).fill(1))), step('quick', 5), step('slow', 15),
      domain().stage('sink').stream(new Writable({ objectMode: true, write: (_, __, done) => done() })));`);
  expect(byName(report)).toMatchObject({
    ':source': { busy: near(0) },
    ':quick': { busy: near(0.25) },
    ':slow': { busy: near(0.75) },
    ':sink': { starved: near(1) },
  });
});

test('one stage adds up its threads, may share its name with a scope, and is no bottleneck if it mostly waits', async ({
  project,
}) => {
  const { report } = await project.record(`
    const [stage, frame] = [domain().stage('work'), domain().frames('work')];
    if (isMainThread) await inWorkers(2);
    else for (let i = 0; i < 30; i++) { stage.wait(() => sleep(15), workerData ? 'output' : 'input'); frame.run(() => sleep(5)); }`);
  expect(report).toMatchObject({
    stages: [{ threads: 2, busy: near(0.25), starved: near(0.375), blocked: near(0.375) }],
    scopes: [{ calls: 60 }],
    bottleneck: null,
  });
  expectBetween(report.stages[0].activeNs / 1e6, 1150, 3000);
});

test('waits and iterators pass on results, errors and an early exit', async ({ project }) => {
  expect(
    await project.evaluate(`startCapture();
    const stage = domain().stage('s');
    let closed = false;
    async function* source() { try { yield 1; yield 2; } finally { closed = true; } }
    async function* failing() { throw new Error('iterator'); }
    for await (const item of stage.input(source())) break;
    print([stage.wait(() => 1), await stage.wait(Promise.resolve(2), 'output'), stage.wait(3), closed, failureOf(() => stage.wait(() => { throw new Error('sync'); })).message,
      await stage.wait(Promise.reject(new Error('async'))).catch(({ message }) => message), await stage.input(failing()).next().catch(({ message }) => message)]);`),
  ).toEqual([1, 2, 3, true, 'sync', 'async', 'iterator']);
});

test('the real nsys shows waits as :wait, and gauges as counters', async ({ project, skip }) => {
  await underNsys(
    project,
    skip,
    project.program(`
    const [stage, depth] = [domain().stage('decode'), domain().gauge('depth')];
    for (const level of [1, 2.5, 4]) { stage.wait(() => sleep(1)); depth.set(level); }
    await stage.wait(delay(1), 'output');`),
  );
  const { stdout } = await project.succeed([
    'nsys',
    'stats',
    '--report',
    'nvtx_sum',
    '--format',
    'csv',
    'out.nsys-rep',
  ]);
  expect(
    [...stdout.matchAll(/^[\d.]+,\d+,(\d+),.*,(\w+),:wait$/gm)].map(([, count, style]) => `${count} ${style}`).sort(),
  ).toEqual(['1 StartEnd', '3 PushPop']);
  const samples = await querySqlite(
    project,
    'out.sqlite',
    'select doubleVal from GENERIC_EVENT_DATA order by genericEventId',
  );
  expect(samples.flat()).toEqual([1, 2.5, 4]);
});

test('a stage that never waits cannot be timed, and the report says so', async ({ project }) => {
  const { report } = await project.record(
    `domain().stage('never'); for (let i = 0; i < 3; i++) domain().stage('other').wait(() => sleep(5));`,
  );
  expect(report.warnings).toEqual([{ code: 'stage-unseen', message: expect.stringContaining(':never') }]);
});
