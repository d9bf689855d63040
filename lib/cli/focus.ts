import { type Command, Option } from 'commander';
import type { FocusOptions } from '../tools/focus/workflow.js';
import { examples, percentage, runsOption, splitToolArguments, wholeNumber } from './arguments.js';
import { addPresentOptions, present, type PresentOptions } from './present.js';
import { printWarnings, say } from './print.js';
import { addReadingOptions } from './reading.js';

async function focusAction(
  words: string[],
  options: Omit<FocusOptions, 'stdoutToStderr'> & PresentOptions,
): Promise<void> {
  const { focus } = await import('../tools/focus/workflow.js');
  const { title, result, document, pagePath } = await focus(
    ...splitToolArguments(words),
    { ...options, stdoutToStderr: options.json === true },
    { say, warn: printWarnings },
  );
  await present({ title, result, textOf: () => document, pageOf: () => document }, options);
  if (result.calls === 0) process.exitCode = 1;
  else say(`the flame graph is in ${pagePath}, beside the folded stacks and the raw profile`);
}

export function addFocus(program: Command): void {
  const command = program
    .command('focus')
    .summary('profile only the slow frames')
    .description(
      'Run a program under a sampler that is on only inside chosen frames, and show their hottest functions. Other options before -- pass to the tool.',
    )
    .usage('-o DIR (--frames LIST | --slowest PCT --from REC) [options] -- CMD...')
    .argument('<command...>', 'the program and its arguments')
    .requiredOption('-o, --output <dir>', 'the folder for the profile')
    .addOption(new Option('--frames <list>', 'ids and ranges, such as 7,40-44').conflicts(['slowest', 'against']))
    .option(
      '--slowest <percent>',
      'this share of the frames of --from, rounded down, but at least one',
      percentage(100),
    )
    .option('--from <recording>', 'the recording to rank frames in, and to predict the samples from')
    .option('--against <recording>', 'rank frames by their difference from this base')
    .option('--scope <name>', 'the scope whose frames are meant')
    .addOption(
      new Option('--tool <tool>', 'the sampler (default: perf, or builtin where that cannot be used)').choices([
        'perf',
        'nsys',
        'builtin',
      ]),
    )
    .option(
      '--frequency <hz>',
      'samples a second (default: 10000, or the most that the tool allows)',
      wholeNumber(1, 1e6),
    )
    .option('--event <name>', "perf's event to sample on (default: cycles, or cpu-clock without a PMU)")
    .addOption(runsOption(1))
    .option('--no-ordinary', 'leave out the further run that samples ordinary frames for a contrast')
    .option('--versus <dir>', "contrast with the other side's focus, which wrote this folder")
    .allowUnknownOption()
    .addHelpText(
      'after',
      examples(
        'focus -o slow --slowest 1 --from rec -- node decode.js',
        'focus -o slow --frames 7,40-44 --call-graph dwarf -- node decode.js',
      ),
    )
    .action(focusAction);
  addReadingOptions(addPresentOptions(command));
}
