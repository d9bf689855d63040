// Chooses the metric that a verdict judges.
import { invalid, suggestion } from '../../../base/checks.js';
import { countPresent } from '../../../base/stats.js';
import type { Recording } from '../../../recording/model.js';
import { meaningOf, mapSides, type Pairing, type ScopePair, SIDES, type Sides } from '../pairing.js';
import { ELAPSED } from '../../scopes/passes.js';

export const STATISTICS = ['total', 'p50', 'p95', 'p99'] as const;
export type Statistic = (typeof STATISTICS)[number];
export const CPU_TIME = 'task-clock';
const USUAL_TOLERANCE_PERCENT = 5;

export interface JudgingOptions {
  /** The metric to judge: `elapsed`, a counter or a field. For sides that ran together, CPU work by default. */
  metric?: string;
  /** The statistic of the metric that is taken in each run. `total` by default. */
  statistic?: Statistic;
  /** The difference that matters, in percent. The verdict is `same` only if a larger one is ruled out. 5 by default. */
  failAbove?: number;
}

export const toleranceOf = ({ failAbove = USUAL_TOLERANCE_PERCENT }: JudgingOptions): number => failAbove / 100;

const plainMeaningOf = (metric: string): string => meaningOf(metric).replace(/:[uk]$/, '');

/** Each side's name for a metric that the user may have spelt otherwise. */
export function namesOf(pair: ScopePair, wanted: string): Sides<string | undefined> {
  const found = mapSides(pair, ({ metrics }) => {
    const names = [ELAPSED, ...metrics.keys()];
    return (
      names.find((name) => name === wanted) ??
      names.find((name) => meaningOf(name) === meaningOf(wanted)) ??
      names.find((name) => plainMeaningOf(name) === meaningOf(wanted))
    );
  });
  const isOneMetric = !found.base || !found.new || meaningOf(found.base) === meaningOf(found.new);
  return isOneMetric ? found : { base: undefined, new: found.new };
}

/** Other processes do not affect an instruction count, so it is preferred to CPU time where every frame has one. */
export function workMetricOf(pair: ScopePair, pairing: Pairing): string {
  const names = namesOf(pair, 'instructions');
  const isCounted = SIDES.every((side) => {
    const { metrics, elapsed } = pairing[side].folded;
    const values = metrics.get(names[side] ?? '')?.values;
    return values !== undefined && countPresent(values) >= countPresent(elapsed);
  });
  return isCounted ? 'instructions' : CPU_TIME;
}

/** Whether the sides were recorded by one `compare --exec --together`. */
export function ranTogether(recordings: Sides<Recording>): boolean {
  const shared = new Set([...recordings.base.pairs.values()].flatMap(({ key, together }) => (together ? key : [])));
  return [...recordings.new.pairs.values()].some(({ key }) => shared.has(key));
}

export function checkMetricWhenTogether(metric: string | undefined): void {
  if (metric !== undefined && meaningOf(metric) === ELAPSED)
    throw invalid(
      'Sides that run together wait for each other, so their elapsed time cannot be judged. Leave out --metric or --together.',
    );
}

/** The scopes in which at least one side has the metric. Throws if the user named one that none has. */
export function scopesWith(pairs: ScopePair[], { metric }: JudgingOptions, together: boolean): ScopePair[] {
  const wanted = metric ?? (together ? CPU_TIME : ELAPSED);
  const having = pairs.filter((pair) => Object.values(namesOf(pair, wanted)).some(Boolean));
  if (having.length > 0 || metric === undefined) return having;
  const known = [...new Set(pairs.flatMap((pair) => [ELAPSED, ...pair.new.metrics.keys()]))];
  const cure = known.length === 1 ? ' Only frame scopes have counters: declare them with frames().' : '';
  throw invalid(`No scope has ${metric}, so it cannot be judged.${cure || suggestion(metric, known)}`);
}
