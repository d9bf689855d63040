// A verdict, in words.
import type { ScopeComparison } from '../../analysis/compare/scope-comparison.js';
import type { Verdict } from '../../analysis/compare/verdict/judge.js';
import type { FigureVerdict, Judged } from '../../analysis/compare/verdict/scope-judge.js';
import { PEAK_MEMORY } from '../../analysis/compare/whole-comparison.js';
import { formatBytes, formatCount, formatPercent } from '../../base/numbers.js';
import { counted } from '../../base/words.js';
import { isTime } from '../../protocol/generic-events.js';
import { formatChange, formatterOf } from '../format.js';

/** A scope, or a figure of the whole run. */
export type Subject = FigureVerdict & Partial<ScopeComparison>;

interface Speech {
  /** What the sentence is about, after "the". */
  name: string;
  together: boolean;
}

// A function or a cause is named if it holds this share of the difference.
export const NOTABLE_SHARE = 0.15;
export const NAME_WIDTH = 80;

const TRY_TOGETHER = 'On a noisy machine, --exec --together needs far fewer.';
const FIGURE_NAMES = new Map([
  ['task-clock', 'CPU time'],
  [PEAK_MEMORY, 'peak memory'],
]);

export function verdictWord({ verdict, unknownBecause, moreFailures, judged }: Subject): string {
  if (verdict === 'unknown') return unknownBecause === 'failed' && moreFailures ? 'failing' : 'inconclusive';
  return judged.metric === PEAK_MEMORY ? { slower: 'larger', faster: 'smaller', same: 'same' }[verdict] : verdict;
}

const NEWS_FIRST: Verdict[] = ['slower', 'faster', 'unknown', 'same'];

const rankOf = ({ verdict, moreFailures }: ScopeComparison): number =>
  moreFailures ? -1 : NEWS_FIRST.indexOf(verdict);

export const byVerdict = (a: ScopeComparison, b: ScopeComparison): number => rankOf(a) - rankOf(b);

/** `elapsed`, or `p99 of elapsed`. */
export function figureName({ metric, statistic }: Judged): string {
  const name = FIGURE_NAMES.get(metric) ?? metric;
  return statistic === 'total' ? name : `${statistic} of ${name}`;
}

export const formatterOfFigure = ({ metric }: Judged): ((value: number | null) => string) =>
  metric === PEAK_MEMORY ? formatBytes : formatterOf(metric);

export const intervalOf = ({ change: { low, high } }: Subject): string =>
  `${formatChange(low)} to ${formatChange(high)}`;

/** The number of runs that are needed is an estimate, so it gets two digits. */
export const roundedRuns = (runs: number): number => Number(runs.toPrecision(2));

/** A clause about the failed calls, without a capital or a full stop. */
export function failureWords({ calls, failed }: Subject): string {
  if (!calls || !failed) return 'calls or child processes of the new side failed, so it does not do the same work';
  const shareOf = (side: 'base' | 'new'): string =>
    failed[side] === 0 ? 'none' : failed[side] === calls[side] ? 'all' : formatPercent(failed[side] / calls[side]);
  const own = failed.new === calls.new ? 'every call of the new side' : `${shareOf('new')} of the new side's calls`;
  return `${own} failed, and ${shareOf('base')} of the base's`;
}

/** Why there is no verdict, and what would give one. */
function whyInconclusive(subject: Subject, together: boolean): string {
  const { unknownBecause, runsNeeded, change, judged, judgedRuns, frames = 0, unmatched } = subject;
  if (unknownBecause === 'not-measured') return `No frame has ${judged.metric} on both sides.`;
  if (unknownBecause === 'few-frames') {
    const most = frames + Math.max(unmatched?.base ?? 0, unmatched?.new ?? 0);
    return `Too few frames can be compared: ${formatCount(frames)} of ${formatCount(most)} matched. Give both sides the same input and frame ids.`;
  }
  if (unknownBecause === 'few-runs')
    return `With ${counted(Math.min(judgedRuns.base, judgedRuns.new), 'whole run')} on a side, it is unknown what is noise. It takes two or more.`;
  const limit = formatPercent(change.tolerance);
  if ((change.high ?? Infinity) <= change.tolerance)
    return `That shows no gain, but it rules out a slowdown of ${limit}.`;
  return [
    `That neither shows a difference, nor rules out one of ${limit}.`,
    runsNeeded
      ? `About ${counted(roundedRuns(runsNeeded), 'run')} a side would settle it.`
      : 'More runs would hardly settle it.',
    ...(together ? [] : [TRY_TOGETHER]),
  ].join(' ');
}

export function verdictSentence(subject: Subject, { name, together }: Speech): string {
  const { verdict, judged, change, unknownBecause } = subject;
  const { estimate, low, confidence, tolerance } = change;
  const inWhat = figureName(judged) === 'elapsed' ? '' : ` in ${figureName(judged)}`;
  if (unknownBecause === 'failed')
    return `No verdict${subject.calls ? '' : ` on the ${name}`}: ${failureWords(subject)}.`;
  if (estimate === null)
    return verdict === 'unknown'
      ? `Inconclusive. ${whyInconclusive(subject, together)}`
      : `The base is at 0${inWhat}, and the new side at ${formatCount(judged.new)}.`;
  const [less, more] = isTime(judged.metric) ? ['faster', 'slower'] : ['lower', 'higher'];
  const size = estimate === 0 ? 'level' : `${formatPercent(Math.abs(estimate))} ${estimate < 0 ? less : more}`;
  const interval = `${formatPercent(confidence)} interval ${intervalOf(subject)}`;
  if (verdict === 'same')
    return `The ${name} is the same${inWhat}, to within ${formatPercent(tolerance)} (${formatChange(estimate)}, ${interval}).`;
  if (verdict !== 'unknown') return `The ${name} is ${size}${inWhat} (${interval}).`;
  return `Inconclusive: the ${name} was ${size}${inWhat}${low === null ? '' : ` (${interval})`}. ${whyInconclusive(subject, together)}`;
}

/** The functions or causes that hold a notable share of a gap between the sides, largest first. */
export const notableIn = <Part extends { diff: number }>(parts: Part[], gap: number): Part[] =>
  parts.filter(({ diff }) => diff / gap >= NOTABLE_SHARE).sort((a, b) => (b.diff - a.diff) / gap);
