import { existsSync } from 'node:fs';
import { constants, getPriority, setPriority } from 'node:os';
import { setTimeout as delay } from 'node:timers/promises';
import type { Command } from 'commander';
import type { Top } from '../analysis/results/top.js';
import { attempt, FramescopeError } from '../base/errors.js';
import { hasSeccompFilter } from '../base/processes.js';
import { filesIn } from '../base/files.js';
import { paragraph } from '../output/terminal.js';
import { RECORDING_EXTENSION, stateFolder } from '../protocol/file-names.js';
import { examples } from './arguments.js';
import { isOutputLost, printJson, printLines } from './print.js';

const [PERIOD_MS, LEAST_REST_MS] = [500, 100];

interface Options {
  once?: boolean;
  json?: boolean;
}

function newestFolder(): string {
  const folder = stateFolder();
  if (existsSync(folder) && filesIn(folder, [RECORDING_EXTENSION]).length > 0) return folder;
  throw new FramescopeError(
    'recording-missing',
    `There is no capture in ${folder}. Name a recording, or start the program with FRAMESCOPE_KEEP=10m and --import framescope/auto.`,
  );
}

async function follower(path: string | undefined): Promise<() => Top> {
  const [{ makeTop }, { openLatest }, { readingOf, withRestarts }, { namerFor }] = await Promise.all([
    import('../analysis/results/top.js'),
    import('../recording/latest.js'),
    import('../recording/open.js'),
    import('../analysis/stacks/naming.js'),
  ]);
  const place = path ?? newestFolder();
  let namer: ReturnType<typeof namerFor> | undefined;
  return () =>
    readingOf(place, () => {
      const latest = openLatest(() => withRestarts(place), path !== undefined);
      try {
        return makeTop(latest, (namer ??= namerFor(latest.recording.sampled)));
      } finally {
        latest.recording.close();
      }
    });
}

async function everyPeriod(step: () => boolean): Promise<void> {
  for (let startMs = performance.now(); !isOutputLost() && step(); startMs = performance.now())
    await delay(Math.max(LEAST_REST_MS, startMs + PERIOD_MS - performance.now()));
}

async function top(path: string | undefined, { once, json }: Options): Promise<void> {
  const [look, { topLines }, { hasScreen, Screen }] = await Promise.all([
    follower(path),
    import('../output/top-screen.js'),
    import('./screen.js'),
  ]);
  // The first look shows a wrong path as an error, and loads the symbols before the clock matters.
  let shown = look();
  if (once && json) printJson(shown);
  else if (once) printLines(topLines(shown));
  if (once) return;
  // On a full machine, the program comes first.
  // A seccomp filter might kill us for asking.
  if (!hasSeccompFilter())
    attempt(() => setPriority(Math.max(getPriority(), constants.priority.PRIORITY_BELOW_NORMAL)));
  if (json || !hasScreen()) {
    await everyPeriod(() => {
      shown = look();
      printLines(json ? [JSON.stringify(shown)] : [...topLines(shown), '']);
      return shown.processes.some(({ state }) => state === 'running');
    });
    return;
  }
  const screen = new Screen();
  // The screen stays after a program ends, to show how it ended, and then any program that takes its place.
  await everyPeriod(() => {
    try {
      shown = look();
      screen.show((height) => topLines(shown, height));
    } catch (error) {
      if (!(error instanceof FramescopeError)) throw error;
      screen.show(() => paragraph(error.message));
    }
    return true;
  });
}

export function addTop(program: Command): void {
  program
    .command('top')
    .summary('follow a running capture')
    .description(
      "Show the last seconds of a running capture: each scope's pace, times and main cause, the stages, the latest slow frames, and the calls that are open for long. It only reads files. Press q to quit.",
    )
    .argument('[recording]', 'a capture, or a folder of them (default: the newest in the state folder)')
    .option('--once', 'print one view, and end')
    .option('--json', 'print JSON, with times in nanoseconds; without --once, a line for each view')
    .addHelpText('after', examples('top', 'top rec', 'top rec --once --json'))
    .action(top);
}
