// A comparison, for the terminal and the page.
import { scopeTitle } from '../../analysis/call-rows.js';
import type { Comparison } from '../../analysis/compare.js';
import type { Aggregate, FoldOptions } from '../../analysis/fold.js';
import { threadNamesOf } from '../../analysis/match.js';
import { mapSides, pairFrames, type Pairing, pairScopes, type ScopePair, type Sides } from '../../analysis/pairing.js';
import { ELAPSED } from '../../analysis/passes.js';
import type { ScopeComparison } from '../../analysis/scope-comparison.js';
import { sumBy } from '../../base/collections.js';
import { formatCount, formatTime } from '../../base/numbers.js';
import { counted } from '../../base/words.js';
import { formatFrameList } from '../../protocol/frame-list.js';
import type { Recording } from '../../recording/model.js';
import { figure, type Panel, type Section, type Table } from '../document.js';
import { formatChange } from '../format.js';
import { drawCharts, frameCharts } from '../frame-charts.js';
import { changedFunctionsTable } from '../function-tables.js';
import { detailedScopes, overviewSections } from '../overview.js';
import { correlationTable, remarksPanel, whatIfTable, windowLines } from '../shared-tables.js';
import { foldedWords, summaryOf } from './summary.js';
import { causeTable, randomStallsTable, runsTable, slowestTable, statsTable } from './tables.js';
import { TOGETHER_NOTE, verdictWord } from './verdict-words.js';

const hasTimes = ({ metrics, timeMetric }: ScopeComparison): boolean => Object.hasOwn(metrics, timeMetric);
const lostNsOf = (scope: ScopeComparison): number => (hasTimes(scope) ? scope.metrics[scope.timeMetric].diff.total : 0);

function focusPanels({ slowest }: ScopeComparison): Panel[] {
  if (slowest.length === 0) return [];
  const samples = counted(
    sumBy(slowest, ({ samplesAt100kHz }) => samplesAt100kHz),
    'sample',
  );
  return [
    { notes: [`To profile these ${slowest.length} (${samples} at 100 kHz), give framescope focus:`] },
    { verbatim: [`--frames ${formatFrameList(slowest.map(({ frame }) => frame))}`] },
  ];
}

function charts(pairing: Pairing, { metricNames }: ScopePair, scope: ScopeComparison): Panel {
  const sides = [
    { ...pairing.base, label: 'base', nameOf: (name: string) => metricNames.get(name) ?? name },
    { ...pairing.new, label: 'new', nameOf: (name: string) => name },
  ];
  const others = [...pairing.new.folded.metrics.keys()].filter((name) => name !== ELAPSED && name !== scope.timeMetric);
  const metrics = [scope.timeMetric, ...others.filter((name) => Object.hasOwn(scope.metrics, name))];
  return frameCharts(pairing.keys, sides, metrics, scope.correlations, Object.keys(scope.estimates));
}

function scopeSection(scope: ScopeComparison, aggregate: Aggregate, isForPage: boolean, chart?: Panel): Section {
  const { name, baseName, frames, runs, unmatched, metrics } = scope;
  const untimed = hasTimes(scope) ? frames - metrics[scope.timeMetric].diff.count : 0;
  const facts = `${counted(frames, 'frame')} matched${untimed > 0 ? `, ${formatCount(untimed)} of them without a time on both sides` : ''}; unmatched: ${formatCount(unmatched.base)} of the base, ${formatCount(unmatched.new)} of the new side. Runs: ${runs.base} and ${runs.new}${scope.change.paired ? ', judged as pairs' : ''}.`;
  const folded = foldedWords(scope, aggregate);
  return {
    title: `${baseName === name ? '' : `${baseName} against `}${scopeTitle(scope)}: ${verdictWord(scope)}`,
    panels: [
      { lead: summaryOf(scope, aggregate) },
      { notes: [facts] },
      runsTable(scope),
      randomStallsTable(scope),
      ...(chart ? [{ notes: [`The charts show ${scope.timeMetric}${folded}.`] }, chart] : []),
      causeTable(scope),
      changedFunctionsTable(scope.functions),
      statsTable(scope, aggregate),
      remarksPanel([
        ...Object.entries(scope.unavailable).map(([metric, reason]) => [metric, `not compared: ${reason}`]),
        ...Object.entries(scope.estimates).map(([metric, reason]) => [metric, `~ an estimate, ${reason}`]),
      ]),
      slowestTable(scope, aggregate),
      ...focusPanels(scope),
      whatIfTable(scope.whatIf, lostNsOf(scope) > 0, isForPage),
      correlationTable("Whose difference goes with the time's (Pearson's r)", scope.correlations),
    ],
  };
}

function overviewTable(scopes: ScopeComparison[]): Table {
  const rows = scopes
    .toSorted((a, b) => lostNsOf(b) - lostNsOf(a))
    .map((scope) => [
      scopeTitle(scope),
      verdictWord(scope),
      figure(scope.frames, formatCount),
      figure(scope.change.estimate, formatChange),
      figure(hasTimes(scope) ? lostNsOf(scope) : null, formatTime),
    ]);
  return { header: ['scope', 'verdict', 'frames', 'change', 'time lost'], rows, textColumns: 2 };
}

function pageSections(
  { scopes, aggregate }: Comparison,
  recordings: Sides<Recording>,
  options: FoldOptions,
): Section[] {
  const detailed = detailedScopes(scopes, lostNsOf);
  const [pairs, threadNames] = [pairScopes(recordings), mapSides(recordings, threadNamesOf)];
  const pairOf = ({ name, device }: ScopeComparison): ScopePair =>
    pairs.filter((pair) => pair.new.name === name && pair.new.device === device)[0];
  const drawn = drawCharts(
    [recordings.base, recordings.new],
    detailed.filter(hasTimes),
    (scope) => [pairOf(scope).base, pairOf(scope).new],
    ({ metrics }) => Object.keys(metrics).length,
    (scope, [base, next]) => charts(pairFrames({ base, new: next }, threadNames, options), pairOf(scope), scope),
  );
  return [
    ...overviewSections(scopes.length, 'that lost most time', () => overviewTable(scopes)),
    ...detailed.map((scope) => scopeSection(scope, aggregate, true, drawn.get(scope))),
  ];
}

/** What holds for all scopes. */
export function openingPanels({ window, together }: Comparison): Panel[] {
  return [{ verbatim: windowLines(window) }, ...(together ? [{ lead: TOGETHER_NOTE }] : [])];
}

/** With the recordings it is for the page, and has charts. `options` are those that the comparison was made with. */
export function compareDocument(
  comparison: Comparison,
  recordings?: Sides<Recording>,
  options: FoldOptions = {},
): Section[] {
  const scopes = recordings
    ? pageSections(comparison, recordings, options)
    : comparison.scopes.map((scope) => scopeSection(scope, comparison.aggregate, false));
  return [{ panels: openingPanels(comparison) }, ...scopes];
}
