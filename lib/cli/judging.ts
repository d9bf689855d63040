// The options that say what is late, and which scopes make a journey.
import { InvalidArgumentError, Option } from 'commander';
import { messageOf } from '../base/errors.js';
import { checkSteps } from '../protocol/journeys.js';
import { parseBudget } from '../protocol/scope-names.js';

function budget(text: string, earlier: Record<string, number> = {}): Record<string, number> {
  const given = parseBudget(text);
  if (!given) throw new InvalidArgumentError('Give milliseconds above 0, such as 16.7, or decode=16.7 for one scope.');
  return { ...earlier, [given[0]]: given[1] };
}

function steps(text: string): readonly string[] {
  const names = text.split(',').map((name) => name.trim());
  try {
    checkSteps(names, 'A journey');
  } catch (error) {
    throw new InvalidArgumentError(messageOf(error));
  }
  return names;
}

export function budgetOption(): Option {
  return new Option(
    '--budget <[scope=]ms>',
    'a frame that takes longer is late; repeat it for several scopes',
  ).argParser(budget);
}

export function everyOption(): Option {
  return new Option('--every <[scope=]ms>', 'the calls are due at this period; repeat it for several scopes').argParser(
    budget,
  );
}

export function journeyOption(): Option {
  return new Option('--journey <a,b,c>', 'follow each frame through these scopes, by its id').argParser(steps);
}
