import type { Command } from 'commander';
import { examples } from './arguments.js';
import { addPresentOptions, present, type PresentOptions } from './present.js';
import { addReadingOptions, read, type ReadingOptions, RECORDING_HELP } from './reading.js';

async function report(path: string, options: PresentOptions & ReadingOptions): Promise<void> {
  const [{ makeReport }, { reportDocument }] = await Promise.all([
    import('../analysis/report.js'),
    import('../output/report-document.js'),
  ]);
  const recording = await read(path, options);
  const result = makeReport(recording);
  await present(
    `framescope report: ${path}`,
    result,
    (isForPage) => reportDocument(result, isForPage ? recording : undefined),
    options,
  );
}

export function addReport(program: Command): void {
  const command = program
    .command('report')
    .summary("show each scope's times, counters and slowest frames")
    .description(
      'Show the statistics of time and of each counter for every scope, its slowest frames, and why any counter is missing.',
    )
    .argument('<recording>', RECORDING_HELP)
    .addHelpText('after', examples('report rec', 'report frames.csv --html report.html'))
    .action(report);
  addReadingOptions(addPresentOptions(command));
}
