// Which functions cost more, or less, in a scope's calls on the new side.
import { groupBy } from '../../base/collections.js';
import type { ScopeData } from '../../recording/model.js';
import { fileNameOf, type FunctionPlace } from '../../symbols/functions.js';
import { mapSides, type Sides } from '../pairing.js';
import { callsIn, type Samples } from './samples.js';
import { leafOf, type Stacks, toPlace, weighBy, type Weight } from './stacks.js';
import { MOST_FUNCTIONS } from './stacks-report.js';

// A difference counts if it is this many times the error that comes from sampling.
const LEAST_ERRORS = 3;

/** Its own time in the mean call. */
export interface FunctionComparison extends FunctionPlace, Sides<number> {
  diff: number;
}

/** An edit moves lines, and files get other names. So a file only tells apart the namesakes of one side. */
function keyMaker(sides: Stacks[]): (place: FunctionPlace) => string {
  const namesakes = sides.flatMap((stacks) =>
    [...groupBy(new Set([...stacks.keys()].map(leafOf)), ({ name }) => name)].filter(([, alike]) => alike.length > 1),
  );
  const shared = new Set(['anonymous', ...namesakes.map(([name]) => name)]);
  return ({ name, module, file = '' }) => (shared.has(name) ? JSON.stringify([name, module, fileNameOf(file)]) : name);
}

/** Those whose difference sampling cannot explain, most lost first. Undefined unless both sides have stacks. */
export function compareFunctions(samples: Sides<Samples>, scopes: Sides<ScopeData>): FunctionComparison[] | undefined {
  const places = new Map<string, FunctionPlace>();
  const stacks = mapSides(samples, (own, side) => own.stacksOfScope(scopes[side]));
  const keyOf = keyMaker([stacks.base, stacks.new]);
  const { base, new: next } = mapSides(samples, (own, side) => ({
    calls: callsIn(own.ofScope(scopes[side])),
    weights: weighBy(stacks[side], (stack) => {
      places.set(keyOf(leafOf(stack)), leafOf(stack));
      return [keyOf(leafOf(stack))];
    }),
  }));
  if (base.calls === 0 || next.calls === 0) return undefined;
  return [...places]
    .flatMap(([key, place]) => {
      const [before, after] = [base, next].map(({ weights }): Weight => weights.get(key) ?? { samples: 0, amount: 0 });
      const costs = { base: Math.round(before.amount / base.calls), new: Math.round(after.amount / next.calls) };
      // If it cost the same on both sides, its samples would fall on either by chance.
      const [amount, count] = [before.amount + after.amount, before.samples + after.samples];
      const error = amount / Math.sqrt(count * base.calls * next.calls);
      const diff = costs.new - costs.base;
      return Math.abs(diff) > LEAST_ERRORS * error ? { ...toPlace(place), ...costs, diff } : [];
    })
    .sort((a, b) => Math.abs(b.diff) - Math.abs(a.diff))
    .slice(0, MOST_FUNCTIONS)
    .sort((a, b) => b.diff - a.diff);
}
