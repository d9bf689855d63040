// All the calls of a page, and the ways from one of them to another.
import type { CallRef } from '../../recording/links.js';
import type { Spans, Surroundings, Track } from '../page/data.js';
import { keyAt } from './frames.js';

export interface Scene extends Surroundings {
  tracks: Track[];
  pick: (track: Track, row: number) => void;
}

export interface PlacedCall {
  track: Track;
  row: number;
}

/** The span that a link of `from` names. Undefined if the page had no room for it. */
export function linkedCall(
  { tracks, threads }: Scene,
  from: PlacedCall,
  { scope, tid, index }: CallRef,
): PlacedCall | undefined {
  const [track, { run, pid }] = [tracks.find(({ name }) => name === scope), threads[from.track.thread[from.row]]];
  if (!track?.index) return undefined;
  for (let row = track.index.indexOf(index); row >= 0; row = track.index.indexOf(index, row + 1)) {
    const thread = threads[track.thread[row]];
    if (thread.run === run && thread.pid === pid && thread.tid === tid) return { track, row };
  }
  return undefined;
}

/** A scope's calls, or those of one step of a journey. */
type Calls = Spans & { track: Track };

function callsOf(track: Track): Calls {
  return { track, thread: track.thread, start: track.start ?? new Float64Array(), elapsed: track.metrics[0].sides[0] };
}

/** Each step of a journey may have its own id for a frame. So a call is known by its thread and times, and ids only break ties. */
function rowOfSame(from: Calls, row: number, { track, thread, start, elapsed }: Calls): number | undefined {
  const rows: number[] = [];
  for (let each = start.indexOf(from.start[row]); each >= 0; each = start.indexOf(from.start[row], each + 1))
    if (thread[each] === from.thread[row] && elapsed[each] === from.elapsed[row]) rows.push(each);
  return rows.find((each) => keyAt(track, each) === keyAt(from.track, row)) ?? rows.at(0);
}

/** The journeys that have this track as a step, or are this track. `trip` is undefined if one lacks the frame. */
export function tripsOf({ tracks }: Scene, { track, row }: PlacedCall): { journey: Track; trip: number | undefined }[] {
  if (track.steps) return [{ journey: track, trip: row }];
  return tracks.flatMap((journey) => {
    const step = journey.steps?.find(({ name }) => name === track.name);
    return step ? { journey, trip: rowOfSame(callsOf(track), row, { ...step, track: journey }) } : [];
  });
}

/** Undefined if the step is a mark, or the page had no room for its call. */
export function callOfStep({ tracks }: Scene, journey: Track, trip: number, step: number): PlacedCall | undefined {
  const own = journey.steps?.at(step);
  const track = tracks.find(({ name }) => name === own?.name);
  if (!own || !track) return undefined;
  const row = rowOfSame({ ...own, track: journey }, trip, callsOf(track));
  return row === undefined ? undefined : { track, row };
}

export function longestStep(scene: Scene, journey: Track, trip: number): PlacedCall | undefined {
  const times = (journey.steps ?? []).map(({ elapsed }) => elapsed[trip] || 0);
  return callOfStep(scene, journey, trip, times.indexOf(Math.max(...times)));
}
