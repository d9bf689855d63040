// The paragraph that opens a scope's comparison: the verdict, and what lies behind it.
import type { Aggregate } from '../../analysis/compare/fold.js';
import { mapSides } from '../../analysis/compare/pairing.js';
import type { ScopeComparison, SlowFrame } from '../../analysis/compare/scope-comparison.js';
import { listFrames } from '../../analysis/findings/wording.js';
import { ELAPSED } from '../../analysis/scopes/passes.js';
import { tellingR } from '../../analysis/stats/correlation.js';
import { sumBy } from '../../base/collections.js';
import { formatCount, formatPercent, formatTime } from '../../base/numbers.js';
import { counted } from '../../base/words.js';
import { type Cause, causeColumn } from '../../protocol/causes.js';
import { isTime } from '../../protocol/generic-events.js';
import { labelOf } from '../../symbols/functions.js';
import { formatR, formatterOf } from '../format.js';
import { fewCallsWords } from '../function-tables.js';
import { failureWords, NOTABLE_SHARE, notableIn, verdictSentence } from './verdict-words.js';

const NOTABLE_R = 0.5;
// A frame stands out if it differs by this many times what the mean frame does.
const STANDS_OUT = 1.5;
// Random stalls are mentioned once they take this share of a side's time.
const NOTABLE_STALLS = 0.02;
const LISTED_FRAMES = 8;
// While a frame computes or shares a CPU, these counts only grow with its length, so they explain nothing.
const SWITCHES = /^(context-switches|cs|cpu-migrations|migrations)\b/;

/** A clause which says that per-frame figures are folded over several runs. Empty if each side has one run. */
export function foldedWords({ runs }: ScopeComparison, aggregate: Aggregate): string {
  return runs.base + runs.new > 2 ? `, with each frame's runs folded by their ${aggregate}` : '';
}

export function hasNotableStalls({ randomStalls, metrics, timeMetric }: ScopeComparison): boolean {
  if (!randomStalls || !Object.hasOwn(metrics, timeMetric)) return false;
  const { base, new: next } = mapSides(randomStalls, ({ lostNs }, side) => lostNs / metrics[timeMetric][side].total);
  return Math.max(base, next) >= NOTABLE_STALLS;
}

/** The share of the sides' difference in time that random stalls hold. */
function stallShareOf(scope: ScopeComparison): number {
  const { randomStalls, metrics, timeMetric, judged } = scope;
  if (!randomStalls || !hasNotableStalls(scope) || judged.metric !== timeMetric) return 0;
  const stalledNs = randomStalls.new.lostNs - randomStalls.base.lostNs;
  if (stalledNs * (scope.change.estimate ?? 0) < 0) return 0;
  return Math.abs(stalledNs) / (Math.abs(stalledNs) + Math.abs(metrics[timeMetric].diff.total));
}

function whichStalls(scope: ScopeComparison): string {
  if (!scope.randomStalls || stallShareOf(scope) < NOTABLE_SHARE) return '';
  const { base, new: next } = mapSides(scope.randomStalls, ({ calls, lostNs }) =>
    calls === 0 ? 'nothing' : `${formatTime(lostNs)} in ${formatCount(calls)} call${calls === 1 ? '' : 's'}`,
  );
  return `Random stalls hit other frames in each run: the mean new run loses ${next} to them, and the base ${base}.`;
}

/** In these cases, the differences between single frames are only noise. */
const areFramesNoise = (scope: ScopeComparison): boolean =>
  scope.verdict === 'same' || scope.isOfAllCalls === true || stallShareOf(scope) > 0.5;

const losersOf = ({ slowest }: ScopeComparison): SlowFrame[] => slowest.filter(({ diff }) => diff > 0);

/** The frames that lose most, if they stand out from the rest. */
export function leadingFrames(scope: ScopeComparison): SlowFrame[] {
  const { frames, metrics, judged } = scope;
  const losers = losersOf(scope);
  if (losers.length === 0 || areFramesNoise(scope)) return [];
  const gap = metrics[judged.metric].diff.total;
  // Beside a large gain, what a few frames lose is noise.
  if (sumBy(losers, ({ diff }) => diff) < NOTABLE_SHARE * -gap) return [];
  return losers.filter(({ diff }) => diff >= STANDS_OUT * (gap / frames));
}

function whichFrames(scope: ScopeComparison, aggregate: Aggregate): string {
  const { frames, metrics, judged } = scope;
  const losers = losersOf(scope);
  const folded = foldedWords(scope, aggregate) && ` in the ${aggregate} of their runs`;
  if (losers.length === 0) return `None of the frames are worse${folded}.`;
  const leading = leadingFrames(scope);
  const [lost, gap] = [sumBy(leading, ({ diff }) => diff), metrics[judged.metric].diff.total];
  const format = formatterOf(judged.metric);
  if (leading.length === 0)
    return gap < 0
      ? ''
      : `No frame stands out${folded}: the worst differs by ${format(losers[0].diff)}, and the mean one by ${format(gap / frames)}.`;
  const amount = isTime(judged.metric) ? `lose ${formatTime(lost)}` : `add ${format(lost)}`;
  const ofGap = lost <= gap ? `, ${formatPercent(lost / gap)} of the gap` : '';
  const first = [...new Set(leading.map(({ frame }) => frame))].slice(0, 3).join(', ');
  return `The worst ${formatCount(leading.length)} of ${counted(frames, 'frame')} ${amount}${folded}${ofGap}, led by ${first}.`;
}

function whichCauses({ causes = {}, estimates, verdict, judged, change }: ScopeComparison): string {
  const diffs = Object.entries(causes).map(([cause, { diff }]) => ({ cause: cause as Cause, diff }));
  const gapNs = sumBy(diffs, ({ diff }) => diff);
  // The causes include odd runs, so their sum can point the other way than the verdict.
  if (verdict === 'same' || judged.metric !== ELAPSED || gapNs * (change.estimate ?? 0) <= 0) return '';
  const named = notableIn(diffs, gapNs).map(
    ({ cause, diff }) =>
      `${cause} (${Object.hasOwn(estimates, causeColumn(cause)) ? 'about ' : ''}${formatTime(Math.abs(diff))})`,
  );
  return named.length === 0
    ? ''
    : `${gapNs > 0 ? 'The lost time went to' : 'The saved time came from'} ${named.join(' and ')}.`;
}

function whichFunction({ functions = [], verdict }: ScopeComparison): string {
  const dearer = functions.at(0);
  if (!dearer || dearer.diff <= 0 || verdict === 'same' || verdict === 'faster') return '';
  const { mostlyIn } = dearer;
  const takes = `${labelOf(dearer)} takes about ${formatTime(mostlyIn?.diff ?? dearer.diff)} more in`;
  if (!mostlyIn) return `${takes} the mean call.`;
  const { frames } = mostlyIn;
  const where = frames && frames.length <= LISTED_FRAMES ? listFrames(frames, LISTED_FRAMES) : fewCallsWords(mostlyIn);
  return `${takes} ${(frames?.length ?? mostlyIn.calls) > 1 ? 'each of ' : ''}${where}${frames ? '' : ' of all runs'}.`;
}

function whichCounter({ correlations, causes = {}, overlap, judged, timeMetric }: ScopeComparison): string {
  // The correlations are with the time, and say nothing of another metric's difference.
  if (judged.metric !== timeMetric) return '';
  const gapNs = sumBy(Object.values(causes), ({ diff }) => diff);
  const isOfWork = overlap !== undefined || (causes.cpu?.diff ?? 0) / gapNs > 0.5;
  // CPU time always rises with elapsed time, so it explains nothing.
  const ranked = correlations
    .filter((each) => each.slowestPercent === 100 && !isTime(each.metric) && tellingR(each) !== null)
    .filter(({ metric }) => !isOfWork || !SWITCHES.test(metric))
    .sort((a, b) => Math.abs(b.r ?? 0) - Math.abs(a.r ?? 0));
  const notable = ranked.filter(({ r }) => Math.abs(r ?? 0) >= NOTABLE_R).slice(0, 2);
  if (notable.length > 0)
    return `The difference goes with ${notable.map(({ metric, r }) => `${metric} (r = ${formatR(r)})`).join(' and ')}.`;
  return ranked.length > 0 ? 'No count of events goes closely with the difference.' : '';
}

function whichCalls(scope: ScopeComparison): string {
  const { calls, failed, isOfAllCalls } = scope;
  const counts = `It makes ${formatCount(calls.new)} calls a run, where the base makes ${formatCount(calls.base)}.`;
  const failures = `Failed calls are left out: ${failureWords(scope)}.`;
  return [isOfAllCalls && counts, failed.base + failed.new > 0 && failures].filter(Boolean).join(' ');
}

export function summaryOf(scope: ScopeComparison, aggregate: Aggregate): string {
  const { unknownBecause, overlap, isOfAllCalls } = scope;
  const sentence = verdictSentence(scope, { name: 'new side', together: overlap !== undefined });
  if (unknownBecause === 'failed') return sentence;
  // The explanations below are about the matched frames, which these verdicts do not rest on.
  if (unknownBecause === 'not-measured' || unknownBecause === 'few-frames' || isOfAllCalls)
    return `${sentence} ${whichCalls(scope)}`.trim();
  const reasons = [whichStalls(scope), whichCauses(scope), whichFunction(scope)];
  const byFrame = areFramesNoise(scope) ? [] : [whichFrames(scope, aggregate), whichCounter(scope)];
  return [sentence, whichCalls(scope), ...reasons, ...byFrame].filter(Boolean).join(' ');
}
