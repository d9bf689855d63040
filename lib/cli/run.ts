import { chmodSync, mkdtempSync, rmdirSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import type { Command } from 'commander';
import { attempt, systemCodeOf } from '../base/errors.js';
import { checkIsFree } from '../base/new-file.js';
import { statusOf } from '../tools/launch/interruption.js';
import { ProgramFailure } from '../tools/launch/program-failure.js';
import { requireProgram } from '../tools/launch/programs.js';
import type { RecordingFolder } from '../tools/launch/recording-folder.js';
import { examples } from './arguments.js';
import { budgetOption, everyOption } from './judging.js';
import { say, sayError } from './print.js';
import { addRecordingOptions, countingOf, type RecordingFlags } from './recording-options.js';
import { report } from './report.js';

const PAGE = 'report.html';
const INTERRUPTED = statusOf('SIGINT');
// npm ends at Ctrl-C, while the server that it started is still shutting down.
const STRAGGLERS = { waitMs: 3000, lookMs: 20 };

interface Options extends RecordingFlags {
  output?: string;
  budget?: Record<string, number>;
  every?: Record<string, number>;
  json?: boolean;
}

/** Here, or among the temporary files where a container's own folder is read-only. */
function newFolder(): string {
  const stem = `framescope-${new Date().toISOString().slice(0, 19).replaceAll(/[-:]/g, '')}`;
  const freeIn = (parent: string): string => mkdtempSync(join(parent, `${stem}-`));
  return attempt(() => freeIn('.')) ?? freeIn(tmpdir());
}

async function awaitStragglers(recordings: RecordingFolder): Promise<void> {
  for (let waitedMs = 0; recordings.runningPids().length > 0; waitedMs += STRAGGLERS.lookMs) {
    if (waitedMs >= STRAGGLERS.waitMs) {
      say(
        `the command has ended, but process ${recordings.runningPids().join(' and ')} of it goes on, and is still recorded`,
      );
      return;
    }
    await delay(STRAGGLERS.lookMs);
  }
}

async function showReport(
  recordings: RecordingFolder,
  { budget, every, json }: Pick<Options, 'budget' | 'every' | 'json'>,
): Promise<void> {
  const html = join(recordings.path, PAGE);
  try {
    await report(recordings.path, { budget, every, json, html, isOneScreen: true });
  } catch (error) {
    // The run may have been long, and a budget for a scope that it lacks must not cost its report.
    if ((budget ?? every) && systemCodeOf(error) === 'invalid-argument') await showReport(recordings, { json });
    // The report is printed by now, and only its page is missing, as on a full disk.
    if (systemCodeOf(error) !== 'output-unwritable') throw error;
    sayError(error);
  } finally {
    // The page shows what a rolling capture holds, which only its owner may read.
    if (recordings.counting.keep) attempt(() => chmodSync(html, 0o600));
  }
}

async function recordAndReport(command: string[], folder: string, options: Options): Promise<void> {
  const [{ RecordingFolder }, { inForeground, Runner }] = await Promise.all([
    import('../tools/launch/recording-folder.js'),
    import('../tools/launch/runner.js'),
  ]);
  const counting = await countingOf(
    { ...options, auto: true, stacks: true },
    { budgetsMs: options.budget, everyMs: options.every },
  );
  const recordings = new RecordingFolder(folder, counting);
  checkIsFree(join(folder, PAGE));
  say(`recording into ${folder}`);

  const launch = inForeground({ stdoutToStderr: options.json, afterExit: () => awaitStragglers(recordings) });
  // A program may not be fit to run twice, so only a flag that chooses events can ask for passes.
  const inPasses = (options.events ?? options.level ?? options.groupSize) !== undefined;
  try {
    await new Runner(command, recordings, { launch, inPasses }).record(options.runs, say);
  } catch (error) {
    const hasFailed = error instanceof ProgramFailure;
    if (recordings.files().length === 0 || !(hasFailed || systemCodeOf(error) === 'recording-empty')) throw error;
    await showReport(recordings, options).catch(sayError);
    throw hasFailed && error.status === INTERRUPTED
      ? new ProgramFailure(INTERRUPTED, 'the command was interrupted')
      : error;
  }
  // The status is the program's, even if the report cannot be printed.
  process.exitCode = 0;
  await showReport(recordings, options);
}

async function run(command: string[], options: Options): Promise<void> {
  requireProgram(command[0]);
  const folder = options.output ?? newFolder();
  try {
    await recordAndReport(command, folder, options);
  } finally {
    // This removes only a folder that has stayed empty.
    if (options.output === undefined) attempt(() => rmdirSync(folder));
  }
}

export function addRun(program: Command): void {
  const command = program
    .command('run')
    .summary('run an unchanged program, and say what makes it slow')
    .description(
      "Record a Node program with stacks, and with its requests, the work of its addons and pools, and its child processes. Then print the answer on one screen, and write the report's page. Ctrl-C ends a server, and the answer follows.",
    )
    .usage('[options] -- CMD...')
    .argument('<command...>', 'the program and its arguments')
    .option('-o, --output <dir>', 'the folder to record into (default: a new one)')
    .addOption(budgetOption())
    .addOption(everyOption())
    .option('--json', "print JSON, and send the program's own output to stderr")
    .passThroughOptions()
    .addHelpText(
      'after',
      examples(
        'run -- node app.js',
        'run --budget 100 -- npm start',
        "run --wrap './filter.js#denoise' -- node app.js",
      ),
    )
    .action(run);
  // These two are always on here. They are taken, so that any line of `record` works with `run`.
  for (const option of addRecordingOptions(command).options)
    if (option.long === '--auto' || option.long === '--stacks') option.hideHelp();
}
