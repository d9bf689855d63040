// Real programs with a fault turned on. The report's first finding must name it.
import { join } from 'node:path';
import { expect } from 'vitest';
import { makeCgroup } from '../support/cgroup.js';
import { test } from '../support/project.js';
import { needProgram, root } from '../support/tools.js';
import { callCounts, h264Clip, linkLibraries, unchanged, underRun } from '../support/unchanged.js';

const example = (name, fault) => [
  process.execPath,
  join(root, 'examples', name),
  ...(fault ? ['--variant', fault] : []),
];

test.for([
  ['pool', 'thread-pool', /waited for one of libuv's 4 threads .* (UV_THREADPOOL_SIZE|The cores were full)/],
  ['block', 'event-loop', /blocked .* called from `rotateAccessLog` \(image-service.mjs:\d+\)/],
  ['large', 'bigger', /simply bigger in sharp:pipeline, with \d+(\.\d)?× the usual bytes.* png to jpeg 200x150/],
])('the unchanged image service with the fault %s', async ([fault, code, message], { project }) => {
  const { report } = await underRun(project, example('image-service.mjs', fault), '--budget', '100');
  // It makes its own photos first, from raw pixels, and the large one is late too.
  expect(callCounts(report)).toEqual({ 'sharp:pipeline': fault === 'large' ? 162 : 161, 'http:request': 160 });
  expect(report.findings.find(({ labels }) => labels?.from !== 'raw')).toMatchObject({
    code,
    message: expect.stringMatching(message),
  });
});

test.for([
  ['on one thread', 1, 0, ['one-thread']],
  ['on all cores', 0, 0, []],
  ['on one thread that has time to spare', 1, 25, []],
])('an unchanged decoder %s', async ([, threadCount, pauseMs, codes], { project, skip }) => {
  linkLibraries(project, 'node-av');
  const program = `
    const { Decoder, Demuxer } = await load('node-av');
    for (const end = performance.now() + 1200; performance.now() < end; ) {
      const input = Demuxer.openSync('${h264Clip(skip, 'clip.mp4', { size: '640x360' })}');
      const decoder = Decoder.createSync(input.video(), { threadCount: ${threadCount} });
      for (const frame of decoder.framesSync(input.packetsSync(input.video().index))) {
        frame?.free();
        if (${pauseMs}) await delay(${pauseMs});
      }
      decoder.close();
      input.closeSync();
    }`;
  const { report } = await underRun(project, unchanged(project, program));
  expect(report.findings.map(({ code }) => code).filter((code) => code === 'one-thread')).toEqual(codes);
});

test('the image service under a CPU quota', async ({ project, skip }) => {
  const { prefix, quotaFile, quota } = makeCgroup(skip);
  // The limit comes once the service has started, which would otherwise take most of the test's time.
  const limited = ['sh', '-c', `(sleep 1; echo ${quota(0.15)} > ${quotaFile}) & exec "$@"`, 'sh'];
  const { report } = await underRun(
    project,
    [...prefix, ...limited, ...example('image-service.mjs'), '--seconds', '2'],
    '--budget',
    '100',
  );
  expect(report.findings[0]).toMatchObject({
    code: 'throttled',
    message: expect.stringContaining('CPU quota of 0.15 cores'),
  });
});

test.for([
  ['spike', 'cpu', /\d+ more only queued behind it .* Frame 37: \d+ ms, of which \d+ ms in live:filter\./],
  ['gc', 'gc', /garbage collector in live:filter.* frame 37/],
  ['sleep', 'sleep', /slept in live:filter.* frame 37/],
  ['overload', 'growing-latency', /keeps growing.* pile up at live:filter/],
  [
    'drop',
    'incomplete',
    /5 of 120 frames entered live:video and never left \(frames 12, 37, 62…\)\. 5 got no further than live:filter/,
  ],
])('the live pipeline with the fault %s', async ([fault, code, message], { project, skip }) => {
  needProgram(skip, 'ffmpeg');
  const { report } = await project.record(example('live-pipeline.mjs', fault));
  expect(report.findings[0]).toMatchObject({ code, scope: 'live:video', message: expect.stringMatching(message) });
});

test('the live pipeline without a fault keeps its cadence', async ({ project, skip }) => {
  needProgram(skip, 'ffmpeg');
  const { report } = await project.record(example('live-pipeline.mjs'));
  expect(report.journeys).toMatchObject([{ frames: 120, incomplete: 0, ambiguous: 0 }]);
  expect(report.scopes.find(({ name }) => name === 'live:filter').interval.mean / 1e6).toBeCloseTo(33.3, -1);
});
