// The parts that a report and a comparison have in common.
import { type Correlation, CORRELATION_PERCENTS, tellingR } from '../analysis/correlation.js';
import type { WhatIf } from '../analysis/what-if.js';
import { groupBy } from '../base/collections.js';
import type { Stats } from '../base/stats.js';
import { type Block, figure, type Figure, type Table } from './document.js';
import { formatCount, formatPercent, formatR, formatTime } from './format.js';

export const SHOWN_STATS = ['total', 'mean', 'std', 'min', 'p50', 'p95', 'p99', 'max'] as const;

export function statsCells(stats: Stats, format: (value: number | null) => string): Figure[] {
  return SHOWN_STATS.map((key) => figure(stats[key], format));
}

export function scopeTitle({ name, device }: { name: string; device?: string }): string {
  return device === undefined ? name : `${name} on ${device}`;
}

/** Each remark once, after all the metrics that it holds for. */
export function remarksBlock(remarks: string[][]): Block {
  return {
    notes: [...groupBy(remarks, ([, remark]) => remark)].map(
      ([remark, named]) => `${named.map(([name]) => name).join(', ')}: ${remark}.`,
    ),
  };
}

/** The gap is shown only where there is one to close. */
export function whatIfTable(all: WhatIf[], hasGap: boolean): Table {
  const toRow = ({
    rankedBy,
    slowestPercent,
    frames,
    speedupPercent,
    savedNs,
    shareOfTotal,
    shareOfGap,
  }: WhatIf): Table['rows'][number] => [
    rankedBy === 'time' ? 'time' : 'difference',
    figure(slowestPercent / 100, formatPercent),
    figure(frames, formatCount),
    figure(speedupPercent / 100, formatPercent),
    figure(savedNs, formatTime),
    figure(shareOfTotal, formatPercent),
    ...(hasGap ? [figure(shareOfGap, formatPercent)] : []),
  ];
  const matters = ({ rankedBy, slowestPercent, speedupPercent }: WhatIf): boolean =>
    [1, 10].includes(slowestPercent) && speedupPercent === 50 && (hasGap || rankedBy === 'time');
  return {
    title: 'What if the slowest frames were better',
    header: ['by', 'slowest', 'frames', 'better by', 'saves', 'of the total', ...(hasGap ? ['of the gap'] : [])],
    rows: all.map(toRow),
    brief: all.filter(matters).map(toRow),
  };
}

export function correlationTable(title: string, correlations: Correlation[]): Table {
  return {
    title,
    header: ['', ...CORRELATION_PERCENTS.map((percent) => (percent === 100 ? 'all frames' : `slowest ${percent}%`))],
    rows: [...groupBy(correlations, ({ metric }) => metric)]
      .filter(([, all]) => all.some((each) => tellingR(each) !== null))
      .map(([metric, all]) => [metric, ...all.map((each) => figure(tellingR(each), formatR))]),
  };
}
