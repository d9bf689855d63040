import { describe, expect } from 'vitest';
import { normal, uniformFrom } from '../../bench/synthetic.mjs';
import { fitClock } from '../../lib/recording/clock-fit.ts';
import { followClock } from '../../lib/recording/device-clock.ts';
import { openInPerfetto } from '../support/perfetto.js';
import { codesOf, expectBetween, test } from '../support/project.js';

const HOUR_NS = 3600e9;

describe('over a simulated hour, with 20 µs of jitter and one sync point in fifty up to 20 ms late', () => {
  const clocks = {
    'a steady 200 ppm': (hostNs) => hostNs * (1 + 200e-6),
    'a drift that goes from 200 to -200 ppm': (hostNs) => hostNs * (1 + 200e-6 * (1 - hostNs / HOUR_NS)),
    '200 ppm that swings by 5 every ten minutes': (hostNs) =>
      hostNs * (1 + 200e-6) + 5e-6 * 95e9 * Math.sin(hostNs / 95e9),
  };

  test.for(Object.keys(clocks).flatMap((name) => [1, 2, 3].map((seed) => [name, seed])))(
    '%s lands within 50 µs (seed %i)',
    ([name, seed]) => {
      const [deviceAt, random] = [clocks[name], uniformFrom(seed)];
      const fit = followClock(
        Array.from({ length: 3601 }, (_, second) => ({
          deviceNs: deviceAt(second * 1e9),
          hostNs: second * 1e9 + 20e3 * normal(random) + (random() < 0.02 ? 20e6 * random() : 0),
        })),
      );
      const errors = Array.from({ length: 5000 }, () => random() * HOUR_NS).map((hostNs) =>
        Math.abs(fit.place(deviceAt(hostNs), 0, hostNs).startNs - hostNs),
      );
      expect(Math.max(...errors)).toBeLessThan(50e3);
      expectBetween(fit.errorNs, 15e3, 25e3);
      expectBetween(fit.outliers, 45, 110);
      expect(fit.doubts).toEqual([]);
    },
  );
});

test('few sync points give a fit, but no figure that they cannot support', () => {
  const points = [0, 1, 2, 3, 4].map((second) => ({
    deviceNs: second * 1.0002e9,
    hostNs: 500 + second * 1e9 + (second === 4 ? 9e6 : 0),
  }));
  expect(fitClock(points.slice(0, 1))).toMatchObject({ driftPpm: null, errorNs: null });
  expect(fitClock(points.slice(0, 2))).toMatchObject({ driftPpm: expect.closeTo(200, 3), errorNs: null });
  expect(fitClock(points)).toMatchObject({ driftPpm: expect.closeTo(200, 3), outliers: 1 });
  expect(fitClock(points).toHostNs(4.0008e9)).toBeCloseTo(4e9 + 500, 0);
});

describe('work of 2 ms keeps its length', () => {
  const pointsOf = (count, deviceAt) =>
    Array.from({ length: count }, (_, second) => ({ hostNs: second * 1e9, deviceNs: deviceAt(second * 1e9) }));
  const expectPlaced = (clock, deviceNs, hostNs) =>
    expect(clock.place(deviceNs, 2e6, hostNs + 5e6)).toEqual({
      startNs: expect.closeTo(hostNs, -1),
      elapsedNs: expect.closeTo(2e6, -1),
    });

  test('and its place, when one of two sync points is late', () => {
    const clock = followClock([
      { deviceNs: 0, hostNs: 0 },
      { deviceNs: 30e6, hostNs: 45e6 },
    ]);
    expectPlaced(clock, 10e6, 10e6);
    expect(clock).toMatchObject({ driftPpm: null, doubts: [expect.stringContaining('too few')] });
  });

  test('and its place, on a clock that wraps', () => {
    const deviceAt = (hostNs) => hostNs % 20.5e9;
    const clock = followClock(pointsOf(63, deviceAt));
    for (let hostNs = 0; hostNs < 63e9; hostNs += 0.0997e9) expectPlaced(clock, deviceAt(hostNs), hostNs);
    expect(clock).toMatchObject({ syncPoints: 63, outliers: 0, driftPpm: 0, doubts: [] });
  });

  test('on a clock that jumps, with a warning', () => {
    const deviceAt = (hostNs) => hostNs + (hostNs > 30.5e9 ? 5e9 : 0);
    const clock = followClock(pointsOf(60, deviceAt));
    for (let hostNs = 0; hostNs < 60e9; hostNs += 0.25e9)
      expect(clock.place(deviceAt(hostNs), 2e6, hostNs).elapsedNs).toBeCloseTo(2e6, -4);
    expect(clock.doubts).toEqual([expect.stringContaining('jumped')]);
  });

  test('when ticksPerSecond is wrong, and the report says so', async ({ project }) => {
    const { report, scope } = await project.record(`
      const gpu = domain().device('gpu', { ticksPerSecond: 1e9 });
      const ticks = () => 2n * process.hrtime.bigint();
      for (let i = 0; i < 30; i++) { sleep(10); gpu.sync(ticks()); }
      const start = ticks();
      gpu.record(domain().range('draw'), start - 4_000_000n, start);`);
    expectBetween(scope.metrics.elapsed.total, 1.96e6, 2.04e6);
    expect(report.warnings).toContainEqual({
      code: 'device-clock',
      message: expect.stringContaining('ticksPerSecond'),
    });
  });
});

const TWO_DEVICES = `
  nameThread('</script>main');
  const d = domain('m');
  const [draw, part, job, stage] = [d.frames('draw'), d.range('part'), d.range('job'), d.stage('s')];
  const [gpu, card] = [d.device('gpu', { ticksPerSecond: 2e9 }), d.device('card', { ticksPerSecond: 1000 })];
  const ticks = () => 2n ** 63n + 2n * process.hrtime.bigint();
  for (let id = 0; id < 10; id++) {
    gpu.sync(ticks());
    draw.run(id, () => part.run(() => { sleep(3); const start = ticks(); sleep(3); gpu.record(draw, start, start + 2000001n, id); }));
    card.record(draw, id, id + 0.25, id);
    d.gauge('depth').set(id);
    stage.wait(() => sleep(1));
  }
  const spans = [job.start(1), job.start(2)];
  for (const span of spans) span.end();
  job.begin(); domain().range('crossing').begin(); job.end(); domain().range('crossing').end();
  job.mark(3);
  gpu.record(draw, 2n, 1n);`;

test('devices are reported apart, with ticks beyond 2^53, and one that never synced is warned of', async ({
  project,
}) => {
  const { report, rows } = await project.record(TWO_DEVICES);
  const draws = report.scopes.filter(({ name }) => name === 'm:draw');
  expect(Object.fromEntries(draws.map(({ device, calls }) => [device, calls]))).toEqual({
    undefined: 10,
    gpu: 10,
    card: 10,
  });
  expect(draws.find(({ device }) => device === 'card').metrics.elapsed.total).toBe(2_500_000);
  expectBetween(draws.find(({ device }) => device === 'gpu').metrics.elapsed.p50, 0.99e6, 1.01e6);
  const [onHost, onGpu] = ['m:draw', 'm:draw on gpu'].map((name) => rows.filter(({ scope }) => scope === name));
  onGpu.forEach(({ start }, id) =>
    expectBetween(start, onHost[id].start + 2e6, onHost[id].start + onHost[id].elapsed - 2e6),
  );
  expect(report.devices).toMatchObject([
    { name: 'gpu', syncPoints: 10, errorNs: expect.any(Number) },
    { name: 'card', syncPoints: 0, errorNs: null },
  ]);
  expect(codesOf(report)).toEqual(['misuse', 'device-unsynced']);
});

test("a trace keeps to the format's rules: slices on a thread nest, and every span ends", async ({ project }) => {
  const { path } = await project.record(TWO_DEVICES);
  const { traceEvents } = await project.cliJson('export', path, '--format', 'trace');
  const laneNames = new Map(
    traceEvents.filter(({ name }) => name === 'thread_name').map(({ tid, args }) => [tid, args.name]),
  );
  const count = (ph, name, lane = '</script>main') =>
    traceEvents.filter((event) => event.ph === ph && event.name === name && laneNames.get(event.tid) === lane).length;
  expect([
    count('X', 'm:draw'),
    count('X', 'm:part'),
    count('X', 'm:draw', 'device gpu'),
    count('b', 'm:job'),
    count('b', ':crossing'),
    count('i', 'm:job'),
    count('C', 'm:depth'),
  ]).toEqual([10, 10, 10, 2, 1, 1, 10]);
  const idsOf = (ph) => traceEvents.filter((event) => event.ph === ph).map(({ id2 }) => id2.local);
  expect(idsOf('e')).toEqual([...new Set(idsOf('b'))]);
  const slices = traceEvents
    .filter(({ ph }) => ph === 'X')
    .map(({ tid, ts, dur }) => ({
      tid,
      start: Math.round(1000 * ts),
      end: Math.round(1000 * ts) + Math.round(1000 * dur),
    }));
  expect(
    slices.filter((a) => slices.some((b) => a.tid === b.tid && a.start < b.start && b.start < a.end && a.end < b.end)),
  ).toEqual([]);
});

test("Perfetto's own trace processor loads a trace with no errors, and finds every slice, counter and name", async ({
  project,
  skip,
}) => {
  const { path } = await project.record(TWO_DEVICES);
  const query = await openInPerfetto(skip, (await project.cliOk('export', path, '--format', 'trace')).stdout);
  const counts = (table) =>
    query(
      `select group_concat(name || '=' || count, ' ') from (select name, count(*) as count from ${table} group by name order by name)`,
    );
  expect(await query(`select group_concat(name) from stats where severity != 'info' and value > 0`)).toBe('');
  expect(await counts(`(select * from slice where category != 'pauses' and dur >= 0)`)).toBe(
    ':crossing=1 busy=9 m:draw=20 m:job=4 m:part=10 starved=10',
  );
  expect(await counts(`(select * from slice where depth = 1)`)).toContain('m:part=10');
  expect(await counts('(select name from counter join counter_track on track_id = counter_track.id)')).toContain(
    'm:depth value=10',
  );
  expect(await query('select group_concat(name) from thread')).toMatch(/(?=.*<\/script>main)(?=.*device gpu)/);
});
