import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Command, Option } from 'commander';
import type { Comparison } from '../analysis/compare.js';
import { AGGREGATES, type FoldOptions } from '../analysis/fold.js';
import { mapSides, pairRecordings, type Sides } from '../analysis/pairing.js';
import { invalid } from '../base/checks.js';
import { formatChange } from '../output/format.js';
import type { Counting } from '../protocol/record-request.js';
import { addEventOptions, examples, percentage, runsOption, wholeNumber } from './arguments.js';
import { addPresentOptions, present, type PresentOptions } from './present.js';
import { say } from './print.js';
import { startProgress } from './progress.js';
import { addReadingOptions, read, type ReadingOptions, RECORDING_HELP, withScope } from './reading.js';

interface Options extends PresentOptions, ReadingOptions, FoldOptions, Counting {
  exec?: boolean;
  runs: number;
  output?: string;
  scope?: string;
  failAbove?: number;
}

/** The folders of both sides' recordings, or nothing if a command failed. */
async function recordSides(commands: Sides<string>, options: Options): Promise<Sides<string> | undefined> {
  const { Recorder } = await import('../tools/launch/recording-folder.js');
  const folder = options.output ?? mkdtempSync(join(tmpdir(), 'framescope-'));
  if (options.output === undefined) process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
  const recorders = mapSides({ base: 'base', new: 'new' }, (side) => new Recorder(join(folder, side), options));
  const progress = await startProgress(2 * options.runs);
  try {
    for (let step = 0; step < 2 * options.runs; step++) {
      // In the order base, new, new, base, a machine that drifts is no kinder to either side.
      const [side, run] = [(step + 1) & 2 ? 'new' : 'base', step >> 1] as const;
      const onPass = (pass: number): void =>
        progress.update(step, `${side}, run ${run + 1}${pass > 0 ? `, pass ${pass + 1}` : ''}`);
      const status = await recorders[side].recordRun(['/bin/sh', '-c', commands[side]], run, onPass, {
        stdoutToStderr: true,
      });
      if (status === 0) continue;
      progress.stop();
      say(`the ${side} command ended with status ${status}`);
      process.exitCode = status;
      return undefined;
    }
  } finally {
    progress.stop();
  }
  return mapSides(recorders, ({ directory }) => directory);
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
  const misplaced = ['runs', 'output', 'events', 'level', 'groupSize'].some(
    (option) => command.getOptionValueSource(option) === 'cli',
  );
  if (misplaced && !options.exec)
    throw invalid('--runs, --output, --events, --level and --group-size say how to record, so they need --exec.');
  if (options.exec && options.runs < 2 && options.failAbove !== undefined)
    throw invalid('--fail-above could never fail with one run a side. Give --runs 2 or more.');
  const paths = options.exec ? await recordSides({ base, new: next }, options) : { base, new: next };
  if (!paths) return;
  const [{ compare }, { compareDocument }] = await Promise.all([
    import('../analysis/compare.js'),
    import('../output/compare-document.js'),
  ]);
  const recordings = mapSides(
    { base: await read(paths.base, options), new: await read(paths.new, options) },
    (recording) => withScope(recording, options.scope, true),
  );
  const pairings = pairRecordings(recordings, options);
  const result = compare(recordings, pairings);
  await present(
    `framescope compare: ${base} → ${next}`,
    result,
    (isForPage) => compareDocument(result, isForPage ? pairings : undefined),
    options,
  );
  if (options.failAbove !== undefined) failAbove(result, options.failAbove);
}

export function addCompare(program: Command): void {
  const command = program
    .command('compare')
    .summary('compare two implementations frame by frame')
    .description(
      'Match the frames of two sides, and show how much slower the new one is, in which frames, and which counter goes with it.',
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
  addEventOptions(addReadingOptions(addPresentOptions(command)));
}
