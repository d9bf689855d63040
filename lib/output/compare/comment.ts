// A comparison as one comment on a pull request: every verdict in a table, and the detail folded away.
import { scopeTitle } from '../../analysis/scopes/call-rows.js';
import type { Comparison } from '../../analysis/compare/compare.js';
import type { Aggregate } from '../../analysis/compare/fold.js';
import type { ScopeComparison } from '../../analysis/compare/scope-comparison.js';
import { groupBy } from '../../base/collections.js';
import { formatPercent } from '../../base/numbers.js';
import { counted } from '../../base/words.js';
import type { Section, Table } from '../document.js';
import { formatChange, formatterOf } from '../format.js';
import { changedFunctionsTable } from '../function-tables.js';
import { shortened } from '../terminal.js';
import { openingPanels } from './document.js';
import { type GateOptions, objectionsTo } from './gate.js';
import { summaryOf } from './summary.js';
import { causeTable, randomStallsTable, runsTable, slowestTable } from './tables.js';
import { byVerdict, figureName, intervalOf, verdictWord } from './verdict-words.js';

const MOST = { listed: 50, detailed: 10, nameWidth: 80 };

const nameOf = (scope: ScopeComparison): string => shortened(scopeTitle(scope), MOST.nameWidth);

function verdictTable(scopes: ScopeComparison[]): Table {
  const rows = scopes.map((scope) => {
    const { judged, change } = scope;
    const [base, next] = [judged.base, judged.new].map(formatterOf(judged.metric));
    const interval = change.low === null ? '-' : intervalOf(scope);
    return [nameOf(scope), verdictWord(scope), figureName(judged), base, next, formatChange(change.estimate), interval];
  });
  const interval = `${formatPercent(scopes[0].change.confidence)} interval`;
  return { header: ['scope', 'verdict', 'of', 'base', 'new', 'change', interval], rows, textColumns: 3 };
}

function detailSection(scope: ScopeComparison, aggregate: Aggregate): Section {
  const folded = [
    causeTable(scope),
    changedFunctionsTable(scope.functions),
    randomStallsTable(scope),
    slowestTable(scope, aggregate),
    runsTable(scope),
  ];
  return {
    title: `${nameOf(scope)}: ${verdictWord(scope)}`,
    panels: [{ lead: summaryOf(scope, aggregate) }, { summary: 'Details', folded }],
  };
}

export function compareComment(comparison: Comparison, gate: GateOptions): Section[] {
  const scopes = comparison.scopes.toSorted(
    (a, b) => byVerdict(a, b) || Math.abs(b.change.estimate ?? 0) - Math.abs(a.change.estimate ?? 0),
  );
  const tally = [...groupBy(scopes, verdictWord)].map(([word, { length }]) => `${length} ${word}`);
  const changed = scopes.filter(({ verdict }) => verdict !== 'same');
  const objections = objectionsTo({ ...comparison, scopes }, gate).sort((a, b) => Number(b.fails) - Number(a.fails));
  const notes = [
    ...objections.slice(0, MOST.detailed).map(({ scope, words }) => `${nameOf(scope)} ${words}`),
    ...(scopes.length > MOST.listed
      ? [`These are the first ${MOST.listed} of ${counted(scopes.length, 'scope')}.`]
      : []),
    ...(changed.length > MOST.detailed ? [`The first ${MOST.detailed} have their details below. --json has all.`] : []),
  ];
  return [
    {
      title: `framescope: ${tally.join(', ')}`,
      panels: [verdictTable(scopes.slice(0, MOST.listed)), { notes }, ...openingPanels(comparison)],
    },
    ...changed.slice(0, MOST.detailed).map((scope) => detailSection(scope, comparison.aggregate)),
  ];
}
