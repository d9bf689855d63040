import { invalid, shown } from './checks.js';

/** Such as `500ms`, `30s`, `10m` or `2h`. A number is nanoseconds. */
export type Duration = string | number;

const UNIT_NS: Record<string, number> = { ms: 1e6, s: 1e9, m: 60e9, h: 3600e9 };

export function durationNs(value: unknown, what: string): number {
  const [, amount = '', unit = ''] = (typeof value === 'string' && /^(\d+\.?\d*|\.\d+) ?(ms|s|m|h)$/.exec(value)) || [];
  const ns = typeof value === 'number' ? value : Math.round(Number(amount) * UNIT_NS[unit]);
  if (Number.isFinite(ns) && ns >= 0) return ns;
  throw invalid(`${what} must be a duration with its unit, such as 500ms, 30s, 10m or 2h, not ${shown(value)}.`);
}
