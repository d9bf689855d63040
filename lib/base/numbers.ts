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

// The first use of a locale takes as long as a small report does, so JSON should not have to wait for it.
let formats: Record<'whole' | 'small', Intl.NumberFormat> | undefined;

export function formatCount(value: number | null): string {
  if (value === null) return MISSING;
  if (Number.isInteger(value) && Math.abs(value) < 1000) return String(value);
  formats ??= {
    whole: new Intl.NumberFormat('en', { maximumFractionDigits: 0 }),
    small: new Intl.NumberFormat('en', { maximumSignificantDigits: 3 }),
  };
  return (Math.abs(value) >= 100 ? formats.whole : formats.small).format(value);
}

export function formatPercent(share: number | null): string {
  return share === null ? MISSING : `${formatCount(100 * share)}%`;
}

export function formatBytes(bytes: number | null): string {
  return bytes === null ? MISSING : `${formatCount(Math.round(bytes / 1e5) / 10)} MB`;
}
