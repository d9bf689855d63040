import { expect } from 'vitest';
import { expectBetween, test } from '../support/project.js';

// WebAssembly memory is mapped afresh, and each piece is smaller than a huge page.
const FRESH_PAGES = `const buffers = Array.from({ length: 10 }, () => new Uint8Array(new WebAssembly.Memory({ initial: 7 }).buffer, 0, 100 * 4096));
  const touchAll = () => buffers.forEach(touchPages);`;

test('a frame that touches 1,000 new pages reports about 1,000 faults, and its neighbour none of them', async ({
  project,
}) => {
  const { rows } = await project.record(`${FRESH_PAGES}
    const frame = domain().frames('f');
    frame.next(); frame.next(); touchAll(); frame.next(); frame.end();`);
  expectBetween(rows[1]['page-faults'], 1000, 1100);
  expect(rows[2]['page-faults']).toBeLessThan(30);
});

test('as an unprivileged user, 20 sleeps are about 20 context switches', async ({ project }) => {
  const program = project.program(`domain().frames('f').run(() => { for (let i = 0; i < 20; i++) sleep(2); });`);
  const { rows } = await project.record([...project.unprivileged(), ...program]);
  expectBetween(rows[0]['context-switches'], 18, 40);
  expect(rows[0]['task-clock']).toBeLessThan(rows[0].elapsed / 2);
});

test('instructions are counted, or null with the reason that capabilities() gives', async ({ project }) => {
  const { scope, rows, stdout } = await project.record(
    `domain().frames('f').run(() => spin(1)); print(capabilities().hardwareCounters);`,
  );
  const { available, reason } = JSON.parse(stdout);
  if (available) {
    expect(rows[0].instructions).toBeGreaterThan(1000);
  } else {
    expect([rows[0].instructions, scope.metrics.instructions, scope.unavailable.instructions]).toEqual([
      null,
      null,
      reason,
    ]);
    expect(reason).toMatch(/no PMU|paranoid|blocked|counts nothing/);
  }
});

test("the capture's events take the place of the scope's, and keep the names that the user wrote", async ({
  project,
}) => {
  const source = `domain().frames('f', { events: ['minor-faults'] }).run(() => {});`;
  expect(Object.keys((await project.record(source)).scope.metrics)).toEqual(['elapsed', 'minor-faults']);
  expect(Object.keys((await project.record(source, '--events', 'cs,Faults')).scope.metrics)).toEqual([
    'elapsed',
    'cs',
    'Faults',
  ]);
});

test('openCounters measures without a capture, and refuses once closed', async ({ project }) => {
  const [measured, closed] = await project.evaluate(`${FRESH_PAGES}
    const counters = openCounters(['page-faults', 'task-clock']);
    const measured = counters.measure(() => (touchAll(), 'value'));
    counters.close();
    print([measured, failureOf(() => counters.measure(() => {})).code]);`);
  expect([measured.value, measured.unavailable, closed]).toEqual(['value', {}, 'counters-closed']);
  expectBetween(measured.counts['page-faults'], 1000, 1100);
  expectBetween(measured.counts['task-clock'], 1, measured.elapsed + 5e6);
});

test("a thread's counters are opened once, and closed when it ends", async ({ project }) => {
  const counts = await project.evaluate(`
    const isCounter = (fd) => { try { return fs.readlinkSync('/proc/self/fd/' + fd).includes('perf_event'); } catch { return false; } };
    const open = () => fs.readdirSync('/proc/self/fd').filter(isCounter).length;
    if (isMainThread) {
      startCapture({ events: ['alignment-faults', 'emulation-faults'] });
      const before = open();
      const worker = startWorker();
      const [counts] = await once(worker, 'message');
      await worker.terminate();
      print([before, ...counts, open()]);
    } else {
      const scopes = [domain().frames('a'), domain().frames('b')];
      const declared = open();
      for (const scope of scopes) scope.run(() => {});
      parentPort.postMessage([declared, open()]);
      sleep(60000);
    }`);
  expect(counts).toEqual([0, 2, 2, 0]);
});

test('measure marks counts that overlap others, or that leave out the threads of awaited work', async ({ project }) => {
  const marks = await project.evaluate(`
    const [unset, own] = [{}, { threads: 'self' }].map((options) => openCounters(['page-faults'], options));
    const wait = () => delay(5);
    await own.measure(() => Promise.reject(new Error())).catch(() => {});
    const results = [await own.measure(wait), ...await Promise.all([own.measure(wait), own.measure(wait), own.measure(() => {})]), await unset.measure(wait)];
    print(results.map(({ estimates }) => estimates['page-faults']));`);
  const shared = expect.stringContaining('overlapped');
  expect(marks).toEqual([null, shared, shared, null, expect.stringContaining("threads: 'process'")]);
});
