// What every output of a comparison opens with: the whole run's verdict, and a table of all verdicts.
import type { Comparison } from '../../analysis/compare/compare.js';
import type { ScopeComparison } from '../../analysis/compare/scope-comparison.js';
import { isMeasured, timeOfWhole } from '../../analysis/compare/whole-comparison.js';
import { formatPercent, formatTime } from '../../base/numbers.js';
import { scopeTitle } from '../../recording/scope-data.js';
import { labelOf } from '../../symbols/functions.js';
import type { Panel, Table } from '../document.js';
import { formatChange } from '../format.js';
import { windowLines } from '../shared-tables.js';
import { shortened } from '../terminal.js';
import {
  byVerdict,
  figureName,
  formatterOfFigure,
  intervalOf,
  NAME_WIDTH,
  notableIn,
  type Subject,
  verdictSentence,
  verdictWord,
} from './verdict-words.js';

const NAMED_FUNCTIONS = 2;

const TOGETHER_NOTE =
  'Both sides ran at once on one CPU. This measures work and not waiting, such as for I/O or locks.';
const STRETCHED_NOTE =
  'An interval that ends at 0% was widened to there, since among so many verdicts chance could explain it. More runs would tell.';
const NO_SCOPES_NOTE = 'No scope was recorded. To see inside the run, give --wrap, or --auto with --stacks.';

/** Failing and slower scopes first, then faster, inconclusive and same. Ties go to the larger change in time. */
export function rankedScopes({ scopes }: Comparison): ScopeComparison[] {
  const movedNs = ({ totalNs }: ScopeComparison): number => Math.abs(totalNs.new - totalNs.base);
  return scopes.toSorted((a, b) => byVerdict(a, b) || movedNs(b) - movedNs(a));
}

function whichFunctions({ whole: { cpu }, functions = [] }: Comparison): string[] {
  if (cpu.verdict !== 'slower' && cpu.verdict !== 'faster') return [];
  const gapNs = (cpu.judged.new ?? 0) - (cpu.judged.base ?? 0);
  return notableIn(functions, gapNs)
    .slice(0, NAMED_FUNCTIONS)
    .map(
      (each) => `${labelOf(each)} takes about ${formatTime(Math.abs(each.diff))} ${gapNs > 0 ? 'more' : 'less'} a run.`,
    );
}

export function wholeSummary(comparison: Comparison): string {
  const { whole, together } = comparison;
  const time = timeOfWhole(whole);
  const others = [
    [whole.cpu, 'CPU time'],
    [whole.memory, 'peak memory'],
  ] as const;
  const changes = others.flatMap(([figure, name]) => {
    const { verdict, change } = figure;
    if (figure === time || (verdict !== 'slower' && verdict !== 'faster')) return [];
    return `Its ${name} is ${formatPercent(Math.abs(change.estimate ?? 0))} ${verdict === 'slower' ? 'higher' : 'lower'}.`;
  });
  return [verdictSentence(time, { name: 'whole run', together }), ...changes, ...whichFunctions(comparison)].join(' ');
}

/** Empty where the whole run is not measured. */
export function wholeLead(comparison: Comparison): Panel[] {
  return isMeasured(comparison.whole.cpu) ? [{ lead: wholeSummary(comparison) }] : [];
}

/** A row for each of the whole run's figures, and then one for each of these scopes. */
export function verdictTable({ whole }: Comparison, scopes: ScopeComparison[]): Table {
  const named: [string, Subject][] = [
    ...[whole.elapsed, whole.cpu, whole.memory]
      .filter(isMeasured)
      .map((figure): [string, Subject] => ['whole run', figure]),
    ...scopes.map((scope): [string, Subject] => [shortened(scopeTitle(scope), NAME_WIDTH), scope]),
  ];
  const rows = named.map(([name, subject]) => {
    const { judged, change } = subject;
    const [base, next] = [judged.base, judged.new].map(formatterOfFigure(judged));
    const interval = change.low === null ? '-' : intervalOf(subject);
    return [name, verdictWord(subject), figureName(judged), base, next, formatChange(change.estimate), interval];
  });
  const interval = `${formatPercent(whole.cpu.change.confidence)} interval`;
  return {
    header: ['', 'verdict', 'of', 'base', 'new', 'change', interval],
    rows,
    textColumns: 3,
    spareColumns: ['base', 'new'],
  };
}

/** The notes that apply to all scopes. */
export function remarksOnAll(
  { whole, window, together, scopes, leftOut, functions }: Comparison,
  more: string[] = [],
): Panel[] {
  const isStretched = [whole.elapsed, whole.cpu, whole.memory, ...scopes].some(
    ({ verdict, change: { low, high } }) => verdict === 'unknown' && (low === 0) !== (high === 0),
  );
  const notes = [
    isStretched && STRETCHED_NOTE,
    whole.cpu.reason && `The whole run is not judged: ${whole.cpu.reason}.`,
    together && TOGETHER_NOTE,
    scopes.length + leftOut.length === 0 && !functions && NO_SCOPES_NOTE,
    ...more,
  ];
  return [{ verbatim: windowLines(window) }, { notes: notes.filter((note) => typeof note === 'string') }];
}
