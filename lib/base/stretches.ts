export interface Stretch {
  start: number;
  elapsed: number;
}

export const between = (start: number, end: number): Stretch => ({ start, elapsed: end - start });

export function overlapNs(one: Stretch, other: Stretch): number {
  return Math.max(0, Math.min(one.start + one.elapsed, other.start + other.elapsed) - Math.max(one.start, other.start));
}
