// Which functions cost more, or less, on the new side.
import { groupBy } from '../../base/collections.js';
import type { ScopeData } from '../../recording/model.js';
import { fileNameOf, type FunctionPlace } from '../../symbols/functions.js';
import { mapSides, type Sides } from '../compare/pairing.js';
import { callsIn, type Samples } from './samples.js';
import { leafOf, type Stacks, toPlace, weighBy, type Weight } from './stacks.js';
import { MOST_FUNCTIONS, runningStacks } from './stacks-report.js';

// A difference counts if it is this many times the error that comes from sampling.
const LEAST_ERRORS = 3;

/** Its own time in the mean call, or in the mean run. */
export interface FunctionComparison extends FunctionPlace, Sides<number> {
  diff: number;
}

/** An edit moves lines, and files get other names. So a file only tells apart the namesakes of one side. */
export function keyMaker(sides: Stacks[]): (place: FunctionPlace) => string {
  const namesakes = sides.flatMap((stacks) =>
    [...groupBy(new Set([...stacks.keys()].map(leafOf)), ({ name }) => name)].filter(([, alike]) => alike.length > 1),
  );
  const shared = new Set(['anonymous', ...namesakes.map(([name]) => name)]);
  return ({ name, module, file = '' }) => (shared.has(name) ? JSON.stringify([name, module, fileNameOf(file)]) : name);
}

type Sampled = Weight & { calls: number };

/** Whether the cost of a mean call differs by more than chance. If it were the same, the samples would fall on either side. */
export function exceedsSampling(one: Sampled, other: Sampled): boolean {
  const error = (one.amount + other.amount) / Math.sqrt((one.samples + other.samples) * one.calls * other.calls);
  return Math.abs(one.amount / one.calls - other.amount / other.calls) > LEAST_ERRORS * error;
}

/** Those whose difference sampling cannot explain, most lost first. `counts` are of the calls or runs that were sampled. */
function compareStacks(stacks: Sides<Stacks>, counts: Sides<number>): FunctionComparison[] | undefined {
  const places = new Map<string, FunctionPlace>();
  const keyOf = keyMaker([stacks.base, stacks.new]);
  const { base, new: next } = mapSides(counts, (calls, side) => ({
    calls,
    weights: weighBy(stacks[side], (stack) => {
      places.set(keyOf(leafOf(stack)), leafOf(stack));
      return [keyOf(leafOf(stack))];
    }),
  }));
  if (base.calls === 0 || next.calls === 0) return undefined;
  return [...places]
    .flatMap(([key, place]) => {
      const [before, after] = [base, next].map(({ weights, calls }) => ({
        samples: 0,
        amount: 0,
        ...weights.get(key),
        calls,
      }));
      const costs = { base: Math.round(before.amount / base.calls), new: Math.round(after.amount / next.calls) };
      return exceedsSampling(before, after) ? { ...toPlace(place), ...costs, diff: costs.new - costs.base } : [];
    })
    .sort((a, b) => Math.abs(b.diff) - Math.abs(a.diff))
    .slice(0, MOST_FUNCTIONS)
    .sort((a, b) => b.diff - a.diff);
}

/** Undefined unless both sides have stacks. */
export function compareFunctions(samples: Sides<Samples>, scopes: Sides<ScopeData>): FunctionComparison[] | undefined {
  return compareStacks(
    mapSides(samples, (own, side) => own.stacksOfScope(scopes[side])),
    mapSides(samples, (own, side) => callsIn(own.ofScope(scopes[side]))),
  );
}

/** The same for all that ran, in calls or between them. */
export function compareRunFunctions(samples: Sides<Samples>): FunctionComparison[] | undefined {
  const runs = mapSides(samples, ({ recording }) => new Set(recording.sampled.map(({ run }) => run)).size);
  return compareStacks(mapSides(samples, runningStacks), runs);
}
