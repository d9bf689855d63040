// The answer that opens `run`, `report` and the page: summary, limit, findings, CPU time and memory.
import { type Finding, isOfLimit } from '../analysis/findings/finding.js';
import type { Report } from '../analysis/results/report-shape.js';
import type { Summary } from '../analysis/whole-run/summary.js';
import { formatBytes, formatCount, formatTime } from '../base/numbers.js';
import { counted } from '../base/words.js';
import type { Panel, Point } from './document.js';
import { memoryLine } from './memory-document.js';
import { gapNotes } from './notices.js';
import type { Link } from './page/data.js';
import { runsIn, windowLines } from './shared-tables.js';
import { workLine } from './work-document.js';

const NOTABLE_CORES = 0.25;

const tenths = (cores: number): string => cores.toFixed(cores < 0.095 ? 2 : 1);

function coresWords({ used, available, allowed, machine, quota, takenByOthers = 0 }: Summary['cores']): string | false {
  if (used === null || available === null || allowed === null) return false;
  if (quota !== undefined && quota < allowed) return `on ${tenths(used)} of its quota of ${counted(quota, 'core')}`;
  const pinned = machine !== undefined && machine > allowed ? ` (its affinity, out of ${machine})` : '';
  const others = takenByOthers >= NOTABLE_CORES ? `, while other processes took ${tenths(takenByOthers)}` : '';
  return `on ${tenths(used)} of ${counted(allowed, 'core')}${pinned}${others}`;
}

/** `57 images in 3.41 s, 16.7 a second, on 1.0 of 2 cores. Memory peaked at 116 MB.` */
function summaryWords(report: Report): string | false {
  const { elapsed, cores, peakBytes, scope, noun, frames, perSecond, speed } = report.summary;
  if (elapsed === null) return false;
  const name = scope?.slice(scope.lastIndexOf(':') + 1);
  const ofScope = noun || name === 'frame' || name === 'frames' ? '' : ` of ${name}`;
  const made = frames === undefined ? 'It ran for' : `${counted(frames, noun ?? 'frame')}${ofScope} in`;
  const parts = [
    `${made} ${formatTime(elapsed)}`,
    perSecond !== undefined && `${formatCount(perSecond)} a second`,
    speed !== undefined && `${formatCount(Number(speed.toPrecision(2)))}× real time`,
    coresWords(cores),
    runsIn(report) > 1 && `in the mean of ${runsIn(report)} runs`,
  ];
  const memory = peakBytes === null ? '' : ` Memory peaked at ${formatBytes(peakBytes)}.`;
  return `${parts.filter(Boolean).join(', ')}.${memory}`;
}

const pointOf = ({ headline, evidence, advice, command }: Finding): Point => ({ headline, evidence, advice, command });

export interface AnswerLayout {
  /** A line to end with. */
  last?: string;
  linkOf?: (finding: Finding) => Link | undefined;
  /** A panel that replaces the line about CPU time. */
  workPanel?: Panel;
}

export function answerPanels(report: Report, { last, linkOf, workPanel }: AnswerLayout = {}): Panel[] {
  const { summary, limit, findings, remarks, bottleneck, tiedStages } = report;
  const isKnown = limit.kind !== 'unknown' || summary.cpuNs !== null || bottleneck !== null || tiedStages.length > 0;
  const isToldApart = isKnown && !findings.some(isOfLimit);
  const opening = [summaryWords(report), isToldApart && [limit.headline, ...limit.evidence].join(' ')];
  const closing = [...memoryLine(report), ...(last === undefined ? [] : [last])];
  return [
    { verbatim: windowLines(report.window) },
    { notes: gapNotes(report) },
    { lead: opening.filter((line) => line !== false) },
    { ranked: findings.map(pointOf), links: linkOf && findings.map(linkOf) },
    ...(workPanel
      ? [{ lead: remarks }, workPanel, { lead: closing }]
      : [{ lead: [...remarks, ...workLine(report), ...closing] }]),
  ];
}
