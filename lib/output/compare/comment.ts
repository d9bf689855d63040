// A comparison as one comment on a pull request: every verdict in a table, and the detail folded away.
import type { Comparison } from '../../analysis/compare/compare.js';
import type { Aggregate } from '../../analysis/compare/fold.js';
import type { ScopeComparison } from '../../analysis/compare/scope-comparison.js';
import { isMeasured, timeOfWhole } from '../../analysis/compare/whole-comparison.js';
import { groupBy } from '../../base/collections.js';
import { counted } from '../../base/words.js';
import { scopeTitle } from '../../recording/scope-data.js';
import type { Section } from '../document.js';
import { changedFunctionsTable } from '../function-tables.js';
import { shortened } from '../terminal.js';
import { wholeDetails } from './document.js';
import { gateLines } from './gate.js';
import { rankedScopes, remarksOnAll, verdictTable, wholeLead } from './overview.js';
import { summaryOf } from './summary.js';
import { causeTable, randomStallsTable, runsTable, slowestTable } from './tables.js';
import { NAME_WIDTH, verdictWord } from './verdict-words.js';

const MOST = { listed: 50, detailed: 10 };

function detailSection(scope: ScopeComparison, aggregate: Aggregate): Section {
  const folded = [
    causeTable(scope),
    changedFunctionsTable(scope.functions),
    randomStallsTable(scope),
    slowestTable(scope, aggregate),
    runsTable(scope),
  ];
  return {
    title: `${shortened(scopeTitle(scope), NAME_WIDTH)}: ${verdictWord(scope)}`,
    panels: [{ lead: summaryOf(scope, aggregate) }, { summary: 'Details', folded }],
  };
}

function titleOf({ whole, gate }: Comparison, scopes: ScopeComparison[]): string {
  const time = timeOfWhole(whole);
  const tally = [...groupBy(scopes, verdictWord)].map(([word, { length }]) => `${length} ${word}`).join(', ');
  if (!isMeasured(time)) return tally;
  const verdict = time.verdict === 'same' ? 'the same' : verdictWord(time);
  return `the whole run is ${verdict}${gate ? `, and the gate ${gate.passes ? 'passes' : 'fails'}` : ''}`;
}

export function compareComment(comparison: Comparison): Section[] {
  const [scopes, lead] = [rankedScopes(comparison), wholeLead(comparison)];
  const objected = new Set(comparison.gate?.objections.map(({ scope }) => scope));
  // If the whole run has a verdict, a scope that is only noisy gets no details, unless the gate objects to it.
  const changed = scopes.filter(
    (scope) =>
      scope.verdict !== 'same' &&
      (scope.unknownBecause !== 'noise' || lead.length === 0 || objected.has(scopeTitle(scope))),
  );
  const notes = [
    ...gateLines(comparison, MOST.detailed),
    ...(scopes.length > MOST.listed
      ? [`These are the first ${MOST.listed} of ${counted(scopes.length, 'scope')}.`]
      : []),
    ...(changed.length > MOST.detailed ? [`The first ${MOST.detailed} have their details below. --json has all.`] : []),
  ];
  return [
    {
      title: `framescope: ${titleOf(comparison, scopes)}`,
      panels: [
        ...lead,
        verdictTable(comparison, scopes.slice(0, MOST.listed)),
        { notes },
        ...remarksOnAll(comparison),
        ...(lead.length > 0 ? [{ summary: 'Details of the whole run', folded: wholeDetails(comparison) }] : []),
      ],
    },
    ...changed.slice(0, MOST.detailed).map((scope) => detailSection(scope, comparison.aggregate)),
  ];
}
