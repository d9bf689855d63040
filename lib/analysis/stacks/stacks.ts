// Sampled call stacks, from whichever sampler, and which functions are hot in them.
import { getOrAdd, sumBy } from '../../base/collections.js';
import type { FunctionPlace, NamedFunction } from '../../symbols/functions.js';
import type { Phase } from '../../symbols/owners/owner.js';

/** Something that the user knows and can change, to which CPU time is counted. */
export interface Component {
  name: string;
  /** The first three are FFmpeg's. A `library` is native code, and a `package` JavaScript or WebAssembly. */
  kind: 'filter' | 'codec' | 'format' | 'library' | 'package' | 'own' | 'runtime' | 'thread' | 'program' | 'other';
  phase?: Phase;
  /** The thread was going to sleep, or waking another. */
  isHandover?: boolean;
}

export interface Step {
  function: NamedFunction;
  /** The unwinder only guessed that it called the next step's function. */
  isGuessed?: boolean;
  /** Only on the innermost step: the nameless function that really ran, which this step stands for. */
  address?: NamedFunction;
  /** On the innermost step: what the stack's time is counted for. */
  component?: Component;
}

/** From the outside in. It is never empty. */
export type Stack = readonly Step[];

export interface Weight {
  samples: number;
  /** What the samples stand for: nanoseconds, events or bytes. */
  amount: number;
}

export const NO_WEIGHT: Weight = { samples: 0, amount: 0 };

export type Stacks = Map<Stack, Weight>;

/** Functions with the same key count as one. */
export type KeyOf = (place: FunctionPlace) => string;

/** The shares run from 0 to 1. */
export interface HotFunction extends FunctionPlace {
  self: number;
  total: number;
  /** The part of `total` in which the unwinder only guessed this function. Absent if it is 0. */
  guessed?: number;
}

export function addWeight<Key>(weights: Map<Key, Weight>, key: Key, { samples, amount }: Weight): void {
  const sum = getOrAdd(weights, key, () => ({ samples: 0, amount: 0 }));
  sum.samples += samples;
  sum.amount += amount;
}

export function totalOf(weights: Map<unknown, Weight>): Weight {
  return {
    samples: sumBy(weights.values(), ({ samples }) => samples),
    amount: sumBy(weights.values(), ({ amount }) => amount),
  };
}

export const leafOf = (stack: Stack): NamedFunction => stack[stack.length - 1].function;

/** Appends the nameless function that ran, so that a flame graph can tell places in a stripped library apart. */
export function withAddress(stack: Stack): Stack {
  const { address } = stack[stack.length - 1];
  return address ? [...stack, { function: address }] : stack;
}

/** A recursive function is in the set only once. */
export const functionsOf = (stack: Stack): Set<NamedFunction> => new Set(stack.map((step) => step.function));

/** Sums the stacks under each key that they have. */
export function weighBy<Key>(stacks: Stacks, keysOf: (stack: Stack) => Iterable<Key>): Map<Key, Weight> {
  const weights = new Map<Key, Weight>();
  for (const [stack, weight] of stacks) for (const key of keysOf(stack)) addWeight(weights, key, weight);
  return weights;
}

export const toPlace = ({ name, module, file, line }: FunctionPlace): FunctionPlace => ({ name, module, file, line });

/** Hottest first. Past `most`, half are chosen by their own time and half by their total, so that callers stay. */
export function hotFunctions(stacks: Stacks, most = Infinity): HotFunction[] {
  const { amount } = totalOf(stacks);
  const selves = weighBy(stacks, (stack) => [leafOf(stack)]);
  const guesses = weighBy(stacks, (stack) => functionsOf(stack.filter(({ isGuessed }) => isGuessed)));
  const shareOf = (weight: Weight | undefined): number => (weight?.amount ? weight.amount / amount : 0);
  const all = [...weighBy(stacks, functionsOf)]
    .map(([named, total]) => ({
      ...toPlace(named),
      self: shareOf(selves.get(named)),
      total: shareOf(total),
      guessed: shareOf(guesses.get(named)) || undefined,
    }))
    .sort((a, b) => b.self - a.self || b.total - a.total);
  if (all.length <= most) return all;
  const callers = all.slice(most / 2).sort((a, b) => b.total - a.total);
  const kept = new Set(callers.slice(0, most / 2));
  return all.filter((each, index) => index < most / 2 || kept.has(each));
}

/** The key that has over half of the weight, if any has. */
export function majorityOf<Key>(weights: Map<Key, Weight>): Key | undefined {
  const { amount } = totalOf(weights);
  return [...weights].find(([, weight]) => 2 * weight.amount > amount)?.[0];
}
