// The parts of a report about its journeys and stalls.
import type { Late } from '../analysis/paths/scope-causes.js';
import { isMidRun } from '../analysis/paths/stalls.js';
import type { JourneyReport } from '../analysis/paths/journeys/journey.js';
import type { Report } from '../analysis/results/report-shape.js';
import { formatCount, formatPercent, formatTime } from '../base/numbers.js';
import type { Stats } from '../base/stats.js';
import { counted } from '../base/words.js';
import { type Cell, figure, frameCell, type Section } from './document.js';
import { mainFunction } from './function-tables.js';
import { shortLabel, statsCells } from './shared-tables.js';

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

const JOURNEY_STATS = ['mean', 'min', 'p50', 'p95', 'p99', 'max'] as const;

export const journeyTitle = ({ name }: JourneyReport): string => `Journey ${name}`;

export function journeySection(journey: JourneyReport): Section {
  const { frames, incomplete, ambiguous, latency, late, steps, slowest } = journey;
  const row = (label: string, stats: Stats | null): Cell[][] =>
    stats ? [[label, ...statsCells(stats, formatTime, JOURNEY_STATS)]] : [];
  const rows = steps.flatMap((step, index) => [
    ...(index > 0 && step.wait?.max ? row(`before ${step.name}`, step.wait) : []),
    ...(step.elapsed?.max ? row(`in ${step.name}`, step.elapsed) : []),
  ]);
  const hasQueues = slowest.some(({ queuedBehind }) => queuedBehind !== undefined);
  const hasLabels = slowest.some(({ labels }) => labels);
  const counts = Object.entries({ incomplete, ambiguous }).map(([what, count]) =>
    count > 0 ? `, ${formatCount(count)} ${what}` : '',
  );
  return {
    title: `${journeyTitle(journey)}: ${counted(frames, 'frame')}${lateWords(late)}${counts.join('')}`,
    panels: [
      { header: ['', ...JOURNEY_STATS], rows: [...row('latency', latency), ...rows] },
      {
        title: 'Slowest journeys',
        header: [
          'frame',
          ...(hasLabels ? ['label'] : []),
          'latency',
          'of which',
          'where',
          ...(hasQueues ? ['queued behind'] : []),
        ],
        textColumns: 0,
        rows: slowest.map(({ frame, labels = {}, run, latency: ns, step, waited, stepNs, queuedBehind = '' }) => [
          frameCell(journeyTitle(journey), frame, { run }),
          ...(hasLabels ? [shortLabel(labels)] : []),
          figure(ns, formatTime),
          figure(stepNs, formatTime),
          `${waited ? 'before' : 'in'} ${step}`,
          ...(hasQueues ? [String(queuedBehind)] : []),
        ]),
      },
    ],
  };
}

/** Without `isAll`, lists only the stalls that came after startup and kept something waiting. */
export function stallSection(report: Report, limit: number, isAll: boolean): Section {
  const nameOf = threadNamer(report);
  const rows = report.stalls
    .filter((stall) => isAll || isMidRun(stall))
    .map(({ thread, start, elapsed, cause, functions }) => [
      nameOf(thread),
      figure(start, formatTime),
      figure(elapsed, formatTime),
      cause,
      ...(report.stacks ? [mainFunction(functions)] : []),
    ]);
  return {
    title: 'Longest stalls of an event loop',
    panels: [
      {
        header: ['thread', 'start', 'elapsed', 'cause', ...(report.stacks ? ['function'] : [])],
        rows,
        brief: rows.slice(0, limit),
        textColumns: 0,
      },
    ],
  };
}
