// Which functions took the time that slow calls lost, if the samples single any out.
import type { NamedFunction } from '../../symbols/functions.js';
import { CULPRIT } from '../findings/thresholds.js';
import { isUsersOwn } from './plumbing.js';
import { functionsOf, majorityOf, type Stack, type Stacks, totalOf, weighBy, type Weight } from './stacks.js';

const MOST_CULPRITS = 2;
// These stand for whatever has no name, and would tell the user nothing.
const CATCH_ALLS = ['(Node.js)', '[unknown]'];

export interface Culprit {
  function: NamedFunction;
  /** The nearest of the user's own functions that calls the culprit, if one such caller has most of its time. */
  caller: NamedFunction | undefined;
  /** Present if most of its time is in its callees. Lists the large ones, or none if they are not most of that time. */
  callees?: NamedFunction[];
  excessNs: number;
  /** Whether this culprit is blamed for a stack. */
  holds: (stack: Stack) => boolean;
}

export interface Contrast {
  slow: Stacks;
  ordinary: Stacks;
  /** How many slow calls there are for each ordinary one. */
  scale: number;
  lostNs: number;
}

function callerOf(culprit: NamedFunction, stacks: Stacks): NamedFunction | undefined {
  const callers = weighBy(stacks, (stack) => {
    const functions = stack.map((step) => step.function);
    return [functions.slice(0, functions.indexOf(culprit)).findLast(isUsersOwn)];
  });
  return majorityOf(callers);
}

function calleesOf(culprit: NamedFunction, stacks: Stacks): NamedFunction[] | undefined {
  const callees = weighBy(stacks, (stack) => [
    stack.at(stack.findLastIndex((step) => step.function === culprit) + 1)?.function,
  ]);
  const { amount } = totalOf(callees);
  if (2 * (callees.get(undefined)?.amount ?? 0) >= amount) return undefined;
  const large = [...callees].filter(([, weight]) => weight.amount >= CULPRIT.calleeShare * amount);
  // The large callees are named only if together they have most of the culprit's time.
  const named = large.sort(([, a], [, b]) => b.amount - a.amount).flatMap(([callee]) => callee ?? []);
  return 2 * totalOf(new Map(large)).amount > amount ? named : [];
}

/**
 * Every caller of a slow function shows the same excess time. So each stack counts only for its innermost function with
 * a large excess, and the culprits are the functions whose excess is then still large.
 */
export function findCulprits({ slow, ordinary, scale, lostNs }: Contrast): Culprit[] {
  const excessNs = totalOf(slow).amount - scale * totalOf(ordinary).amount;
  if (!(excessNs >= CULPRIT.share * lostNs && excessNs > 0)) return [];
  const standingOut = (functionsIn: (stack: Stack) => Iterable<NamedFunction>): [NamedFunction, number][] => {
    const usual = weighBy(ordinary, functionsIn);
    const excessOf = (named: NamedFunction, { samples, amount }: Weight): number =>
      samples < CULPRIT.samples ? 0 : amount - scale * (usual.get(named)?.amount ?? 0);
    return [...weighBy(slow, functionsIn)]
      .map(([named, weight]): [NamedFunction, number] => [named, excessOf(named, weight)])
      .filter(([, ns]) => ns >= CULPRIT.share * excessNs)
      .sort(([, a], [, b]) => b - a);
  };
  const suspects = new Map(standingOut(functionsOf));
  const innermostIn = (stack: Stack): NamedFunction[] =>
    [stack.findLast((step) => suspects.has(step.function))?.function ?? []].flat();
  return standingOut(innermostIn)
    .filter(([{ name }]) => !CATCH_ALLS.includes(name))
    .slice(0, MOST_CULPRITS)
    .map(([named, ns]) => {
      const holds = (stack: Stack): boolean => innermostIn(stack).includes(named);
      const own = new Map([...slow].filter(([stack]) => holds(stack)));
      // Samples can overshoot a little, and no part may be larger than the loss.
      return {
        function: named,
        caller: callerOf(named, own),
        callees: calleesOf(named, own),
        excessNs: Math.min(ns, excessNs) * Math.min(1, lostNs / excessNs),
        holds,
      };
    });
}
