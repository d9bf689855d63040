// Whether a comparison fails a build.
import type { Maker } from '../../protocol/scope-names.js';
import { scopeTitle } from '../scopes/call-rows.js';
import type { LeftOutScope } from './left-out.js';
import type { ScopeComparison } from './scope-comparison.js';
import { type JudgingOptions, toleranceOf } from './verdict/judged-metric.js';
import type { FigureVerdict } from './verdict/scope-judge.js';
import { isMeasured, timeOfWhole, type WholeComparison } from './whole-comparison.js';

export interface GateOptions extends JudgingOptions {
  /** The gate also fails while a slowdown above `failAbove` is not ruled out. */
  failUnknown?: boolean;
  /** Compare only this scope. Its domain may be left out. */
  scope?: string;
}

/** What fails the build, or passes only because it could not be judged. */
export interface Objection {
  /** A figure of the whole run, or else a scope. */
  whole?: 'elapsed' | 'cpu';
  scope?: string;
  because: 'slower' | 'failed' | 'not-ruled-out' | LeftOutScope['because'];
  fails: boolean;
}

export interface Gate {
  passes: boolean;
  /** Those that fail come first. */
  objections: Objection[];
}

interface Judged {
  whole: WholeComparison;
  scopes: ScopeComparison[];
  leftOut: LeftOutScope[];
  together: boolean;
}

type Complaint = Omit<Objection, 'fails'> & { isShown?: boolean };

function complaintsOf(
  { verdict, change: { low, high, tolerance } }: FigureVerdict,
  { failAbove }: GateOptions,
): Complaint[] {
  if (verdict === 'slower' && failAbove === undefined) return [];
  // What grew from nothing has no interval.
  if (verdict === 'slower' && (low ?? Infinity) > tolerance) return [{ because: 'slower', isShown: true }];
  const isOpen = (verdict === 'slower' || verdict === 'unknown') && (high ?? Infinity) > tolerance;
  return isOpen ? [{ because: 'not-ruled-out' }] : [];
}

/** Memory is no slowdown. Nor is more CPU time, where it buys a shorter run. */
function complaintsOfWhole({ whole, scopes }: Judged, options: GateOptions): Complaint[] {
  const time = isMeasured(whole.elapsed) ? 'elapsed' : 'cpu';
  const isTold = scopes.some(({ moreFailures }) => moreFailures === 'always');
  if ([whole.elapsed, whole.cpu].some(({ unknownBecause }) => unknownBecause === 'failed'))
    return isTold ? [] : [{ whole: time, because: 'failed', isShown: true }];
  const parts = whole.elapsed.verdict === 'faster' ? [] : (['elapsed', 'cpu'] as const);
  return parts
    .filter((part) => isMeasured(whole[part]))
    .flatMap((part) => complaintsOf(whole[part], options).map((complaint) => ({ whole: part, ...complaint })));
}

/** The most that a run may have lost in it. */
function worstLossNs({ totalNs, change }: ScopeComparison): number {
  if (change.high === null) return Math.max(totalNs.base, totalNs.new);
  return Math.min(totalNs.new, Math.max(totalNs.new - totalNs.base, change.high * totalNs.base));
}

export function gateOf(judged: Judged, options: GateOptions): Gate | undefined {
  const { whole, scopes, leftOut, together } = judged;
  const { failAbove, failUnknown = false, scope: chosen, metric } = options;
  if (failAbove === undefined && !failUnknown) return undefined;
  const hasWhole = isMeasured(timeOfWhole(whole));
  const runNs = timeOfWhole(whole).judged.base ?? Math.max(0, ...scopes.map(({ totalNs }) => totalNs.base));
  // Nobody asked for the preload's scopes one by one. So one matters only if it could slow the whole run by the limit.
  const isMinor = (madeBy: Maker | undefined, lossNs: number): boolean =>
    chosen === undefined && madeBy !== undefined && lossNs < toleranceOf(options) * runNs;

  const ofScopes = scopes.flatMap((each): Complaint[] => {
    const scope = scopeTitle(each);
    if (each.moreFailures === 'always') return [{ scope, because: 'failed', isShown: true }];
    const [isLarge, isUnasked] = [
      !isMinor(each.madeBy, worstLossNs(each)),
      each.madeBy === 'library' && chosen === undefined,
    ];
    // A library's work is only a share of the whole run's, which is known far better.
    const isCovered = isUnasked && together && hasWhole;
    const matters = ({ isShown }: Complaint): boolean => (isShown ? isLarge || !isUnasked : isLarge && !isCovered);
    const own = complaintsOf(each, options).filter(matters);
    // Calls that fail only at times must not hide a slowdown that is shown.
    const told: Complaint[] = each.moreFailures
      ? [...own.filter(({ isShown }) => isShown), { because: 'failed' }]
      : own;
    return told.map((complaint) => ({ scope, ...complaint }));
  });
  // The whole run's verdict covers the work of a scope that is new, and a user who names a metric chooses its scopes.
  const ofLeftOut = leftOut
    .filter(({ because }) => ({ 'only-base': true, 'only-new': !hasWhole, 'no-metric': metric === undefined })[because])
    .filter(({ madeBy, totalNs }) => !isMinor(madeBy, totalNs))
    .map(({ name, because }): Complaint => ({ scope: name, because }));

  const objections = [...(chosen === undefined ? complaintsOfWhole(judged, options) : []), ...ofScopes, ...ofLeftOut]
    .sort((a, b) => Number(b.isShown ?? false) - Number(a.isShown ?? false))
    .map(({ isShown = false, ...complaint }) => ({ ...complaint, fails: isShown || failUnknown }));
  return { passes: !objections.some(({ fails }) => fails), objections };
}
