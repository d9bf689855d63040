import { scopeTitle } from '../analysis/call-rows.js';
import type { Comparison } from '../analysis/compare.js';
import { tellingR } from '../analysis/correlation.js';
import type { FoldOptions } from '../analysis/fold.js';
import { threadNamesOf } from '../analysis/match.js';
import { mapSides, pairFrames, type Pairing, pairScopes, type ScopePair, type Sides } from '../analysis/pairing.js';
import type { ScopeComparison } from '../analysis/scope-comparison.js';
import { sumBy } from '../base/collections.js';
import { formatCount, formatPercent, formatTime } from '../base/numbers.js';
import { counted } from '../base/words.js';
import { type Cause, causeColumn } from '../protocol/causes.js';
import { formatFrameList } from '../protocol/frame-list.js';
import { isTime } from '../protocol/generic-events.js';
import type { Recording } from '../recording/model.js';
import { labelOf } from '../symbols/functions.js';
import { figure, frameCell, type Panel, type Section, type Table } from './document.js';
import { formatChange, formatR, formatRatio, formatterOf } from './format.js';
import { drawCharts, frameCharts } from './frame-charts.js';
import { changedFunctionsTable } from './function-tables.js';
import { detailedScopes, overviewSections } from './overview.js';
import { correlationTable, remarksPanel, SHOWN_STATS, statsCells, whatIfTable, windowLines } from './shared-tables.js';

const SHOWN_FRAMES = 10;
const NOTABLE_R = 0.5;
// A cause is named if it holds this share of the difference.
const NOTABLE_SHARE = 0.15;

function howMuch({ verdict, change: { estimate, low, high, confidence }, judgedRuns: runs }: ScopeComparison): string {
  if (estimate === null) return 'The runs share too little time for a verdict.';
  const size =
    estimate === 0 ? 'just as fast' : `${formatPercent(Math.abs(estimate))} ${estimate < 0 ? 'faster' : 'slower'}`;
  const interval = `${formatPercent(confidence)} interval ${formatChange(low)} to ${formatChange(high)}`;
  if (verdict === 'unknown')
    return `The new side was ${size}, but with ${counted(Math.min(runs.base, runs.new), 'run')} on a side it is unknown whether that is noise.`;
  return verdict === 'same'
    ? `The runs show no real difference (${formatChange(estimate)}, ${interval}).`
    : `The new side is ${size} (${interval}).`;
}

function whichFrames({ slowest, frames, metrics }: ScopeComparison): string {
  const losers = slowest.filter(({ diff }) => diff > 0);
  if (losers.length === 0) return 'No frame is slower.';
  const [lostNs, gapNs] = [sumBy(losers, ({ diff }) => diff), metrics.elapsed.diff.total];
  const ofGap = lostNs <= gapNs ? `, ${formatPercent(lostNs / gapNs)} of the gap` : '';
  const first = [...new Set(losers.map(({ frame }) => frame))].slice(0, 3).join(', ');
  return `The worst ${formatCount(losers.length)} of ${counted(frames, 'frame')} lose ${formatTime(lostNs)}${ofGap}, led by ${first}.`;
}

function whichCauses({ causes = {}, estimates, verdict }: ScopeComparison): string {
  const diffs = Object.entries(causes).map(([cause, { diff }]) => ({ cause: cause as Cause, diff }));
  const gapNs = sumBy(diffs, ({ diff }) => diff);
  if (verdict === 'same' || gapNs === 0) return '';
  const named = diffs
    .filter(({ diff }) => diff / gapNs >= NOTABLE_SHARE)
    .sort((a, b) => (b.diff - a.diff) / gapNs)
    .map(
      ({ cause, diff }) =>
        `${cause} (${Object.hasOwn(estimates, causeColumn(cause)) ? 'about ' : ''}${formatTime(Math.abs(diff))})`,
    );
  return named.length === 0
    ? ''
    : `${gapNs > 0 ? 'The lost time went to' : 'The saved time came from'} ${named.join(' and ')}.`;
}

function whichFunction({ functions = [], verdict }: ScopeComparison): string {
  const dearer = functions.at(0);
  return dearer && dearer.diff > 0 && verdict !== 'same' && verdict !== 'faster'
    ? `${labelOf(dearer)} takes about ${formatTime(dearer.diff)} more a call.`
    : '';
}

function causeTable({ causes = {}, estimates }: ScopeComparison): Table {
  const rows = Object.entries(causes)
    .filter(([, totals]) => totals.base + totals.new > 0)
    .sort(([, a], [, b]) => b.diff - a.diff)
    .map(([cause, totals]) => [
      Object.hasOwn(estimates, causeColumn(cause as Cause)) ? `${cause} ~` : cause,
      ...[totals.base, totals.new, totals.diff].map((ns) => figure(ns, formatTime)),
    ]);
  return { title: 'Where the time went, in the mean run', header: ['cause', 'base', 'new', 'diff'], rows };
}

function whichCounter({ correlations }: ScopeComparison): string {
  // That CPU time goes with time explains nothing.
  const ranked = correlations
    .filter((each) => each.slowestPercent === 100 && !isTime(each.metric) && tellingR(each) !== null)
    .sort((a, b) => Math.abs(b.r ?? 0) - Math.abs(a.r ?? 0));
  const notable = ranked.filter(({ r }) => Math.abs(r ?? 0) >= NOTABLE_R).slice(0, 2);
  if (notable.length > 0)
    return `The difference goes with ${notable.map(({ metric, r }) => `${metric} (r = ${formatR(r)})`).join(' and ')}.`;
  return ranked.length > 0 ? 'No counter goes closely with the difference.' : '';
}

/** The first paragraph. */
function summaryOf(scope: ScopeComparison): string {
  return 'elapsed' in scope.metrics
    ? [howMuch(scope), whichCauses(scope), whichFunction(scope), whichFrames(scope), whichCounter(scope)]
        .filter(Boolean)
        .join(' ')
    : 'No frame has a time on both sides.';
}

function statsTable({ metrics, estimates }: ScopeComparison): Table {
  const rows = Object.entries(metrics).flatMap(([name, metric]) => {
    const [label, format] = [Object.hasOwn(estimates, name) ? `${name} ~` : name, formatterOf(name)];
    return [
      ...(['base', 'new'] as const).map((side) => [
        label,
        side,
        ...statsCells(metric[side], format),
        figure(metric.meanStd[side], format),
      ]),
      [label, 'diff', ...statsCells(metric.diff, format), ''],
      // A sum of ratios means nothing.
      ...(metric.ratio ? [[label, 'ratio', '', ...statsCells(metric.ratio, formatRatio).slice(1), '']] : []),
    ];
  });
  const brief = rows.map(([label, side, ...rest]) => [side === 'base' ? label : '', side, ...rest]);
  return {
    title: 'Per frame ("runs ±" is a frame\'s mean standard deviation across runs)',
    header: ['', 'side', ...SHOWN_STATS, 'runs ±'],
    rows,
    brief,
    textColumns: 2,
  };
}

function slowestPanels({ slowest }: ScopeComparison): Panel[] {
  if (slowest.length === 0) return [];
  const hasThreads = slowest.some(({ thread }) => thread);
  const rows = slowest.map(({ frame, thread, base, new: next, diff, ratio, samplesAt100kHz }) => [
    frameCell(frame, thread),
    ...(hasThreads ? [thread ?? ''] : []),
    ...[base, next, diff].map((ns) => figure(ns, formatTime)),
    figure(ratio, formatRatio),
    figure(samplesAt100kHz, formatCount),
  ]);
  const header = ['frame', ...(hasThreads ? ['thread'] : []), 'base', 'new', 'diff', 'ratio', 'samples at 100 kHz'];
  const samples = counted(
    sumBy(slowest, ({ samplesAt100kHz }) => samplesAt100kHz),
    'sample',
  );
  return [
    { title: 'Slowest frames, by difference', header, rows, brief: rows.slice(0, SHOWN_FRAMES), textColumns: 0 },
    { notes: [`To profile these ${slowest.length} (${samples} at 100 kHz), give framescope focus:`] },
    { verbatim: [`--frames ${formatFrameList(slowest.map(({ frame }) => frame))}`] },
  ];
}

function charts(pairing: Pairing, { metricNames }: ScopePair, scope: ScopeComparison): Panel {
  const sides = [
    { ...pairing.base, label: 'base', nameOf: (name: string) => metricNames.get(name) ?? name },
    { ...pairing.new, label: 'new', nameOf: (name: string) => name },
  ];
  const metrics = [...pairing.new.folded.metrics.keys()].filter((name) => Object.hasOwn(scope.metrics, name));
  return frameCharts(pairing.keys, sides, metrics, scope.correlations, Object.keys(scope.estimates));
}

function scopeSection(scope: ScopeComparison, isForPage: boolean, chart?: Panel): Section {
  const { name, baseName, frames, runs, unmatched, metrics } = scope;
  const hasTimes = 'elapsed' in metrics;
  const untimed = hasTimes ? frames - metrics.elapsed.diff.count : 0;
  const facts = `${counted(frames, 'frame')} matched${untimed > 0 ? `, ${formatCount(untimed)} of them without a time on both sides` : ''}; unmatched: ${formatCount(unmatched.base)} of the base, ${formatCount(unmatched.new)} of the new side. Runs: ${runs.base} and ${runs.new}.`;
  return {
    title: `${baseName === name ? '' : `${baseName} against `}${scopeTitle(scope)}: ${scope.verdict}`,
    panels: [
      { lead: summaryOf(scope) },
      { notes: [facts] },
      ...(chart ? [chart] : []),
      causeTable(scope),
      changedFunctionsTable(scope.functions),
      statsTable(scope),
      remarksPanel([
        ...Object.entries(scope.unavailable).map(([metric, reason]) => [metric, `not compared: ${reason}`]),
        ...Object.entries(scope.estimates).map(([metric, reason]) => [metric, `~ an estimate, ${reason}`]),
      ]),
      ...slowestPanels(scope),
      whatIfTable(scope.whatIf, hasTimes && metrics.elapsed.diff.total > 0, isForPage),
      correlationTable("Whose difference goes with the time's (Pearson's r)", scope.correlations),
    ],
  };
}

const lostNsOf = ({ metrics }: ScopeComparison): number => ('elapsed' in metrics ? metrics.elapsed.diff.total : 0);

function overviewTable(scopes: ScopeComparison[]): Table {
  const rows = scopes
    .toSorted((a, b) => lostNsOf(b) - lostNsOf(a))
    .map((scope) => [
      scopeTitle(scope),
      scope.verdict,
      figure(scope.frames, formatCount),
      figure(scope.change.estimate, formatChange),
      figure('elapsed' in scope.metrics ? lostNsOf(scope) : null, formatTime),
    ]);
  return { header: ['scope', 'verdict', 'frames', 'change', 'time lost'], rows, textColumns: 2 };
}

function pageSections({ scopes }: Comparison, recordings: Sides<Recording>, options: FoldOptions): Section[] {
  const detailed = detailedScopes(scopes, lostNsOf);
  const [pairs, threadNames] = [pairScopes(recordings), mapSides(recordings, threadNamesOf)];
  const pairOf = (scope: ScopeComparison): ScopePair => pairs[scopes.indexOf(scope)];
  const drawn = drawCharts(
    [recordings.base, recordings.new],
    detailed.filter(({ metrics }) => 'elapsed' in metrics),
    (scope) => [pairOf(scope).base, pairOf(scope).new],
    ({ metrics }) => Object.keys(metrics).length,
    (scope, [base, next]) => charts(pairFrames({ base, new: next }, threadNames, options), pairOf(scope), scope),
  );
  return [
    ...overviewSections(scopes.length, 'that lost most time', () => overviewTable(scopes)),
    ...detailed.map((scope) => scopeSection(scope, true, drawn.get(scope))),
  ];
}

/** With the recordings it is for the page, and has charts. `options` are those that the comparison was made with. */
export function compareDocument(
  comparison: Comparison,
  recordings?: Sides<Recording>,
  options: FoldOptions = {},
): Section[] {
  const scopes = recordings
    ? pageSections(comparison, recordings, options)
    : comparison.scopes.map((scope) => scopeSection(scope, false));
  return [{ panels: [{ verbatim: windowLines(comparison.window) }] }, ...scopes];
}
