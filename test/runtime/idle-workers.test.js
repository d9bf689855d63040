// Idle workers cost next to nothing, and lose nothing by that when they wake.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { expect } from 'vitest';
import { burner } from '../support/planted.js';
import { test } from '../support/project.js';
import { eventually, ownBoxes, startReady, upTo } from '../support/running.js';

const START = `startCapture({ outputPath: '.', fileName: 'out', stacks: true });`;
// Longer than a worker must be idle before the capture leaves it alone.
const PARKED_MS = 2500;

test('each holds few descriptors and little of /dev/shm, and is never woken', async ({ project }) => {
  const [count, boxes] = [24, ownBoxes()];
  const program = (start) =>
    project.program(`if (isMainThread) {
      ${start}
      for (let made = 0; made < ${count}; made++) await once(startWorker(), 'message');
      print('ready');
    } else {
      nameThread('idle');
      domain().frames('f').run(() => {});
      parentPort.on('message', () => {}).postMessage(0);
    }`);
  const [plain, { child }] = [
    await startReady(project, program('')),
    await startReady(project, program(START), boxes.env),
  ];
  const descriptorsOf = ({ pid }) => readdirSync(`/proc/${pid}/fd`).length;
  // One is for its waits, and root has two more for its faults.
  const most = descriptorsOf(plain.child) + 20 + count * (process.getuid() === 0 ? 3 : 1);
  await eventually(
    () => descriptorsOf(child),
    (descriptors) => descriptors <= most,
  );
  const pageBytes = Number((await project.succeed(['getconf', 'PAGESIZE'])).stdout);
  const boxBytes = 512 * statSync(join(boxes.folder, boxes.list()[0])).blocks;
  expect(boxBytes).toBeLessThan(8.2 * 2 ** 20 + count * (2 ** 16 + 4 * pageBytes));

  const read = (tid, name) => readFileSync(`/proc/${child.pid}/task/${tid}/${name}`, 'utf8');
  const workers = readdirSync(`/proc/${child.pid}/task`).filter((tid) => read(tid, 'comm') === 'idle\n');
  expect(workers).toHaveLength(count);
  const haveRun = async () => {
    const before = workers.map((tid) => read(tid, 'schedstat'));
    await delay(1000);
    return workers.filter((tid, index) => read(tid, 'schedstat') !== before[index]);
  };
  await eventually(haveRun, ({ length }) => length === 0);
});

const WAKES_ONCE = `${burner('burn')}
  if (isMainThread) {
    ${START}
    const worker = startWorker();
    await once(worker, 'message');
    await delay(${PARKED_MS});
    worker.postMessage(0);
    await once(worker, 'message');
    print('done');
  } else {
    const frame = domain().frames('f');
    function nap() { sleep(300); }
    for (let id = 0; id < 30; id++) frame.run(id, () => {});
    parentPort.postMessage(0);
    parentPort.on('message', () => {
      frame.run(30, () => burn(2e8));
      frame.run(31, nap);
      parentPort.postMessage(0);
    });
  }`;

test('one that wakes has its calls in the file while the program runs, with their functions', async ({ project }) => {
  await startReady(project, project.program(WAKES_ONCE), { FRAMESCOPE_BLACK_BOX: 'none' });
  const { scopes } = await eventually(
    () => project.report('out.fscope'),
    ({ scopes }) => scopes[0].calls === 32,
  );
  const namesIn = (id) => scopes[0].slowest.find(({ frame }) => frame === id).functions.map(({ name }) => name);
  expect(namesIn(30)).toContain('burn');
  expect(namesIn(31)).toContain('nap');
});

test('a kill while one is left alone loses and doubles none of its calls', async ({ project }) => {
  const { kill } = await startReady(project, project.program(WAKES_ONCE), ownBoxes().env);
  await delay(PARKED_MS);
  await kill();
  expect((await project.rows('out.fscope')).map(({ frame }) => frame)).toEqual(upTo(32));
});

test('one that Atomics.waitAsync wakes is sampled, although V8 does not announce that code', async ({ project }) => {
  const program = `${burner('burn')}
    const flag = workerData ?? new Int32Array(new SharedArrayBuffer(4));
    if (isMainThread) {
      const worker = startWorker(flag);
      await once(worker, 'message');
      await delay(${PARKED_MS});
      Atomics.notify(flag, 0);
      await once(worker, 'message');
      await worker.terminate();
    } else {
      domain().frames('f');
      burn(1e7);
      parentPort.on('message', () => {}).postMessage(0);
      await Atomics.waitAsync(flag, 0, 0).value;
      burn(3e8);
      parentPort.postMessage(0);
    }`;
  const { report } = await project.record(program, '--stacks');
  expect(report.work.find(({ name }) => name === 'your code').share).toBeGreaterThan(0.6);
});

test('its functions have their names in a capture that began while it was idle', async ({ project }) => {
  await project.succeed(
    project.program(`${burner('burn')}
      if (isMainThread) {
        startCapture({ outputPath: '.', fileName: 'first', stacks: true });
        const worker = startWorker();
        await once(worker, 'message');
        await delay(600);
        stopCapture();
        ${START}
        await delay(1000);
        worker.postMessage(0);
        await once(worker, 'message');
        await worker.terminate();
      } else {
        const frame = domain().frames('f');
        burn(1e7);
        parentPort.on('message', () => parentPort.postMessage(frame.run(() => burn(1e8)))).postMessage(0);
      }`),
  );
  expect((await project.report('out.fscope')).scopes[0].functions[0].name).toBe('burn');
});
