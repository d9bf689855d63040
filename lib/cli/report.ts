import type { Command } from 'commander';
import type { ReadingOptions } from '../recording/open.js';
import { examples } from './arguments.js';
import { addPresentOptions, layOut, present, type PresentOptions } from './present.js';
import { withReadingBar } from './progress.js';
import { addReadingOptions, addWindowOptions, RECORDING_HELP } from './reading.js';

async function report(path: string, options: PresentOptions & ReadingOptions): Promise<void> {
  const [{ reportRecording }, { reportDocument }] = await Promise.all([
    import('../analysis/from-files.js'),
    import('../output/report-document.js'),
  ]);
  const shown = await withReadingBar(async (onProgress) => {
    const { result, recording } = await reportRecording(path, options, onProgress);
    return { result, ...layOut(options, (isForPage) => reportDocument(result, isForPage ? recording : undefined)) };
  });
  await present({ title: `framescope report: ${path}`, ...shown }, options);
}

export function addReport(program: Command): void {
  const command = program
    .command('report')
    .summary("show each scope's times, counters and slowest frames")
    .description(
      'Show the statistics of time and of each counter for every scope, its slowest frames, and why any counter is missing.',
    )
    .argument('<recording>', RECORDING_HELP)
    .addHelpText('after', examples('report rec', 'report rec --last 30s', 'report frames.csv --html report.html'))
    .action(report);
  addWindowOptions(addReadingOptions(addPresentOptions(command)));
}
