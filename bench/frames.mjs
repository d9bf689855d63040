// The cost of a frame at level `single`, for each kind of user.
import * as framescope from 'framescope';
import { loadBaseline, nsPerTurn, paired, printRatio, scratchFolder } from './measure.mjs';
import { eachRights } from './rights.mjs';

const AT_MOST = { root: [0.15], unprivileged: [0.65, 0.35], refused: [0.65] };
const { openGroup, readGroup, papiPairs, touchFreshPages, nap } = loadBaseline();
const outputPath = scratchFolder();
const frame = framescope.domain('bench').frames('frame');
const eventful = framescope.domain('bench').frames('eventful');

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
 * @param {(id: number) => void} work
 * @returns {Promise<import('./measure.mjs').Paired>} microseconds a frame, recorded and bare
 */
function raceWork(work) {
  /** @type {(step: (id: number) => void) => number} */
  const usPerFrame = (step) => {
    /** @type {(count: number) => void} */
    const loop = (count) => {
      for (let id = 0; id < count; id++) step(id);
    };
    loop(10);
    return nsPerTurn(loop, 40) / 1000;
  };
  // The capture ends with each round, because its counters would slow the bare work too.
  const recorded = () => {
    framescope.startCapture();
    const us = usPerFrame((id) => eventful.run(id, () => work(id)));
    framescope.stopCapture();
    return us;
  };
  return paired(recorded, () => usPerFrame(work), 101);
}

// These come before the baselines' counters are opened, which would make every fault and switch dearer.
for (const [name, work] of [
  ['1,000 faults a frame', () => touchFreshPages(1000)],
  ['1,000 faults in every eighth', (/** @type {number} */ id) => id % 8 === 0 && touchFreshPages(1000)],
  ['One fault a frame', () => touchFreshPages(1)],
  ['A frame that sleeps', nap],
])
  printRatio(name, 'the same work, unrecorded', await raceWork(work), { unit: 'µs' });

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
