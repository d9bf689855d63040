// A parcel is some records of one series. A batch block has several. In version 1, a calls block has one.
import { BlockType } from '../protocol/format.js';
import type { Cursor } from './cursor.js';

export interface Parcel {
  series: number;
  count: number;
  firstStartNs: number;
  /** Where its records end in the cursor's bytes. */
  end: number;
}

export function parcelBlockType(version: number): number {
  return version === 1 ? BlockType.calls : BlockType.batch;
}

/** Visits each parcel with the cursor at its first record. The visitor need not read them. */
export function forEachParcel(payload: Cursor, version: number, visit: (parcel: Parcel) => void): void {
  if (version === 1) {
    visit({ series: payload.varint(), count: payload.varint(), firstStartNs: payload.varint(), end: payload.end });
    return;
  }
  const batchNs = payload.varint();
  while (payload.hasMore) {
    const parcel = {
      series: payload.varint(),
      count: payload.varint(),
      firstStartNs: batchNs + payload.difference(),
      end: payload.varint() + payload.position,
    };
    if (parcel.end > payload.end) throw new RangeError('a block is too short for its parcels');
    visit(parcel);
    payload.position = parcel.end;
  }
}
