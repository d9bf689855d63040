// How the figures of tables are written.
import { formatCount, formatPercent, formatTime, MISSING } from '../base/numbers.js';
import { isTime } from '../protocol/generic-events.js';

/** With its sign, and to a hundredth of a percent at most: +9.1%. */
export function formatChange(share: number | null): string {
  const rounded = share !== null && Math.abs(share) < 0.01 ? Math.round(1e4 * share) / 1e4 + 0 : share;
  return `${rounded !== null && rounded > 0 ? '+' : ''}${formatPercent(rounded)}`;
}

export function formatRatio(ratio: number | null): string {
  return ratio === null ? MISSING : `${formatCount(ratio)}×`;
}

export function formatR(r: number | null): string {
  return r === null ? MISSING : r.toFixed(2);
}

export function formatterOf(metric: string): (value: number | null) => string {
  return isTime(metric) ? formatTime : formatCount;
}
