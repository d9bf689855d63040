// The scopes that get no verdict.
import { present, sum } from '../../base/stats.js';
import { hasCalls, type Recording, type ScopeData } from '../../recording/model.js';
import { scopeTitle } from '../scopes/call-rows.js';
import { runsOf, type ScopePair, type Sides } from './pairing.js';

export interface LeftOutScope {
  name: string;
  /** Only that side has it, or neither has the metric for it. */
  because: 'only-base' | 'only-new' | 'no-metric';
  /** Its calls' elapsed time, in the mean run. */
  totalNs: number;
}

function describe(recording: Recording, scopes: ScopeData[], because: LeftOutScope['because']): LeftOutScope[] {
  const totals = new Map<ScopeData, number>();
  for (const { calls } of scopes.length > 0 ? recording.read(scopes) : [])
    for (const [scope, { pass, elapsed }] of calls)
      if (pass === 0) totals.set(scope, (totals.get(scope) ?? 0) + sum(present(elapsed)));
  return scopes.map((scope) => ({
    name: scopeTitle(scope),
    because,
    totalNs: (totals.get(scope) ?? 0) / runsOf(scope).length,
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
