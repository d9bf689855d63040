// What mapped rings cost, and whether a rolling capture stays flat.
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { domain, startCapture, stopCapture } from 'framescope';
import { median, nsPerTurn, paired, printRatio, scratchFolder } from './measure.mjs';

const FRAMES = 100_000_000;
const BURST = 10_000;
const [range, frame] = [domain('bench').range('range'), domain('bench').frames('frame')];
const scratch = scratchFolder();

/** @type {Record<string, (count: number) => void>} */
const loops = {
  range(count) {
    for (let i = 0; i < count; i++) {
      range.begin(i);
      range.end();
    }
  },
  frame(count) {
    for (let i = 0; i < count; i++) {
      frame.begin(i);
      frame.end();
    }
  },
};

/**
 * @param {string} loop
 * @param {string} boxParent
 * @returns {number} nanoseconds for a begin and its end
 */
function costWith(loop, boxParent) {
  process.env.FRAMESCOPE_BLACK_BOX = boxParent;
  startCapture({ outputPath: scratch });
  const ns = median(Array.from({ length: 15 }, () => nsPerTurn(loops[loop], 2 * BURST)));
  stopCapture();
  return ns;
}

for (const loop of Object.keys(loops)) {
  for (const [where, parent] of Object.entries({ '/dev/shm': '/dev/shm', 'the disk': scratch })) {
    const result = await paired(
      () => costWith(loop, parent),
      () => costWith(loop, 'none'),
      41,
    );
    printRatio(`A ${loop}, its ring on ${where}`, 'without a black box', result);
  }
}

/**
 * @param {string} folder
 * @returns {number}
 */
function megabytesIn(folder) {
  const sizes = readdirSync(folder).map((name) => statSync(join(folder, name), { throwIfNoEntry: false })?.size ?? 0);
  return sizes.reduce((sum, size) => sum + size, 0) / 1e6;
}

delete process.env.FRAMESCOPE_BLACK_BOX;
const outputPath = scratchFolder();
startCapture({ outputPath, keepSeconds: 2 });
for (let done = BURST; done <= FRAMES; done += BURST) {
  loops.frame(BURST);
  await delay(1);
  if (done % (FRAMES / 10) !== 0) continue;
  const [resident, disk] = [process.memoryUsage.rss() / 1e6, megabytesIn(outputPath)].map((mb) => mb.toFixed(0));
  const descriptors = readdirSync('/proc/self/fd').length;
  console.log(
    `After ${done / 1e6} million frames: ${resident} MB resident, ${disk} MB of disk, ${descriptors} descriptors`,
  );
}
console.log(`Records dropped: ${stopCapture().dropped}`);
