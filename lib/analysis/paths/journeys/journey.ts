// One frame's way through several scopes: what the report says of it, and what the findings need.
import { groupBy, sumBy } from '../../../base/collections.js';
import { gather, rowsWhere } from '../../../base/order.js';
import { largestRows } from '../../../base/select.js';
import { type Stats, statsOf } from '../../../base/stats.js';
import type { Stretch } from '../../../base/stretches.js';
import type { Warning } from '../../../base/warnings.js';
import { counted } from '../../../base/words.js';
import type { Labels } from '../../../protocol/labels.js';
import type { Recording } from '../../../recording/model.js';
import type { ScopeData } from '../../../recording/scope-data.js';
import { GROWTH } from '../../findings/thresholds.js';
import { type Call, callAt, type ExactCall, exactCallAt } from '../call.js';
import type { Late } from '../scope-causes.js';
import { slowAboveNs } from '../yardsticks.js';
import { type Delay, Delays, NOBODY } from './delays.js';
import { joinJourney } from './join.js';
import { Trips } from './trips.js';

const LISTED_AMBIGUOUS = 5;
const MOST_SLOW_FRAMES = 20_000;

export interface SlowTrip {
  frame: number | string;
  /** The labels of its first step. */
  labels?: Labels;
  run: number;
  latency: number;
  /** Where it lost most, in the step or in the wait before it. */
  step: string;
  waited: boolean;
  /** The length of that step or wait. */
  stepNs: number;
  /** The frame whose slow call held it up. */
  queuedBehind?: number | string;
}

export interface JourneyReport {
  name: string;
  /** How many frames went from the first step to the last. */
  frames: number;
  /** How many frames entered and never left. */
  incomplete: number;
  /** Ids that a step has more than once. They are in no other figure. */
  ambiguous: number;
  latency: Stats | null;
  late?: Late;
  steps: { name: string; wait: Stats | null; elapsed: Stats | null }[];
  slowest: SlowTrip[];
}

/** A frame that lost time by itself, with the slow frames that were queued behind it. */
export interface Holdup extends SlowTrip {
  trip: ExactCall;
  /** The call of the step in which the frame lost most. */
  call: Call;
  /** From this frame's entry until the last frame that queued behind it left. */
  stretch: Stretch;
  frames: ExactCall[];
  lostNs: number;
}

export interface Growth {
  fromNs: number;
  toNs: number;
  /** The step in or before which most of the latency piles up. */
  step: string;
  frames: ExactCall[];
  lostNs: number;
}

export interface ExplainedJourney {
  report: JourneyReport;
  scopes: ScopeData[];
  slowFrames: number;
  holdups: Holdup[];
  growth?: Growth;
  incomplete: Trips['incomplete'];
  warnings: Warning[];
}

const medianOfColumns = (...columns: Float64Array[]): number => statsOf(...columns)?.p50 ?? 0;

const exactTrip = (trips: Trips, trip: number): ExactCall => ({
  ...exactCallAt(...trips.placeOf(0, trip)),
  elapsed: trips.latency[trip],
});

function growthOf(trips: Trips, scopes: ScopeData[]): Growth | undefined {
  if (trips.length < GROWTH.leastFrames) return undefined;
  const edge = (part: number): number => Math.round((part * trips.length) / GROWTH.parts);
  const medians = (values: Float64Array): number[] =>
    Array.from({ length: GROWTH.parts }, (_, part) => medianOfColumns(values.subarray(edge(part), edge(part + 1))));
  const riseOf = (values: Float64Array): number => {
    const parts = medians(values);
    return parts[GROWTH.parts - 1] - parts[0];
  };
  const latencies = medians(trips.latency);
  const [fromNs, toNs] = [latencies[0], latencies[GROWTH.parts - 1]];
  // A single stall raises the latency only once, so growth must show a fair rise in every part.
  const leastStepNs = (toNs - fromNs) / (4 * GROWTH.parts);
  const keepsRising = latencies.every((ns, part) => part === 0 || ns - latencies[part - 1] > leastStepNs);
  if (!keepsRising || toNs < GROWTH.ratio * fromNs || toNs - fromNs < GROWTH.leastNs) return undefined;
  const rises = scopes.map((_, step) => riseOf(trips.waits[step]) + riseOf(trips.advances[step]));
  return {
    fromNs,
    toNs,
    step: scopes[rises.indexOf(Math.max(...rises))].name,
    frames: Array.from(largestRows(trips.latency, MOST_SLOW_FRAMES), (trip) => exactTrip(trips, trip)),
    lostNs: sumBy(trips.latency, (ns) => Math.max(0, ns - fromNs)),
  };
}

function slowTrip(trips: Trips, scopes: ScopeData[], trip: number, { step, isWait, ns, behind }: Delay): SlowTrip {
  const [table, row] = trips.placeOf(0, trip);
  return {
    frame: trips.frameOf(trip),
    labels: table.labels?.[row],
    run: trips.joined.run,
    latency: trips.latency[trip],
    step: scopes[step].name,
    waited: isWait,
    stepNs: ns,
    queuedBehind: behind === NOBODY ? undefined : trips.frameOf(behind),
  };
}

function holdupsOf(delays: Delays, scopes: ScopeData[], ordinaryNs: number): Holdup[] {
  const { trips, aboveNs } = delays;
  const slow = largestRows(trips.latency, MOST_SLOW_FRAMES)
    .filter((trip) => trips.latency[trip] > aboveNs)
    .sort();
  const rootOf = (trip: number): number => {
    const { behind } = delays.of(trip);
    return behind === NOBODY ? trip : behind;
  };
  return [...groupBy(slow, rootOf)].map(([root, held]) => {
    const delay = delays.of(
      root,
      held.some((trip) => trip !== root),
    );
    const start = trips.startOf(0, root);
    const end = held.reduce((last, trip) => Math.max(last, trips.startOf(0, trip) + trips.latency[trip]), start);
    return {
      ...slowTrip(trips, scopes, root, delay),
      trip: exactTrip(trips, root),
      stretch: { start, elapsed: end - start },
      call: callAt(scopes[delay.step], ...trips.placeOf(delay.step, root)),
      frames: held.map((trip) => exactTrip(trips, trip)),
      lostNs: sumBy(held, (trip) => trips.latency[trip] - ordinaryNs),
    };
  });
}

function ambiguityWarnings(name: string, ids: (number | string)[]): Warning[] {
  if (ids.length === 0) return [];
  const listed = `${ids.slice(0, LISTED_AMBIGUOUS).join(', ')}${ids.length > LISTED_AMBIGUOUS ? '…' : ''}`;
  const message = `${name}: a step has ${counted(ids.length, 'id')} more than once (${listed}), so nothing tells which calls belong together. Those are ambiguous, and left out. Give each frame an id of its own.`;
  return [{ code: 'ambiguous-ids', message }];
}

function orderWarnings(name: string, scopes: ScopeData[], runs: Trips[]): Warning[] {
  const early = scopes.find((_, step) => runs.some((trips) => 2 * trips.countEarly(step) > trips.length));
  if (!early) return [];
  const message = `${name}: most frames meet ${early.name} before ${scopes[0].name}, so the latency leaves time out. List the steps in their order.`;
  return [{ code: 'steps-out-of-order', message }];
}

/** A queue can hold most frames for a while, so what is usual comes from those that were not slow. */
function usualWait(runs: Trips[], step: number, aboveNs: number): number {
  const quick = runs.map(({ waits, latency }) =>
    gather(
      waits[step],
      rowsWhere(latency.length, (trip) => latency[trip] <= aboveNs),
    ),
  );
  return statsOf(...quick)?.p25 ?? statsOf(...runs.map(({ waits }) => waits[step]))?.min ?? 0;
}

export function explainJourney(
  recording: Recording,
  name: string,
  scopes: ScopeData[],
  budgetNs: number | undefined,
  limit: number,
): ExplainedJourney {
  const runs = joinJourney(recording, scopes).map((joined) => new Trips(joined, recording.gaps));
  const columnsOf = (part: 'waits' | 'elapsed' | 'advances', step: number): Float64Array[] =>
    runs.map((trips) => trips[part][step]);
  const latency = statsOf(...runs.map((trips) => trips.latency));
  const steps = scopes.map((scope, step) => ({
    name: scope.name,
    wait: statsOf(...columnsOf('waits', step)),
    elapsed: statsOf(...columnsOf('elapsed', step)),
  }));
  const aboveNs = budgetNs ?? slowAboveNs(latency);
  const usual = {
    waits: scopes.map((_, step) => usualWait(runs, step, aboveNs)),
    advances: scopes.map((_, step) => medianOfColumns(...columnsOf('advances', step))),
  };
  const allDelays = runs.map((trips) => new Delays(trips, usual, aboveNs));
  const ordinaryNs = Math.min(latency?.p50 ?? 0, aboveNs);
  const slowFrames = sumBy(runs, (trips) => sumBy(trips.latency, (ns) => Number(ns > aboveNs)));
  const [incomplete, ambiguous] = [
    runs.flatMap((trips) => trips.incomplete),
    runs.flatMap(({ joined }) => joined.ambiguous),
  ];
  const slowest = allDelays.flatMap((delays) =>
    Array.from(largestRows(delays.trips.latency, limit), (trip) =>
      slowTrip(delays.trips, scopes, trip, delays.of(trip)),
    ),
  );
  return {
    report: {
      name,
      frames: latency?.count ?? 0,
      incomplete: incomplete.length,
      ambiguous: ambiguous.length,
      latency,
      late:
        budgetNs === undefined || !latency
          ? undefined
          : { budgetNs, calls: slowFrames, share: slowFrames / latency.count },
      steps,
      slowest: slowest.sort((a, b) => b.latency - a.latency).slice(0, limit),
    },
    scopes,
    slowFrames,
    holdups: allDelays.flatMap((delays) => holdupsOf(delays, scopes, ordinaryNs)),
    growth: runs.map((trips) => growthOf(trips, scopes)).find(Boolean),
    incomplete,
    warnings: [...ambiguityWarnings(name, ambiguous), ...orderWarnings(name, scopes, runs)],
  };
}
