import type { Command } from 'commander';
import { KEEP_MEGABYTES, toKeepRequest } from '../protocol/keeping.js';
import type { Counting } from '../protocol/record-request.js';
import { ProgramFailure } from '../tools/launch/program-failure.js';
import {
  addEventOptions,
  addStackOptions,
  autoOption,
  examples,
  runsOption,
  type StackFlags,
  stacksOf,
  wholeNumber,
  wrapOption,
} from './arguments.js';
import { printWarnings, say } from './print.js';
import { duration } from './reading.js';

interface Options extends Omit<Counting, 'stacks' | 'auto' | 'keep'>, StackFlags {
  auto?: boolean;
  wrap?: string[];
  /** In nanoseconds. */
  keep?: number;
  keepMegabytes?: number;
  output: string;
  runs: number;
}

async function record(command: string[], { output, runs, auto, wrap = [], ...counting }: Options): Promise<void> {
  const { RecordingFolder } = await import('../tools/launch/recording-folder.js');
  const { toWrapTarget } = await import('../tools/launch/preload.js');
  const preload = auto ? { wraps: wrap.map(toWrapTarget) } : undefined;
  const keep = toKeepRequest(counting.keep && counting.keep / 1e9, counting.keepMegabytes, [
    '--keep',
    '--keep-megabytes',
  ]);
  const recordings = new RecordingFolder(output, { ...counting, stacks: stacksOf(counting), keep, auto: preload });
  let status = 0;
  for (let run = 0; run < runs && status === 0; run++) {
    status = await recordings.recordRun(command, run, (pass, passes) => {
      if (runs > 1 || passes > 1)
        say(`run ${run + 1} of ${runs}${passes > 1 ? `, pass ${pass + 1} of ${passes}` : ''}`);
    });
  }
  await recordings.saveNames();
  if (status !== 0) {
    const kept = recordings.files().length > 0 ? `What it recorded is in ${output}` : 'It recorded nothing';
    throw new ProgramFailure(status, `the command ended with status ${status}. ${kept}`);
  }
  if (wrap.length > 0) {
    const [{ openCaptures }, { wrapWarnings }] = await Promise.all([
      import('../recording/open-captures.js'),
      import('../analysis/results/wraps.js'),
    ]);
    printWarnings(wrapWarnings(openCaptures(recordings.files())));
  }
  say(`recorded into ${output}`);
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
    .addOption(autoOption())
    .addOption(wrapOption().implies({ auto: true }))
    .option('--keep <duration>', 'keep only this much of the past, such as 10m, and delete what is older', duration)
    .option(
      '--keep-megabytes <n>',
      `the most that --keep takes of the disk, for each process (default: ${KEEP_MEGABYTES.usual})`,
      wholeNumber(KEEP_MEGABYTES.least, KEEP_MEGABYTES.most),
    )
    .addOption(runsOption(1))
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
  addEventOptions(addStackOptions(command));
}
