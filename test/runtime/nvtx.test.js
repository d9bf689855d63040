import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { example, testClip } from '../support/clip.js';
import { querySqlite, underNsys } from '../support/nsys.js';
import { expectBetween, parseCsv, test } from '../support/project.js';
import { builtTool, need, nvtxInclude, root } from '../support/tools.js';

async function nvtxCalls(project, skip, source) {
  need(skip, nvtxInclude(), 'the NVTX headers');
  await project.succeed(project.program(source), {
    NVTX_INJECTION64_PATH: builtTool('nvtx-log.so'),
    NVTX_LOG: 'nvtx.log',
  });
  return project.read('nvtx.log').split('\n').slice(0, -1);
}

test('the addon links no NVTX, CUDA or perf library', async ({ project }) => {
  const { stdout } = await project.succeed(['ldd', join(root, 'build/Release/framescope.node')]);
  expect(stdout).toContain('libc.so');
  expect(stdout).not.toMatch(/nvtx|nvToolsExt|cuda|perf|pfm|papi/i);
});

test('a tool that cannot be loaded leaves the program running', async ({ project }) => {
  const source = `print([domain('a').range('b').run(() => 7), capabilities().nvtx.attached]);`;
  expect(await project.evaluate(source, { NVTX_INJECTION64_PATH: '/nonexistent.so' })).toEqual([7, false]);
});

test.for([
  ['one domain warn once', 'm', 1],
  ['two domains do not warn', 'other', 0],
])('under a tool, calls that cross in %s', async ([, second, warnings], { project, skip }) => {
  const { stdout, stderr } = await underNsys(
    project,
    skip,
    project.program(`
    const [gop, frame] = [domain('m').frames('gop'), domain('${second}').frames('frame')];
    for (let id = 0; id < 9; id++) { if (id % 3 === 0) gop.next(id / 3); frame.next(id); }
    frame.end(); gop.end();`),
  );
  expect((stdout + stderr).split('a call of m:gop ended while one of m:frame').length - 1).toBe(warnings);
});

describe('the calls that a tool receives', () => {
  test('ranges nest, with style and payload, and pop although push answered -1', async ({ project, skip }) => {
    const calls = await nvtxCalls(
      project,
      skip,
      `
      const outer = domain('media').frames('decode', { color: '#0f0', category: 'video' });
      const inner = domain().range('part', { category: 3 });
      outer.run(7, () => { inner.begin(2n ** 64n - 1n); inner.end(); inner.mark(0.5); });
      outer.next(-1n); outer.next(); outer.end();
      outer.end();
      try { inner.run(() => { throw new Error('x'); }); } catch {}`,
    );
    const style = 'category=65536 color=ff00ff00';
    expect(calls).toEqual([
      'domain media',
      'register media:decode',
      'category media:video 65536',
      'register :part',
      `push media:decode int=7 ${style}`,
      'push :part uint=18446744073709551615 category=3',
      'pop ',
      'mark :part double=0.5 category=3',
      'pop media',
      `push media:decode int=-1 ${style}`,
      'pop media',
      `push media:decode ${style}`,
      'pop media',
      'push :part category=3',
      'pop ',
    ]);
  });

  test('overlapping spans end by their own 64-bit ids', async ({ project, skip }) => {
    const calls = await nvtxCalls(
      project,
      skip,
      `
      const job = domain('d').range('job');
      const [first, second] = [job.start(1), job.start(2)];
      first.end(); second.end(); second.end();`,
    );
    expect(calls.slice(2)).toEqual([
      'start d:job int=1 range=1000000000000001',
      'start d:job int=2 range=1000000000000002',
      'end d range=1000000000000001',
      'end d range=1000000000000002',
    ]);
  });

  test('workers share one domain and one registered name, and give their full names', async ({ project, skip }) => {
    const calls = await nvtxCalls(
      project,
      skip,
      `
      domain('media').range('decode');
      if (isMainThread) await inWorkers(3); else nameThread('a_very_long_thread_name', { index: workerData });`,
    );
    expect(calls.toSorted()).toEqual([
      'domain media',
      'register media:decode',
      ...[0, 1, 2].map((index) => `thread a_very_long_thread_name${index} self`),
    ]);
  });
});

describe('the real Nsight Systems', () => {
  test('has exact instances, payloads, thread names and the lengths of overlapping spans', async ({
    project,
    skip,
  }) => {
    await underNsys(
      project,
      skip,
      project.program(`
      const [decode, job] = [domain('media').frames('decode'), domain('media').range('job')];
      if (isMainThread) {
        await inWorkers(2);
        const timed = async (ms) => {
          const start = performance.now();
          await job.runAsync(ms, () => delay(ms));
          return performance.now() - start;
        };
        fs.writeFileSync('lengths.json', JSON.stringify(await Promise.all([timed(50), timed(400)])));
      } else {
        nameThread('decode_worker_pool', { index: workerData });
        for (let frame = 0; frame < 25; frame++) decode.run(1000 * workerData + frame, () => spin(0.1));
      }`),
    );
    await project.succeed([
      'nsys',
      'stats',
      '--report',
      'nvtx_sum',
      '--format',
      'csv',
      '--output',
      'stats',
      'out.nsys-rep',
    ]);
    const summary = parseCsv(project.read('stats_nvtx_sum.csv'));
    expect(Object.fromEntries(summary.map((row) => [row.Range, row.Instances]))).toEqual({
      'media:decode': 50,
      'media:job': 2,
    });

    const events = await querySqlite(
      project,
      'out.sqlite',
      `
      select e.eventType, e.int64Value, e.end - e.start, (select text from NVTX_EVENTS n where n.eventType = 39 and n.globalTid = e.globalTid)
      from NVTX_EVENTS e where e.eventType in (59, 60) order by e.int64Value`,
    );
    const expected = [0, 1].flatMap((worker) =>
      Array.from({ length: 25 }, (_, frame) => [1000 * worker + frame, `decode_worker_pool${worker}`]),
    );
    expect(events.filter(([type]) => type === 59).map(([, payload, , thread]) => [payload, thread])).toEqual(expected);
    const seenByProgram = JSON.parse(project.read('lengths.json'));
    const spans = events.filter(([type]) => type === 60);
    expect(spans.map(([, ms]) => ms)).toEqual([50, 400]);
    spans.forEach(([, ms, ns], index) => expectBetween(ns / 1e6, ms - 10, seenByProgram[index] + 1));
  });

  test('the decoded pixels are the same idle, recording and under nsys', async ({ project, skip }) => {
    const decode = example('decode.mjs', testClip());
    const hashes = ({ stdout }) => stdout.match(/90 packets, pixels [\da-f]{64}/g);
    const idle = hashes(await project.succeed(decode));
    const recorded = await project.record(decode);
    expect(idle).toEqual([idle[0], idle[0]]);
    expect(hashes(recorded)).toEqual(idle);
    expect(recorded.scope).toMatchObject({ name: 'media:decode', calls: 180, dropped: 0 });
    expect(new Set(recorded.rows.map(({ thread }) => thread))).toEqual(new Set(['decode0', 'decode1']));
    expect(hashes(await underNsys(project, skip, decode))).toEqual(idle);
  });
});
