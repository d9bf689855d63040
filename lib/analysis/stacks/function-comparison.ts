// Which functions cost more, or less, on the new side.
import { groupBy } from '../../base/collections.js';
import type { ScopeData } from '../../recording/scope-data.js';
import { countRuns } from '../../recording/tables.js';
import { fileNameOf, type FunctionPlace } from '../../symbols/functions.js';
import { mapSides, type Sides } from '../compare/pairing.js';
import { type FewCalls, findFewCalls, OwnTimes } from './few-calls.js';
import { callsIn, type Samples } from './samples.js';
import { exceedsSampling } from './sampling-error.js';
import { MOST_FUNCTIONS, runningStacks } from './stacks-report.js';
import { type KeyOf, leafOf, type Stacks, toPlace, weighBy } from './stacks.js';

/** `base` and `new` are a function's own time in the mean call, or in the mean run. */
export interface FunctionComparison extends FunctionPlace, Sides<number> {
  diff: number;
  /** Present if the function lost most of its time in a few calls. */
  mostlyIn?: FewCalls;
}

/**
 * Functions are matched by name, since an edit moves lines and renames files. The file counts only for anonymous
 * functions, and where a side has two of one name.
 */
export function keyMaker(sides: Stacks[]): KeyOf {
  const namesakes = sides.flatMap((stacks) =>
    [...groupBy(new Set([...stacks.keys()].map(leafOf)), ({ name }) => name)].filter(([, alike]) => alike.length > 1),
  );
  const shared = new Set(['anonymous', ...namesakes.map(([name]) => name)]);
  return ({ name, module, file = '' }) => (shared.has(name) ? JSON.stringify([name, module, fileNameOf(file)]) : name);
}

/**
 * The functions whose difference exceeds the sampling error, most time lost first. `counts` has the number of calls or
 * runs that were sampled.
 */
function compareStacks(stacks: Sides<Stacks>, counts: Sides<number>, keyOf: KeyOf): FunctionComparison[] | undefined {
  const places = new Map<string, FunctionPlace>();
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

/** Compares functions over all calls of a scope. Undefined unless both sides have stacks. */
export function compareFunctions(samples: Sides<Samples>, scopes: Sides<ScopeData>): FunctionComparison[] | undefined {
  const stacks = mapSides(samples, (own, side) => own.stacksOfScope(scopes[side]));
  const counts = mapSides(samples, (own, side) => callsIn(own.ofScope(scopes[side])));
  const keyOf = keyMaker([stacks.base, stacks.new]);
  const functions = compareStacks(stacks, counts, keyOf);
  if (!functions?.some(({ diff }) => diff > 0)) return functions;
  const sides = mapSides(samples, (own, side) => new OwnTimes(own, scopes[side], keyOf));
  return functions.map((each) => ({ ...each, mostlyIn: findFewCalls(sides, keyOf(each), each.diff) }));
}

export const sampledRuns = ({ recording }: Samples): number => countRuns(recording.sampled);

/** Compares functions over whole runs, both in calls and between them. */
export function compareRunFunctions(samples: Sides<Samples>): FunctionComparison[] | undefined {
  const stacks = mapSides(samples, runningStacks);
  return compareStacks(stacks, mapSides(samples, sampledRuns), keyMaker([stacks.base, stacks.new]));
}
