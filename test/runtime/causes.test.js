// Each cause is planted in a few frames with the real thing, and must be the one that is found.
import { expect } from 'vitest';
import { makeCgroup } from '../support/cgroup.js';
import { scopeNamed, test, total } from '../support/project.js';
import { RIGHTS } from '../support/rights.js';

const PLANTED = [12, 25, 33];
const CAUSES = ['cpu', 'gc', 'run-queue', 'throttled', 'sleep', 'event-loop', 'thread-pool', 'awaited', 'unknown'];
// A busy machine adds these by itself: its rivals, its hypervisor, and timers and wake-ups that come late.
const NOISE = ['run-queue', 'unknown', 'awaited', 'wait'];

const HELPERS = `
import { spawn } from 'node:child_process';
import { pbkdf2 } from 'node:crypto';
import net from 'node:net';
import { promisify } from 'node:util';
const cpuMs = () => Number(fs.readFileSync('/proc/thread-self/schedstat', 'latin1').split(' ')[0]) / 1e6;
let sum = 0;
const burn = (ms) => { for (const end = cpuMs() + ms; cpuMs() < end; ) for (let i = 0; i < 3e5; i++) sum += Math.sqrt(i); };
const timed = (fn) => { const start = performance.now(); fn(); return performance.now() - start; };
const hash = (rounds) => promisify(pbkdf2)('a', 'b', rounds, 32, 'sha256');
const poolWait = async (rounds) => {
  const start = performance.now(), jobs = Array.from({ length: 4 }, () => hash(rounds));
  await Promise.race(jobs);
  return [performance.now() - start, Promise.all(jobs)];
};
const frame = domain('m').frames('f'), planted = {};
const eachFrame = async (fn) => { for (let id = 0; id < 40; id++) await fn(id, ${JSON.stringify(PLANTED)}.includes(id)); print(planted); };
`;

// Each gives a program that prints how many milliseconds it planted in each frame.
const PLANTS = {
  'a busy loop': {
    cause: 'cpu',
    source: `await eachFrame((id, is) => frame.run(id, () => { spin(1); if (is) burn(planted[id] = 100); }));`,
  },
  'a collection': {
    cause: 'gc',
    source: `globalThis.heap = Array.from({ length: 1e6 }, (_, i) => ({ list: [i] })); gc();
      await eachFrame((id, is) => frame.run(id, () => { spin(1); if (is) planted[id] = timed(gc); }));`,
    flags: ['--expose-gc'],
  },
  'a rival on the same core': {
    cause: 'run-queue',
    prefix: ['taskset', '-c', '0'],
    source: `const rivals = Array.from({ length: 5 }, () => spawn('sh', ['-c', 'kill -STOP $$; while :; do :; done']));
      process.on('exit', () => rivals.forEach((rival) => rival.kill('SIGKILL')));
      rivals.forEach((rival) => [rival, ...rival.stdio].forEach((part) => part.unref()));
      await delay(200);
      await eachFrame((id, is) => frame.run(id, () => {
        const before = cpuMs(), ms = timed(() => {
          const from = performance.now();
          if (is) rivals.forEach((rival) => rival.kill('SIGCONT'));
          burn(20);
          // The scheduler may leave the rivals waiting at first.
          while (is && performance.now() - from < cpuMs() - before + 60) { rivals.forEach((rival) => rival.kill('SIGCONT')); burn(1); }
          if (is) rivals.forEach((rival) => rival.kill('SIGSTOP'));
        });
        if (is) planted[id] = ms - (cpuMs() - before);
      }));`,
  },
  'a cgroup quota': {
    cause: 'throttled',
    hasQuota: true,
    source: `await eachFrame((id, is) => {
        if (is) fs.writeFileSync(process.env.QUOTA_FILE, process.env.TIGHT);
        frame.run(id, () => { const before = cpuMs(), ms = timed(() => burn(20)); if (is) planted[id] = ms - (cpuMs() - before); });
        if (is) fs.writeFileSync(process.env.QUOTA_FILE, process.env.FREE);
      });`,
  },
  'a sleep': {
    cause: 'sleep',
    source: `await eachFrame((id, is) => frame.run(id, () => { spin(1); if (is) sleep(planted[id] = 100); }));`,
  },
  'a blocked loop': {
    cause: 'event-loop',
    source: `await eachFrame((id, is) => { if (is) setTimeout(spin, 1, planted[id] = 120); return frame.runAsync(id, () => delay(5)); });`,
  },
  'a blocked loop between two steps of a span': {
    cause: 'event-loop',
    source: `await eachFrame((id, is) => {
        if (is) setTimeout(spin, 1, planted[id] = 120);
        return frame.runAsync(id, async () => { await delay(3); await delay(3); await delay(3); });
      });`,
  },
  'a blocked loop in the callback before that of a span': {
    cause: 'event-loop',
    source: `await eachFrame((id, is) => {
        if (is) setImmediate(spin, planted[id] = 120);
        return frame.runAsync(id, () => new Promise(setImmediate));
      });`,
  },
  'a full pool': {
    cause: 'thread-pool',
    source: `await eachFrame(async (id, is) => {
        const waiting = is && poolWait(300_000);
        await frame.runAsync(id, () => hash(2000));
        if (is) { const [ms, rest] = await waiting; planted[id] = ms; await rest; }
      });`,
  },
  // A port takes messages for as long as they keep coming, so the worker lets its loop turn between two.
  'a slow worker': {
    cause: 'awaited',
    source: `if (isMainThread) {
        const worker = startWorker(); await once(worker, 'message');
        await eachFrame((id, is) => frame.runAsync(id, () => { worker.postMessage(is ? (planted[id] = 120) : 1); return once(worker, 'message'); }));
        await worker.terminate();
      } else { nameThread('filter'); parentPort.on('message', (ms) => setImmediate(() => parentPort.postMessage(burn(ms)))).postMessage(0); }`,
    words: /waited longer for a worker/,
  },
  "a busy loop after a span's last await": {
    cause: 'cpu',
    source: `await eachFrame((id, is) => frame.runAsync(id, async () => { await delay(2); if (is) burn(planted[id] = 100); setTimeout(() => 0, 1); }));`,
  },
};

function expectPartsToAddUp(rows) {
  for (const row of rows) {
    const parts = CAUSES.map((cause) => row[`cause:${cause}`]);
    expect(Math.min(...parts)).toBeGreaterThanOrEqual(0);
    expect(parts.reduce((sum, ns) => sum + ns)).toBe(row.elapsed);
  }
}

test.for(Object.keys(RIGHTS).flatMap((rights) => Object.keys(PLANTS).map((plant) => [plant, rights])))(
  '%s is found, %s',
  async ([plant, rights], { project, skip }) => {
    const { cause, source, flags = [], prefix = [], hasQuota, words = /./ } = PLANTS[plant];
    const group = hasQuota && makeCgroup(skip);
    const inGroup = group
      ? [...group.prefix, 'env', `QUOTA_FILE=${group.quotaFile}`, `TIGHT=${group.quota(0.05)}`, `FREE=${group.quota()}`]
      : [];
    const command = [
      ...inGroup,
      ...prefix,
      ...(await RIGHTS[rights](project, skip)),
      ...project.program(HELPERS + source, ...flags),
    ];
    const { report, rows, scope, stdout } = await project.record(command);
    const planted = JSON.parse(stdout);

    expectPartsToAddUp(rows);
    expect(Object.values(scope.causes).reduce((sum, ns) => sum + ns)).toBe(total(rows, 'elapsed'));
    for (const id of PLANTED) {
      const call = scope.slowest.find(({ frame }) => frame === id);
      expect(call.cause, JSON.stringify(call)).toBe(cause);
      expect(call.causes[cause] / 1e6, JSON.stringify(call)).toBeGreaterThanOrEqual(0.8 * planted[id]);
    }
    const [first, ...others] = report.findings;
    expect(first).toMatchObject({
      code: cause,
      scope: 'm:f',
      frames: expect.arrayContaining(PLANTED),
      message: expect.stringMatching(words),
    });
    expect(
      others.filter(({ code, frames }) => !NOISE.includes(code) || frames.some((id) => PLANTED.includes(id))),
    ).toEqual([]);
  },
);

test.for([
  ['a timer', 'delay(150)'],
  ['a socket', `once(net.connect(server.address().port, '127.0.0.1').resume(), 'close')`],
  ['a socket that shuts down', `once(ready[id].end(), 'close')`],
  [
    'a large write to a socket',
    `new Promise((done) => { slow.write(Buffer.alloc(32 << 20), done); setTimeout(() => peer.resume(), 150); }).then(() => peer.pause())`,
  ],
])('%s beside a full pool is awaited', async ([, awaited], { project }) => {
  const { rows } = await project.record(`${HELPERS}
    const server = net.createServer((socket) => setTimeout(() => socket.end(), 150)).listen(0, '127.0.0.1');
    const polite = net.createServer({ allowHalfOpen: true }, (socket) => socket.resume().on('end', () => setTimeout(() => socket.end(), 150))).listen(0, '127.0.0.1');
    const sink = net.createServer().listen(0, '127.0.0.1');
    await Promise.all([server, polite, sink].map((each) => once(each, 'listening')));
    const ready = [0, 1, 2].map(() => net.connect(polite.address().port, '127.0.0.1').resume());
    await Promise.all(ready.map((socket) => once(socket, 'connect')));
    const slow = net.connect(sink.address().port, '127.0.0.1'), [peer] = await once(sink, 'connection');
    for (let id = 0; id < 3; id++) {
      const waiting = poolWait(200_000);
      await frame.runAsync(id, () => ${awaited});
      await (await waiting)[1];
    }
    process.exit();`);
  expect(rows.map((row) => row['cause:thread-pool'])).toEqual([0, 0, 0]);
  expect(total(rows, 'cause:awaited')).toBeGreaterThan(0.5 * total(rows, 'elapsed'));
});

test('the pool is never started, so the program may still set its size', async ({ project }) => {
  project.write(
    'late.cjs',
    `const { domain } = require('framescope'), fs = require('node:fs'), net = require('node:net');
    const frame = domain('m').frames('f'), threads = () => fs.readdirSync('/proc/self/task').length;
    const server = net.createServer((socket) => socket.end()).listen(0, async () => {
      const connect = () => new Promise((done) => net.connect(server.address().port, '127.0.0.1').resume().on('close', done));
      await Promise.all(Array.from({ length: 20 }, (_, id) => frame.runAsync(id, connect)));
      const sockets = Array.from({ length: 8 }, () => net.connect({ port: server.address().port, host: '127.0.0.1', allowHalfOpen: true }).resume());
      await Promise.all(sockets.map((socket) => new Promise((done) => socket.on('end', done))));
      const closing = domain('m').frames('closing');
      await Promise.all(sockets.map((socket) => closing.runAsync(() => new Promise((done) => socket.end(done)))));
      const before = threads();
      process.env.UV_THREADPOOL_SIZE = 9;
      fs.stat('.', () => { console.log(threads() - before); server.close(); });
    });`,
  );
  const { stdout } = await project.record(['env', 'UV_USE_IO_URING=0', project.node, 'late.cjs']);
  expect(Number(stdout)).toBe(9);
});

test('a size that is set too late does not hide a full pool, and is not repeated', async ({ project }) => {
  const { report } = await project.record(`${HELPERS}
    await hash(1);
    process.env.UV_THREADPOOL_SIZE = 64;
    ${PLANTS['a full pool'].source}`);
  expect(report.findings[0].message).toContain("waited for one of libuv's 4 threads");
});

test('awaited work that is slow by itself is not held against a busy loop', async ({ project }) => {
  const { scope } = await project.record(`${HELPERS}
    const ticker = setInterval(spin, 40, 22);
    for (let id = 0; id < 20; id++) await frame.runAsync(id, () => delay(id === 12 ? 800 : 5));
    clearInterval(ticker);`);
  expect(scope.slowest[0]).toMatchObject({ frame: 12, cause: 'awaited' });
  expect(scope.slowest[0].causes['event-loop']).toBeLessThan(100e6);
});

test("a timer's wait is not held against a quota that a worker meets", async ({ project, skip }) => {
  const { prefix, quotaFile, quota } = makeCgroup(skip);
  const { scope } = await project.record([
    ...prefix,
    ...project.program(`${HELPERS}
      if (!isMainThread) { parentPort.postMessage(0); for (;;); }
      await once(startWorker(), 'message');
      fs.writeFileSync('${quotaFile}', '${quota(0.3)}');
      for (let id = 0; id < 3; id++) await frame.runAsync(id, () => delay(600));
      process.exit();`),
  ]);
  expect(scope.causes.throttled).toBeLessThan(0.25 * scope.metrics.elapsed.total);
});

test("a later worker's first call is no start-up if the others began quickly", async ({ project }) => {
  const { report } = await project.record(`
    if (isMainThread) for (let job = 0; job < 6; job++) await once(startWorker(job), 'exit');
    else domain('m').frames('f', { budgetMs: 200 }).run(workerData, () => sleep([0, 4].includes(workerData) ? 300 : 1));`);
  expect(report.findings).toMatchObject([{ code: 'sleep', frames: [4] }]);
});

test.for([
  ['a block', 'sleep(600)', 'event-loop', /piled up behind .*longest stall was \d+ ms, while its thread slept/],
  ['a block, in its own turn of the loop', 'sleep(600); arrive()', 'event-loop', /piled up behind/],
  ['a crowd', 'early = 30', 'awaited', /waited longer for other calls/],
  ['a crowd that follows a short block', 'sleep(60); early = 30', 'awaited', /waited longer for other calls/],
])('requests that queue after %s', async ([, fault, code, words], { project }) => {
  const { report, path, rows } = await project.record(`${HELPERS}
    let [queue, begun, early] = [undefined, 0, 0];
    const start = performance.now();
    setTimeout(() => { ${fault} }, 500);
    function arrive() {
      for (; begun < early + (performance.now() - start) / 20; begun++)
        frame.runAsync(begun, () => (queue = Promise.resolve(queue).then(() => delay(8))));
    }
    while (begun < 120) await delay(5).then(arrive);`);
  expect(report.findings[0]).toMatchObject({ code, scope: 'm:f', message: expect.stringMatching(words) });
  expect(report.findings[0].frames.length).toBeGreaterThan(15);
  // The cause is the same if only the last few of the queue are late.
  const budgetMs = rows.map(({ elapsed }) => elapsed / 1e6).sort((a, b) => b - a)[4];
  const { findings } = await project.cliJson('report', path, '--json', '--budget', String(budgetMs));
  expect(findings.find(({ scope }) => scope === 'm:f').code).toBe(code);
});

test('a block that a span outlasts is not held against the loop', async ({ project }) => {
  const { rows, report } = await project.record(`${HELPERS}
    for (let id = 0; id < 8; id++) { if (id === 5) setTimeout(spin, 5, 80); await frame.runAsync(id, () => delay(150)); }`);
  expect(rows[5]['cause:event-loop']).toBeLessThan(20e6);
  expect(report.findings.map(({ code }) => code).filter((code) => !NOISE.includes(code))).toEqual(['stall']);
});

test("a span that waits on a worker shows that worker's collector, and the time is lost once", async ({ project }) => {
  const { report } = await project.record(
    project.program(
      `if (isMainThread) {
        const [whole, worker] = [domain('m').frames('whole'), startWorker()];
        await once(worker, 'message');
        for (let id = 0; id < 10; id++) await whole.runAsync(id, () => { worker.postMessage(id); return once(worker, 'message'); });
        await worker.terminate();
      } else {
        nameThread('filter');
        const filter = domain('m').frames('filter');
        globalThis.heap = Array.from({ length: 1e6 }, (_, i) => ({ list: [i] }));
        parentPort.on('message', (id) => parentPort.postMessage(filter.run(id, () => id === 5 && gc()))).postMessage(0);
      }`,
      '--expose-gc',
    ),
  );
  const [slowest] = scopeNamed(report, 'm:whole').slowest;
  expect(slowest).toMatchObject({ frame: 5, cause: 'gc', workerGc: { thread: 'filter' } });
  // The main thread's own collector may run too.
  expect(slowest.gcNs).toBeLessThan(0.5 * slowest.workerGc.ns);
  expect(slowest.workerGc.ns).toBeGreaterThan(0.5 * slowest.elapsed);
  expect(report.findings.filter(({ frames }) => frames.includes(5))).toMatchObject([
    {
      code: 'gc',
      scope: 'm:whole',
      message: expect.stringContaining('garbage collector of the thread filter in m:filter'),
    },
  ]);
});

test.for(Object.keys(RIGHTS))(
  'scopes that count other events, or the whole process, have causes too, %s',
  async (rights, { project, skip }) => {
    const { report } = await project.record([
      ...(await RIGHTS[rights](project, skip)),
      ...project.program(`
      const options = { faults: { events: ['page-faults'] }, clock: { events: ['task-clock'] }, process: { threads: 'process' }, none: { events: [] } };
      for (const [name, own] of Object.entries(options)) {
        const frame = domain('m').frames(name, own);
        for (let id = 0; id < 10; id++) { frame.next(id); if (id === 7) sleep(100); }
        frame.end();
      }`),
    ]);
    for (const name of ['faults', 'clock', 'process']) {
      const [{ frame, causes }] = scopeNamed(report, `m:${name}`).slowest;
      expect([name, frame, causes.sleep > 95e6]).toEqual([name, 7, true]);
    }
    const { causes, metrics, unavailable } = scopeNamed(report, 'm:none');
    expect(causes).toEqual({ unknown: metrics.elapsed.total });
    expect(unavailable['cause:unknown']).toMatch(/counts no events/);
  },
);

// A machine can hold a healthy program up, and a finding about that is true. So the program keeps its own evidence.
const healthyRun = (seed) => `${HELPERS}
  let state = ${seed} * 7919;
  const random = () => (state = (state * 48271) % 2147483647) / 2147483647;
  const d = domain('m'), [read, send] = [d.frames('read'), d.frames('send')];
  d.journey('all', { steps: ['read', 'f', 'send'] });
  const queuedMs = () => fs.readdirSync('/proc/self/task')
    .reduce((ms, tid) => ms + fs.readFileSync('/proc/self/task/' + tid + '/schedstat', 'latin1').split(' ')[1] / 1e6, 0);
  const [queuedBefore, unplannedMs] = [queuedMs(), []];
  for (let id = 0; id < 60; id++) {
    const [start, workMs, waitMs] = [performance.now(), 1 + 2 * random(), 1 + Math.floor(3 * random())];
    await read.runAsync(id, () => (${seed % 2} ? fs.promises.readFile(new URL(import.meta.url)) : hash(500)));
    frame.run(id, () => { spin(workMs); sum += Array.from({ length: 2000 }, random).length; });
    const span = send.start(id);
    await delay(waitMs);
    span.end();
    unplannedMs.push(performance.now() - start - workMs - waitMs);
  }
  const leastMs = Math.min(...unplannedMs);
  print({ queuedMs: queuedMs() - queuedBefore, heldMs: unplannedMs.map((ms) => ms - leastMs) });`;

/** The kernel or the program's stopwatch saw most of the time that the finding speaks of, and it is worth a finding. */
function isBorneOut({ code, frames, lostNs }, { queuedMs, heldMs }) {
  if (![...NOISE, 'gc'].includes(code)) return false;
  const seenMs = code === 'run-queue' ? queuedMs : frames.reduce((ms, id) => ms + heldMs[id], 0);
  return lostNs >= 20e6 && seenMs >= (0.5 * lostNs) / 1e6;
}

test.for(Array.from({ length: 20 }, (_, seed) => seed + 1))(
  'the healthy run %i blames nothing that is not there',
  async (seed, { project }) => {
    const { report, stdout } = await project.record(healthyRun(seed));
    expect(
      report.findings.filter((finding) => !isBorneOut(finding, JSON.parse(stdout))),
      stdout,
    ).toEqual([]);
    expect(report.journeys).toMatchObject([{ frames: 60, incomplete: 0 }]);
  },
);

test('a stall is recorded with its cause, whether or not a call is open', async ({ project }) => {
  const { report } = await project.record(
    project.program(`${HELPERS}
      const ticker = setInterval(() => {}, 5);
      frame.run(() => 0);
      await delay(50); burn(300);
      await delay(50); sleep(200);
      await delay(50); sleep(20);
      await delay(50); clearInterval(ticker);`),
  );
  const stalls = report.stalls.filter(({ atStartup }) => !atStartup);
  expect(stalls).toMatchObject([
    { cause: 'cpu', keptWaiting: true },
    { cause: 'sleep', keptWaiting: true },
  ]);
  expect(stalls[0].elapsed).toBeGreaterThan(290e6);
  expect(stalls[1].start).toBeGreaterThan(stalls[0].start + stalls[0].elapsed);
  expect(report.findings.filter(({ code }) => code === 'stall').map(({ message }) => message)).toEqual([
    expect.stringMatching(/event loop of the main thread was blocked once, while it ran code/),
    expect.stringMatching(/while it slept in a synchronous call/),
  ]);
});

test.for([
  ['never yields', 'for (let id = 0; id < 50; id++) { frame.run(id, () => sleep(2)); sleep(2); }', 0],
  [
    'yields once, and then has nothing else to serve',
    'await delay(20); for (let id = 0; id < 50; id++) { frame.run(id, () => sleep(2)); sleep(2); }',
    1,
  ],
  [
    'reads, works and writes',
    'frame.run(() => 0); await fs.promises.readdir("."); sleep(200); await fs.promises.readdir(".");',
    1,
  ],
  [
    'is slow to start',
    'const ticker = setInterval(() => 0, 5); await delay(20); sleep(200); await delay(10); frame.run(() => 0); clearInterval(ticker);',
    1,
  ],
  [
    'does long frames as its work',
    'const ticker = setInterval(() => 0, 5); for (let id = 0; id < 6; id++) { await delay(5); frame.run(id, () => sleep(60)); } clearInterval(ticker);',
    6,
  ],
])('a program that %s is not warned about', async ([, source, stalls], { project }) => {
  const { report } = await project.record(`const frame = domain('m').frames('f'); ${source}`);
  expect(report.findings.filter(({ code }) => !NOISE.includes(code))).toEqual([]);
  expect(report.stalls.filter(({ elapsed }) => elapsed >= 60e6)).toHaveLength(stalls);
});
