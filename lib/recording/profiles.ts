// Reads a block of profiles. docs/file-format.md defines it.
import { ProfileKind } from '../protocol/format.js';
import type { Cursor } from './cursor.js';
import type { FileContents } from './file-contents.js';
import type { ProfileEntry, StoredProfile } from './stack-tables.js';
import { type Bounds, isInside, reachesInto } from './window.js';

const FLAG_VALUES = 16;

function readCall(payload: Cursor): NonNullable<StoredProfile['call']> {
  const [index, start, elapsed, length] = [payload.varint(), payload.varint(), payload.varint(), payload.varint()];
  const from = payload.position;
  payload.position += length;
  payload.checkWithin(payload.end);
  const key = payload.bytes.toString('latin1', from, payload.position);
  const isLarge = /^-?\d+$/.test(key) && !Number.isSafeInteger(Number(key));
  return { index, start, elapsed, frame: isLarge ? key : Number(key) };
}

function readEntries(payload: Cursor, contents: FileContents): ProfileEntry[] {
  const entries: ProfileEntry[] = [];
  for (let left = payload.varint(); left > 0; left--) {
    const [thread, packed, samples, us] = [payload.varint(), payload.varint(), payload.varint(), payload.varint()];
    payload.checkWithin(payload.end);
    const stack = Math.floor(packed / FLAG_VALUES);
    contents.threadOf(thread);
    contents.stacks.checkStack(stack);
    entries.push({ thread, stack, flags: packed % FLAG_VALUES, samples, ns: 1000 * us });
  }
  return entries;
}

export function readProfiles(payload: Cursor, contents: FileContents, bounds: Bounds | undefined): void {
  const timeNs = payload.varint();
  while (payload.hasMore) {
    const [kind, seriesNumber] = [payload.varint(), payload.varint()];
    const series = seriesNumber === 0 ? undefined : seriesNumber - 1;
    const isOneCall = kind === ProfileKind.call || kind === ProfileKind.openCall;
    const [call, calls] = isOneCall
      ? [readCall(payload), Number(kind === ProfileKind.call)]
      : [undefined, payload.varint()];
    const entries = readEntries(payload, contents);
    const isWanted =
      !bounds || (call ? reachesInto(bounds, call.start, call.start + call.elapsed) : isInside(bounds, timeNs));
    if (isWanted && (series === undefined || contents.seriesOf(series)))
      contents.profiles.push({ kind, series, calls, call, entries });
  }
}
