// A comparison with all its details, scope by scope.
import type { Comparison } from '../../analysis/compare/compare.js';
import type { Aggregate } from '../../analysis/compare/fold.js';
import type { ScopeComparison } from '../../analysis/compare/scope-comparison.js';
import { isMeasured } from '../../analysis/compare/whole-comparison.js';
import { sumBy } from '../../base/collections.js';
import { formatCount } from '../../base/numbers.js';
import { counted } from '../../base/words.js';
import { scopeTitle } from '../../recording/scope-data.js';
import type { Panel, Section } from '../document.js';
import { changedFunctionsTable } from '../function-tables.js';
import { correlationTable, remarksPanel, whatIfTable } from '../shared-tables.js';
import { focusArguments } from './focus-hint.js';
import { remarksOnAll, verdictTable, wholeLead } from './overview.js';
import { summaryOf } from './summary.js';
import { causeTable, randomStallsTable, runsTable, slowestTable, statsTable, whyTotalsDiffer } from './tables.js';
import { verdictWord } from './verdict-words.js';

export const hasTimes = ({ metrics, timeMetric }: ScopeComparison): boolean => Object.hasOwn(metrics, timeMetric);

function focusPanels(scope: ScopeComparison): Panel[] {
  const { slowest } = scope;
  const given = focusArguments(scope, slowest);
  if (given === undefined) return [];
  const samples = counted(
    sumBy(slowest, ({ samplesAt100kHz }) => samplesAt100kHz),
    'sample',
  );
  return [
    { notes: [`To profile these ${slowest.length} (${samples} at 100 kHz), give framescope focus:`] },
    { verbatim: [given] },
  ];
}

export function scopeSection(
  scope: ScopeComparison,
  aggregate: Aggregate,
  onPage?: { flames: Panel; isToldAbove: boolean },
): Section {
  const { name, baseName, frames, runs, unmatched, metrics } = scope;
  const diff = hasTimes(scope) ? metrics[scope.timeMetric].diff : undefined;
  const untimed = diff ? frames - diff.count : 0;
  const facts = `${counted(frames, 'frame')} matched${untimed > 0 ? `, ${formatCount(untimed)} of them without a time on both sides` : ''}; unmatched: ${formatCount(unmatched.base)} of the base, ${formatCount(unmatched.new)} of the new side. Runs: ${runs.base} and ${runs.new}${scope.change.paired ? ', judged as pairs' : ''}.`;
  const folded = [
    whatIfTable(scope.whatIf, (diff?.total ?? 0) > 0 && scope.verdict !== 'same', onPage !== undefined),
    correlationTable("Whose difference goes with the time's (Pearson's r)", scope.correlations),
  ];
  return {
    title: `${baseName === name ? '' : `${baseName} against `}${scopeTitle(scope)}: ${verdictWord(scope)}`,
    name: scopeTitle(scope),
    panels: [
      ...(onPage?.isToldAbove ? [] : [{ lead: summaryOf(scope, aggregate) }]),
      { notes: [facts] },
      runsTable(scope),
      randomStallsTable(scope),
      causeTable(scope),
      changedFunctionsTable(scope.functions),
      ...(onPage ? [onPage.flames] : []),
      statsTable(scope, aggregate),
      { notes: whyTotalsDiffer(scope, aggregate) },
      remarksPanel([
        ...Object.entries(scope.unavailable).map(([metric, reason]) => [metric, `not compared: ${reason}`]),
        ...Object.entries(scope.estimates).map(([metric, reason]) => [metric, `~ an estimate, ${reason}`]),
      ]),
      slowestTable(scope, aggregate),
      ...focusPanels(scope),
      { summary: 'What-if and correlations', folded },
    ],
  };
}

/** What the whole run's verdicts rest on. */
export const wholeRuns = ({ whole }: Comparison): Panel[] =>
  [whole.elapsed, whole.cpu, whole.memory].filter(isMeasured).map(runsTable);

export function wholeDetails(comparison: Comparison): Panel[] {
  return [changedFunctionsTable(comparison.functions, 'run'), ...wholeRuns(comparison)];
}

export function compareDocument(comparison: Comparison): Section[] {
  return [
    { panels: [...wholeLead(comparison), verdictTable(comparison, comparison.scopes), ...remarksOnAll(comparison)] },
    { title: 'The whole run', panels: wholeDetails(comparison) },
    ...comparison.scopes.map((scope) => scopeSection(scope, comparison.aggregate)),
  ];
}
