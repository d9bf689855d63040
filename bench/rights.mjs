// The three kinds of user. Rights can only be given up, so a benchmark goes through them in this order.
import { capabilities } from 'framescope';
import { loadBaseline } from './measure.mjs';

/** @typedef {'root' | 'unprivileged' | 'refused'} Rights */

/**
 * Open the baselines' counters first, because at the end nothing more can be opened.
 * @returns {Generator<Rights>}
 */
export function* eachRights() {
  const { dropCapabilities, refusePerf } = loadBaseline();
  if (capabilities().kernelCounts.available) yield 'root';
  else console.log("The case with perf's full rights is skipped: run this as root.");
  dropCapabilities();
  if (capabilities().kernelCounts.available) console.log('The unprivileged case is skipped: it needs paranoid 2.');
  else yield 'unprivileged';
  refusePerf();
  yield 'refused';
}
