// The cost of one begin/end pair.
import { BasicTracerProvider } from '@opentelemetry/sdk-trace-base';
import { domain, startCapture, stopCapture } from 'framescope';
import { loadBaseline, nsPerTurn, paired, printRatio, scratchFolder } from './measure.mjs';

const ROUNDS = 101;
const { empty, stamp, openGroup, readGroup, papiPairs } = loadBaseline();
const range = domain('bench').range('range');
const frame = domain('bench').frames('frame', {
  events: ['task-clock', 'page-faults', 'minor-faults', 'major-faults'],
});
const tracer = new BasicTracerProvider().getTracer('bench');

// Each has a loop of its own, so that V8 compiles each for what it calls.
/** @type {Record<string, (count: number) => void>} */
const loops = {
  papi: papiPairs,
  empty(count) {
    for (let i = 0; i < count; i++) {
      empty();
      empty();
    }
  },
  stamp(count) {
    for (let i = 0; i < count; i++) {
      stamp();
      stamp();
    }
  },
  read(count) {
    for (let i = 0; i < count; i++) {
      readGroup();
      readGroup();
    }
  },
  idle(count) {
    for (let i = 0; i < count; i++) {
      range.begin(i);
      range.end();
    }
  },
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
  next(count) {
    for (let i = 0; i < count; i++) frame.next(i);
    frame.end();
  },
  measure(count) {
    for (let i = 0; i < count; i++) performance.measure('range', { start: performance.now() });
    performance.clearMeasures();
  },
  span(count) {
    for (let i = 0; i < count; i++) tracer.startSpan('range').end();
  },
};

/**
 * @param {string} subject
 * @param {string} baseline
 * @param {number} count
 * @returns {Promise<import('./measure.mjs').Paired>}
 */
function race(subject, baseline, count) {
  return paired(
    () => nsPerTurn(loops[subject], count),
    () => nsPerTurn(loops[baseline], count),
    ROUNDS,
    10,
  );
}

printRatio('Idle', 'two empty Node-API calls', await race('idle', 'empty', 100_000), { atMost: 0.2 });
startCapture({ outputPath: scratchFolder() });
printRatio('A range, recording', 'two calls that store the TSC', await race('range', 'stamp', 50_000), { atMost: 1.2 });
openGroup();
printRatio('A frame, four software counters', 'two bare group reads', await race('frame', 'read', 5000), {
  atMost: 1.15,
});
printRatio('The same with next()', 'two bare group reads', await race('next', 'read', 5000), { atMost: 0.65 });
if (papiPairs?.(1))
  printRatio('The same frame', 'two PAPI_reads from C', await race('frame', 'papi', 5000), { atMost: 1.1 });
else console.log('PAPI is skipped: libpapi-dev is not installed, or cannot count here.');
printRatio('performance.measure', 'a range, recording', await race('measure', 'range', 5000));
printRatio('An OpenTelemetry span', 'a range, recording', await race('span', 'range', 5000));
console.log(`Records dropped: ${stopCapture().dropped}`);
