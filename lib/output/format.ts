// Numbers for people. Files and JSON keep every digit.
import { isTime } from '../protocol/generic-events.js';

export const MISSING = '-';

function threeDigits(value: number): string {
  return value.toFixed(Math.abs(value) >= 99.95 ? 0 : Math.abs(value) >= 9.995 ? 1 : 2);
}

export function formatTime(ns: number | null): string {
  if (ns === null) return MISSING;
  const size = Math.abs(ns);
  if (size >= 999.5e6) return `${threeDigits(ns / 1e9)} s`;
  if (size >= 999.5e3) return `${threeDigits(ns / 1e6)} ms`;
  if (size >= 999.5) return `${threeDigits(ns / 1e3)} µs`;
  return `${formatCount(ns)} ns`;
}

const WHOLE = new Intl.NumberFormat('en', { maximumFractionDigits: 0 });
const THREE_DIGITS = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 });

export function formatCount(value: number | null): string {
  return value === null ? MISSING : (Math.abs(value) >= 100 ? WHOLE : THREE_DIGITS).format(value === 0 ? 0 : value);
}

export function formatPercent(share: number | null): string {
  return share === null ? MISSING : `${formatCount(100 * share)}%`;
}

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
