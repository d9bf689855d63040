// What the commands that read recordings share.
import { type Command, InvalidArgumentError, Option } from 'commander';
import { durationNs } from '../base/duration.js';
import { messageOf } from '../base/errors.js';

export const RECORDING_HELP = 'a capture file, a CSV file, or a folder of either';

export function addReadingOptions(command: Command): Command {
  return command
    .addOption(
      new Option('--decimal <mark>', "a CSV file's decimal mark, where its numbers leave a doubt").choices([
        'point',
        'comma',
      ]),
    )
    .option('--columns <pairs>', "which of a CSV file's columns to read, such as frame=POC,elapsed=frametime:ms");
}

export function duration(text: string): number {
  try {
    return durationNs(text, 'It');
  } catch (error) {
    throw new InvalidArgumentError(messageOf(error));
  }
}

export function addWindowOptions(command: Command): Command {
  return command
    .addOption(
      new Option('--last <duration>', 'only the last stretch of each run, such as 500ms, 30s, 10m or 2h')
        .argParser(duration)
        .conflicts(['since', 'until']),
    )
    .option('--since <duration>', "only the calls that began this long after their run's start, or later", duration)
    .option('--until <duration>', "only the calls that began sooner than this after their run's start", duration);
}
