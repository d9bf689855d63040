import { mkdtempSync, rmdirSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import type { Command } from 'commander';
import { attempt, systemCodeOf } from '../base/errors.js';
import { checkIsFree } from '../base/new-file.js';
import { FREQUENCY } from '../protocol/stacks.js';
import { ProgramFailure } from '../tools/launch/program-failure.js';
import { requireProgram } from '../tools/launch/programs.js';
import type { RecordingFolder } from '../tools/launch/recording-folder.js';
import { examples, wrapOption } from './arguments.js';
import { budgetOption } from './judging.js';
import { say } from './print.js';
import { report } from './report.js';

const PAGE = 'report.html';
const INTERRUPTED = 130;
// npm ends at Ctrl-C, while the server that it started is still shutting down.
const STRAGGLERS = { waitMs: 3000, lookMs: 20 };

interface Options {
  output?: string;
  budget?: Record<string, number>;
  wrap?: string[];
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

async function run(command: string[], { output, budget, wrap = [], json }: Options): Promise<void> {
  const [{ RecordingFolder }, { toWrapTarget }] = await Promise.all([
    import('../tools/launch/recording-folder.js'),
    import('../tools/launch/preload.js'),
  ]);
  const auto = { wraps: wrap.map(toWrapTarget), budgetsMs: budget };
  requireProgram(command[0]);
  const folder = output ?? newFolder();
  const recordings = new RecordingFolder(folder, { stacks: { frequency: FREQUENCY.usual }, auto });
  const html = join(folder, PAGE);
  checkIsFree(html);
  say(`recording into ${folder}`);

  const status = await recordings.execute(command, 0, undefined, { stdoutToStderr: json });
  await awaitStragglers(recordings);
  if (recordings.files().length === 0) {
    if (output === undefined) attempt(() => rmdirSync(folder));
    if (status !== 0) throw new ProgramFailure(status, `the command ended with status ${status}. It recorded nothing`);
    throw recordings.emptiness();
  }
  await recordings.saveNames();
  try {
    await report(folder, { budget, json, html, brief: true });
  } catch (error) {
    // The run may have been long, and a budget for a scope that it lacks must not cost its report.
    if (!budget || systemCodeOf(error) !== 'invalid-argument') throw error;
    await report(folder, { json, html, brief: true });
    throw error;
  }
  if (status === 0) return;
  throw new ProgramFailure(
    status,
    status === INTERRUPTED ? 'the command was interrupted' : `the command ended with status ${status}`,
  );
}

export function addRun(program: Command): void {
  program
    .command('run')
    .summary('run an unchanged program, and say which frames were slow and why')
    .description(
      'Record a Node program with stacks, and with the frames of sharp, node-av and WebCodecs, and its child processes. Then print the report, and write its page. Ctrl-C ends a server, and the report follows.',
    )
    .usage('[options] -- CMD...')
    .argument('<command...>', 'the program and its arguments')
    .option('-o, --output <dir>', 'the folder to record into (default: a new one)')
    .addOption(budgetOption())
    .addOption(wrapOption())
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
}
