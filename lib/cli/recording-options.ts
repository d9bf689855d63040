// The options that say how a command is recorded. `run` and `record` have all, and `compare --exec` most.
import { type Command, InvalidArgumentError, Option } from 'commander';
import { KEEP_MEGABYTES, toKeepRequest } from '../protocol/keeping.js';
import { LEVELS } from '../protocol/levels.js';
import type { AutoRequest, Counting } from '../protocol/record-request.js';
import { FREQUENCY } from '../protocol/stacks.js';
import { runsOption, wholeNumber } from './arguments.js';
import { duration } from './reading.js';

/** As commander gives them. */
export interface RecordingFlags extends Pick<Counting, 'events' | 'level' | 'groupSize'> {
  runs: number;
  auto?: boolean;
  wrap?: string[];
  stacks?: boolean;
  frequency?: number;
  allocations?: boolean;
  /** In nanoseconds. */
  keep?: number;
  keepMegabytes?: number;
}

/** Splits at commas, but not at those within `pmu/event=1,umask=2/`. */
function eventList(text: string, earlier: string[] = []): string[] {
  const names = (text.match(/(?:[^,/]|\/[^/]*\/?)+/g) ?? []).map((name) => name.trim()).filter(Boolean);
  if (names.length === 0) throw new InvalidArgumentError('Name at least one event.');
  return [...earlier, ...names];
}

export function recordingOptions(usualRuns = 1): Option[] {
  return [
    new Option('--auto', 'also record requests, addons, pools and child processes, in an unchanged program'),
    new Option(
      '--wrap <module#path>',
      "make each call of this function a frame, as in './filter.js#denoise'; repeat it for several",
    )
      .argParser<string[] | undefined>((text, earlier) => [...new Set([...(earlier ?? []), text])])
      .implies({ auto: true }),
    runsOption(usualRuns),
    new Option('--stacks', "sample every thread's stack, to name the functions in slow frames"),
    new Option('--frequency <hz>', `sample stacks this many times a second (default: ${FREQUENCY.usual})`)
      .argParser(wholeNumber(FREQUENCY.least, FREQUENCY.most))
      .implies({ stacks: true }),
    new Option('--no-allocations', 'with stacks, leave malloc alone and do not say who holds the memory'),
    new Option('--level <level>', "a named set of events, in place of each scope's own")
      .choices(LEVELS)
      .conflicts('events'),
    new Option('--events <a,b>', "the events to count, in place of each scope's own").argParser(eventList),
    new Option('--group-size <n>', 'count at most this many events in one pass (default: as many as fit)').argParser(
      wholeNumber(1, 64),
    ),
  ];
}

/** Adds the recording options, and the two of a rolling capture. */
export function addRecordingOptions(command: Command): Command {
  for (const option of recordingOptions()) command.addOption(option);
  return command
    .option(
      '--keep <duration>',
      'keep only this much of the past, such as 10m, and delete what is older; a run is then one pass',
      duration,
    )
    .option(
      '--keep-megabytes <n>',
      `the most that --keep takes of the disk, for each process (default: ${KEEP_MEGABYTES.usual})`,
      wholeNumber(KEEP_MEGABYTES.least, KEEP_MEGABYTES.most),
    );
}

export async function countingOf(
  flags: RecordingFlags,
  given?: Pick<AutoRequest, 'budgetsMs' | 'everyMs'>,
): Promise<Counting> {
  const { preloadPaths, toWrapTarget } = await import('../tools/launch/preload.js');
  const { events, level, groupSize, wrap = [], frequency = FREQUENCY.usual, allocations = true } = flags;
  return {
    events,
    level,
    groupSize,
    stacks: flags.stacks ? { frequency, allocations } : undefined,
    keep: toKeepRequest(flags.keep && flags.keep / 1e9, flags.keepMegabytes, ['--keep', '--keep-megabytes']),
    auto: flags.auto ? { preload: preloadPaths(), wraps: wrap.map(toWrapTarget), ...given } : undefined,
  };
}
