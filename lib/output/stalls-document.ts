import { isMidRun } from '../analysis/paths/stalls.js';
import type { Report } from '../analysis/results/report-shape.js';
import { formatTime } from '../base/numbers.js';
import { figure, type Section } from './document.js';
import { mainFunction } from './function-tables.js';
import { threadNamer } from './shared-tables.js';

/** Without `isAll`, lists only the stalls that came after startup and kept something waiting. */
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
