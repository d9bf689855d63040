// The parts of a report about child processes.
import { NODE } from '../analysis/whole-run/children.js';
import type { Report } from '../analysis/results/report.js';
import { isChildStage } from '../analysis/whole-run/stages.js';
import { formatPercent, formatTime } from '../base/numbers.js';
import { counted } from '../base/words.js';
import { commandLine } from './command-line.js';
import { type Cell, figure, type Section } from './document.js';

const COMMAND_WIDTH = 56;

const programOf = (stage: string): string => (stage === NODE ? 'Node' : stage.slice(stage.indexOf(':') + 1));

/** Whether Node or a child sets the pace, if the pipes between them tell. */
export function limitSentence({ bottleneck, tiedStages, stages }: Report): string | undefined {
  const limits = bottleneck === null ? tiedStages : [bottleneck];
  if (limits.length === 0 || !limits.every((name) => name === NODE || isChildStage(name))) return undefined;
  if (bottleneck === null && !limits.includes(NODE))
    return `The limit is ${limits.map(programOf).join(' and ')}, which are about equally busy, and not Node.`;
  if (bottleneck === null)
    return `${limits.map(programOf).join(' and ')} are about equally busy, so none alone is the limit.`;
  const own = stages.find(({ name }) => name === bottleneck);
  if (own)
    return `The limit is ${programOf(own.name)}, and not Node: it ran or had input waiting for ${formatPercent(own.busy)} of its ${formatTime(own.seenNs)}.`;
  const [{ name, busy, seenNs }] = stages.toSorted((a, b) => b.busy * b.seenNs - a.busy * a.seenNs);
  return `The limit is Node, and not ${programOf(name)}, which waited for ${formatPercent(1 - busy)} of its ${formatTime(seenNs)}.`;
}

export function childSection({ children }: Report, most: number): Section {
  const rows = children.map(({ pid, command, cpuNs, cpuIsLowerBound, elapsedNs }): [string, ...Cell[]] => [
    commandLine(command),
    figure(pid, String),
    figure(cpuNs, (ns) => (ns !== null && cpuIsLowerBound ? 'at least ' : '') + formatTime(ns)),
    figure(elapsedNs, formatTime),
  ]);
  const brief = rows
    .slice(0, most)
    .map(([command, ...rest]) => [
      command.length > COMMAND_WIDTH ? `${command.slice(0, COMMAND_WIDTH - 1)}…` : command,
      ...rest,
    ]);
  const more = rows.length > most ? [[`and ${counted(rows.length - most, 'more command')}`]] : [];
  return {
    title: 'Child processes',
    panels: [{ header: ['', 'pid', 'CPU time', 'seen for'], rows, brief: [...brief, ...more] }],
  };
}
