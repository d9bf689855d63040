import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Command, Option } from 'commander';
import type { Comparison } from '../analysis/compare.js';
import { AGGREGATES } from '../analysis/fold.js';
import type { CompareOptions } from '../analysis/from-files.js';
import type { Sides } from '../analysis/pairing.js';
import { invalid } from '../base/checks.js';
import type { Section } from '../output/document.js';
import { formatChange } from '../output/format.js';
import type { Counting } from '../protocol/record-request.js';
import { toWindow } from '../recording/window.js';
import {
  addEventOptions,
  addStackOptions,
  examples,
  percentage,
  runsOption,
  type StackFlags,
  stacksOf,
  wholeNumber,
} from './arguments.js';
import { addPresentOptions, layOut, present, type PresentOptions } from './present.js';
import { say } from './print.js';
import { startProgress, withReadingBar } from './progress.js';
import { addReadingOptions, addWindowOptions, RECORDING_HELP } from './reading.js';

interface Options extends PresentOptions, CompareOptions, Omit<Counting, 'stacks'>, StackFlags {
  exec?: boolean;
  runs: number;
  output?: string;
  failAbove?: number;
}

async function recordWithProgress(commands: Sides<string>, options: Options): Promise<Sides<string>> {
  const { recordSides } = await import('../tools/launch/record-sides.js');
  const folder = options.output ?? mkdtempSync(join(tmpdir(), 'framescope-'));
  if (options.output === undefined) process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
  const progress = await startProgress(2 * options.runs);
  try {
    return await recordSides({ ...options, stacks: stacksOf(options), commands, folder }, (step, label) =>
      progress.update(step, label),
    );
  } finally {
    progress.stop();
  }
}

function failAbove({ scopes }: Comparison, percent: number): void {
  for (const { name, change } of scopes) {
    if (change.low === null) {
      say(`--fail-above cannot judge ${name}: that takes two whole runs a side`);
    } else if (100 * change.low > percent) {
      say(`${name} is slower by at least ${formatChange(change.low)}, which is above ${percent}%`);
      process.exitCode = 1;
    }
  }
}

async function compareSides(base: string, next: string, options: Options, command: Command): Promise<void> {
  const misplaced = ['runs', 'output', 'events', 'level', 'groupSize', 'stacks', 'frequency'].some(
    (option) => command.getOptionValueSource(option) === 'cli',
  );
  if (misplaced && !options.exec)
    throw invalid(
      '--runs, --output, --events, --level, --group-size, --stacks and --frequency say how to record, so they need --exec.',
    );
  if (options.exec && options.runs < 2 && options.failAbove !== undefined)
    throw invalid('--fail-above could never fail with one run a side. Give --runs 2 or more.');
  // A wrong window should fail before the runs rather than after.
  toWindow(options);
  const paths = options.exec ? await recordWithProgress({ base, new: next }, options) : { base, new: next };
  const [{ compareRecordings }, { compareDocument }] = await Promise.all([
    import('../analysis/from-files.js'),
    import('../output/compare-document.js'),
  ]);
  const shown = await withReadingBar(async (onProgress) => {
    const { result, recordings } = await compareRecordings(paths, options, onProgress);
    const documentOf = (isForPage: boolean): Section[] =>
      compareDocument(result, isForPage ? recordings : undefined, options);
    return { result, ...layOut(options, documentOf) };
  });
  await present({ title: `framescope compare: ${base} → ${next}`, ...shown }, options);
  if (options.failAbove !== undefined) failAbove(shown.result, options.failAbove);
}

export function addCompare(program: Command): void {
  const command = program
    .command('compare')
    .summary('compare two implementations frame by frame')
    .description(
      'Match the frames of two sides, and show how much slower the new one is, in which frames, and where the lost time went.',
    )
    .argument('<base>', `${RECORDING_HELP}; with --exec, a shell command`)
    .argument('<new>', 'the same for the new side')
    .addOption(new Option('--aggregate <how>', "how a frame's runs are folded").choices(AGGREGATES).default('median'))
    .option('--skip <n>', "leave out each thread's first calls, as warm-up", wholeNumber(0, Number.MAX_SAFE_INTEGER))
    .option('--scope <name>', 'compare only this scope')
    .option(
      '--fail-above <percent>',
      'exit with 1 if the whole interval is a slowdown above this',
      percentage(Infinity),
    )
    .option('--exec', 'record both sides, interleaving their runs')
    .addOption(runsOption(5))
    .option('-o, --output <dir>', 'with --exec, keep the recordings in DIR/base and DIR/new')
    .addHelpText(
      'after',
      examples(
        'compare old-rec new-rec --html compare.html',
        "compare --exec 'node old.js' 'node new.js' --runs 10 --fail-above 3",
      ),
    )
    .action(compareSides);
  addEventOptions(addStackOptions(addWindowOptions(addReadingOptions(addPresentOptions(command)))));
}
