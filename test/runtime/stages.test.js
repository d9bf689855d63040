import { createRequire } from 'node:module';
import { describe, expect } from 'vitest';
import { example, testClip } from '../support/clip.js';
import { querySqlite, underNsys } from '../support/nsys.js';
import { expectBetween, test } from '../support/project.js';

const byName = ({ stages }) => Object.fromEntries(stages.map((stage) => [stage.name, stage]));
const near = (share) => expect.toSatisfy((value) => Math.abs(value - share) <= 0.05, `within 5 points of ${share}`);

const mostly = expect.toSatisfy((share) => share > 0.6, 'above 0.6');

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
  // Each waits for its timers nine tenths of the time.
  test.concurrent.for(['decode', 'scale', 'encode'])(
    'a slow %s is named live and in the report, with the planted shares',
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

test('a generator that awaits before it reads its input is blocked all the same', async ({ project }) => {
  const { report } = await project.record(`
    const [a, b] = ['a', 'b'].map((name) => domain().stage(name));
    async function* first() { await delay(0); for await (const item of a.input(Array(40).fill(1))) { sleep(2); yield item; } }
    for await (const item of b.input(first())) sleep(18);`);
  expect(report).toMatchObject({ bottleneck: ':b', stages: [{ busy: near(0.12), blocked: near(0.88) }, {}] });
});

describe('a pipeline that is stuck in its last stage', () => {
  const STUCK = `
    import { Readable, Transform, Writable } from 'node:stream';
    const [first, last] = [
      domain().stage('first').stream(new Transform({ objectMode: true, transform: (item, _, done) => done(null, item) })),
      domain().stage('last').stream(new Writable({ objectMode: true, write: (item, _, done) => item < 3 && done() })),
    ];
    Readable.from(Array(200).keys()).pipe(first).pipe(last);`;
  const stuckShares = { ':first': { blocked: near(1) }, ':last': { busy: near(1) } };

  test('is named in the report, and the trace has each long interval whole', async ({ project }) => {
    const { report, path } = await project.record(`${STUCK} await delay(700);`);
    expect([report.bottleneck, byName(report), report.warnings]).toMatchObject([':last', stuckShares, []]);
    await project.cliOk('export', path, '--format', 'trace', '-o', 'trace.json');
    const long = JSON.parse(project.read('trace.json')).traceEvents.filter(
      ({ cat, dur }) => cat === 'stage' && dur > 600e3,
    );
    expect(long.map(({ name }) => name).sort()).toEqual(['blocked', 'busy']);
  });

  test('is seen at every read of a capture that started only afterwards', async ({ project }) => {
    const reads = await project.evaluate(`${STUCK} await delay(50);
      startCapture();
      const [reader, reads] = [createReader(), []];
      for (const _ of [0, 1]) {
        await delay(20);
        const { metrics } = reader.read();
        const full = metrics.filter(({ kind, values }) => kind === 'share' && values.at(-1)?.value === 1);
        reads.push(full.map(({ name, parentUid }) => metrics.find(({ uid }) => uid === parentUid).name + ' ' + name));
      }
      print(reads);`);
    expect(reads).toEqual(Array(2).fill([':first blocked', ':last busy']));
  });
});

test('a stage is not busy after its last wait, nor waiting after its worker was terminated', async ({ project }) => {
  const { report } = await project.record(`
    if (isMainThread) {
      domain().stage('done').wait(() => sleep(50));
      const worker = startWorker();
      await once(worker, 'message');
      await delay(100);
      await worker.terminate();
      await delay(600);
    } else domain().stage('gone').wait(() => (parentPort.postMessage(0), sleep(1e6)));`);
  expect(byName(report)).toMatchObject({ ':done': { starved: 1 }, ':gone': { starved: 1 } });
  expectBetween(byName(report)[':gone'].activeNs / 1e6, 95, 500);
});

describe('a source', () => {
  const FILTERED = `
    import { spawn } from 'node:child_process';
    import { pbkdf2, pbkdf2Sync } from 'node:crypto';
    import { Readable, Writable } from 'node:stream';
    import { pipeline } from 'node:stream/promises';
    import { promisify } from 'node:util';
    // How long a round takes depends on the CPU.
    const trialMs = () => { const start = performance.now(); pbkdf2Sync('a', 'b', 5000, 32, 'sha256'); return performance.now() - start; };
    const roundsPerMs = 5000 / Math.min(trialMs(), trialMs(), trialMs());
    const inPool = (ms) => promisify(pbkdf2)('a', 'b', Math.ceil(ms * roundsPerMs), 32, 'sha256');
    const items = (make) => Readable.from((async function* () { for (let i = 0; i < 40; i++) yield (await make(), 'a'); })());
    const shell = (script) => spawn('sh', ['-c', script]).stdout;
    const filtered = (source, work) => pipeline(domain().stage('source').stream(source),
      domain().stage('filter').stream(new Writable({ objectMode: true, write: (_, __, done) => Promise.resolve(work()).then(() => done()) })));`;

  test.for([
    ['a paced child', `shell('for i in $(seq 40); do echo; sleep 0.04; done'), () => spin(15)`],
    [
      'a paced child, before a filter that has little to spare',
      `shell('for i in $(seq 40); do echo; sleep 0.04; done'), () => sleep(26)`,
    ],
    [
      'a paced child whose input has ended',
      `((child) => (domain().stage('source').stream(child.stdin).end('a'), child.stdout))(spawn('sh', ['-c', 'for i in $(seq 40); do echo; sleep 0.04; done'])), () => spin(5)`,
    ],
    ['a timer', 'items(() => delay(30)), () => spin(15)'],
    [
      'a timer, before a filter that works after an await',
      'items(() => delay(40)), () => delay(1).then(() => spin(15))',
    ],
    ['a timer, before a filter that works in the pool', 'items(() => delay(50)), () => inPool(15)'],
  ])('that waits for %s is no bottleneck, and leaves none', async ([, args], { project }) => {
    const { report } = await project.record(`${FILTERED} await filtered(${args});`);
    expect(report).toMatchObject({ bottleneck: null, tiedStages: [] });
    expect(byName(report)[':source'].busy).toBeLessThan(0.3);
  });

  test.for([
    [
      "a child's child",
      `shell('(for i in $(seq 40); do j=0; while [ $j -lt 15000 ]; do j=$((j+1)); done; echo; done) | cat')`,
    ],
    ['its own thread', 'items(() => delay(1).then(() => spin(20)))'],
    ['the pool', 'items(() => inPool(40))'],
  ])('that is flat out in %s is the bottleneck', async ([, source], { project }) => {
    const { report } = await project.record(`${FILTERED} await filtered(${source}, () => spin(1));`);
    expect(report).toMatchObject({ bottleneck: ':source', stages: [{ busy: mostly }, { starved: mostly }] });
  });
});

test('a flat-out source is busy although another stage always is too', async ({ project }) => {
  const { report } = await project.record(`
    import { Readable, Writable } from 'node:stream';
    import { pipeline } from 'node:stream/promises';
    async function* items() { for (let i = 0; i < 40; i++) { await new Promise(setImmediate); spin(20); yield i; } }
    const sink = new Writable({ objectMode: true, write: (_, __, done) => setTimeout(done, 2) });
    await pipeline(domain().stage('source').stream(Readable.from(items())), domain().stage('sink').stream(sink));`);
  expect([byName(report)[':source'].busy, report.bottleneck === ':sink']).toEqual([mostly, false]);
});

test('stages that are about equally busy are a tie', async ({ project }) => {
  const { report, path } = await project.record(`
    import { Readable, Transform } from 'node:stream';
    const step = (name, ms) => domain().stage(name).stream(new Transform({ objectMode: true, transform: (item, _, done) => setTimeout(done, ms, null, item) }));
    await once(Readable.from(Array(30).fill(1)).pipe(step('a', 41)).pipe(step('b', 40)).pipe(step('c', 10)).resume(), 'end');`);
  expect([report.bottleneck, report.tiedStages.sort()]).toEqual([null, [':a', ':b']]);
  expect((await project.cliOk('report', path)).stdout).toMatch(/The limit is the stages :. and :., which are/);
});

test('without timers, the transcoder is held up by its denoiser', async ({ project }) => {
  const { report } = await project.record(example('pipeline.mjs', testClip()));
  expect(report.bottleneck).toBe('media:scale');
});

test('a stream that is under way when a capture starts is timed from then on', async ({ project }) => {
  await project.succeed(
    project.program(`
    import { Readable, Transform, Writable } from 'node:stream';
    import { pipeline } from 'node:stream/promises';
    if (isMainThread) {
      const worker = startWorker();
      await once(worker, 'message');
      startCapture({ outputPath: '.' });
      await once(worker, 'exit');
    } else {
      const quick = new Transform({ objectMode: true, highWaterMark: 1, transform: (item, _, done) => setTimeout(done, 5, null, item) });
      const slow = new Writable({ objectMode: true, highWaterMark: 1, write: (id, _, done) => (id === 5 && parentPort.postMessage(0), setTimeout(done, 20)) });
      await pipeline(Readable.from(Array(60).keys()), domain().stage('quick').stream(quick), domain().stage('slow').stream(slow));
    }`),
  );
  const report = await project.report('.');
  expect(report).toMatchObject({ bottleneck: ':slow', stages: [{ blocked: mostly }, { busy: near(1) }], warnings: [] });
});

test('a source is busy between the pushes of one read', async ({ project }) => {
  const { report } = await project.record(`
    import { Readable } from 'node:stream';
    let left = 10;
    const read = function () { for (let i = 0; i < 5; i++) { sleep(5); this.push(i); } if (--left === 0) this.push(null); };
    await once(domain().stage('demux').stream(new Readable({ objectMode: true, read })).resume(), 'close');`);
  expect(report).toMatchObject({ bottleneck: ':demux', stages: [{ busy: near(1) }] });
});

test('a Duplex that works after its input has ended is the bottleneck, and not a stage that is briefly flat out', async ({
  project,
}) => {
  const { report } = await project.record(`
    import { Duplex, Readable, Writable } from 'node:stream';
    import { pipeline } from 'node:stream/promises';
    const resize = new Duplex({ write: (_, __, done) => setTimeout(done, 1), read() {} });
    resize.on('finish', () => setTimeout(() => (resize.push('image'), resize.push(null)), 300));
    await pipeline(Readable.from(['a', 'b']), domain().stage('resize').stream(resize), new Writable({ write: (_, __, done) => done() }));
    await once(domain().stage('brief').stream(new Duplex({ read() { sleep(10); this.push(null); } })).resume(), 'end');`);
  expect(report).toMatchObject({ bottleneck: ':resize', stages: [{ busy: near(1) }, { busy: 1 }], warnings: [] });
});

describe('in stream.pipeline', () => {
  const STREAMS = `
    import { Duplex, Readable, Transform, Writable } from 'node:stream';
    import { pipeline } from 'node:stream/promises';
    import zlib from 'node:zlib';
    const stage = (name) => domain().stage(name);
    const sink = (ms) => stage('sink').stream(new Writable({ objectMode: true, highWaterMark: 1, write: (_, __, done) => setTimeout(done, ms) }));`;

  test('a flush that comes after its own final is work', async ({ project }) => {
    const { report } = await project.record(`${STREAMS}
      const late = new Transform({ transform: (item, _, done) => done(null, item), final: (done) => done(), flush: (done) => setTimeout(done, 400) });
      await pipeline(Readable.from(['a']), stage('late').stream(late), sink(5));`);
    expect(report).toMatchObject({ bottleneck: ':late', stages: [{ busy: near(1) }, {}] });
  });

  test('zlib is blocked while it pauses inside a chunk', async ({ project }) => {
    const { report } = await project.record(`${STREAMS}
      await pipeline(Readable.from([zlib.gzipSync(Buffer.alloc(40 << 14))]), stage('gunzip').stream(zlib.createGunzip()), sink(20));`);
    expect(report.bottleneck).toBe(':sink');
    expect(byName(report)[':gunzip'].blocked).toBeGreaterThan(0.8);
  });

  test.for([
    [':sink', 0, 10, 'blocked'],
    [':duplex', 10, 0, 'busy'],
  ])('a Duplex made from a generator leaves %s as the bottleneck', async ([slow, own, next, state], { project }) => {
    const { report } = await project.record(`${STREAMS}
      const duplex = Duplex.from(async function* (items) { for await (const item of items) { if (${own}) await delay(${own}); yield item; } });
      await pipeline(Readable.from(Array(80).fill(1)), stage('duplex').stream(duplex), sink(${next}));`);
    expect(report.bottleneck).toBe(slow);
    expect(byName(report)[':duplex'][state]).toBeGreaterThan(0.8);
  });

  test.for([
    [':feed', 15, 0, 'starved', 'stdin', 'stdout'],
    [':sink', 0, 15, 'blocked', 'stdout', 'stdin'],
  ])(
    "a child's stdin and stdout are one flow, which leaves %s as the bottleneck",
    async ([slow, before, after, state, ...order], { project }) => {
      const { report } = await project.record(`${STREAMS}
      import { spawn } from 'node:child_process';
      const child = spawn('cat');
      for (const name of ${JSON.stringify(order)}) stage('cat').stream(child[name]);
      const feed = stage('feed').stream(new Transform({ transform: (chunk, _, done) => setTimeout(done, ${before}, null, chunk) }));
      await Promise.all([pipeline(Readable.from(Array(50).fill(Buffer.alloc(1 << 16))), feed, child.stdin), pipeline(child.stdout, sink(${after}))]);`);
      expect(report.bottleneck).toBe(slow);
      expect(byName(report)[':cat'][state]).toBeGreaterThan(0.7);
    },
  );

  test('a piped input() is busy while its reader is, and an HTTP response is starved of a slow source', async ({
    project,
  }) => {
    const { report } = await project.record(`${STREAMS}
      import http from 'node:http';
      async function* slow() { for (let i = 0; i < 20; i++) { await delay(20); yield 'a'; } }
      const server = http.createServer((_, response) => pipeline(Readable.from(slow()), stage('response').stream(response))).listen(0, '127.0.0.1');
      await once(server, 'listening');
      const [reply] = await once(http.get({ host: '127.0.0.1', port: server.address().port, agent: false }), 'response');
      await pipeline(stage('client').input(reply), new Writable({ write: (_, __, done) => (sleep(1), done()) }));
      server.close();
      await pipeline(stage('reader').input(Readable.from(Array(30).fill(1))), sink(10));`);
    expect(byName(report)).toMatchObject({
      ':response': { starved: near(1) },
      ':client': { starved: near(0.93) },
      ':reader': { busy: near(1) },
    });
  });

  test.for([
    ['streamx', 'PassThrough'],
    ['minipass', 'Minipass'],
  ])('a stream of %s is timed while it is iterated, and not when it is piped', async ([library, kind], { project }) => {
    const { report } = await project.record(`${STREAMS}
      import library from ${JSON.stringify(createRequire(import.meta.url).resolve(library))};
      function slow() {
        const stream = new library.${kind}();
        (async () => { for (let i = 0; i < 10; i++) { await delay(20); stream.write('a'); } stream.end(); })();
        return stream;
      }
      await Promise.all([
        (async () => { for await (const _ of stage('reader').input(slow())); })(),
        ...[stage('source').output(slow()), stage('piped').input(slow())].map((source) => pipeline(source, new Writable({ write: (_, __, done) => done() }))),
      ]);`);
    expect(byName(report)).toMatchObject({ ':reader': { starved: near(1) }, ':source': { starved: mostly } });
    expect(byName(report)).not.toHaveProperty([':piped']);
    expect(report.warnings).toEqual([{ code: 'stage-unseen', message: expect.stringContaining(':piped') }]);
  });

  test('a stage with only output() is busy before its first item, after its last, and while it is stuck', async ({
    project,
  }) => {
    const { report } = await project.record(`${STREAMS}
      async function* single() { await delay(200); yield 1; await delay(200); }
      async function* stuck() { yield 1; await new Promise(() => {}); }
      void pipeline(stage('stuck').output(stuck()), new Writable({ objectMode: true, write: (_, __, done) => done() }));
      await pipeline(stage('once').output(single()), sink(0));`);
    expect(byName(report)).toMatchObject({ ':once': { busy: near(1) }, ':stuck': { busy: near(1) } });
    expect(byName(report)[':once'].activeNs).toBeGreaterThan(390e6);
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

test('so does one whose worker was stuck before the capture began', async ({ project }) => {
  await project.succeed(
    project.program(`
    if (!isMainThread) domain().stage('stuck').wait(() => (parentPort.postMessage(0), sleep(1e6)));
    await once(startWorker(), 'message');
    startCapture({ outputPath: '.' });
    domain().range('r').run(() => {});
    process.exit();`),
  );
  expect((await project.report('.')).warnings).toEqual([
    { code: 'stage-unseen', message: expect.stringContaining(':stuck') },
  ]);
});
