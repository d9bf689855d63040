// The parts of a report that say what went wrong: its findings, journeys and stalls.
import type { Late } from '../analysis/causes/scope-causes.js';
import type { JourneyReport } from '../analysis/journeys/journey.js';
import type { Report } from '../analysis/report.js';
import { sumBy } from '../base/collections.js';
import { formatCount, formatPercent, formatTime } from '../base/numbers.js';
import type { Stats } from '../base/stats.js';
import { counted } from '../base/words.js';
import { type Cell, figure, type Section } from './document.js';
import { statsCells } from './shared-tables.js';

export function findingSection({ findings, scopes, journeys }: Report): Section {
  if (findings.length > 0) return { panels: [{ ranked: findings.map(({ message }) => message) }] };
  const frames = scopes.filter(({ kind, calls }) => kind === 'frames' && calls > 0);
  const late = [...scopes, ...journeys].flatMap((each) => each.late ?? []);
  const lateCalls = sumBy(late, ({ calls }) => calls);
  if (frames.length + journeys.length + late.length === 0)
    return {
      panels: [
        { lead: 'Nothing stands out, but there are no frames to judge. Declare a scope with frames() to get causes.' },
      ],
    };
  const ofBudgets =
    lateCalls > 0
      ? `, apart from ${counted(lateCalls, 'late frame')} at start-up`
      : late.length > 0
        ? ', and no frame was late'
        : '';
  return { panels: [{ lead: `Nothing stands out${ofBudgets}.` }] };
}

/** `, 31 late (12.9%) against 20.0 ms` */
export function lateWords(late: Late | undefined): string {
  return late
    ? `, ${formatCount(late.calls)} late (${formatPercent(late.share)}) against ${formatTime(late.budgetNs)}`
    : '';
}

const JOURNEY_STATS = ['mean', 'min', 'p50', 'p95', 'p99', 'max'] as const;

export function journeySection(journey: JourneyReport): Section {
  const { name, frames, incomplete, ambiguous, latency, late, steps, slowest } = journey;
  const row = (label: string, stats: Stats | null): Cell[][] =>
    stats ? [[label, ...statsCells(stats, formatTime, JOURNEY_STATS)]] : [];
  const rows = steps.flatMap((step, index) => [
    ...(index > 0 && step.wait?.max ? row(`before ${step.name}`, step.wait) : []),
    ...(step.elapsed?.max ? row(`in ${step.name}`, step.elapsed) : []),
  ]);
  const hasQueues = slowest.some(({ queuedBehind }) => queuedBehind !== undefined);
  const counts = Object.entries({ incomplete, ambiguous }).map(([what, count]) =>
    count > 0 ? `, ${formatCount(count)} ${what}` : '',
  );
  return {
    title: `Journey ${name}: ${counted(frames, 'frame')}${lateWords(late)}${counts.join('')}`,
    panels: [
      { header: ['', ...JOURNEY_STATS], rows: [...row('latency', latency), ...rows] },
      {
        title: 'Slowest journeys',
        header: ['frame', 'latency', 'of which', 'where', ...(hasQueues ? ['queued behind'] : [])],
        textColumns: 0,
        rows: slowest.map(({ frame, latency: ns, step, waited, stepNs, queuedBehind = '' }) => [
          String(frame),
          figure(ns, formatTime),
          figure(stepNs, formatTime),
          `${waited ? 'before' : 'in'} ${step}`,
          ...(hasQueues ? [String(queuedBehind)] : []),
        ]),
      },
    ],
  };
}

/** Unless all are wanted, only those that kept something waiting once the program was under way. */
export function stallSection({ stalls }: Report, limit: number, isAll: boolean): Section {
  const rows = stalls
    .filter(({ keptWaiting, atStartup }) => isAll || (keptWaiting && !atStartup))
    .map(({ thread, start, elapsed, cause }) => [
      thread,
      figure(start, formatTime),
      figure(elapsed, formatTime),
      cause,
    ]);
  return {
    title: 'Longest stalls of an event loop',
    panels: [{ header: ['thread', 'start', 'elapsed', 'cause'], rows, brief: rows.slice(0, limit), textColumns: 0 }],
  };
}
