// The parts of a report about child processes.
import type { Report } from '../analysis/results/report-shape.js';
import { formatTime } from '../base/numbers.js';
import { commandLine } from '../base/command-line.js';
import { type Cell, figure, cutRows, type Section } from './document.js';
import { shortened } from './terminal.js';

const COMMAND_WIDTH = 56;

export function childSection({ children }: Report, most: number): Section {
  const hasSpeed = children.some(({ speed }) => speed !== undefined);
  const rows = children.map(({ pid, command, cpuNs, cpuIsLowerBound, elapsedNs, speed }): [string, ...Cell[]] => [
    commandLine(command),
    figure(pid, String),
    figure(cpuNs, (ns) => (ns !== null && cpuIsLowerBound ? 'at least ' : '') + formatTime(ns)),
    figure(elapsedNs, formatTime),
    ...(hasSpeed ? [speed === undefined ? '' : { value: speed, text: `${speed}×` }] : []),
  ]);
  const brief = cutRows(rows, most, 'command').map(([command, ...rest]) => [
    shortened(command, COMMAND_WIDTH),
    ...rest,
  ]);
  return {
    title: 'Child processes',
    panels: [
      {
        header: ['', 'pid', 'CPU time', 'seen for', ...(hasSpeed ? ['speed'] : [])],
        rows,
        brief,
      },
    ],
  };
}
