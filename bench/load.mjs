// What a capture keeps up with, and what it takes.
import { statSync } from 'node:fs';
import { createReader, domain, startCapture, stopCapture } from 'framescope';
import { scratchFolder } from './measure.mjs';

const outputPath = scratchFolder();
const range = domain('bench').range('range');
const frame = domain('bench').frames('frame');

/**
 * @param {string} name
 * @param {import('framescope').Scope} scope
 * @param {number} count
 * @param {number} [perMs] the pace; without it, as fast as it goes
 * @returns {void}
 */
function record(name, scope, count, perMs = Infinity) {
  startCapture({ outputPath });
  const start = performance.now();
  for (let id = 0; id < count; id++) {
    while (id % 100 === 0 && id / perMs > performance.now() - start);
    scope.begin(id);
    scope.end();
  }
  const perSecond = Math.round(count / (performance.now() - start)) * 1000;
  const { files, dropped } = stopCapture();
  const bytes = (statSync(files[0]).size / (count - dropped)).toFixed(1);
  console.log(
    `${name.padEnd(44)}${perSecond.toLocaleString('en').padStart(11)} a second, ${dropped} dropped, ${bytes} bytes a record`,
  );
}

record('A burst of 50,000 ranges', range, 50_000);
record('A steady million ranges a second, for 5 s', range, 5_000_000, 1000);
record('Twenty million ranges, flat out', range, 20_000_000);
record('200,000 frames at level single', frame, 200_000);

startCapture({ outputPath });
const reader = createReader();
const resident = [];
for (let id = 1, polledAt = 0; id <= 10_000_000; id++) {
  range.begin(id);
  range.end();
  if (id % 1000 !== 0) continue;
  for (const due = performance.now() + 0.5; performance.now() < due;);
  if (performance.now() - polledAt >= 250 && reader.read()) polledAt = performance.now();
  if (id % 2_000_000 === 0) resident.push(Math.round(process.memoryUsage.rss() / 2 ** 20));
}
stopCapture();
console.log(`Resident MiB after every two million samples, read every 250 ms: ${resident.join(', ')}`);
