// Numbers for people. Files and JSON keep every digit.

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

export function formatCount(value: number | null): string {
  if (value === null) return MISSING;
  const digits = Math.abs(value) >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 };
  return (value === 0 ? 0 : value).toLocaleString('en', digits);
}

export function formatPercent(share: number | null): string {
  return share === null ? MISSING : `${formatCount(100 * share)}%`;
}

export function isTime(metric: string): boolean {
  return /^(elapsed|(task|cpu)-clock(:[uk]+)?)$/i.test(metric);
}

export function formatMetric(metric: string, value: number | null): string {
  return isTime(metric) ? formatTime(value) : formatCount(value);
}
