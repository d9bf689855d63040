// Which frames to sample, and which of them ran.
import { partitionPoint, sumBy } from '../../base/collections.js';
import { largestRows } from '../../base/select.js';
import { countPresent } from '../../base/stats.js';
import { type FrameRange, listHas, sortedFrames, toFrameValue } from '../../protocol/frame-list.js';
import { isCalled } from '../../protocol/scope-names.js';
import type { Recording } from '../../recording/model.js';
import type { ScopeData } from '../../recording/scope-data.js';
import { frameKey } from '../../recording/tables.js';
import { readWhole } from '../../recording/whole-tables.js';
import { foldScope } from '../compare/fold.js';
import type { Keys } from '../compare/match.js';
import { pairedValues, pairFolded, pairScopes } from '../compare/pairing.js';
import { type BareCall, bareCallAt } from '../paths/call.js';
import { percentOf } from '../stats/slowest-shares.js';

export type FrameKey = number | string;

function slowestOf({ frame, frameRest }: Keys, ranking: Float64Array, percent: number): FrameKey[] {
  return sortedFrames(
    Array.from(largestRows(ranking, percentOf(countPresent(ranking), percent)), (row) =>
      frameKey(frame[row], frameRest?.[row]),
    ),
  );
}

/** Ranks frames by their time, or by their difference from `base` if that is given. */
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

export interface ChosenCalls {
  chosen: BareCall[];
  others: BareCall[];
  /** Calls that never ended, and so are in neither list. */
  unfinished: number;
}

/** The calls of the scope with this name, or of all frame scopes if there is no name. */
export function callsOf(recording: Recording, scopeName: string | undefined, frames: FrameRange[]): ChosenCalls {
  const scopes = recording.scopes.filter(
    ({ name, kind, device }) =>
      device === undefined && (scopeName === undefined ? kind === 'frames' : isCalled(name, scopeName)),
  );
  const calls: ChosenCalls = { chosen: [], others: [], unfinished: sumBy(scopes, (each) => each.unfinished) };
  for (const [scope, tables] of readWhole(recording, scopes)) {
    for (const table of tables) {
      for (let row = 0; row < table.length; row++) {
        const call = bareCallAt(scope, table, row);
        calls[listHas(frames, toFrameValue(call.frame)) ? 'chosen' : 'others'].push(call);
      }
    }
  }
  return calls;
}

export const totalTime = (calls: BareCall[]): number => sumBy(calls, ({ elapsed }) => elapsed);
export const framesOf = (calls: BareCall[]): FrameKey[] => sortedFrames(calls.map(({ frame }) => frame));

/** Frames that were not chosen, spread evenly, and together about as long as the chosen ones. */
export function ordinaryFrames({ chosen, others }: ChosenCalls, most: number): FrameKey[] {
  const keys = framesOf(others);
  const count = Math.min(most, keys.length, Math.ceil((keys.length * totalTime(chosen)) / totalTime(others)));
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
