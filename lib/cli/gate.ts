// Whether a comparison fails a build.
import type { Comparison } from '../analysis/compare.js';
import type { ScopeComparison } from '../analysis/scope-comparison.js';
import { intervalOf, whyInconclusive } from '../output/compare/verdict-words.js';
import { formatChange } from '../output/format.js';
import { say } from './print.js';

export interface GateOptions {
  failAbove?: number;
  failUnknown?: boolean;
}

/** Why the scope is known to be above the limit, if it is. */
function excessOf({ verdict, change: { low }, judged }: ScopeComparison, percent: number): string | undefined {
  if (verdict !== 'slower') return undefined;
  if (low === null) return `has ${judged.metric} where the base has none`;
  return 100 * low > percent ? `is slower by at least ${formatChange(low)}, which is above ${percent}%` : undefined;
}

/** Why the scope is neither known to pass nor to fail, if that is so. */
function doubtOf(scope: ScopeComparison, percent = Infinity): string | undefined {
  const { verdict, change } = scope;
  if (verdict === 'unknown')
    return change.low === null
      ? whyInconclusive(scope)
      : `The interval is ${intervalOf(scope)}. ${whyInconclusive(scope)}`;
  if (verdict === 'slower' && 100 * (change.high ?? 0) > percent)
    return `It is slower, by ${intervalOf(scope)}, which may or may not be above ${percent}%. More runs would settle it.`;
  return undefined;
}

export function applyGate({ scopes }: Comparison, { failAbove, failUnknown }: GateOptions): void {
  if (failAbove === undefined && !failUnknown) return;
  for (const scope of scopes) {
    const [excess, doubt] = [
      failAbove === undefined ? undefined : excessOf(scope, failAbove),
      doubtOf(scope, failAbove),
    ];
    if (excess) say(`${scope.name} ${excess}`);
    else if (doubt && failUnknown) say(`${scope.name} is inconclusive, and --fail-unknown fails on that. ${doubt}`);
    else if (doubt)
      say(`--fail-above cannot judge ${scope.name}, so it passes. ${doubt} --fail-unknown would fail on it.`);
    if (excess ?? (doubt && failUnknown)) process.exitCode = 1;
  }
}
