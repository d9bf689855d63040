import fc from 'fast-check';
import { describe, expect } from 'vitest';
import { codesOf, expectBetween, parseCsv, scopeNamed, test } from '../support/project.js';
import { root } from '../support/tools.js';

const HELPERS = `const named = ({ metrics }, name) => metrics.find((metric) => metric.name === name);
  const valuesOf = (reading, name) => named(reading, name)?.values.map(({ value }) => value);`;

describe('a reader', () => {
  test('gives each value its frame, and with values: false leaves the values for later', async ({ project }) => {
    const [bare, later, failure] = await project.evaluate(`${HELPERS}
      const [frame, reader] = [domain('m').frames('f', { fields: ['n'] }), createReader()];
      startCapture();
      for (const id of [7, -1, 0.5, 2n ** 40n, 2n ** 63n + 1n, -(2n ** 62n), undefined]) frame.run(id, () => frame.set('n', 1));
      domain('m').gauge('g').set(3);
      const [bare, later] = [reader.read({ values: false }), JSON.parse(reader.readJson())];
      print([named(bare, 'm:f'), ['m:f', 'n', 'm:g'].map((name) => named(later, name).values.map(({ frame }) => frame)), failureOf(() => reader.read({ values: 0 }))]);`);
    const ids = [7, -1, 0.5, 2 ** 40, String(2n ** 63n + 1n), String(-(2n ** 62n)), 6];
    expect(bare).toMatchObject({ count: 7, missed: 0, values: [] });
    expect([later, failure.code]).toEqual([[ids, ids, [null]], 'invalid-argument']);
  });

  test('has percentiles of the whole capture, to within 0.4%', async ({ project }) => {
    const number = fc.oneof(
      fc.integer({ min: -300, max: 300 }),
      fc.double({ min: 1e-3, max: 1e12, noNaN: true }).map((x) => (x % 1 < 0.2 ? -x : x)),
    );
    const lists = fc.sample(fc.array(number, { minLength: 1, maxLength: 300, size: 'max' }), 60);
    const metrics = await project.evaluate(`${HELPERS}
      startCapture({ history: 0 });
      const reader = createReader();
      print(${JSON.stringify(lists)}.map((values, index) => {
        values.forEach((value, at) => { domain('m').gauge('g' + index).set(value); if (at === 5) reader.read(); });
        return named(reader.read(), 'm:g' + index);
      }));`);
    for (const [index, values] of lists.entries()) {
      const sorted = values.toSorted((a, b) => a - b);
      for (const percent of [50, 95, 99]) {
        const rank = (percent / 100) * (sorted.length - 1);
        const [low, high] = [sorted[Math.floor(rank)], sorted[Math.ceil(rank)]];
        const error = Math.abs(metrics[index][`p${percent}`] - (low + (high - low) * (rank % 1)));
        expect(error).toBeLessThanOrEqual(0.004 * Math.max(Math.abs(low), Math.abs(high)));
      }
    }
  });

  test('reads 64 full scopes for the first time within a heap of 128 MB', async ({ project }) => {
    const source = `startCapture();
      const frames = Array.from({ length: 64 }, (_, index) => domain('m').frames('f' + index, { fields: ['n'] }));
      for (let id = 0; id < 10000; id++) { for (const frame of frames) frame.run(id, () => frame.set('n', id)); if (id % 500 === 0) await delay(50); }
      const { metrics } = createReader().read();
      const fields = metrics.filter(({ name }) => name === 'n');
      const isRight = fields.every((metric) => metric.values.every(({ value, frame }, at) => value === at && frame === metric.values[at].frame));
      const all = metrics.reduce((sum, { values }) => sum + values.length, 0);
      fields[63].values = ['own'];
      print([fields.length, fields[62].values.length, isRight, all > 3e6, { ...fields[63] }.values]);`;
    expect(await project.json(project.program(source, '--max-old-space-size=128'))).toEqual([
      64,
      10000,
      true,
      true,
      ['own'],
    ]);
  });

  test('gets what is retained, then only news, apart from other readers', async ({ project }) => {
    const [first, second, other, afresh, idle] = await project.evaluate(`${HELPERS}
      const [depth, reader] = [domain('m').gauge('depth', { units: 'frames', info: 'Waiting', group: 'queues' }), createReader()];
      domain('m').range('never');
      startCapture({ history: 3 });
      for (const value of [1, 2, 9, 4, 4]) depth.set(value);
      const first = reader.read();
      depth.set(NaN); depth.set(-Infinity);
      const [second, other] = [JSON.parse(reader.readJson()), createReader().read()];
      const isSpent = valuesOf(reader.read(), 'm:depth').length === 0;
      sleep(300); stopCapture();
      const idle = reader.read();
      startCapture(); depth.set(7);
      const afresh = reader.read();
      print([first, named(second, 'm:depth'), named(other, 'm:depth'), afresh, [isSpent, idle]]);`);
    const sample = (value) => ({
      timestampNs: expect.any(Number),
      value,
      parentUid: null,
      executionId: expect.any(Number),
    });
    expect(scopeNamed({ scopes: first.metrics }, 'm:depth')).toMatchObject({
      parentUid: null,
      units: 'frames',
      info: 'Waiting',
      groupName: 'queues',
      average: 4,
      minimum: 1,
      maximum: 9,
      missed: 2,
      values: [9, 4, 4].map(sample),
    });
    expect(scopeNamed({ scopes: first.metrics }, 'm:never')).toBeUndefined();
    expect(second).toMatchObject({ average: 4, missed: 0, values: [null, null].map(sample) });
    expect(other).toMatchObject({ missed: 4, values: [4, null, null].map(sample) });
    expect(scopeNamed({ scopes: afresh.metrics }, 'm:depth')).toMatchObject({
      average: 7,
      missed: 0,
      values: [sample(7)],
    });
    expect(afresh.collectionTimeNs).toBeLessThan(300e6);
    expect(idle).toEqual([true, { collectionTimeNs: null, metrics: [] }]);
  });

  test("gives each sample the scope that enclosed it, and a scope's counters and fields as children", async ({
    project,
  }) => {
    const { metrics } = await project.evaluate(`startCapture({ events: ['task-clock', 'cs:u'] });
      const d = domain('m');
      const [a, b, part] = [d.frames('a', { fields: ['bytes'] }), d.range('b'), d.range('part')];
      a.run(() => { a.set('bytes', 5); part.run(() => {}); }); b.run(() => part.run(() => {})); part.run(() => {});
      print(createReader().read());`);
    const [a, b, part] = ['m:a', 'm:b', 'm:part'].map((name) => scopeNamed({ scopes: metrics }, name));
    expect(part.values.map(({ parentUid }) => parentUid)).toEqual([a.uid, b.uid, null]);
    expect(metrics.filter(({ parentUid, kind }) => parentUid === a.uid && kind !== 'cause')).toMatchObject([
      { name: 'task-clock', units: 'ns', groupName: 'm' },
      { name: 'bytes', average: 5 },
    ]);
    expect(a.unavailable['cs:u']).toContain('false 0');
  });

  test('on a worker sees every thread, and loses no sample that was published late', async ({ project }) => {
    const [counts, threads, late] = await project.evaluate(`${HELPERS}
      const [tick, job] = [domain().gauge('tick'), domain().range('job')];
      if (isMainThread) { startCapture({ history: 100000 }); await inWorkers(3); }
      else if (workerData > 0) for (let i = 0; i < 20000; i++) tick.set(i);
      else {
        const [reader, seen, span] = [createReader(), new Map(), job.start()];
        job.run(() => {});
        const [early] = named(reader.read(), ':job').values;
        span.end();
        const [late] = named(reader.read(), ':job').values;
        for (const all = createReader(); [...seen.values()].reduce((a, b) => a + b, 0) < 40000; ) {
          for (const { value, executionId } of named(all.read(), ':tick')?.values ?? []) {
            if (value !== (seen.get(executionId) ?? 0)) throw new Error('out of order');
            seen.set(executionId, value + 1);
          }
        }
        print([[...seen.values()], seen.has(process.pid), late.timestampNs < early.timestampNs]);
      }`);
    expect([counts, threads, late]).toEqual([[20_000, 20_000], false, true]);
  });
});

test('files depend on neither polling nor history, and csv writes the three tables that export does', async ({
  project,
}) => {
  project.write('out.rpm_data.csv', 'mine');
  const { files } = await project.evaluate(`startCapture({ outputPath: '.', fileName: 'out', csv: true, history: 1 });
    const [outer, level, reader] = [domain('=x').range('outer'), domain().gauge('level', { units: 'B' }), createReader()];
    for (let i = 1; i <= 4; i++) { outer.run(() => level.set(i)); if (i % 2) reader.read(); }
    print(stopCapture());`);
  expect(files.map((path) => path.replace(/.*\/out-[\dT.]+Z/, ''))).toEqual([
    '.fscope',
    '.rpm_info.csv',
    '.rpm_data.csv',
    '.rpm_summary.csv',
  ]);
  const texts = files.slice(1).map((path) => project.read(path.slice(project.folder.length)));
  const [info, data, summary] = texts.map(parseCsv);
  const [outer, level] = ["'=x:outer", ':level'].map((name) => scopeNamed({ scopes: info }, name));
  expect(data.filter(({ uid }) => uid === level.uid).map(({ value, parentUid }) => [value, parentUid])).toEqual(
    [1, 2, 3, 4].map((value) => [value, outer.uid]),
  );
  expect(scopeNamed({ scopes: summary }, ':level')).toMatchObject({ units: 'B', count: 4, mean: 2.5, max: 4 });
  await project.cliOk('export', files[0], '--format', 'csv', '-o', 'again');
  expect(['info', 'data', 'summary'].map((table) => project.read(`again.rpm_${table}.csv`))).toEqual(texts);
  expect([
    project.read('out.rpm_data.csv'),
    (await project.cli('export', files[0], '--format', 'csv', '-o', 'out')).status,
  ]).toEqual(['mine', 1]);
});

test('csv is written at exit too', async ({ project }) => {
  await project.succeed(
    project.program(
      `startCapture({ outputPath: '.', fileName: 'out', csv: true }); domain().gauge('g').set(1); process.exit();`,
    ),
  );
  expect(project.read('out.rpm_info.csv')).toContain(':g');
});

test('gauges form trees, and memory is built in, in MiB', async ({ project }) => {
  const { report, path } = await project.record(`
    const pool = domain('m').gauge('pool', { units: 'MiB' });
    domain('m').gauge('frames', { parent: pool }).set(3); pool.set(10);
    globalThis.kept = Buffer.alloc(200 << 20, 1);`);
  const gauges = Object.fromEntries(report.gauges.map((gauge) => [gauge.name.replace('framescope:', ''), gauge]));
  expect(Object.fromEntries(Object.entries(gauges).map(([name, { parent }]) => [name, parent]))).toEqual({
    'm:pool': null,
    'm:frames': 'm:pool',
    resident: null,
    virtual: null,
    heap: null,
    'heap-used': 'framescope:heap',
    external: null,
    buffers: 'framescope:external',
  });
  expect(gauges['m:pool'].stats.max).toBe(10);
  expectBetween(gauges.buffers.last, 200, 205);
  expectBetween(gauges.resident.last, 220, 330);
  expect((await project.cliOk('report', path)).stdout).toMatch(/m:pool .*\n +└ m:frames/);
});

describe("the collector's pauses", () => {
  const FRAMES = `const frame = domain().frames('f'); for (let id = 0; id < 5; id++) frame.run(id, () => id === 3 && gc());`;

  test('mark the frames that they hit, in a worker too', async ({ project }) => {
    const { scope } = await project.record(
      project.program(`${FRAMES} if (isMainThread) await inWorkers(1);`, '--expose-gc'),
    );
    expect(scope.slowest.slice(0, 2).map(({ frame, gcNs, elapsed }) => [frame, gcNs > 0 && gcNs <= elapsed])).toEqual([
      [3, true],
      [3, true],
    ]);
    expect([scope.slowest.at(-1).gcNs, scope.gc.unobserved]).toEqual([0, 0]);
  });

  test('are known where the event loop never turned', async ({ project }) => {
    const { scope } = await project.record(project.program(`${FRAMES} process.exit();`, '--expose-gc'));
    expect([scope.gc.unobserved, scope.slowest[0].gcNs > 0]).toEqual([0, true]);
  });
});

test('maxOverhead thins counters first, then records, and the number of calls stays exact', async ({ project }) => {
  const recordWith = async (maxOverhead, workMs, calls) => {
    const [count, { files }] =
      await project.evaluate(`${HELPERS} startCapture({ outputPath: '.', maxOverhead: ${maxOverhead} });
      const frame = domain().frames('f');
      for (let id = 0; id < ${calls}; id++) { frame.next(id); spin(${workMs}); }
      frame.end();
      print([named(createReader().read(), ':f').count, stopCapture()]);`);
    const report = await project.report(files[0]);
    expect([count, report.scopes[0].calls]).toEqual([calls, calls]);
    return { ...report.scopes[0], codes: codesOf(report) };
  };
  expect(await recordWith(0.5, 0.2, 500)).toMatchObject({ thinned: 0, missing: {}, codes: [] });
  expect(await recordWith(0.005, 0.05, 4000)).toMatchObject({
    thinned: 0,
    missing: { 'task-clock': { reason: expect.stringContaining('maxOverhead') } },
    codes: ['thinned'],
  });
  const tight = await recordWith(0.001, 0, 200_000);
  expect([tight.thinned > 150_000, tight.metrics.elapsed.count + tight.thinned]).toEqual([true, 200_000]);
});

test('under maxOverhead, a hot range does not cost slow frames their records', async ({ project }) => {
  const { files } = await project.evaluate(`startCapture({ outputPath: '.', maxOverhead: 0.01 });
    const [hot, slow] = [domain().range('hot'), domain().frames('slow')];
    for (let id = 0; id < 25; id++) {
      for (let call = 0; call < 100_000; call++) { hot.begin(); hot.end(); }
      slow.run(id, () => sleep(10));
    }
    for (let id = 0; id < 25; id++) hot.run(-1, () => sleep(10));
    print(stopCapture());`);
  const report = await project.report(files[0]);
  const [hot, slow] = [':hot', ':slow'].map((name) => scopeNamed(report, name));
  expect(slow).toMatchObject({ thinned: 0, metrics: { 'task-clock': { count: 25 } } });
  // How many fit in the budget depends on the machine's speed and on its neighbours.
  expect(hot.thinned).toBeGreaterThan(hot.calls / 2);
  expect((await project.rows(files[0])).filter(({ frame }) => frame === -1).length).toBeGreaterThanOrEqual(22);
});

test("framescope/otel publishes through the real SDK's meter", async ({ project }) => {
  const points = await project.evaluate(`
    import { createRequire } from 'node:module';
    import { publishMetrics } from 'framescope/otel';
    const { MeterProvider, MetricReader } = createRequire(${JSON.stringify(root)})('@opentelemetry/sdk-metrics');
    const collector = new (class extends MetricReader { async onShutdown() {} async onForceFlush() {} })();
    startCapture({ events: ['task-clock'] });
    publishMetrics(new MeterProvider({ readers: [collector] }).getMeter('test'));
    for (const level of [5, 8]) {
      domain('m').stage('s').wait(() => sleep(50));
      domain('m').frames('f').run(() => sleep(2));
      domain('m').gauge('g', { units: 'B' }).set(level);
    }
    const { resourceMetrics, errors } = await collector.collect();
    if (errors.length > 0) throw errors[0];
    print(Object.fromEntries(resourceMetrics.scopeMetrics[0].metrics.flatMap(({ descriptor, dataPoints }) =>
      dataPoints.map(({ attributes, value }) => [[descriptor.name, ...Object.values(attributes)].join(' '), value]))));`);
  expect(points).toMatchObject({
    'framescope.scope.calls m:f': 2,
    'framescope.scope.duration m:f': { count: 2 },
    'framescope.gauge m:g B': 8,
  });
  expectBetween(points['framescope.scope.duration m:f'].sum, 0.003, 1);
  expectBetween(points['framescope.stage.share m:s starved'], 0.5, 1);
  expect(points['framescope.scope.events m:f task-clock false']).toBeGreaterThan(0);
  const causes = Object.entries(points).filter(([name]) => name.startsWith('framescope.scope.cause.time m:f'));
  expect(causes.reduce((sum, [, seconds]) => sum + seconds, 0)).toBeCloseTo(
    points['framescope.scope.duration m:f'].sum,
    6,
  );
  expect(points['framescope.scope.cause.time m:f sleep false']).toBeGreaterThan(0.002);
});

test('framescope/otel lets the loop turn while it moves a backlog, and loses no call', async ({ project }) => {
  const { recorded, longestRun, atDisposal } = await project.evaluate(`
    import { publishMetrics } from 'framescope/otel';
    let [recorded, run, longestRun] = [0, 0, 0];
    const instrument = { record: () => { spin(0.02); recorded++; longestRun = Math.max(longestRun, ++run); }, add() {} };
    const range = domain('m').range('r');
    const work = () => { for (let id = 0; id < 5000; id++) range.run(id, () => {}); };
    startCapture(); work();
    const publishing = publishMetrics(new Proxy({}, { get: () => () => instrument }), { intervalMs: 1 });
    for (; recorded < 5000; run = 0) await new Promise(setImmediate);
    const early = { recorded, longestRun };
    work(); publishing[Symbol.dispose]();
    print({ ...early, atDisposal: recorded });`);
  expect([recorded >= 5000, longestRun < 1000, atDisposal >= 10_000]).toEqual([true, true, true]);
});

test("a scope's causes are its children and add up to its time, and stalls are a metric", async ({ project }) => {
  const { metrics } = await project.evaluate(`
    startCapture();
    const frame = domain('m').frames('f');
    await frame.runAsync(() => delay(30));
    for (let id = 0; id < 50; id++) frame.run(() => id === 7 && sleep(200));
    await delay(1);
    print(createReader().read());`);
  const named = (name) => metrics.find((metric) => metric.name === name);
  const causes = metrics.filter(({ kind, parentUid }) => kind === 'cause' && parentUid === named('m:f').uid);
  expect(causes.reduce((sum, { total }) => sum + total, 0)).toBe(named('m:f').total);
  expect(named('cause:sleep').maximum).toBeGreaterThan(150e6);
  expect(named('cause:awaited')).toMatchObject({ count: 1, estimates: 0 });
  expect(named('framescope:stall').maximum).toBeGreaterThan(199e6);
});

test("an event's series add up to its total when its counts become estimates", async ({ project }) => {
  const { exact, parts, total } = await project.evaluate(`
    import { createRequire } from 'node:module';
    import { publishMetrics } from 'framescope/otel';
    const { MeterProvider, MetricReader } = createRequire(${JSON.stringify(root)})('@opentelemetry/sdk-metrics');
    const collector = new (class extends MetricReader { async onShutdown() {} async onForceFlush() {} })();
    const collect = async () => Object.fromEntries((await collector.collect()).resourceMetrics.scopeMetrics[0].metrics
      .find(({ descriptor }) => descriptor.name === 'framescope.scope.events').dataPoints.map(({ attributes, value }) => [attributes.estimated, value]));
    startCapture({ events: ['task-clock'], maxOverhead: 0.01 });
    publishMetrics(new MeterProvider({ readers: [collector] }).getMeter('test'));
    const frame = domain('m').frames('f');
    frame.run(0, () => spin(5));
    const exact = await collect();
    const isThinned = () => createReader().read().metrics.some(({ name, count }) => name === 'task-clock' && count < calls);
    let calls = 1;
    while (!isThinned()) for (let more = 0; more < 20_000; more++) frame.run(calls++, () => {});
    const parts = await collect();
    print({ exact, parts, total: createReader().read().metrics.find(({ name }) => name === 'task-clock').total });`);
  expect(Object.keys(exact)).toEqual(['false']);
  expect(parts).toEqual({ false: exact.false, true: total - exact.false });
});
