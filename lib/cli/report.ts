import type { Command } from 'commander';
import { makeReport } from '../analysis/report.js';
import { reportText } from '../output/report-text.js';
import { openRecording } from '../recording/open.js';
import { examples } from './arguments.js';
import { printJson, printLines, printWarnings } from './print.js';

function report(path: string, options: { json?: boolean }): void {
  const result = makeReport(openRecording(path));
  if (options.json) printJson(result);
  else printLines(reportText(result));
  printWarnings(result.warnings);
}

export function addReport(program: Command): void {
  program
    .command('report')
    .summary("show each scope's times, counters and slowest frames")
    .description(
      'Show the statistics of time and of each counter for every scope, its slowest frames, and why any counter is missing.',
    )
    .argument('<recording>', 'a capture file, or a folder of them')
    .option('--json', 'print JSON, with times in nanoseconds')
    .addHelpText('after', examples('report rec'))
    .action(report);
}
