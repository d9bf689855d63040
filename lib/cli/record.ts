import type { Command } from 'commander';
import { examples } from './arguments.js';
import { printWarnings, say } from './print.js';
import { addRecordingOptions, countingOf, type RecordingFlags } from './recording-options.js';

async function record(command: string[], options: RecordingFlags & { output: string }): Promise<void> {
  const [{ RecordingFolder }, { Runner }] = await Promise.all([
    import('../tools/launch/recording-folder.js'),
    import('../tools/launch/runner.js'),
  ]);
  const recordings = new RecordingFolder(options.output, await countingOf(options));
  await new Runner(command, recordings, { inPasses: true }).record(options.runs, say);
  if (options.wrap) {
    const [{ openCaptures }, { wrapWarnings }] = await Promise.all([
      import('../recording/open-captures.js'),
      import('../analysis/results/wraps.js'),
    ]);
    printWarnings(wrapWarnings(openCaptures(recordings.files())));
  }
  say(`recorded into ${options.output}`);
}

export function addRecord(program: Command): void {
  const command = program
    .command('record')
    .summary('run a program and record its frames')
    .description(
      'Run a program, and record all its threads and child processes. It must import framescope, unless --auto is given. With more events than counters, a run takes one pass of the command for each group of events.',
    )
    .usage('-o DIR [options] -- CMD...')
    .argument('<command...>', 'the program and its arguments')
    .requiredOption('-o, --output <dir>', 'the folder to record into')
    .passThroughOptions()
    .addHelpText(
      'after',
      examples(
        'record -o rec --stacks -- node decode.js clip.ivf',
        'record -o rec --runs 5 -- node decode.js clip.ivf',
        'record -o rec --auto --keep 10m -- node server.js',
      ),
    )
    .action(record);
  addRecordingOptions(command);
}
