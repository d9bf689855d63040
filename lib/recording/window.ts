// The stretch of a recording that is to be read.
import { invalid } from '../base/checks.js';
import { type Duration, durationNs } from '../base/duration.js';

export interface WindowOptions {
  /** Only the calls that began in this last stretch of each run. */
  last?: Duration;
  /** Only the calls that began this long after their run did, or later. */
  since?: Duration;
  /** Only the calls that began sooner than this after their run did. */
  until?: Duration;
}

export interface Window {
  lastNs?: number;
  sinceNs?: number;
  untilNs?: number;
}

/** For a live view, where a long call is news when it ends. A call is then in the window in which it ended. */
export type EndsWindow = Window & { byEnds?: true };

/** A window on one clock. `sinceNs` is inside it, and `untilNs` is not. */
export interface Bounds {
  sinceNs: number;
  untilNs: number;
  byEnds?: true;
}

export function toWindow({ last, since, until }: WindowOptions): Window | undefined {
  if (last !== undefined) {
    if (since !== undefined || until !== undefined) throw invalid('Give either last, or since and until, not both.');
    const lastNs = durationNs(last, 'last');
    if (lastNs === 0) throw invalid('last must be longer than 0.');
    return { lastNs };
  }
  if (since === undefined && until === undefined) return undefined;
  const window: Window = {
    ...(since !== undefined && { sinceNs: durationNs(since, 'since') }),
    ...(until !== undefined && { untilNs: durationNs(until, 'until') }),
  };
  if ((window.sinceNs ?? 0) >= (window.untilNs ?? Infinity))
    throw invalid('The window is empty: until must be later than since. Both count from the start.');
  return window;
}

/** For an execution that ends at `endNs`. Undefined if the window holds all of it. */
export function boundsOf(
  { lastNs, sinceNs = 0, untilNs = Infinity, byEnds }: EndsWindow,
  endNs: number,
): Bounds | undefined {
  const firstNs = lastNs === undefined ? sinceNs : endNs - lastNs;
  const bounds = { sinceNs: firstNs > 0 ? firstNs : -Infinity, untilNs: untilNs > endNs ? Infinity : untilNs };
  return bounds.sinceNs === -Infinity && bounds.untilNs === Infinity
    ? undefined
    : { ...bounds, ...(byEnds && { byEnds }) };
}

export function isInside(bounds: Bounds | undefined, timeNs: number): boolean {
  return !bounds || (timeNs >= bounds.sinceNs && timeNs < bounds.untilNs);
}

export const holdsCall = (bounds: Bounds, startNs: number, elapsedNs: number): boolean =>
  isInside(bounds, bounds.byEnds ? startNs + elapsedNs : startNs);

/** Whether some of an interval's length is inside. */
export function reachesInto({ sinceNs, untilNs }: Bounds, startNs: number, endNs: number): boolean {
  return startNs < untilNs && endNs > sinceNs;
}
