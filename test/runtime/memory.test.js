// Planted leaks in real programs, and their cured twins. Growth is judged by CPU time, so a neighbour does not matter.
import { existsSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { buildAddon, loadAddon } from '../support/addons.js';
import { underMemoryLimit } from '../support/cgroup.js';
import { expectBetween, test } from '../support/project.js';
import { RIGHTS } from '../support/rights.js';
import { need, needInstalled, NODE_VERSIONS, nodeOf } from '../support/tools.js';
import { h264Clip, linkLibraries, underRun, unchanged } from '../support/unchanged.js';

const JEMALLOC = '/usr/lib/x86_64-linux-gnu/libjemalloc.so.2';

/** Each frame takes 10 ms of CPU time, and calls `work`. */
const inFrames = (work, frames = 150) => `
  const burn = (ms, since = process.cpuUsage()) => { while (Object.values(process.cpuUsage(since)).reduce((a, b) => a + b) < 1000 * ms) for (let at = 0; at < 1e5; at++); };
  const scope = domain('m').frames('f');
  for (let id = 0; id < ${frames}; id++) await scope.runAsync(id, async () => { await ${work}; burn(10); await new Promise(setImmediate); });`;

/** Each keeps 2 MB for each frame in `planted`, unless it is cured. */
const LEAKS = {
  buffers: (isCured) => `const kept = [];
    function planted() { kept.push(Buffer.alloc(2e6, 1)); if (${isCured} && kept.length > 5) kept.shift(); }
    function innocent() { return Buffer.alloc(3e6, 1).length; }
    ${inFrames('(planted(), innocent())', 250)}`,
  heap: (isCured) => `const kept = [];
    function planted() { for (let at = 0; at < 250; at++) kept.push(new Array(1000).fill(0.5)); if (${isCured}) kept.splice(0, kept.length - 1000); }
    ${inFrames('planted()', 250)}`,
  native: (isCured) => `${loadAddon('allocate', 'leaky_work')}
    function planted() { return allocate(2e6, !${isCured}); }
    function innocent() { return allocate(3e6, false); }
    ${inFrames('Promise.all([planted(), innocent()])')}`,
};
const PARTS = Object.keys(LEAKS);

const memoryFindings = ({ findings }) => findings.filter(({ code }) => code === 'memory');

async function recordLeak(project, source, words = [], ...flags) {
  if (source.includes('leaky_work')) await buildAddon(project, 'leaky_work');
  return project.record([...words, ...project.program(source)], '--stacks', ...flags);
}

function expectPlanted(report, part) {
  expect(memoryFindings(report)).toMatchObject([{ function: { name: 'planted' } }]);
  expect(report.memory.growth.part).toBe(part);
  expectBetween(report.memory.growth.bytesPerFrame, 1.6e6, 2.4e6);
}

describe.for(PARTS)('a leak in the part %s', (part) => {
  test.for(NODE_VERSIONS)('has its size and its holder on Node %i', async (version, { project, skip }) => {
    project.node = nodeOf(skip, version);
    const { report } = await recordLeak(project, LEAKS[part](false));
    expectPlanted(report, part);
    const { parts, processes } = report.memory;
    expect(Object.values(parts).reduce((sum, bytes) => sum + bytes)).toBe(processes[0].peakBytes);
    expectBetween(processes[0].peakBytes / report.summary.peakBytes, 0.9, 1.02);
    expect(parts[part]).toBeGreaterThan(240e6);
  });

  test.for(['unprivileged', 'under seccomp'])('is found %s', async (rights, { project, skip }) => {
    expectPlanted((await recordLeak(project, LEAKS[part](false), await RIGHTS[rights](project, skip))).report, part);
  });

  test('is found in a worker', async ({ project }) => {
    const worker = project.program(LEAKS[part](false)).at(-1);
    if (part === 'native') await buildAddon(project, 'leaky_work');
    expectPlanted((await recordLeak(project, `await once(new Worker('./${worker}'), 'exit');`)).report, part);
  });

  test('is gone with its cure', async ({ project }) => {
    const { report } = await recordLeak(project, LEAKS[part](true));
    expect([memoryFindings(report), report.memory.growth]).toEqual([[], undefined]);
  });
});

test('without stacks, a leak has its part, and the flag that names its holder', async ({ project }) => {
  const { report } = await project.record(LEAKS.buffers(false));
  expect(memoryFindings(report)).toMatchObject([{ message: expect.stringMatching(/^Buffers are kept.*--stacks/) }]);
  expect(report.memory.holders).toEqual([]);
});

test('--no-allocations leaves the holder out, and says so', async ({ project }) => {
  const { report, path } = await recordLeak(project, LEAKS.buffers(false), [], '--no-allocations');
  expect(report.memory).toMatchObject({
    holders: [],
    notes: expect.arrayContaining([expect.stringMatching(/not sampled/)]),
  });
  expect((await project.cli('export', path, '--format', 'heap', '-o', 'heap.pb.gz')).stderr).toMatch(
    /needs sampled allocations/,
  );
});

test('pprof reads who holds the memory', async ({ project, skip }) => {
  const pprof = needInstalled(skip, 'go/go/pkg/tool/linux_amd64/pprof');
  const { path } = await recordLeak(project, LEAKS.native(false));
  await project.cliOk('export', path, '--format', 'heap', '-o', 'heap.pb.gz');
  const { stdout } = await project.succeed([pprof, '-top', '-cum', '-unit=MB', 'heap.pb.gz']);
  expect(stdout).toContain('Type: inuse_space');
  expectBetween(Number(/([\d.]+)MB +[\d.]+% +planted$/m.exec(stdout)[1]), 140, 460);
});

test('beside jemalloc, native memory is "other" with the reason, and still has its holder', async ({
  project,
  skip,
}) => {
  need(skip, existsSync(JEMALLOC), 'jemalloc');
  const { report } = await recordLeak(project, LEAKS.native(false), ['env', `LD_PRELOAD=${JEMALLOC}`]);
  expectPlanted(report, 'other');
  expect(Object.keys(report.memory.parts)).toEqual(['heap', 'buffers', 'other']);
  expect(report.memory.notes[0]).toMatch(/not glibc's malloc/);
});

test("malloc's books are read although its first arena could not grow in place", async ({ project }) => {
  await buildAddon(project, 'leaky_work');
  await project.succeed(
    project.program(`${loadAddon('allocate', 'leaky_work')}
      globalThis.kept = Array.from({ length: 1000 }, () => Buffer.alloc(5e4, 1));
      startCapture({ outputPath: '.' });
      await allocate(1e8, true);`),
  );
  expectBetween((await project.report('.')).memory.parts.native, 80e6, 120e6);
});

test('an addon forks while other threads allocate, and its children allocate too', async ({ project }) => {
  const { stdout } = await recordLeak(
    project,
    `${loadAddon('allocate', 'leaky_work')}
    print([...new Set(await Promise.all(Array.from({ length: 200 }, (_, job) => allocate(8e6, false, job % 4 === 0))))]);`,
  );
  expect(JSON.parse(stdout)).toEqual([0]);
});

describe('under a memory limit', () => {
  test('a leak says when that is reached', async ({ project, skip }) => {
    const { report } = await recordLeak(project, LEAKS.buffers(false), underMemoryLimit(skip, 2 ** 31));
    expect(memoryFindings(report)[0].message).toMatch(/memory limit of 2,148 MB is reached about \d+ seconds after/);
  });

  test('a killed process has its last parts and its holder beside its open frame', async ({ project, skip }) => {
    const source = `const kept = []; function planted() { kept.push(Buffer.alloc(2e6, 1)); } ${inFrames('planted()', 1000)}`;
    const command = [...underMemoryLimit(skip, 400e6), ...project.program(source)];
    await project.cli('record', '--stacks', '-o', 'rec', '--', ...command);
    const death = (await project.report('rec')).findings.find(({ code }) => code === 'never-ended' || code === 'died');
    expect(death.message).toMatch(/under a limit of 400 MB: Buffers \d{3} MB.*`planted`/);
  });
});

describe('an unchanged program', () => {
  const feeding = (waits) => `const { Writable } = await load('node:stream');
    const sink = new Writable({ write: (chunk, encoding, done) => setTimeout(done, 5) });
    async function feed() {
      for (let id = 0; id < 100; id++) if (!sink.write(Buffer.alloc(2e6, 1)) && ${waits}) await once(sink, 'drain');
    }
    await feed();`;

  test("that ignores write()'s answer has a backlog", async ({ project }) => {
    const { report } = await underRun(project, unchanged(project, feeding(false)));
    expect(memoryFindings(report)).toMatchObject([
      {
        function: { name: 'feed' },
        message: expect.stringMatching(/least 1[89]\d MB queued in .*Writable.*answered false/),
      },
    ]);
  });

  test("that waits for 'drain' has none", async ({ project }) => {
    expect(memoryFindings((await underRun(project, unchanged(project, feeding(true)))).report)).toEqual([]);
  });

  test("that keeps node-av's frames learns how many are alive", async ({ project, skip }) => {
    project.node = nodeOf(skip, 22);
    linkLibraries(project, 'node-av');
    const source = `const { Decoder, Demuxer } = await import('node-av');
      const input = await Demuxer.open('${h264Clip(skip, 'clip.mp4', { size: '1280x720', frames: 150 })}');
      const [decoder, kept] = [await Decoder.create(input.video()), []];
      for await (const frame of decoder.frames(input.packets(input.video().index))) kept.push(frame), spin(10);`;
    const [{ message }] = memoryFindings((await underRun(project, unchanged(project, source))).report);
    expect(message).toMatch(
      /^Native memory is not freed.* 1\.\d+ MB for each frame.* 1[345]\d of node-av's frames .*free\(\)/,
    );
  });

  test('has the peak of its native child', async ({ project }) => {
    const source = `(await load('node:child_process')).execFileSync('python3', ['-c', 'import time; kept = b"x" * 200_000_000; time.sleep(1.5)']);`;
    const { processes } = (await underRun(project, unchanged(project, source))).report.memory;
    expect(processes.map(({ program }) => program)).toEqual([expect.stringMatching(/^python/), 'node']);
    expectBetween(processes[0].peakBytes, 200e6, 240e6);
  });
});

test('a live reader gets the parts as gauges under `resident`', async ({ project }) => {
  const last = await project.evaluate(`startCapture();
    const reader = createReader();
    globalThis.kept = Buffer.alloc(2e8, 1);
    await delay(1500);
    const gauges = reader.read().metrics.filter(({ name }) => name.startsWith('framescope:resident-'));
    print(Object.fromEntries(gauges.map(({ name, values }) => [name, values.at(-1).value])));`);
  expect(Object.keys(last)).toHaveLength(5);
  expectBetween(last['framescope:resident-buffers'], 185, 200);
});
