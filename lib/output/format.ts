// How the figures of tables are written.
import { formatCount, formatPercent, formatTime, MISSING } from '../base/numbers.js';
import { isTime } from '../protocol/generic-events.js';

/** With its sign: +9.1%. */
export function formatChange(share: number | null): string {
  return `${share !== null && share > 0 ? '+' : ''}${formatPercent(share)}`;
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
