// Which scopes have a cadence: those that are given a period, and those that a clock plainly paces.
import { getOrAdd } from '../../base/collections.js';
import { present } from '../../base/stats.js';
import { ALL_OTHERS, namedMs } from '../../protocol/scope-names.js';
import type { Recording } from '../../recording/model.js';
import { isRequests, type ScopeData } from '../../recording/scope-data.js';
import type { CallTable } from '../../recording/tables.js';
import { CADENCE } from '../findings/thresholds.js';
import type { Stalls } from '../paths/stalls.js';
import { type Budgets, byName } from './budgets.js';
import {
  Beat,
  declaredCadence,
  foundCadence,
  isCoveredBy,
  leewayOf,
  type MeasuredCadence,
  type MissedTicks,
} from './cadence.js';
import { firstPassTest } from './passes.js';
import type { ScopeReport } from './scope-report.js';

type Reports = Map<ScopeData, { report: ScopeReport }>;

const isAskedFor = ({ kind, declared }: ScopeData): boolean => kind === 'frames' && declared?.madeBy !== 'library';

/** A period given without a scope's name applies to the user's frame scopes, or to a library's if there are none. */
function declaredPeriodNs(scope: ScopeData, isAnyAskedFor: boolean, given: Record<string, number>): number | undefined {
  const isMeant = isAskedFor(scope) || (scope.kind === 'frames' && !isRequests(scope) && !isAnyAskedFor);
  const ms = namedMs(given, scope.name) ?? (isMeant ? given[ALL_OTHERS] : undefined) ?? scope.declared?.everyMs;
  return ms === undefined ? undefined : Math.round(1e6 * ms);
}

/**
 * The scopes that a clock may pace. A batch is steady too but has no time to spare, and clients pace requests. Both are
 * judged together with the scopes that have at least half as many calls.
 */
function scopesThatMayBePaced(reports: Reports): Set<ScopeData> {
  const byCalls = [...reports]
    .flatMap(([scope, { report }]) => (scope.kind === 'frames' ? { scope, report } : []))
    .sort((a, b) => b.report.calls - a.report.calls);
  const found = new Set<ScopeData>();
  let [joined, workNs, hasRequests] = [0, 0, false];
  for (const { scope, report } of byCalls) {
    const { interval, calls } = report;
    for (; joined < byCalls.length && 2 * byCalls[joined].report.calls >= calls; joined++) {
      const alike = byCalls[joined];
      workNs += alike.report.calls * (alike.report.metrics.elapsed?.p50 ?? 0);
      hasRequests ||= isRequests(alike.scope);
    }
    if (!scope.declared || !interval || interval.p50 < CADENCE.leastPeriodNs || hasRequests) continue;
    const isSteady = interval.p75 - interval.p25 <= 2 * leewayOf(interval.p50);
    if (isSteady && workNs / calls < CADENCE.mostBusy * interval.p50) found.add(scope);
  }
  return found;
}

function startsByThread({ thread, start, length }: CallTable): [thread: number, starts: Float64Array][] {
  const threads = new Set<number>();
  for (let row = 0; row < length; row++) if (row === 0 || thread[row] !== thread[row - 1]) threads.add(thread[row]);
  return Array.from(threads, (own) => {
    const starts = threads.size === 1 ? start : start.filter((_, row) => thread[row] === own);
    return [own, present(starts)];
  });
}

function hasTimeToSpare({ threads }: Recording, { thread, extent: [fromNs, untilNs] }: Beat): boolean {
  return (threads[thread].usedDuring?.(fromNs, untilNs) ?? 0) <= CADENCE.mostBusy * (untilNs - fromNs);
}

export function findCadences(
  recording: Recording,
  reports: Reports,
  everyMs: Budgets | undefined,
  stalls: Stalls,
): Map<ScopeData, MeasuredCadence> {
  const { scopes, threads, gaps } = recording;
  const given = {
    ...recording.everyMs,
    ...byName(
      everyMs,
      'period',
      scopes.map(({ name }) => name),
    ),
  };
  const [isAnyAskedFor, mayBePaced] = [scopes.some(isAskedFor), scopesThatMayBePaced(reports)];
  const periods = new Map(scopes.map((scope) => [scope, declaredPeriodNs(scope, isAnyAskedFor, given)]));
  // A call without a record would pass for a missed tick.
  const isWhole = ({ dropped, thinned, device }: ScopeData): boolean => dropped + thinned === 0 && device === undefined;
  const wanted = scopes.filter((scope) => isWhole(scope) && (periods.get(scope) ?? mayBePaced.has(scope)));
  const newBeat = (scope: ScopeData, thread: number): Beat => {
    const [declaredNs, breaksNs] = [
      periods.get(scope),
      gaps.flatMap(({ run, sinceNs }) => (run === threads[thread].run ? sinceNs : [])),
    ];
    // A long gap in which the loop was free is a pause, as between two sentences.
    const counts = (gap: MissedTicks, isUnderWay: boolean): boolean =>
      declaredNs !== undefined ||
      (isUnderWay && (gap.ticks < CADENCE.pauseTicks || isCoveredBy(gap, stalls.holding(thread, gap))));
    return new Beat(thread, declaredNs ?? reports.get(scope)?.report.interval?.p50 ?? NaN, counts, breaksNs);
  };
  const allBeats = new Map<ScopeData, Map<number, Beat>>();
  for (const { calls } of wanted.length > 0 ? recording.read(wanted) : []) {
    for (const [scope, table] of calls) {
      const beats = getOrAdd(allBeats, scope, () => new Map<number, Beat>());
      for (const [thread, starts] of firstPassTest(scope.executions)(table) ? startsByThread(table) : [])
        getOrAdd(beats, thread, () => newBeat(scope, thread)).add(starts);
    }
  }
  return new Map(
    [...allBeats].flatMap(([scope, byThread]) => {
      const beats = [...byThread.values()].map((beat) => beat.finish());
      const isPaced = (): boolean => beats.every((beat) => hasTimeToSpare(recording, beat));
      const cadence = periods.get(scope) ? declaredCadence(beats) : isPaced() && foundCadence(beats);
      return cadence ? [[scope, cadence] as const] : [];
    }),
  );
}
