// The labels of an axis. They get more than three digits where a narrow range would make them read alike.
import { formatCount, formatTime } from '../../base/numbers.js';

const TIME_UNITS = [
  [1e9, ' s'],
  [1e6, ' ms'],
  [1e3, ' µs'],
  [0, ' ns'],
] as const;
const MOST_DIGITS = 15;

/** The distances between ticks on an axis that counts. */
export const WHOLE_STEPS = Array.from({ length: 27 }, (_, index) => [1, 2, 5][index % 3] * 10 ** Math.floor(index / 3));

export function tickLabels(ticks: number[], isTime: boolean): string[] {
  // A tick is a round number, so its trailing zeros say nothing.
  let labels = ticks.map((tick) =>
    isTime && tick !== 0 ? formatTime(tick).replace(/(\.\d*[1-9])0+ |\.0+ /, '$1 ') : formatCount(tick),
  );
  const largest = Math.max(...ticks.map(Math.abs));
  const [unit, suffix] = (isTime && TIME_UNITS.find(([ns]) => largest >= ns)) || [1, ''];
  for (let digits = 4; digits <= MOST_DIGITS && new Set(labels).size < labels.length; digits++) {
    const format = { minimumSignificantDigits: digits, maximumSignificantDigits: digits };
    labels = ticks.map((tick) => (tick / (unit || 1)).toLocaleString('en', format) + suffix);
  }
  return labels;
}

/** The smallest step from `least` on that is 1, 2 or 5 times a power of ten. */
export function roundStep(least: number): number {
  const power = 10 ** Math.floor(Math.log10(least));
  return ([1, 2, 5].find((factor) => factor * power >= least) ?? 10) * power;
}

/** Round numbers for a logarithmic axis. Each is at least `factor` times the one before. */
export function growingTicks(from: number, to: number, factor: number): number[] {
  const ticks: number[] = [];
  for (let least = from; factor > 1; least = factor * ticks[ticks.length - 1]) {
    const step = roundStep((least * (factor - 1)) / 2);
    const tick = Math.ceil(least / step) * step;
    if (!(tick <= to)) break;
    ticks.push(tick);
  }
  return ticks;
}
