// The journeys that the integrations' scopes make by themselves, where a frame keeps its timestamp all the way.
import { sumBy } from '../../../base/collections.js';
import { EXACT_CALLS } from '../../../recording/limits.js';
import type { Recording } from '../../../recording/model.js';
import { countCalls, type ScopeData } from '../../../recording/scope-data.js';
import { LEAST_MATCHED } from '../../findings/thresholds.js';
import type { ExplainedJourney } from './journey.js';

/**
 * The name and steps of each inferred journey with at least two steps. Declared or requested journeys take priority.
 */
export function candidateJourneys(
  { scopes, inferredJourneys }: Recording,
  taken: ScopeData[],
): [string, ScopeData[]][] {
  return inferredJourneys.flatMap(({ name, domain, steps: names }): [string, ScopeData[]][] => {
    const steps = names.flatMap((step) =>
      scopes.filter((scope) => scope.name === `${domain}:${step}` && countCalls(scope) > 0),
    );
    const isUsable = steps.length > 1 && sumBy(steps, countCalls) <= EXACT_CALLS;
    return isUsable && !steps.some((step) => taken.includes(step)) ? [[name, steps]] : [];
  });
}

/** Whether nearly all calls of every step were matched. A few timestamps match by chance even in different units. */
export function isBorneOut({ report, scopes, warnings }: ExplainedJourney): boolean {
  const hasAll = (scope: ScopeData, step: number): boolean =>
    (report.steps[step].elapsed?.count ?? 0) >= LEAST_MATCHED * countCalls(scope);
  return warnings.length === 0 && scopes.every(hasAll);
}
