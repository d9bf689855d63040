import { expect } from 'vitest';
import { test } from '../support/project.js';
import { nodeOf } from '../support/tools.js';
import { unchanged, underRun } from '../support/unchanged.js';

const IMPORTS = `import { isMainThread, Worker, workerData } from 'node:worker_threads';`;

test.for([22, 24, 26])('on Node %i, a worker keeps the name that it was given', async (version, { project, skip }) => {
  project.node = nodeOf(skip, version);
  const program = `${IMPORTS}
    if (!isMainThread) print(fs.readFileSync('/proc/thread-self/comm', 'utf8').trim());
    else for (const name of ['infer-0', 'infer-0', undefined]) await once(new Worker(new URL(import.meta.url), { name }), 'exit');`;
  const { printed, report } = await underRun(project, unchanged(project, program));
  expect(printed).toMatch(/^"infer-0"\n"infer-0"\n"worker\d+"\n$/);
  expect(report.threads.filter(({ name }) => name === 'infer-0')).toHaveLength(2);
});

test.for([
  [[1, 1, 1, 1], 'The event loops of 4 worker threads were blocked once each'],
  [[1, 2], 'The event loops of 2 worker threads were blocked 3 times between them'],
])('stalls of workers are counted by thread: %j', async ([counts, words], { project }) => {
  const { report } = await project.record(`
    if (isMainThread) for (const count of ${JSON.stringify(counts)}) await once(startWorker(count), 'exit');
    else {
      domain().range('r');
      const waiting = setInterval(() => {}, 10);
      for (let stall = 0; stall < workerData; stall++) { await delay(30); sleep(150); }
      await delay(30);
      clearInterval(waiting);
    }`);
  expect(report.findings.map(({ message }) => message)).toContainEqual(expect.stringContaining(words));
});
