import type { JourneyReport } from '../analysis/paths/journeys/journey.js';
import { formatCount, formatTime } from '../base/numbers.js';
import type { Stats } from '../base/stats.js';
import { counted } from '../base/words.js';
import { type Cell, figure, frameCell, type Section } from './document.js';
import { lateWords, shortLabel, statsCells } from './shared-tables.js';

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
