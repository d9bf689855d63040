// The parts that a report and a comparison have in common.
import type { Late } from '../analysis/paths/scope-causes.js';
import type { Report } from '../analysis/results/report-shape.js';
import { type Correlation, CORRELATION_PERCENTS, tellingR } from '../analysis/stats/correlation.js';
import type { WhatIf } from '../analysis/stats/what-if.js';
import { groupBy } from '../base/collections.js';
import { formatCount, formatPercent, formatTime } from '../base/numbers.js';
import type { Stats } from '../base/stats.js';
import { type Labels, labelWords } from '../protocol/labels.js';
import { countRuns } from '../recording/tables.js';
import type { Window } from '../recording/window.js';
import { figure, type Figure, type Panel, type Table } from './document.js';
import { formatR } from './format.js';
import { printable, withoutMiddle } from './terminal.js';

const LABEL_WIDTH = 36;

export const SHOWN_STATS = ['total', 'mean', 'std', 'min', 'p50', 'p95', 'p99', 'max'] as const;

export function statsCells(
  stats: Stats,
  format: (value: number | null) => string,
  shown: readonly (typeof SHOWN_STATS)[number][] = SHOWN_STATS,
): Figure[] {
  return shown.map((key) => figure(stats[key], markedIf(key.startsWith('p') && stats.approximate, format)));
}

/** Puts a ~ before a figure that is approximate. */
export function markedIf(isApproximate: boolean | undefined, format: (value: number | null) => string): typeof format {
  return isApproximate ? (value) => (value === null ? '' : '~') + format(value) : format;
}

/** Says which stretch was read, if not all was. */
export function windowLines(window: Window | undefined): string[] {
  if (!window) return [];
  const { lastNs, sinceNs = 0, untilNs } = window;
  if (lastNs !== undefined) return [`Only the last ${lastNs / 1e9} s of each run`];
  return [`Only from ${sinceNs / 1e9} s ${untilNs === undefined ? 'on in' : `to ${untilNs / 1e9} s of`} each run`];
}

/** Prints each remark once, after the names of all the metrics that it applies to. */
export function remarksPanel(remarks: string[][]): Panel {
  return {
    notes: [...groupBy(remarks, ([, remark]) => remark)].map(
      ([remark, named]) => `${named.map(([name]) => name).join(', ')}: ${remark}.`,
    ),
  };
}

/** The column for the gap between the sides is shown only if there is a gap to close. */
export function whatIfTable(all: WhatIf[], hasGap: boolean, isForPage: boolean): Table {
  const toRow = ({
    rankedBy,
    slowestPercent,
    frames,
    speedupPercent,
    savedNs,
    shareOfTotal,
    shareOfGap,
    approximate,
  }: WhatIf): Table['rows'][number] => [
    rankedBy === 'time' ? 'time' : 'difference',
    figure(slowestPercent / 100, formatPercent),
    figure(frames, formatCount),
    figure(speedupPercent / 100, formatPercent),
    figure(savedNs, markedIf(approximate, formatTime)),
    figure(shareOfTotal, markedIf(approximate, formatPercent)),
    ...(hasGap ? [figure(shareOfGap, markedIf(approximate, formatPercent))] : []),
  ];
  const matters = ({ rankedBy, slowestPercent, speedupPercent }: WhatIf): boolean =>
    [1, 10].includes(slowestPercent) && speedupPercent === 50 && (hasGap || rankedBy === 'time');
  return {
    title: 'What if the slowest frames were better',
    header: ['by', 'slowest', 'frames', 'better by', 'saves', 'of the total', ...(hasGap ? ['of the gap'] : [])],
    rows: (isForPage ? all : all.filter(matters)).map(toRow),
  };
}

export function correlationTable(title: string, correlations: Correlation[]): Table {
  return {
    title,
    header: ['', ...CORRELATION_PERCENTS.map((percent) => (percent === 100 ? 'all frames' : `slowest ${percent}%`))],
    rows: [...groupBy(correlations, ({ metric }) => metric)]
      .filter(([, all]) => all.some((each) => tellingR(each) !== null))
      .map(([metric, all]) => [
        metric,
        ...all.map((each) => figure(tellingR(each), markedIf(each.approximate, formatR))),
      ]),
  };
}

/** A long label loses the query after a file's name first, and then its middle, since the file's name says most. */
export function shortLabel(labels: Labels): string {
  const text = printable(labelWords(labels));
  const [, named = text] = text.length > LABEL_WIDTH ? (/^(.*\.[a-z]\w{1,3})[?&]/is.exec(text) ?? []) : [];
  return withoutMiddle(named === text ? text : `${named}…`, LABEL_WIDTH);
}

/** JSON calls a thread without a name by its id. People want to know whether it is the main one. */
export function threadNamer({ threads }: Report): (label: string) => string {
  const main = new Set(threads.flatMap(({ tid, pid }) => (tid === pid ? String(tid) : [])));
  return (label) => (main.has(label) ? (main.size > 1 ? `main ${label}` : 'main') : label);
}

/** `, 31 late (12.9%) against 20.0 ms` */
export function lateWords(late: Late | undefined): string {
  return late
    ? `, ${formatCount(late.calls)} late (${formatPercent(late.share)}) against ${formatTime(late.budgetNs)}`
    : '';
}

export const runsIn = ({ threads }: Report): number => countRuns(threads);
