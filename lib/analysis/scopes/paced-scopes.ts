// Which scopes have a cadence: those that are given a period, and those that a clock plainly paces.
import { getOrAdd, sumBy } from '../../base/collections.js';
import { ALL_OTHERS, namedMs } from '../../protocol/scope-names.js';
import type { Recording } from '../../recording/model.js';
import { isRequests, type ScopeData } from '../../recording/scope-data.js';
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
function declaredPeriodNs(scope: ScopeData, all: ScopeData[], given: Record<string, number>): number | undefined {
  const isMeant = isAskedFor(scope) || (scope.kind === 'frames' && !isRequests(scope) && !all.some(isAskedFor));
  const ms = namedMs(given, scope.name) ?? (isMeant ? given[ALL_OTHERS] : undefined) ?? scope.declared?.everyMs;
  return ms === undefined ? undefined : Math.round(1e6 * ms);
}

/** Whether a clock may pace a scope. A batch is steady too but has no time to spare, and clients pace requests. */
function mayBePaced(scope: ScopeData, reports: Reports): boolean {
  const { interval, calls } = reports.get(scope)?.report ?? {};
  if (scope.kind !== 'frames' || !scope.declared || !interval || interval.p50 < CADENCE.leastPeriodNs) return false;
  const alike = [...reports].filter(([each, { report }]) => each.kind === 'frames' && 2 * report.calls >= (calls ?? 0));
  const workNs = sumBy(alike, ([, { report }]) => (report.calls * (report.metrics.elapsed?.p50 ?? 0)) / (calls ?? 1));
  return (
    interval.p75 - interval.p25 <= 2 * leewayOf(interval.p50) &&
    workNs < CADENCE.mostBusy * interval.p50 &&
    !alike.some(([each]) => isRequests(each))
  );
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
  const periods = new Map(scopes.map((scope) => [scope, declaredPeriodNs(scope, scopes, given)]));
  // A call without a record would pass for a missed tick.
  const isWhole = ({ dropped, thinned, device }: ScopeData): boolean => dropped + thinned === 0 && device === undefined;
  const wanted = scopes.filter((scope) => isWhole(scope) && (periods.get(scope) ?? mayBePaced(scope, reports)));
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
    for (const [scope, { thread: ofRow, start, ...execution }] of calls) {
      const beats = getOrAdd(allBeats, scope, () => new Map<number, Beat>());
      for (const thread of firstPassTest(scope.executions)(execution) ? new Set(ofRow) : [])
        getOrAdd(beats, thread, () => newBeat(scope, thread)).add(
          start.filter((ns, row) => ofRow[row] === thread && !Number.isNaN(ns)),
        );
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
