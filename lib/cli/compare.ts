import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Command, Option } from 'commander';
import { AGGREGATES } from '../analysis/compare/fold.js';
import type { CompareOptions } from '../analysis/results/from-files.js';
import type { Sides } from '../analysis/compare/pairing.js';
import { checkMetricWhenTogether, STATISTICS } from '../analysis/compare/verdict/judged-metric.js';
import { invalid } from '../base/checks.js';
import { maskShellLine } from '../base/secrets.js';
import { toWindow } from '../recording/window.js';
import { examples, percentage, wholeNumber } from './arguments.js';
import { addPresentOptions, markdownOption, present, type PresentOptions } from './present.js';
import { say } from './print.js';
import { startProgress, withReadingBar } from './progress.js';
import { addReadingOptions, addWindowOptions, RECORDING_HELP } from './reading.js';
import { countingOf, type RecordingFlags, recordingOptions } from './recording-options.js';

// The most reasons and warnings that the one-screen summary shows.
const MOST_REASONS = 2;
const MOST_WARNINGS = 2;

interface Options extends PresentOptions, CompareOptions, RecordingFlags {
  all?: boolean;
  exec?: boolean;
  together?: boolean;
  output?: string;
}

async function recordWithProgress(commands: Sides<string>, options: Options): Promise<Sides<string>> {
  const { recordSides } = await import('../tools/launch/record-sides.js');
  const counting = await countingOf(options);
  const folder = options.output ?? mkdtempSync(join(tmpdir(), 'framescope-'));
  if (options.output === undefined) process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
  const progress = await startProgress(options.together ? options.runs : 2 * options.runs);
  try {
    return await recordSides(
      { ...counting, commands, folder, runs: options.runs, together: options.together },
      progress.update,
    );
  } finally {
    progress.stop();
  }
}

function checkFlags(options: Options, command: Command): void {
  const forExec = ['together', 'output', ...recordingOptions().map((option) => option.attributeName())];
  const misplaced = command.options.find((option) => {
    const name = option.attributeName();
    return forExec.includes(name) && command.getOptionValueSource(name) === 'cli';
  });
  if (misplaced && !options.exec) throw invalid(`${misplaced.long ?? ''} says how to record, so it needs --exec.`);
  if (options.exec && options.runs < 2 && (options.failAbove !== undefined || options.failUnknown))
    throw invalid('With one run a side there is no verdict to fail or pass on. Give --runs 2 or more.');
  // These should fail before the runs rather than after.
  toWindow(options);
  if (options.together) checkMetricWhenTogether(options.metric);
}

async function compareSides(base: string, next: string, options: Options, command: Command): Promise<void> {
  checkFlags(options, command);
  const paths = options.exec ? await recordWithProgress({ base, new: next }, options) : { base, new: next };
  const names = [base, next].map((side) => (options.exec ? maskShellLine(side)[0] : side));
  const [{ compareRecordings }, { compareBrief }, { compareDocument }, { compareComment }, { gateLines }] =
    await Promise.all([
      import('../analysis/results/from-files.js'),
      import('../output/compare/brief.js'),
      import('../output/compare/document.js'),
      import('../output/compare/comment.js'),
      import('../output/compare/gate.js'),
    ]);
  const { result, recordings } = await withReadingBar((onProgress) => compareRecordings(paths, options, onProgress));
  const isBrief = !options.all && !options.json && !options.markdown;
  await present(
    {
      title: `framescope compare: ${names.join(' → ')}`,
      result,
      mostWarnings: isBrief ? MOST_WARNINGS : undefined,
      textOf: () => (options.markdown ? compareComment : options.all ? compareDocument : compareBrief)(result),
      pageOf: async () => (await import('../output/page/compare-page.js')).comparePage(result, recordings, options),
      judge() {
        for (const line of gateLines(result, isBrief ? MOST_REASONS : Infinity)) say(line);
        if (result.gate?.passes === false) process.exitCode = 1;
      },
    },
    options,
  );
}

export function addCompare(program: Command): void {
  const command = program
    .command('compare')
    .summary('compare two builds or settings')
    .description("Say whether the new side's whole run is slower, and which scopes, frames and functions explain that.")
    .argument('<base>', `${RECORDING_HELP}; with --exec, a shell command`)
    .argument('<new>', 'the same for the new side')
    .addOption(new Option('--aggregate <how>', "how a frame's runs are folded").choices(AGGREGATES).default('median'))
    .option('--skip <n>', "leave out each thread's first calls, as warm-up", wholeNumber(0, Number.MAX_SAFE_INTEGER))
    .option('--scope <name>', 'compare only this scope, and let only it fail the build')
    .option('--all', "show every scope's details, and every warning")
    .option('--metric <name>', 'what to judge: a counter or a field (default: elapsed, or CPU work with --together)')
    .addOption(new Option('--statistic <name>', 'what to take of it in each run').choices(STATISTICS).default('total'))
    .option(
      '--fail-above <percent>',
      'exit with 1 if the whole run or a scope is shown to be slower by more, or more calls fail; it is also what "same" must rule out, in place of 5',
      percentage(Infinity),
    )
    .option('--fail-unknown', 'also exit with 1 while such a slowdown is not ruled out')
    .addOption(markdownOption())
    .option('--exec', 'record both sides, interleaving their runs')
    .addOption(
      new Option(
        '--together',
        'run both sides at once on one CPU, and judge their CPU work: for noisy machines',
      ).conflicts('groupSize'),
    )
    .option('-o, --output <dir>', 'with --exec, keep the recordings in DIR/base and DIR/new')
    .addHelpText(
      'after',
      examples(
        'compare old-rec new-rec --html compare.html',
        "compare --exec 'node app.js' 'UV_THREADPOOL_SIZE=8 node app.js'",
        "compare --exec --together 'node old.js' 'node new.js' --fail-above 3 --markdown",
      ),
    )
    .action(compareSides);
  for (const option of recordingOptions(5)) command.addOption(option);
  addWindowOptions(addReadingOptions(addPresentOptions(command)));
}
