// Which frames to sample, and which samples fell inside them.
import { getOrAdd, partitionPoint, sumBy } from '../../base/collections.js';
import { largestRows } from '../../base/select.js';
import { countPresent } from '../../base/stats.js';
import { type FrameRange, listHas, sortedFrames, toFrameValue } from '../../protocol/frame-list.js';
import type { Recording, ScopeData } from '../../recording/model.js';
import { frameKey } from '../../recording/tables.js';
import { readWhole } from '../../recording/whole-tables.js';
import { foldScope } from '../compare/fold.js';
import type { Keys } from '../compare/match.js';
import { pairedValues, pairFolded, pairScopes } from '../compare/pairing.js';
import { percentOf } from '../stats/slowest-shares.js';

export type FrameKey = number | string;

function slowestOf({ frame, frameRest }: Keys, ranking: Float64Array, percent: number): FrameKey[] {
  return sortedFrames(
    Array.from(largestRows(ranking, percentOf(countPresent(ranking), percent)), (row) =>
      frameKey(frame[row], frameRest?.[row]),
    ),
  );
}

/** By time, or by the difference from `base`. */
export function slowestFrames(recording: Recording, scope: ScopeData, percent: number, base?: Recording): FrameKey[] {
  if (!base) {
    const folded = foldScope(recording, scope);
    return slowestOf(folded, folded.elapsed, percent);
  }
  const [pair] = pairScopes({ base, new: { ...recording, scopes: [scope] } });
  const pairing = pairFolded({ base: foldScope(base, pair.base), new: foldScope(recording, scope) });
  return slowestOf(
    pairing.keys,
    pairedValues(pairing, pairing.base.folded.elapsed, pairing.new.folded.elapsed).diff,
    percent,
  );
}

/** One run's time in these frames. */
export function timeIn(recording: Recording, scope: ScopeData, frames: FrameRange[]): number {
  const { frame, frameRest, elapsed } = foldScope(recording, scope);
  return elapsed.reduce(
    (sum, ns, row) =>
      ns > 0 && listHas(frames, toFrameValue(frameKey(frame[row], frameRest?.[row]))) ? sum + ns : sum,
    0,
  );
}

export interface Call {
  key: FrameKey;
  isChosen: boolean;
  /** Of a synchronous call, which has its thread to itself. */
  tid: number | undefined;
  /** CLOCK_MONOTONIC. */
  startNs: number;
  endNs: number;
}

export function callsOf(recording: Recording, scopes: ScopeData[], frames: FrameRange[]): Call[] {
  return [...readWhole(recording, scopes).values()].flat().flatMap((table) =>
    Array.from(table.frame, (frame, row): Call => {
      const { tid, originNs = NaN } = recording.threads[table.thread[row]];
      const [key, startNs] = [frameKey(frame, table.frameRest?.[row]), originNs + table.start[row]];
      return {
        key,
        isChosen: listHas(frames, toFrameValue(key)),
        tid: table.isSpan?.[row] ? undefined : (tid ?? undefined),
        startNs,
        endNs: startNs + table.elapsed[row],
      };
    }),
  );
}

function coveredBy(calls: Call[]): (timeNs: number) => boolean {
  const sorted = calls.toSorted((a, b) => a.startNs - b.startNs);
  let furthest = -Infinity;
  const reaches = sorted.map(({ endNs }) => (furthest = Math.max(furthest, endNs)));
  return (timeNs) => {
    const begun = partitionPoint(sorted.length, (index) => sorted[index].startNs <= timeNs);
    return begun > 0 && timeNs <= reaches[begun - 1];
  };
}

/**
 * A sample counts if a chosen frame was open, whichever thread it is of: a codec's threads work for
 * that frame. A thread that was itself in another frame does not.
 */
export function sampleFilter(calls: Call[]): (sample: { tid: number; timeNs: number }) => boolean {
  const inAnyChosen = coveredBy(calls.filter(({ isChosen }) => isChosen));
  const byThread = new Map<number, (timeNs: number) => boolean>();
  return ({ tid, timeNs }) => {
    if (!inAnyChosen(timeNs)) return false;
    const isElsewhere = getOrAdd(byThread, tid, () => {
      const [inChosen, inOther] = [true, false].map((isChosen) =>
        coveredBy(calls.filter((call) => call.tid === tid && call.isChosen === isChosen)),
      );
      return (time) => inOther(time) && !inChosen(time);
    });
    return !isElsewhere(timeNs);
  };
}

export function totalTime(calls: Call[]): number {
  return sumBy(calls, ({ startNs, endNs }) => endNs - startNs);
}

/** Frames that were not chosen, spread evenly, and together about as long as the chosen ones. */
export function ordinaryFrames(calls: Call[], most: number): FrameKey[] {
  const others = calls.filter(({ isChosen }) => !isChosen);
  const keys = sortedFrames(others.map(({ key }) => key));
  const count = Math.min(
    most,
    keys.length,
    Math.ceil((keys.length * totalTime(calls.filter(({ isChosen }) => isChosen))) / totalTime(others)),
  );
  return Array.from({ length: count }, (_, index) => keys[Math.floor(((index + 0.5) * keys.length) / count)]);
}

/** The parts of the list in which no frame ran. */
export function neverRan(frames: FrameRange[], ran: FrameKey[]): string[] {
  const values = ran.map(toFrameValue);
  const shown = (first: number | bigint, last: number | bigint): string =>
    first < last ? `${first}-${last}` : String(first);
  return frames.flatMap(([first, last]) => {
    const inside = values.slice(
      partitionPoint(values.length, (index) => values[index] < first),
      partitionPoint(values.length, (index) => values[index] <= last),
    );
    if (inside.length === 0) return shown(first, last);
    if (typeof first !== 'bigint' || typeof last !== 'bigint') return [];
    const bounds = [first - 1n, ...inside.filter((value) => typeof value === 'bigint'), last + 1n];
    return bounds
      .slice(1)
      .flatMap((bound, index) => (bound - bounds[index] > 1n ? shown(bounds[index] + 1n, bound - 1n) : []));
  });
}
