// Stacks as lines of text, which flamegraph.pl and speedscope read.
import { isFirstMention, type NamedProfile, type Samples, stacksIn } from '../analysis/stacks/samples.js';
import { type Stack, type Stacks, weighBy, withAddress } from '../analysis/stacks/stacks.js';
import { groupBy } from '../base/collections.js';
import { labelOf } from '../symbols/functions.js';
import { printable } from './terminal.js';

const cleaned = (name: string): string => printable(name.replaceAll(';', ',').replaceAll(/\s/g, ' '));

/** `unit` is how much of a weight counts as 1. `roots` go in front of every stack. */
export function* foldedLines(stacks: Stacks, unit: number, roots: string[] = []): Generator<string> {
  const lineOf = (stack: Stack): string[] => [
    [...roots, ...withAddress(stack).map((step) => labelOf(step.function) + (step.isGuessed ? ' ~' : ''))]
      .map(cleaned)
      .join(';'),
  ];
  for (const [line, { amount }] of [...weighBy(stacks, lineOf)].sort(([a], [b]) => (a < b ? -1 : 1)))
    yield `${line} ${Math.round(amount / unit)}\n`;
}

function rootsOf({ scope, call }: NamedProfile): string[] {
  if (!scope) return ['(outside frames)'];
  return scope.kind === 'frames' ? [scope.name, call ? `frame ${call.frame}` : '(other frames)'] : [scope.name];
}

/** The weights are in microseconds, and each stack begins with its scope and frame. */
export function* foldedRecording({ profiles }: Samples): Generator<string> {
  for (const alike of groupBy(profiles, (profile) => JSON.stringify(rootsOf(profile))).values())
    yield* foldedLines(stacksIn(alike, isFirstMention), 1000, rootsOf(alike[0]));
}
