// A program whose every frame meets a CPU quota: first in its own thread, and then in a worker that it sleeps for.
import { expect } from 'vitest';
import { scopeNamed } from './project.js';

export const UNDER_QUOTA = `
  const cpuMs = () => Number(fs.readFileSync('/proc/thread-self/schedstat', 'latin1').split(' ')[0]) / 1e6;
  const burn = (ms) => { for (const end = cpuMs() + ms; cpuMs() < end; ) spin(1); };
  const turn = workerData ?? new Int32Array(new SharedArrayBuffer(4));
  const hand = (to) => { Atomics.store(turn, 0, to); Atomics.notify(turn, 0); while (Atomics.load(turn, 0) === to) Atomics.wait(turn, 0, to); };
  if (!isMainThread) for (parentPort.postMessage(0); ; burn(30)) hand(0);
  await once(startWorker(turn), 'message');
  await delay(100);
  fs.writeFileSync(process.env.QUOTA_FILE, process.env.QUOTA);
  const [own, waiting] = ['own', 'waiting'].map((name) => domain('m').frames(name));
  for (let id = 0; id < 6; id++) own.run(id, () => burn(30));
  for (let id = 0; id < 6; id++) waiting.run(id, () => hand(1));
  process.exit();`;

/** For a quota of a fifth of a core. */
export function expectThrottled(report) {
  for (const name of ['m:own', 'm:waiting']) {
    const { causes, metrics } = scopeNamed(report, name);
    expect(causes.throttled, JSON.stringify(causes)).toBeGreaterThan(0.4 * metrics.elapsed.total);
  }
  expect(report.findings[0].code).toBe('throttled');
}
