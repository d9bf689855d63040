// What the program's source files say about its functions, if those files are on this machine.
import { readFileSync, statSync } from 'node:fs';
import { getOrAdd, groupBy } from '../../base/collections.js';
import { attempt } from '../../base/errors.js';
import { requireLazily } from '../../base/package.js';
import type { Recording } from '../../recording/model.js';
import type { CallSites } from '../../symbols/call-sites.js';
import type { FunctionPlace } from '../../symbols/functions.js';

// A larger file is a bundle, and would take seconds to parse.
const MOST_SOURCE_BYTES = 1_000_000;

function readCallSites(file: string): CallSites | undefined {
  const found = statSync(file);
  if (!found.isFile() || found.size > MOST_SOURCE_BYTES) return undefined;
  const { callSitesIn } = requireLazily('./call-sites.cjs') as typeof import('../../symbols/call-sites.js');
  return callSitesIn(readFileSync(file, 'utf8'), file);
}

/** The returned function reads each file only once. */
export function callSitesReader(): (place: FunctionPlace) => CallSites | null {
  const known = new Map<string, CallSites | null>();
  return ({ file = '' }) => getOrAdd(known, file, () => attempt(() => readCallSites(file)) ?? null);
}

export interface Caller {
  place: FunctionPlace;
  /** The function makes the calls in its own loop, so it is the one that waits for them. */
  isLoop: boolean;
}

/** The function that calls a scope or starts a program: the innermost that does so in a loop, else the outermost. */
export function findCaller({ callers }: Recording, of: string): Caller | undefined {
  const sitesOf = callSitesReader();
  const found = callers.flatMap(({ of: own, stack }): Caller | [] => {
    if (own !== of) return [];
    const loop = stack.find((place) => sitesOf(place)?.loopLines.has(place.line));
    const place = loop ?? stack.findLast(({ name }) => name) ?? stack.at(0);
    return place ? { place, isLoop: loop !== undefined } : [];
  });
  const loops = found.filter(({ isLoop }) => isLoop);
  const alike = groupBy(loops.length > 0 ? loops : found, ({ place }) => `${place.name} ${place.file}`);
  return [...alike.values()].sort((a, b) => b.length - a.length).at(0)?.[0];
}
