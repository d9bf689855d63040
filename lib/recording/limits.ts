import { FramescopeError } from '../base/errors.js';

/** Up to this many calls in a recording or its window, every statistic is exact. */
export const EXACT_CALLS = 5_000_000;

// For what has to be in memory all at once, at about 8 bytes a value. A file is decoded into one string.
const HELD_LIMITS = { bytes: 2 ** 31 - 1, 'bytes in one file': 500_000_000, records: 50_000_000, values: 500_000_000 };

export function checkLimit(source: string, amount: number, unit: string, limit: number, cure: string): void {
  if (amount <= limit) return;
  throw new FramescopeError(
    'limit-exceeded',
    `${source} has ${amount.toLocaleString('en')} ${unit}, and the limit is ${limit.toLocaleString('en')}. ${cure}`,
  );
}

export function checkCsvSize(source: string, unit: keyof typeof HELD_LIMITS, amount: number): void {
  checkLimit(source, amount, unit, HELD_LIMITS[unit], 'CSV is read whole, so split it into shorter stretches.');
}

export const SHORTER_WINDOW = 'Choose a window with --last, --since or --until.';

export function checkHeldRecords(source: string, amount: number, unit: string): void {
  checkLimit(source, amount, unit, HELD_LIMITS.records, SHORTER_WINDOW);
}
