// Figures that are read at a glance, and so have only the digits that matter.
import { formatCount, MISSING } from '../../base/numbers.js';

/** In whole percent. */
export function formatShare(share: number | null): string {
  if (share === null) return MISSING;
  return share > 0 && share < 0.005 ? '<1%' : `${Math.round(100 * share)}%`;
}

/** Two significant digits below 10, and a whole number from there on. */
export function formatRough(value: number): string {
  return formatCount(Math.abs(value) < 10 ? Number(Number(value.toFixed(2)).toPrecision(2)) : Math.round(value));
}
