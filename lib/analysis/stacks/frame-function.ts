// For a program without frame scopes, finds the user's function that most likely handles one frame.
import type { FunctionPlace, NamedFunction } from '../../symbols/functions.js';
import { HOT_SHARE } from '../findings/thresholds.js';
import { isUsersOwn } from './plumbing.js';
import type { Samples } from './samples.js';
import { callSitesReader } from './sources.js';
import { runningStacks } from './stacks-report.js';
import { type Stack, totalOf, weighBy } from './stacks.js';

/**
 * Takes each stack's outermost function that the source calls repeatedly, and returns the hottest of these. It must
 * have a notable share of the time, and must not be one of the `culprits`.
 */
export function findFrameFunction(samples: Samples, culprits: FunctionPlace[]): FunctionPlace | undefined {
  const sitesOf = callSitesReader();
  const outermostIn = (stack: Stack): NamedFunction[] => {
    const own = stack.map((step) => step.function).filter(isUsersOwn);
    const isRepeated = (named: NamedFunction, depth: number): boolean =>
      sitesOf(named)?.declared.has(named.name) === true &&
      [named, own[Math.max(0, depth - 1)]].some((each) => sitesOf(each)?.repeated.has(named.name));
    return [own.find(isRepeated) ?? []].flat();
  };
  const stacks = runningStacks(samples);
  const isCulprit = ({ name, file }: FunctionPlace): boolean =>
    culprits.some((each) => each.name === name && each.file === file);
  return [...weighBy(stacks, outermostIn)]
    .filter(([named, { amount }]) => amount >= HOT_SHARE * totalOf(stacks).amount && !isCulprit(named))
    .sort(([, a], [, b]) => b.amount - a.amount)
    .at(0)?.[0];
}
