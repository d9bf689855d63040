import { DEFAULT_LIMIT } from '../analysis/results/listing.js';
import type { Report } from '../analysis/results/report-shape.js';
import { groupBy, sumBy } from '../base/collections.js';
import { commandLine } from '../base/command-line.js';
import { formatCount, formatTime } from '../base/numbers.js';
import { counted } from '../base/words.js';
import { poolNamer } from '../recording/thread-data.js';
import { answerPanels } from './answer.js';
import { childSection } from './children-document.js';
import { figure, cutRows, type Panel, type Section } from './document.js';
import { openCallSection, stacksSection } from './function-tables.js';
import { journeySection } from './journey-document.js';
import { memorySection } from './memory-document.js';
import { noticeSection } from './notices.js';
import { deviceSection, gaugeSection, stageSection } from './pipeline-document.js';
import { scopeSection, SHOWN_FUNCTIONS } from './scope-document.js';
import { runsIn, threadNamer } from './shared-tables.js';
import { stallSection } from './stalls-document.js';
import { workSection } from './work-document.js';

const SHOWN_THREADS = { brief: 4, all: 12 };

export interface ReportLayout {
  /** Also shows what-if, correlations and the built-in gauges. */
  all?: boolean;
  limit?: number;
}

function footing({ processes }: Report): Section {
  const lines = processes
    .slice(0, 1)
    .flatMap(({ command, cpu, cores, kernel, node }) => [
      commandLine(command),
      `${cpu}, ${counted(cores, 'core')}, Linux ${kernel}, Node ${node}`,
    ]);
  return { panels: [{ verbatim: lines, mayBeCut: true }] };
}

function threadSection(report: Report, most: number): Section {
  const { threads, processes } = report;
  const poolOf = poolNamer(threads.map(({ name }) => name));
  const rows = [
    ...groupBy(
      threads.filter(({ cpuNs }) => cpuNs !== null),
      ({ name, tid, pid }) => (tid === pid ? `${name} (main)` : poolOf(name)),
    ),
  ]
    .map(([name, alike]) => ({ name, alike, cpuNs: sumBy(alike, ({ cpuNs }) => cpuNs ?? 0) }))
    .sort((a, b) => b.cpuNs - a.cpuNs)
    .map(({ name, alike, cpuNs }) => [
      name,
      figure(alike.length, formatCount),
      {
        value: cpuNs,
        text: `${alike.some(({ cpuIsLowerBound }) => cpuIsLowerBound) ? 'at least ' : ''}${formatTime(cpuNs)}`,
      },
    ]);
  const childNs = sumBy(processes, ({ childCpuNs }) => childCpuNs ?? 0);
  const notes =
    childNs > 0 ? [`Child processes used ${formatTime(childNs)}, which their parent's counters leave out.`] : [];
  return {
    title: `CPU time by thread name${runsIn(report) > 1 ? ', in all runs' : ''}`,
    panels: [{ header: ['', 'threads', 'CPU time'], rows, brief: cutRows(rows, most, 'name') }, { notes }],
  };
}

export function closingSections(report: Report, isAll: boolean, heldFlames: Panel[] = []): Section[] {
  const most = SHOWN_THREADS[isAll ? 'all' : 'brief'];
  const threads = isAll || !report.stacks ? [threadSection(report, most)] : [];
  return [
    workSection(report, 2 * most),
    ...threads,
    memorySection(report, most, heldFlames),
    childSection(report, most),
    noticeSection(report.scopes),
    footing(report),
  ];
}

export function reportDocument(report: Report, { all = false, limit = DEFAULT_LIMIT }: ReportLayout): Section[] {
  const layout = { all, limit, nameOfThread: threadNamer(report) };
  return [
    { panels: answerPanels(report) },
    openCallSection(report.openCalls, limit, layout.nameOfThread),
    ...report.journeys.map(journeySection),
    ...report.scopes.map((scope) => scopeSection(scope, layout)),
    stallSection(report, limit, all),
    stageSection(report),
    gaugeSection(report, all),
    deviceSection(report),
    stacksSection(report.stacks, SHOWN_FUNCTIONS[all ? 'all' : 'brief'], all),
    ...closingSections(report, all),
  ];
}
