import { FramescopeError } from '../base/errors.js';

// A recording is analysed in memory, at about 8 bytes a value.
export const LIMITS = { bytes: 2 ** 31 - 1, records: 50_000_000, values: 500_000_000 };

export function checkSize(source: string, unit: keyof typeof LIMITS, amount: number): void {
  if (amount <= LIMITS[unit]) return;
  throw new FramescopeError(
    'limit-exceeded',
    `${source} has ${amount.toLocaleString('en')} ${unit}, and the limit is ${LIMITS[unit].toLocaleString('en')}. Read its files one at a time, or record a shorter stretch.`,
  );
}
