// Sampled call stacks: which functions are hot in them.
import { getOrAdd, sumBy } from '../base/collections.js';

/** Samples by folded stack: the functions' names, joined by semicolons. */
export type Stacks = Map<string, number>;

/** The shares are of 1. */
export interface HotFunction {
  name: string;
  self: number;
  total: number;
}

export function addSample(stacks: Stacks, stack: string[]): void {
  const folded = stack.map((name) => name.replaceAll(';', ',').replaceAll(/\s/g, ' ')).join(';') || '[unknown]';
  stacks.set(folded, (stacks.get(folded) ?? 0) + 1);
}

export function countSamples(stacks: Stacks): number {
  return sumBy(stacks.values(), (count) => count);
}

export function hotFunctions(stacks: Stacks): HotFunction[] {
  const samples = countSamples(stacks);
  const counts = new Map<string, HotFunction>();
  for (const [folded, count] of stacks) {
    const names = folded.split(';');
    // A function that calls itself is on the stack once.
    for (const name of new Set(names)) {
      const counted = getOrAdd(counts, name, () => ({ name, self: 0, total: 0 }));
      counted.total += count;
      if (name === names.at(-1)) counted.self += count;
    }
  }
  return [...counts.values()]
    .map(({ name, self, total }) => ({ name, self: self / samples, total: total / samples }))
    .sort((a, b) => b.self - a.self || b.total - a.total);
}

export interface Contrast {
  name: string;
  self: number;
  otherSelf: number;
  /** By how much it costs more here, as a share of all the samples here. Negative if it costs less. */
  excess: number;
}

/** Functions by how much hotter they are here. `weight` is how many samples a call took there, for one here. */
export function contrast(here: HotFunction[], there: HotFunction[], weight = 1): Contrast[] {
  const rows = new Map(there.map(({ name, self }) => [name, { name, self: 0, otherSelf: self }]));
  for (const { name, self } of here) rows.set(name, { name, self, otherSelf: rows.get(name)?.otherSelf ?? 0 });
  return [...rows.values()]
    .filter(({ self, otherSelf }) => self + otherSelf > 0)
    .map((row) => ({ ...row, excess: row.self - weight * row.otherSelf }))
    .sort((a, b) => b.excess - a.excess);
}
