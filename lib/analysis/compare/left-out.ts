// The scopes that get no verdict.
import { present, sum } from '../../base/stats.js';
import type { Maker } from '../../protocol/scope-names.js';
import type { Recording } from '../../recording/model.js';
import { hasCalls, type ScopeData, scopeTitle } from '../../recording/scope-data.js';
import { runsOf, type ScopePair, type Sides } from './pairing.js';

export interface LeftOutScope {
  name: string;
  madeBy?: Maker;
  /** Only one side has the scope, or neither side has the judged metric for it. */
  because: 'only-base' | 'only-new' | 'no-metric';
  /** Its calls' elapsed time, in the mean run. */
  totalNs: number;
  hasOnlyFailed: boolean;
}

function describe(recording: Recording, scopes: ScopeData[], because: LeftOutScope['because']): LeftOutScope[] {
  const [totals, succeeded] = [new Map<ScopeData, number>(), new Set<ScopeData>()];
  for (const { calls } of scopes.length > 0 ? recording.read(scopes) : []) {
    for (const [scope, { pass, elapsed, failed }] of calls) {
      if (pass === 0) totals.set(scope, (totals.get(scope) ?? 0) + sum(present(elapsed)));
      if (failed?.includes(0) ?? true) succeeded.add(scope);
    }
  }
  return scopes.map((scope) => ({
    name: scopeTitle(scope),
    madeBy: scope.declared?.madeBy,
    because,
    totalNs: (totals.get(scope) ?? 0) / runsOf(scope).length,
    hasOnlyFailed: !succeeded.has(scope),
  }));
}

export function leftOutScopes(recordings: Sides<Recording>, paired: ScopePair[], judged: ScopePair[]): LeftOutScope[] {
  const alone = (side: keyof Sides<unknown>): LeftOutScope[] => {
    const partnered = new Set(paired.map((pair) => pair[side]));
    const scopes = recordings[side].scopes.filter((scope) => hasCalls(scope) && !partnered.has(scope));
    return describe(recordings[side], scopes, `only-${side}`);
  };
  const unjudged = paired.filter((pair) => !judged.includes(pair)).map((pair) => pair.new);
  return [...alone('base'), ...alone('new'), ...describe(recordings.new, unjudged, 'no-metric')];
}
