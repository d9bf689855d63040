// All the calls of a page, and the ways from one of them to another.
import type { CallRef } from '../../recording/links.js';
import type { Surroundings, Track } from '../page/data.js';
import { findCall, keyAt, rowsWithKey } from './frames.js';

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

/** The journeys that have this track as a step, or are this track. `trip` is undefined if one lacks the frame. */
export function tripsOf(
  { tracks, threads }: Scene,
  { track, row }: PlacedCall,
): { journey: Track; trip: number | undefined }[] {
  const { run } = threads[track.thread[row]];
  return tracks
    .filter((journey) => journey.steps && (journey === track || journey.steps.some(({ name }) => name === track.name)))
    .map((journey) => ({
      journey,
      trip: rowsWithKey(journey, keyAt(track, row)).find((each) => threads[journey.thread[each]].run === run),
    }));
}

/** Undefined if the step is a mark, or the page had no room for its call. */
export function callOfStep(scene: Scene, journey: Track, trip: number, step: number): PlacedCall | undefined {
  const own = journey.steps?.at(step);
  const track = scene.tracks.find(({ name }) => name === own?.name);
  if (!own || !track || Number.isNaN(own.start[trip])) return undefined;
  const hints = { run: scene.threads[own.thread[trip]].run, start: own.start[trip] };
  const row = findCall(track, scene.threads, keyAt(journey, trip), hints);
  return row === undefined ? undefined : { track, row };
}

export function longestStep(scene: Scene, journey: Track, trip: number): PlacedCall | undefined {
  const times = (journey.steps ?? []).map(({ elapsed }) => elapsed[trip] || 0);
  return callOfStep(scene, journey, trip, times.indexOf(Math.max(...times)));
}
