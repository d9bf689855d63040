// Says which stage or child holds the rest up.
import { formatPercent, formatTime } from '../../base/numbers.js';
import { type ChildReport, NODE, pipeName } from './children.js';
import { isChildStage, type StageReport } from './stages.js';

interface Pipeline {
  stages: StageReport[];
  children?: ChildReport[];
  bottleneck: string | null;
  tiedStages: string[];
}

const programOf = (stage: string): string => (stage === NODE ? 'Node' : stage.slice(stage.indexOf(':') + 1));

/** Whether Node or a child sets the pace, if the pipes between them tell. */
function limitSentence({ bottleneck, tiedStages, stages, children = [] }: Pipeline): string | undefined {
  const limits = bottleneck === null ? tiedStages : [bottleneck];
  if (limits.length === 0 || !limits.every((name) => name === NODE || isChildStage(name))) return undefined;
  if (bottleneck === null && !limits.includes(NODE))
    return `The limit is ${limits.map(programOf).join(' and ')}, which are about equally busy, and not Node.`;
  if (bottleneck === null)
    return `${limits.map(programOf).join(' and ')} are about equally busy, so none alone is the limit.`;
  const own = stages.find(({ name }) => name === bottleneck);
  if (own)
    return `The limit is ${programOf(own.name)}, and not Node: it ran or had input waiting for ${formatPercent(own.busy)} of its ${formatTime(own.seenNs)}.`;
  const [{ name, busy, blocked, starved, seenNs }] = stages.toSorted((a, b) => b.busy * b.seenNs - a.busy * a.seenNs);
  const pipes = new Set(
    children.flatMap((child) => (child.stage === name && child.blocked ? child.blocked.descriptor : [])),
  );
  const why = blocked > starved && pipes.size === 1 ? `, mostly for Node to read its ${pipeName([...pipes][0])}` : '';
  return `The limit is Node, and not ${programOf(name)}, which waited for ${formatPercent(1 - busy)} of its ${formatTime(seenNs)}${why}.`;
}

export function verdictOf({ bottleneck, tiedStages, stages }: Pipeline): string {
  if (bottleneck !== null) return `The bottleneck is ${bottleneck}.`;
  if (tiedStages.length > 0)
    return `No stage alone is the bottleneck: ${tiedStages.join(' and ')} are about equally busy.`;
  const most = Math.max(...stages.map(({ busy }) => busy));
  return `No stage is the bottleneck: they also wait for something outside them, and none is over ${formatPercent(most)} busy.`;
}

/** What a report opens with, if one stage or child holds the rest up. */
export function stageLead(report: Pipeline): string | undefined {
  return limitSentence(report) ?? (report.bottleneck === null ? undefined : verdictOf(report));
}
