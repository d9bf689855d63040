// Real programs with a fault turned on. The report's first finding must name it.
import { join } from 'node:path';
import { expect } from 'vitest';
import { makeCgroup } from '../support/cgroup.js';
import { test } from '../support/project.js';
import { needProgram, root } from '../support/tools.js';

const example = (name, fault) => [process.execPath, join(root, 'examples', name), ...(fault ? ['--fault', fault] : [])];

test.for([
  ['pool', 'thread-pool', /waited for one of libuv's 4 threads .* UV_THREADPOOL_SIZE/],
  ['block', /^(event-loop|stall)$/, /blocked .* ran code/],
  ['large', 'bigger', /simply bigger, with 100× the usual pixels/],
])('the image service with the fault %s', async ([fault, code, message], { project }) => {
  const { report } = await project.record(example('image-service.mjs', fault));
  expect(report.scopes).toMatchObject([{ name: 'images:thumbnail', calls: 160 }]);
  expect(report.findings[0]).toMatchObject({
    code: expect.stringMatching(code),
    message: expect.stringMatching(message),
  });
});

test('the image service under a CPU quota', async ({ project, skip }) => {
  const { prefix, quotaFile, quota } = makeCgroup(skip);
  // The limit comes once the service has started, which would otherwise take most of the test's time.
  const limited = ['sh', '-c', `(sleep 1; echo ${quota(0.15)} > ${quotaFile}) & exec "$@"`, 'sh'];
  const { report } = await project.record([...prefix, ...limited, ...example('image-service.mjs')]);
  expect(report.findings[0]).toMatchObject({
    code: 'throttled',
    message: expect.stringContaining('CPU quota of 0.15 cores'),
  });
});

test.for([
  ['spike', 'cpu', /Frame 37: \d+ ms, of which \d+ ms in live:filter\. \d+ more frames only queued behind it/],
  ['gc', 'gc', /garbage collector in live:filter .* frame 37/],
  ['sleep', 'sleep', /slept in live:filter .* frame 37/],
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
