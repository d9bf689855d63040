// The parts of a report that say what the CPU time was for.
import type { Report } from '../analysis/results/report-shape.js';
import { type Work, workTitle } from '../analysis/whole-run/work.js';
import { sumBy } from '../base/collections.js';
import { formatPercent, formatTime } from '../base/numbers.js';
import { counted } from '../base/words.js';
import { figure, type Section } from './document.js';

// With less CPU time than this, a share rests on a handful of samples.
const IN_LINE = { most: 4, leastShare: 0.02, leastNs: 500e6 };

const percent = (share: number): number => Math.round(100 * share);

const phaseWords = ({ phases = {}, cpuNs }: Work): string =>
  Object.entries(phases)
    .map(([phase, ns]) => `${phase} ${percent(ns / cpuNs)}%`)
    .join(', ');

/** `CPU: nlmeans in ffmpeg 85% · your code 4% · all else 11%` */
export function workLine({ work, stacks }: Report): string[] {
  const shown = work
    .filter(({ kind, share }) => kind !== 'other' && share >= IN_LINE.leastShare)
    .slice(0, IN_LINE.most);
  if (!stacks || shown.length === 0 || sumBy(work, ({ cpuNs }) => cpuNs) < IN_LINE.leastNs) return [];
  const rest = percent(1 - sumBy(shown, ({ share }) => share));
  const parts = shown.map((each) => `${workTitle(each, work)} ${percent(each.share)}%`);
  return [`CPU: ${[...parts, ...(rest > 0 ? [`all else ${rest}%`] : [])].join(' · ')}`];
}

export function workSection({ work, stacks }: Report, most: number): Section {
  if (!stacks) return { panels: [] };
  const hasPhases = work.some(({ phases }) => phases);
  const rows = work.map((each) => [
    workTitle(each, work),
    figure(each.cpuNs, formatTime),
    figure(each.share, formatPercent),
    ...(hasPhases ? [phaseWords(each)] : []),
  ]);
  const more = rows.length > most ? [[`and ${counted(rows.length - most, 'more component')}`]] : [];
  const isByName = stacks.threads.perf === 0 && work.some(({ program }) => program !== undefined);
  const notes = isByName ? ["Only perf_event_open can sample a child, so its time goes by its threads' names."] : [];
  return {
    title: 'CPU time by component',
    panels: [
      {
        header: ['', 'CPU time', 'share', ...(hasPhases ? ['of which'] : [])],
        rows,
        brief: [...rows.slice(0, most), ...more],
      },
      { notes },
    ],
  };
}
