// The CPU time of a range while eight threads record at once.
import { once } from 'node:events';
import { isMainThread, parentPort, Worker } from 'node:worker_threads';
import { domain, startCapture, stopCapture } from 'framescope';
import { paired, printRatio, scratchFolder } from './measure.mjs';

const [THREADS, CALLS] = [8, 1_600_000];
const range = domain('bench').range('range');

if (isMainThread) {
  startCapture({ outputPath: scratchFolder() });
  const workers = Array.from({ length: THREADS }, () => new Worker(new URL(import.meta.url)));
  /** @type {(threads: number) => Promise<number>} the whole process's time, the drain's included */
  const cpuNsPerCall = async (threads) => {
    const before = process.cpuUsage();
    await Promise.all(
      workers.slice(0, threads).map((worker) => (worker.postMessage(CALLS / threads), once(worker, 'message'))),
    );
    await new Promise((resolve) => setTimeout(resolve, 120));
    const { user, system } = process.cpuUsage(before);
    return (1000 * (user + system)) / CALLS;
  };
  printRatio(
    'A range on each of eight threads',
    'on one thread',
    await paired(
      () => cpuNsPerCall(THREADS),
      () => cpuNsPerCall(1),
      15,
    ),
  );
  console.log(`Records dropped: ${stopCapture().dropped}`);
  process.exit();
}

parentPort.on('message', (/** @type {number} */ calls) => {
  for (let id = 0; id < calls; id++) {
    range.begin(id);
    range.end();
  }
  parentPort.postMessage('done');
});
