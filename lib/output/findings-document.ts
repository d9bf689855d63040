// The parts of a report that say what went wrong: its findings, journeys and stalls.
import { relative } from 'node:path';
import { quote } from 'shlex';
import { type Late, LEAST_CALLS } from '../analysis/paths/scope-causes.js';
import type { StallReport } from '../analysis/paths/stalls.js';
import type { JourneyReport } from '../analysis/paths/journeys/journey.js';
import type { Report } from '../analysis/results/report.js';
import { sumBy } from '../base/collections.js';
import { formatCount, formatPercent, formatTime } from '../base/numbers.js';
import type { Stats } from '../base/stats.js';
import { counted } from '../base/words.js';
import { type Cell, figure, frameCell, type Panel, type Section } from './document.js';
import { mainFunction } from './function-tables.js';
import { stageLead } from './pipeline-document.js';
import { statsCells } from './shared-tables.js';

const HOT = 0.1;

const isMidRun = ({ keptWaiting, atStartup }: StallReport): boolean => keptWaiting && !atStartup;

/** What a reader must know beside "Nothing stands out". */
function reservationOf({ scopes, journeys, stalls, window }: Report): string {
  const counts = [
    ...scopes.flatMap(({ kind, calls }) => (kind === 'frames' ? calls : [])),
    ...journeys.map(({ frames }) => frames),
  ];
  const late = [...scopes, ...journeys].flatMap((each) => each.late ?? []);
  const [lateCalls, midRun] = [sumBy(late, ({ calls }) => calls), stalls.filter(isMidRun)];
  if (late.length === 0 && counts.every((calls) => calls === 0))
    return window ? ', but the window has no frames to judge' : ', but there are no frames to judge';
  if (late.length === 0 && counts.every((calls) => calls < LEAST_CALLS))
    return ', but there are too few frames to judge without a budget';
  if (lateCalls > 0) return `, apart from ${counted(lateCalls, 'late frame')} at start-up`;
  if (late.length > 0) return ', and no frame was late';
  return midRun.length > 0
    ? `, but the usual work stalls an event loop for up to ${formatTime(midRun[0].elapsed)}. A budget would say which frames are too slow`
    : '';
}

/** A function of the user's own that is hot and does work itself is the likeliest to be called for each frame. */
function howToWrap({ scopes, journeys, stacks, window }: Report): string | undefined {
  if (window || journeys.length > 0 || scopes.some(({ kind }) => kind === 'frames')) return undefined;
  const hot = stacks?.functions.find(
    ({ name, file = '', total }) =>
      total >= HOT && /^(?!anonymous$)[\w$]+$/.test(name) && /^(?!.*\/node_modules\/)\//.test(file),
  );
  const example = hot?.file === undefined ? './filter.js#denoise' : `${pathFromHere(hot.file)}#${hot.name}`;
  return `No frame was seen. To get causes, name the function that handles one frame, as in framescope run --wrap ${quote(example)}, or wrap its calls in a scope from frames().`;
}

function pathFromHere(file: string): string {
  const near = relative('.', file);
  return near.startsWith('..') ? file : `./${near}`;
}

/** What there is to say beside the findings, or in their place. */
export function findingLeads(report: Report): Panel[] {
  const limit = stageLead(report);
  const calm =
    report.findings.length === 0 &&
    !(limit && report.scopes.length === 0) &&
    `Nothing stands out${reservationOf(report)}.`;
  const stuck = report.warnings.find(({ code }) => code === 'stuck')?.message;
  const leads = [stuck ?? calm, limit, howToWrap(report)].filter((lead) => typeof lead === 'string');
  return leads.map((lead) => ({ lead }));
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
  const counts = Object.entries({ incomplete, ambiguous }).map(([what, count]) =>
    count > 0 ? `, ${formatCount(count)} ${what}` : '',
  );
  return {
    title: `${journeyTitle(journey)}: ${counted(frames, 'frame')}${lateWords(late)}${counts.join('')}`,
    panels: [
      { header: ['', ...JOURNEY_STATS], rows: [...row('latency', latency), ...rows] },
      {
        title: 'Slowest journeys',
        header: ['frame', 'latency', 'of which', 'where', ...(hasQueues ? ['queued behind'] : [])],
        textColumns: 0,
        rows: slowest.map(({ frame, run, latency: ns, step, waited, stepNs, queuedBehind = '' }) => [
          frameCell(journeyTitle(journey), frame, { run }),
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
