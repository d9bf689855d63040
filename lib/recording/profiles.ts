// Reads a block of profiles. docs/file-format.md defines it.
import { between } from '../base/stretches.js';
import { ProfileKind } from '../protocol/format.js';
import type { Cursor } from './cursor.js';
import type { FileContents } from './file-contents.js';
import type { ProfileEntry, StoredProfile } from './stack-tables.js';
import { type Bounds, reachesInto } from './window.js';

type Contents = Omit<StoredProfile, 'kind' | 'series'>;

function readCall(payload: Cursor): NonNullable<StoredProfile['call']> {
  return { index: payload.varint(), start: payload.varint(), elapsed: payload.varint(), frame: payload.keyText() };
}

function readEntries(payload: Cursor, contents: FileContents): ProfileEntry[] {
  const entries: ProfileEntry[] = [];
  const flagValues = contents.version < 3 ? 32 : 64;
  for (let left = payload.varint(); left > 0; left--) {
    const [thread, packed, samples, us] = [payload.varint(), payload.varint(), payload.varint(), payload.varint()];
    payload.checkWithin(payload.end);
    const stack = contents.stacks.stackOf(Math.floor(packed / flagValues));
    // A sample may wait minutes for its call to end, so its thread may be described only in a part that is gone.
    if (contents.isRolling && !contents.threads.has(thread)) continue;
    contents.threadOf(thread);
    entries.push({ thread, stack, flags: packed % flagValues, samples, amount: 1000 * us });
  }
  return entries;
}

/** A sum that the window cuts is counted by its share of the time. */
function readSum(payload: Cursor, contents: FileContents, bounds: Bounds | undefined): Contents | undefined {
  const [calls, startNs, lengthNs] = [payload.varint(), payload.varint(), payload.varint() + 1];
  const entries = readEntries(payload, contents);
  const { sinceNs = 0, untilNs = Infinity } = bounds ?? {};
  const during = between(Math.max(startNs, sinceNs), Math.min(startNs + lengthNs, untilNs));
  const share = during.elapsed / lengthNs;
  if (share <= 0) return undefined;
  for (const entry of entries)
    Object.assign(entry, { samples: Math.round(share * entry.samples), amount: Math.round(share * entry.amount) });
  return { calls: share * calls, during, entries };
}

function readOne(
  payload: Cursor,
  contents: FileContents,
  bounds: Bounds | undefined,
  hasEnded: boolean,
): Contents | undefined {
  const [call, entries] = [readCall(payload), readEntries(payload, contents)];
  const isWanted = !bounds || reachesInto(bounds, call.start, call.start + call.elapsed);
  return isWanted ? { calls: Number(hasEnded), call, entries } : undefined;
}

export function readProfiles(payload: Cursor, contents: FileContents, bounds: Bounds | undefined): void {
  // Skips the block's time, since each profile has times of its own.
  payload.varint();
  while (payload.hasMore) {
    const [kind, seriesNumber] = [payload.varint(), payload.varint()];
    const series = seriesNumber === 0 ? undefined : seriesNumber - 1;
    const profile =
      kind === ProfileKind.call || kind === ProfileKind.openCall
        ? readOne(payload, contents, bounds, kind === ProfileKind.call)
        : readSum(payload, contents, bounds);
    if (profile && (series === undefined || contents.seriesOf(series)))
      contents.profiles.push({ kind, series, ...profile });
  }
}
