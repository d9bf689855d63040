// The cost of a span, which counts all threads, as idle ones are added.
import { domain, startCapture, stopCapture } from 'framescope';
import { loadBaseline, nsPerTurn, paired, printRatio, scratchFolder } from './measure.mjs';
import { eachRights } from './rights.mjs';

const { openGroup, readGroup, startIdleThread, stopIdleThreads } = loadBaseline();
const frame = domain('bench').frames('frame');
openGroup();

/** @type {(count: number) => void} */
const spans = (count) => {
  for (let i = 0; i < count; i++) frame.start(i).end();
};
/** @type {(count: number) => void} */
const reads = (count) => {
  for (let i = 0; i < 2 * count; i++) readGroup();
};

for (const rights of eachRights()) {
  for (const threads of [8, 64]) {
    // Half are there before the counters are opened, and half are born later.
    startCapture({ outputPath: scratchFolder() });
    for (let added = 0; added < threads; added++) {
      if (added === threads / 2) spans(1);
      startIdleThread();
    }
    const [ours, theirs] = [spans, reads].map((loop) => () => nsPerTurn(loop, 1000));
    printRatio(`${threads} idle threads, ${rights}`, 'two bare group reads', await paired(ours, theirs, 101), {
      atMost: 2.5,
    });
    stopCapture();
    stopIdleThreads();
  }
}
