import { InvalidArgumentError, Option } from 'commander';
import { invalid } from '../base/checks.js';

export function wholeNumber(min: number, max: number): (text: string) => number {
  return (text) => {
    if (!/^\d+$/.test(text) || Number(text) < min || Number(text) > max)
      throw new InvalidArgumentError(`Give a whole number from ${min} to ${max}.`);
    return Number(text);
  };
}

export function runsOption(byDefault: number): Option {
  return new Option('--runs <n>', 'how many times to run the command')
    .argParser(wholeNumber(1, 10_000))
    .default(byDefault);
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
