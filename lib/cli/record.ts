import type { Command } from 'commander';
import type { Counting } from '../protocol/record-request.js';
import { ProgramFailure } from '../tools/launch/program-failure.js';
import { addEventOptions, addStackOptions, examples, runsOption, type StackFlags, stacksOf } from './arguments.js';
import { say } from './print.js';

interface Options extends Omit<Counting, 'stacks'>, StackFlags {
  output: string;
  runs: number;
}

async function record(command: string[], { output, runs, ...counting }: Options): Promise<void> {
  const { RecordingFolder } = await import('../tools/launch/recording-folder.js');
  const recordings = new RecordingFolder(output, { ...counting, stacks: stacksOf(counting) });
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
  say(`recorded into ${output}`);
}

export function addRecord(program: Command): void {
  const command = program
    .command('record')
    .summary('run a program and record its frames')
    .description(
      'Run a program that imports framescope, and record all its threads and child processes. With more events than counters, a run takes one pass of the command for each group of events.',
    )
    .usage('-o DIR [options] -- CMD...')
    .argument('<command...>', 'the program and its arguments')
    .requiredOption('-o, --output <dir>', 'the folder to record into')
    .addOption(runsOption(1))
    .passThroughOptions()
    .addHelpText(
      'after',
      examples(
        'record -o rec --stacks -- node decode.js clip.ivf',
        'record -o rec --runs 5 -- node decode.js clip.ivf',
      ),
    )
    .action(record);
  addEventOptions(addStackOptions(command));
}
