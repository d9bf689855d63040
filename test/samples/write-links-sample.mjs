// Writes the sample with links and labels.
//   node write-links-sample.mjs NAME
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import { promisify } from 'node:util';
import { isMainThread, parentPort, Worker } from 'node:worker_threads';
import { gzip } from 'node:zlib';
import { domain, startCapture, stopCapture } from 'framescope';

const media = domain('media');
const [upload, resize] = [media.frames('upload', { labels: ['file'] }), media.frames('resize')];
const pack = () => promisify(gzip)(Buffer.alloc(1000));

if (isMainThread) {
  startCapture({ outputPath: '.', fileName: process.argv[2] });
  const worker = new Worker(new URL(import.meta.url));
  await once(worker, 'message');
  await upload.runAsync(0, async (span) => {
    span.label('file', 'a.heic');
    await delay(5);
    await pack();
    await resize.runAsync(() => delay(2));
    worker.postMessage('filter');
    await once(worker, 'message');
    await promisify(execFile)('sleep', ['0.01']);
  });
  // It has more links than are kept.
  await upload.runAsync(1, async () => {
    for (let job = 0; job < 300; job++) await pack();
  });
  upload.start(2).label('file', 'c.heic');
  await worker.terminate();
  stopCapture();
} else {
  parentPort.on('message', () => setTimeout(() => parentPort.postMessage('done'), 2)).postMessage('ready');
}
