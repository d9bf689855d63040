// Finds frames in a track.
import { getOrAdd } from '../../base/collections.js';
import { frameKey } from '../../recording/tables.js';
import type { CallHints, FrameKey, Link, PageThread, Track } from '../page/data.js';

export function keyAt({ frame, frameRest }: Track, row: number): string {
  return Number.isInteger(row) && row >= 0 && row < frame.length ? String(frameKey(frame[row], frameRest?.[row])) : '';
}

/** An id can repeat: in each run, on several threads, or on one. */
export function rowsWithKey(track: Track, key: FrameKey): number[] {
  const [rows, nearest] = [[] as number[], key === '' ? NaN : Number(key)];
  for (let row = track.frame.indexOf(nearest); row >= 0; row = track.frame.indexOf(nearest, row + 1))
    if (Math.abs(nearest) <= Number.MAX_SAFE_INTEGER || keyAt(track, row) === String(key)) rows.push(row);
  return rows;
}

const differences = new WeakMap<Float64Array[], Float64Array>();

/** The new side minus the base, or the values themselves if there is only one side. */
export function differenceOf(sides: Float64Array[]): Float64Array {
  if (sides.length === 1) return sides[0];
  return getOrAdd(differences, sides, () => sides[1].map((value, row) => value - sides[0][row]));
}

/** The slowest row, or in a comparison the row that lost most. Undefined if there are no rows. */
export function worstOf({ metrics }: Track, rows: Iterable<number>): number | undefined {
  const times = differenceOf(metrics[0].sides);
  let worst: number | undefined;
  for (const row of rows)
    if (worst === undefined || times[row] > times[worst] || Number.isNaN(times[worst])) worst = row;
  return worst;
}

/** Of the calls with this id, the one that is most like what the hints say. */
export function findCall(
  track: Track,
  threads: PageThread[],
  key: FrameKey,
  { run, thread, start, figure }: CallHints,
): number | undefined {
  const values = track.metrics.find(({ name }) => name === figure?.[0])?.sides.at(-1);
  const distances: ((row: number) => number)[] = [
    (row) => Number(run !== undefined && threads[track.thread[row]].run !== run),
    (row) => Number(thread !== undefined && threads[track.thread[row]].label !== thread),
    (row) => Math.abs((values?.[row] ?? 0) - (figure?.[1] ?? 0)),
    (row) => Math.abs((track.start?.[row] ?? 0) - (start ?? 0)) || 0,
  ];
  const alike = distances.reduce(
    (rows, distanceOf) => {
      const least = rows.reduce((sofar, row) => (distanceOf(row) < sofar ? distanceOf(row) : sofar), Infinity);
      return least === Infinity ? rows : rows.filter((row) => distanceOf(row) === least);
    },
    rowsWithKey(track, key),
  );
  return worstOf(track, alike);
}

/** The rows of a finding's frames, in its order. A report names exact calls, and a comparison only ids. */
export function rowsOfFinding(
  track: Track,
  threads: PageThread[],
  link: Extract<Link, { to: 'frames' | 'calls' }>,
): number[] {
  const [times] = track.metrics[0].sides;
  const [frames, keys] =
    link.to === 'calls'
      ? [
          link.calls.map(([, frame]) => frame),
          link.calls.map(([run, frame, ...rest]) => JSON.stringify([run, String(frame), ...rest])),
        ]
      : [link.frames, link.frames.map(String)];
  const keyOf = (row: number): string =>
    link.to === 'calls'
      ? JSON.stringify([threads[track.thread[row]].run, keyAt(track, row), track.start?.[row], times[row]])
      : keyAt(track, row);
  const [nearest, byKey] = [new Set(frames.map(Number)), new Map(keys.map((key) => [key, [] as number[]]))];
  track.frame.forEach((frame, row) => nearest.has(frame) && byKey.get(keyOf(row))?.push(row));
  // A comparison has a row for each thread with this id, and the finding means the row that lost most.
  return [...byKey.values()].flatMap((rows) => (link.to === 'calls' ? rows : (worstOf(track, rows) ?? [])));
}
