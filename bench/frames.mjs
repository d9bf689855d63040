// The cost of a frame at level `single`, for each kind of user.
import { join } from 'node:path';
import * as framescope from 'framescope';
import { loadBaseline, nsPerTurn, paired, printRatio, scratchFolder } from './measure.mjs';
import { buildReleased, RELEASED } from './released.mjs';
import { eachRights } from './rights.mjs';

const AT_MOST = { root: [0.15], unprivileged: [0.65, 0.35], refused: [0.65] };
const released = await import(join(buildReleased(), 'dist/index.js'));
const { openGroup, readGroup, papiPairs, touchFreshPages, nap } = loadBaseline();
const outputPath = scratchFolder();
const frame = framescope.domain('bench').frames('frame');

// Each has a loop of its own, so that V8 compiles each for what it calls.
/** @type {Record<string, (count: number) => void>} */
const loops = {
  papi: papiPairs,
  read(count) {
    for (let i = 0; i < count; i++) {
      readGroup();
      readGroup();
    }
  },
  frame(count) {
    for (let i = 0; i < count; i++) {
      frame.begin(i);
      frame.end();
    }
  },
  next(count) {
    for (let i = 0; i < count; i++) frame.next(i);
    frame.end();
  },
};

/**
 * @param {string} subject
 * @param {string} baseline
 * @returns {Promise<import('./measure.mjs').Paired>}
 */
function race(subject, baseline) {
  const [ours, theirs] = [subject, baseline].map((name) => () => nsPerTurn(loops[name], 5000));
  return paired(ours, theirs, 101, 10);
}

/**
 * Each library has a capture to itself, because one's counters would slow the other's frames.
 * @param {typeof framescope} library
 * @param {(id: number) => void} work
 * @returns {() => number} microseconds a frame
 */
function framesOf({ domain, startCapture, stopCapture }, work) {
  const scope = domain('bench').frames('eventful');
  /** @type {(count: number) => void} */
  const loop = (count) => {
    for (let id = 0; id < count; id++) scope.run(id, () => work(id));
  };
  return () => {
    startCapture();
    loop(10);
    const ns = nsPerTurn(loop, 40);
    stopCapture();
    return ns / 1000;
  };
}

// These come before the baselines' counters are opened, which would make every fault and switch dearer.
for (const [name, work, atMost] of [
  ['1,000 faults a frame', () => touchFreshPages(1000), 1.02],
  ['1,000 faults in every eighth', (/** @type {number} */ id) => id % 8 === 0 && touchFreshPages(1000), 1.02],
  ['One fault a frame', () => touchFreshPages(1)],
  ['A frame that sleeps', nap, 1.02],
]) {
  const result = await paired(framesOf(framescope, work), framesOf(released, work), 101);
  printRatio(name, `the same on ${RELEASED}`, result, { atMost, unit: 'µs' });
}

openGroup();
const hasPapi = papiPairs?.(1);
if (!hasPapi) console.log('PAPI is skipped: libpapi-dev is not installed, or cannot count here.');
for (const rights of eachRights()) {
  const [atMost, atMostWithNext] = AT_MOST[rights];
  framescope.startCapture({ outputPath });
  printRatio(`A quiet frame, ${rights}`, 'two bare group reads', await race('frame', 'read'), { atMost });
  printRatio('  with next()', 'two bare group reads', await race('next', 'read'), { atMost: atMostWithNext });
  if (hasPapi) printRatio('  beside PAPI', 'two PAPI_reads from C', await race('frame', 'papi'));
  framescope.stopCapture();
}
