// The parts of a report that say what the CPU time was for.
import type { Report } from '../analysis/results/report-shape.js';
import { leadingWork, type Work, workTitle } from '../analysis/whole-run/work.js';
import { sumBy } from '../base/collections.js';
import { formatPercent, formatTime } from '../base/numbers.js';
import { figure, cutRows, type Section } from './document.js';
import { runsIn } from './shared-tables.js';

const percent = (share: number): number => Math.round(100 * share);

const phaseWords = ({ phases = {}, cpuNs }: Work): string =>
  Object.entries(phases)
    .map(([phase, ns]) => `${phase} ${percent(ns / cpuNs)}%`)
    .join(', ');

export const REST_OF_WORK = 'all else';

export interface WorkShare extends Pick<Work, 'name' | 'kind' | 'share'> {
  /** `nlmeans in ffmpeg 85%` */
  words: string;
}

/** The leading components, and then the rest as one. */
export function workShares({ work, stacks }: Report): WorkShare[] {
  const shown = leadingWork(work, stacks !== undefined);
  const rest = 1 - sumBy(shown, ({ share }) => share);
  const shares = shown.map((each): WorkShare => ({
    ...each,
    words: `${workTitle(each, work)} ${percent(each.share)}%`,
  }));
  return shown.length > 0 && percent(rest) > 0
    ? [...shares, { name: REST_OF_WORK, kind: 'other', share: rest, words: `${REST_OF_WORK} ${percent(rest)}%` }]
    : shares;
}

/** `CPU: nlmeans in ffmpeg 85% · your code 4% · all else 11%` */
export function workLine(report: Report): string[] {
  const shares = workShares(report);
  return shares.length === 0 ? [] : [`CPU: ${shares.map(({ words }) => words).join(' · ')}`];
}

export function workSection(report: Report, most: number): Section {
  const { work, stacks } = report;
  if (!stacks) return { panels: [] };
  const hasPhases = work.some(({ phases }) => phases);
  const rows = work.map((each) => [
    workTitle(each, work),
    figure(each.cpuNs, formatTime),
    figure(each.share, formatPercent),
    ...(hasPhases ? [phaseWords(each)] : []),
  ]);
  const isByName = stacks.threads.perf === 0 && work.some(({ program }) => program !== undefined);
  const notes = isByName ? ["Only perf_event_open can sample a child, so its time goes by its threads' names."] : [];
  return {
    title: `CPU time by component${runsIn(report) > 1 ? ', in the mean run' : ''}`,
    panels: [
      {
        header: ['', 'CPU time', 'share', ...(hasPhases ? ['of which'] : [])],
        rows,
        brief: cutRows(rows, most, 'component'),
      },
      { notes },
    ],
  };
}
