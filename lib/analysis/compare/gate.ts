// Whether a comparison fails a build.
import type { Maker } from '../../protocol/scope-names.js';
import { scopeTitle } from '../../recording/scope-data.js';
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
  /** Otherwise the runs only leave it open. */
  isProven: boolean;
  fails: boolean;
}

export interface Gate {
  passes: boolean;
  /** The objections that fail the build come first. */
  objections: Objection[];
}

interface Judged {
  whole: WholeComparison;
  scopes: ScopeComparison[];
  leftOut: LeftOutScope[];
  together: boolean;
}

type Complaint = Omit<Objection, 'isProven' | 'fails'> & { isProven?: boolean };

function complaintsOf(
  { verdict, change: { low, high, tolerance } }: FigureVerdict,
  { failAbove }: GateOptions,
): Complaint[] {
  if (verdict === 'slower' && failAbove === undefined) return [];
  // A figure that was 0 in the base has no interval, and counts as above any limit.
  if (verdict === 'slower' && (low ?? Infinity) > tolerance) return [{ because: 'slower', isProven: true }];
  const isOpen = (verdict === 'slower' || verdict === 'unknown') && (high ?? Infinity) > tolerance;
  return isOpen ? [{ because: 'not-ruled-out' }] : [];
}

/** More memory never fails the gate. More CPU time does not fail it either if the run got faster. */
function complaintsOfWhole({ whole, scopes }: Judged, options: GateOptions): Complaint[] {
  const time = isMeasured(whole.elapsed) ? 'elapsed' : 'cpu';
  const isTold = scopes.some(({ moreFailures }) => moreFailures === 'always');
  if ([whole.elapsed, whole.cpu].some(({ unknownBecause }) => unknownBecause === 'failed'))
    return isTold ? [] : [{ whole: time, because: 'failed', isProven: true }];
  const parts = whole.elapsed.verdict === 'faster' ? [] : (['elapsed', 'cpu'] as const);
  return parts
    .filter((part) => isMeasured(whole[part]))
    .flatMap((part) => complaintsOf(whole[part], options).map((complaint) => ({ whole: part, ...complaint })));
}

/** The most time that a run may have lost in this scope. */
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
  // The user did not declare the preload's scopes, so one matters only if it could slow the whole run by the limit.
  const isMinor = (madeBy: Maker | undefined, lossNs: number): boolean =>
    chosen === undefined && madeBy !== undefined && lossNs < toleranceOf(options) * runNs;

  const ofScopes = scopes.flatMap((each): Complaint[] => {
    const scope = scopeTitle(each);
    if (each.moreFailures === 'always') return [{ scope, because: 'failed', isProven: true }];
    const [isLarge, isUnasked] = [
      !isMinor(each.madeBy, worstLossNs(each)),
      each.madeBy === 'library' && chosen === undefined,
    ];
    // The whole run's verdict includes a library's work, and is far more precise than that scope's own.
    const isCovered = isUnasked && together && hasWhole;
    const matters = ({ isProven }: Complaint): boolean => (isProven ? isLarge || !isUnasked : isLarge && !isCovered);
    const own = complaintsOf(each, options).filter(matters);
    // Failures in only some runs must not hide a proven slowdown.
    const told: Complaint[] = each.moreFailures
      ? [...own.filter(({ isProven }) => isProven), { because: 'failed' }]
      : own;
    return told.map((complaint) => ({ scope, ...complaint }));
  });
  // A new scope passes if the whole run is judged. A scope without the metric passes if the user chose that metric.
  const ofLeftOut = leftOut
    .filter(({ because }) => ({ 'only-base': true, 'only-new': !hasWhole, 'no-metric': metric === undefined })[because])
    .filter(({ madeBy, totalNs }) => !isMinor(madeBy, totalNs))
    .map(({ name, because }): Complaint => ({ scope: name, because }));

  const objections = [...(chosen === undefined ? complaintsOfWhole(judged, options) : []), ...ofScopes, ...ofLeftOut]
    .sort((a, b) => Number(b.isProven ?? false) - Number(a.isProven ?? false))
    .map(({ isProven = false, ...complaint }) => ({ ...complaint, isProven, fails: isProven || failUnknown }));
  return { passes: !objections.some(({ fails }) => fails), objections };
}
