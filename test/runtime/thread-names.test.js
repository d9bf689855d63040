import fc from 'fast-check';
import { expect } from 'vitest';
import { toOsName } from '../../lib/runtime/instrument/os-name.ts';
import { test } from '../support/project.js';
import { needProgram } from '../support/tools.js';

const PS = `import { execFileSync } from 'node:child_process';
  const namesInPs = () => execFileSync('ps', ['-L', '-o', 'comm=', '-p', String(process.pid)], { encoding: 'utf8' }).trim().split('\\n');`;

test.for([
  ['svt_aom_picture_decision_kernel', undefined, 'svt_aom_', 'picture_decisio'],
  ['svt_aom_picture_manager_kernel', undefined, 'svt_aom_', 'picture_manager'],
  ['svt-me', 3, 'svt_aom_', 'svt-me3'],
  ['decode_worker_pool', 12, '', 'decode_worker12'],
  ['デコーダースレッド', 1, '', 'デコーダ1'],
])('%s with index %s', ([name, index, prefix, expected]) => {
  expect(toOsName(name, index, prefix)).toBe(expected);
});

test('an OS name is the longest start of the name that fits with its index', () => {
  fc.assert(
    fc.property(fc.string({ unit: 'binary', minLength: 1, maxLength: 30 }), fc.nat(999_999_999), (name, index) => {
      const letters = [...name];
      while (Buffer.byteLength(letters.join('') + index) > 15) letters.pop();
      expect(toOsName(name, index)).toBe(letters.join('') + index);
    }),
  );
});

test('ps shows the names of a worker and of the pool, with nothing recording', async ({ project, skip }) => {
  needProgram(skip, 'ps');
  const names = await project.evaluate(
    `${PS}
    if (isMainThread) { await nameThreadPool('io'); await inWorkers(1); }
    else { nameThread('decode_worker_pool', { index: 12 }); print(namesInPs()); }`,
    { UV_THREADPOOL_SIZE: '3' },
  );
  expect(names.filter((name) => /^(io\d|decode)/.test(name))).toEqual(['io0', 'io1', 'io2', 'decode_worker12']);
});

test('nameNewThreads names what appears during a synchronous or an asynchronous function', async ({
  project,
  skip,
}) => {
  needProgram(skip, 'ps');
  const [value, names] = await project.evaluate(`${PS}
    const idle = () => new Worker('setInterval(() => {}, 1000)', { eval: true });
    nameNewThreads('first', idle);
    const value = await nameNewThreads('later', async () => { await delay(5); idle(); idle(); return 7; });
    idle();
    print([value, namesInPs()]);
    process.exit();`);
  expect([value, names.filter((name) => /^(first|later)/.test(name))]).toEqual([7, ['first0', 'later0', 'later1']]);
});

test('two names that Linux cannot tell apart get a warning, and the recording keeps both whole', async ({
  project,
}) => {
  const { stderr, report } = await project.record(`
    nameThread(isMainThread ? 'svt_aom_picture_decision' : 'svt_aom_picture_manager');
    if (isMainThread) await inWorkers(1);`);
  expect(stderr).toMatch(/thread-name-collision.*both are "svt_aom_picture"/);
  expect(report.threads.map(({ name }) => name)).toEqual(
    expect.arrayContaining(['svt_aom_picture_decision', 'svt_aom_picture_manager']),
  );
});
