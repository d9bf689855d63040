// In a program without frames, the function of the user's that is likeliest to handle one.
import { readFileSync, statSync } from 'node:fs';
import { getOrAdd } from '../../base/collections.js';
import { attempt } from '../../base/errors.js';
import { requireLazily } from '../../base/package.js';
import type { CallSites } from '../../symbols/call-sites.js';
import type { FunctionPlace, NamedFunction } from '../../symbols/functions.js';
import { HOT_SHARE } from '../findings/thresholds.js';
import { isUsersOwn } from './plumbing.js';
import type { Samples } from './samples.js';
import { runningStacks } from './stacks-report.js';
import { type Stack, totalOf, weighBy } from './stacks.js';

// A larger file is a bundle, and would take seconds to parse.
const MOST_SOURCE_BYTES = 1_000_000;

function readCallSites(file: string): CallSites | undefined {
  const found = statSync(file);
  if (!found.isFile() || found.size > MOST_SOURCE_BYTES) return undefined;
  const { callSitesIn } = requireLazily('./call-sites.cjs') as typeof import('../../symbols/call-sites.js');
  return callSitesIn(readFileSync(file, 'utf8'), file);
}

/** It is hot, and the outermost on its stacks that the source calls again and again. It is none of the `culprits`. */
export function findFrameFunction(samples: Samples, culprits: FunctionPlace[]): FunctionPlace | undefined {
  const known = new Map<string, CallSites | null>();
  const sitesOf = ({ file = '' }: FunctionPlace): CallSites | null =>
    getOrAdd(known, file, () => attempt(() => readCallSites(file)) ?? null);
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
