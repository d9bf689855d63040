import { type Command, InvalidArgumentError, Option } from 'commander';
import { invalid } from '../base/checks.js';
import { LEVELS } from '../protocol/levels.js';
import { FREQUENCY, type StackRequest } from '../protocol/stacks.js';

export function wholeNumber(min: number, max: number): (text: string) => number {
  return (text) => {
    if (!/^\d+$/.test(text) || Number(text) < min || Number(text) > max)
      throw new InvalidArgumentError(`Give a whole number from ${min} to ${max}.`);
    return Number(text);
  };
}

/** Splits at commas, but not at those within `pmu/event=1,umask=2/`. */
function splitEvents(text: string): string[] {
  return (text.match(/(?:[^,/]|\/[^/]*\/?)+/g) ?? []).map((name) => name.trim()).filter(Boolean);
}

function eventList(text: string, earlier: string[] = []): string[] {
  const names = splitEvents(text);
  if (names.length === 0) throw new InvalidArgumentError('Name at least one event.');
  return [...earlier, ...names];
}

export function runsOption(byDefault: number): Option {
  return new Option('--runs <n>', 'how many times to run the command')
    .argParser(wholeNumber(1, 10_000))
    .default(byDefault);
}

export function addEventOptions(command: Command): Command {
  return command
    .addOption(
      new Option('--level <level>', "a named set of events, in place of each scope's own")
        .choices(LEVELS)
        .conflicts('events'),
    )
    .option('--events <a,b>', "the events to count, in place of each scope's own", eventList)
    .option(
      '--group-size <n>',
      'count at most this many events in one pass (default: as many as fit)',
      wholeNumber(1, 64),
    );
}

/** As commander gives them. */
export interface StackFlags {
  stacks?: boolean;
  frequency?: number;
}

export function addStackOptions(command: Command): Command {
  return command
    .option('--stacks', "sample every thread's stack, to name the functions in slow frames")
    .addOption(
      new Option('--frequency <hz>', `samples a second, which implies --stacks (default: ${FREQUENCY.usual})`)
        .argParser(wholeNumber(FREQUENCY.least, FREQUENCY.most))
        .implies({ stacks: true }),
    );
}

export function stacksOf({ stacks, frequency = FREQUENCY.usual }: StackFlags): StackRequest | undefined {
  return stacks ? { frequency } : undefined;
}

export function autoOption(): Option {
  return new Option('--auto', 'also record sharp, node-av, WebCodecs and child processes, in an unchanged program');
}

export function wrapOption(): Option {
  return new Option(
    '--wrap <module#path>',
    "make each call of this function a frame, as in './filter.js#denoise'; repeat it for several",
  ).argParser<string[] | undefined>((text, earlier) => [...new Set([...(earlier ?? []), text])]);
}

export function examples(...lines: string[]): string {
  return `\nExample${lines.length > 1 ? 's' : ''}:\n${lines.map((line) => `  $ framescope ${line}`).join('\n')}`;
}

export function percentage(max: number): (text: string) => number {
  return (text) => {
    const value = /^(\d+\.?\d*|\.\d+)%?$/.test(text) ? Number.parseFloat(text) : NaN;
    if (!(value <= max))
      throw new InvalidArgumentError(`Give a percentage${max === Infinity ? '' : ` up to ${max}`}, such as 5.`);
    return value;
  };
}

/** The command is what follows `--`. The words before it that we do not know are the tool's. */
export function splitToolArguments(words: string[]): [command: string[], extra: string[]] {
  const command = process.argv.includes('--') ? process.argv.slice(process.argv.indexOf('--') + 1) : [];
  if (command.length === 0) throw invalid('Give the command to run after --.');
  return [command, words.slice(0, -command.length).filter((word) => word !== '--')];
}
