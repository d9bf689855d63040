// The tables of one scope's comparison.
import type { Aggregate } from '../../analysis/compare/fold.js';
import { SIDES } from '../../analysis/compare/pairing.js';
import type { ScopeComparison } from '../../analysis/compare/scope-comparison.js';
import { ELAPSED } from '../../analysis/scopes/passes.js';
import { formatCount, formatTime } from '../../base/numbers.js';
import { type Cause, causeColumn } from '../../protocol/causes.js';
import { scopeTitle } from '../../recording/scope-data.js';
import { figure, frameCell, type Table } from '../document.js';
import { formatChange, formatRatio, formatterOf } from '../format.js';
import { SHOWN_STATS, statsCells } from '../shared-tables.js';
import { foldedWords, hasNotableStalls } from './summary.js';
import { figureName, formatterOfFigure, type Subject } from './verdict-words.js';

const SHOWN = { frames: 10, runs: 10 };

export function causeTable({ causes = {}, estimates }: ScopeComparison): Table {
  const rows = Object.entries(causes)
    .filter(([, totals]) => totals.base + totals.new > 0)
    .sort(([, a], [, b]) => b.diff - a.diff)
    .map(([cause, totals]) => [
      Object.hasOwn(estimates, causeColumn(cause as Cause)) ? `${cause} ~` : cause,
      ...[totals.base, totals.new, totals.diff].map((ns) => figure(ns, formatTime)),
    ]);
  return { title: 'Where the time went, in the mean run', header: ['cause', 'base', 'new', 'diff'], rows };
}

/** Each run's figure, which the verdict rests on. */
export function runsTable({ judged, oddRuns, calls }: Subject): Table {
  const runs = [...new Set(SIDES.flatMap((side) => judged.byRun[side].map(({ run }) => run)))].sort((a, b) => a - b);
  const rows = runs.map((run) => [
    figure(run, formatCount),
    ...SIDES.map((side) => {
      const mark = oddRuns.some((odd) => odd.side === side && odd.run === run) ? '(odd) ' : '';
      const value = judged.byRun[side].find((each) => each.run === run)?.value ?? null;
      return { text: mark + formatterOfFigure(judged)(value), value };
    }),
  ]);
  const title = `Each run's ${calls && judged.statistic === 'total' ? 'total ' : ''}${figureName(judged)}`;
  const brief = rows.length > SHOWN.runs ? [] : rows;
  return { title, header: ['run', ...SIDES], rows: rows.length > 1 ? rows : [], brief, textColumns: 0 };
}

export function randomStallsTable(scope: ScopeComparison): Table {
  const stalls = hasNotableStalls(scope) ? (scope.randomStalls?.longest ?? []) : [];
  const rows = stalls.map(({ side, run, frame, thread, time, usual }) => [
    side,
    figure(run, formatCount),
    frameCell(scopeTitle(scope), frame, { thread }),
    figure(time, formatTime),
    figure(usual, formatTime),
  ]);
  return {
    title: 'Random stalls: calls that were slow in one run, though their frame is not in the others',
    header: ['side', 'run', 'frame', scope.timeMetric, 'in other runs'],
    rows,
    brief: rows.slice(0, SHOWN.frames),
  };
}

export function statsTable(scope: ScopeComparison, aggregate: Aggregate): Table {
  const { metrics, estimates, timeMetric } = scope;
  const shown = Object.entries(metrics).filter(([name]) => name !== ELAPSED || timeMetric === ELAPSED);
  const rows = shown.flatMap(([name, metric]) => {
    const [label, format] = [Object.hasOwn(estimates, name) ? `${name} ~` : name, formatterOf(name)];
    // A sum of ratios means nothing, so the ratio of the totals stands in its place.
    const totalRatio = figure(metric.base.total > 0 ? metric.new.total / metric.base.total : null, formatRatio);
    return [
      ...SIDES.map((side) => [label, side, ...statsCells(metric[side], format), figure(metric.meanStd[side], format)]),
      [label, 'diff', ...statsCells(metric.diff, format), ''],
      ...(metric.ratio ? [[label, 'ratio', totalRatio, ...statsCells(metric.ratio, formatRatio).slice(1), '']] : []),
    ];
  });
  const brief = rows.map(([label, side, ...rest]) => [side === 'base' ? label : '', side, ...rest]);
  return {
    title: `Per frame${foldedWords(scope, aggregate)} ("runs ±" is a frame's mean standard deviation across runs, and "ratio" has each frame's new ÷ base)`,
    header: ['', 'side', ...SHOWN_STATS, 'runs ±'],
    rows,
    brief,
    textColumns: 2,
  };
}

/** Says why the totals of `statsTable` give another change than the verdict, if they do. */
export function whyTotalsDiffer(scope: ScopeComparison, aggregate: Aggregate): string[] {
  const { judged, change, metrics, isOfAllCalls, oddRuns, judgedRuns, runs } = scope;
  if (judged.statistic !== 'total' || change.estimate === null || !Object.hasOwn(metrics, judged.metric)) return [];
  const { base, diff } = metrics[judged.metric];
  const [ofVerdict, ofTotals] = [change.estimate, diff.total / base.total].map(formatChange);
  if (ofVerdict === ofTotals || base.total === 0) return [];
  const isPartial = oddRuns.length > 0 || SIDES.some((side) => judgedRuns[side] < runs[side]);
  const verdict = isOfAllCalls
    ? 'is of all calls, matched or not'
    : `compares the geometric means of ${isPartial ? 'the runs that it kept' : 'the runs'}`;
  const folding = aggregate === 'median' ? ', which leaves out what slows a frame in only a few of its runs' : '';
  const totals = foldedWords(scope, aggregate) ? `each frame's ${aggregate}${folding}` : 'the matched frames';
  return [
    `These totals of ${judged.metric} give ${ofTotals}, and the verdict ${ofVerdict}. The verdict ${verdict}. The totals add up ${totals}.`,
  ];
}

export function slowestTable(scope: ScopeComparison, aggregate: Aggregate): Table {
  const { slowest, judged } = scope;
  const hasThreads = slowest.some(({ thread }) => thread);
  const rows = slowest.map(({ frame, thread, base, new: next, diff, ratio, samplesAt100kHz }) => [
    frameCell(scopeTitle(scope), frame, { thread, figure: [judged.metric, next] }),
    ...(hasThreads ? [thread ?? ''] : []),
    ...[base, next, diff].map((value) => figure(value, formatterOf(judged.metric))),
    figure(ratio, formatRatio),
    figure(samplesAt100kHz, formatCount),
  ]);
  return {
    title: `Slowest frames, by difference${judged.metric === ELAPSED ? '' : ` in ${judged.metric}`}${foldedWords(scope, aggregate)}`,
    header: ['frame', ...(hasThreads ? ['thread'] : []), 'base', 'new', 'diff', 'ratio', 'samples at 100 kHz'],
    rows,
    brief: rows.slice(0, SHOWN.frames),
    textColumns: 0,
  };
}
