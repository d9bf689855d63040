// Whether a comparison fails a build.
import type { Comparison } from '../../analysis/compare/compare.js';
import type { ScopeComparison } from '../../analysis/compare/scope-comparison.js';
import { formatChange } from '../format.js';
import { intervalOf, whyInconclusive } from './verdict-words.js';

export interface GateOptions {
  failAbove?: number;
  failUnknown?: boolean;
}

/** A scope that fails the build, or passes only because it could not be judged. */
export interface Objection {
  scope: ScopeComparison;
  fails: boolean;
  /** A sentence that lacks the scope's name at its start. */
  words: string;
}

/** Why the scope is known to be above the limit, if it is. */
function excessOf({ verdict, change: { low }, judged }: ScopeComparison, percent: number): string | undefined {
  if (verdict !== 'slower') return undefined;
  if (low === null) return `has ${judged.metric} where the base has none, so the build fails.`;
  return 100 * low > percent
    ? `is slower by at least ${formatChange(low)}, which is above ${percent}%, so the build fails.`
    : undefined;
}

/** How the scope is neither known to pass nor to fail, and why. */
function doubtOf(scope: ScopeComparison, percent = Infinity): { state: string; why: string } | undefined {
  const { verdict, change } = scope;
  const interval = change.low === null ? '' : `The interval is ${intervalOf(scope)}. `;
  if (verdict === 'unknown') return { state: 'is inconclusive', why: interval + whyInconclusive(scope) };
  if (verdict === 'slower' && 100 * (change.high ?? 0) > percent)
    return {
      state: `is slower, and may or may not be above ${percent}%`,
      why: `${interval}More runs would narrow it.`,
    };
  return undefined;
}

export function objectionsTo({ scopes }: Comparison, { failAbove, failUnknown = false }: GateOptions): Objection[] {
  if (failAbove === undefined && !failUnknown) return [];
  return scopes.flatMap((scope) => {
    const excess = failAbove === undefined ? undefined : excessOf(scope, failAbove);
    if (excess) return { scope, fails: true, words: excess };
    const doubt = doubtOf(scope, failAbove);
    if (!doubt) return [];
    const words = failUnknown
      ? `${doubt.state}, so --fail-unknown fails the build. ${doubt.why}`
      : `${doubt.state}. --fail-above cannot judge it, so it passes. ${doubt.why} --fail-unknown would fail on it.`;
    return { scope, fails: failUnknown, words };
  });
}
