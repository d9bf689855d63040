import type { Command } from 'commander';
import { chosenEventList, type EventChoice } from '../counters/event-list.js';
import { Recorder } from '../profilers/recorder.js';
import { runProgram } from '../profilers/run-program.js';
import { addEventOptions, examples, runsOption } from './arguments.js';
import { say } from './print.js';

interface Options extends EventChoice {
  output: string;
  runs: number;
}

async function record(command: string[], { output, runs, events, level }: Options): Promise<void> {
  chosenEventList({ events, level });
  const recorder = new Recorder(output);
  for (let run = 0; run < runs; run++) {
    if (runs > 1) say(`run ${run + 1} of ${runs}`);
    const status = await runProgram(command, { env: recorder.environment(run, 0, { events, level }) });
    if (status !== 0) {
      say(`the command ended with status ${status}. What it recorded is in ${output}`);
      process.exitCode = status;
      return;
    }
    recorder.checkRecorded(run, 0);
  }
  say(`recorded into ${output}`);
}

export function addRecord(program: Command): void {
  const command = program
    .command('record')
    .summary('run a program and record its frames')
    .description('Run a program that imports framescope, and record all its threads and child processes.')
    .usage('-o DIR [options] -- CMD...')
    .argument('<command...>', 'the program and its arguments')
    .requiredOption('-o, --output <dir>', 'the folder to record into')
    .addOption(runsOption(1))
    .passThroughOptions()
    .addHelpText('after', examples('record -o rec --runs 5 -- node decode.js clip.ivf'))
    .action(record);
  addEventOptions(command);
}
