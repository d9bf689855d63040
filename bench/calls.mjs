// The cost of a range's begin and end.
import { BasicTracerProvider } from '@opentelemetry/sdk-trace-base';
import { domain, startCapture, stopCapture } from 'framescope';
import { loadBaseline, nsPerTurn, paired, printRatio, scratchFolder } from './measure.mjs';

const ROUNDS = 101;
const { empty, stamp } = loadBaseline();
const range = domain('bench').range('range');
const tracer = new BasicTracerProvider().getTracer('bench');

// Each has a loop of its own, so that V8 compiles each for what it calls.
/** @type {Record<string, (count: number) => void>} */
const loops = {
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

printRatio('Idle', 'two empty Node-API calls', await race('idle', 'empty', 100_000), { atMost: 0.1 });
startCapture({ outputPath: scratchFolder() });
printRatio('A range, recording', 'two calls that store the TSC', await race('range', 'stamp', 50_000), { atMost: 1.2 });
printRatio('performance.measure', 'a range, recording', await race('measure', 'range', 5000));
printRatio('An OpenTelemetry span', 'a range, recording', await race('span', 'range', 5000));
console.log(`Records dropped: ${stopCapture().dropped}`);
