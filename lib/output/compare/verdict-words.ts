// A scope's verdict, in words.
import type { ScopeComparison } from '../../analysis/compare/scope-comparison.js';
import type { Verdict } from '../../analysis/compare/verdict/judge.js';
import type { Judged } from '../../analysis/compare/verdict/scope-judge.js';
import { formatCount, formatPercent } from '../../base/numbers.js';
import { counted } from '../../base/words.js';
import { isTime } from '../../protocol/generic-events.js';
import { formatChange } from '../format.js';

const TRY_TOGETHER = 'On a noisy machine, --exec --together needs far fewer.';

export const TOGETHER_NOTE =
  'Both sides ran at once on one CPU. This measures work and not waiting: time lost to sleep, I/O, locks or fewer threads does not show.';

export const verdictWord = ({ verdict }: ScopeComparison): string => (verdict === 'unknown' ? 'inconclusive' : verdict);

const WORST_FIRST: Verdict[] = ['slower', 'unknown', 'faster', 'same'];

export const byVerdict = (a: ScopeComparison, b: ScopeComparison): number =>
  WORST_FIRST.indexOf(a.verdict) - WORST_FIRST.indexOf(b.verdict);

/** `elapsed`, or `p99 of elapsed`. */
export const figureName = ({ metric, statistic }: Judged): string =>
  statistic === 'total' ? metric : `${statistic} of ${metric}`;

export const intervalOf = ({ change: { low, high } }: ScopeComparison): string =>
  `${formatChange(low)} to ${formatChange(high)}`;

/** Whole runs are never worth more than two digits. */
const aboutRuns = (runs: number): string => counted(runs < 100 ? runs : Number(runs.toPrecision(2)), 'run');

/** Why there is no verdict, and what would give one. */
export function whyInconclusive(scope: ScopeComparison): string {
  const { unknownBecause, runsNeeded, change, judged, judgedRuns, frames, unmatched, overlap } = scope;
  if (unknownBecause === 'not-measured') return `No frame has ${judged.metric} on both sides.`;
  if (unknownBecause === 'few-frames') {
    const most = frames + Math.max(unmatched.base, unmatched.new);
    return `Too few frames can be compared: ${formatCount(frames)} of ${formatCount(most)} matched. Give both sides the same input and frame ids.`;
  }
  if (unknownBecause === 'few-runs')
    return `With ${counted(Math.min(judgedRuns.base, judgedRuns.new), 'whole run')} on a side, it is unknown what is noise. It takes two or more.`;
  const cure = runsNeeded
    ? `About ${aboutRuns(runsNeeded)} a side would settle it.`
    : 'More runs would hardly settle it.';
  return [
    `That neither shows a difference, nor rules out one of ${formatPercent(change.tolerance)}.`,
    cure,
    ...(overlap === undefined ? [TRY_TOGETHER] : []),
  ].join(' ');
}

export function verdictSentence(scope: ScopeComparison): string {
  const { verdict, judged, change } = scope;
  const { estimate, low, confidence, tolerance } = change;
  const inWhat = figureName(judged) === 'elapsed' ? '' : ` in ${figureName(judged)}`;
  if (estimate === null)
    return verdict === 'unknown'
      ? `Inconclusive. ${whyInconclusive(scope)}`
      : `The base is at 0${inWhat}, and the new side at ${formatCount(judged.new)}.`;
  const [less, more] = isTime(judged.metric) ? ['faster', 'slower'] : ['lower', 'higher'];
  const size = estimate === 0 ? 'level' : `${formatPercent(Math.abs(estimate))} ${estimate < 0 ? less : more}`;
  const interval = `${formatPercent(confidence)} interval ${intervalOf(scope)}`;
  if (verdict === 'same')
    return `The sides are the same${inWhat}, to within ${formatPercent(tolerance)} (${formatChange(estimate)}, ${interval}).`;
  if (verdict !== 'unknown') return `The new side is ${size}${inWhat} (${interval}).`;
  return `Inconclusive: the new side was ${size}${inWhat}${low === null ? '' : ` (${interval})`}. ${whyInconclusive(scope)}`;
}
