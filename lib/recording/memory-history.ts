// A process's memory from one look to the next, and who held it. docs/file-format.md defines the two blocks.
import { groupBy, mostOf } from '../base/collections.js';
import { HoldingKind, MemoryFigure } from '../protocol/format.js';
import type { AliveNote, BacklogNote } from '../protocol/notes.js';
import type { Cursor } from './cursor.js';
import type { EntryOf } from './metadata.js';
import type { StackTables } from './stack-tables.js';
import { type Bounds, isInside } from './window.js';

/** Bytes and nanoseconds. A figure that is unknown is absent. */
export interface MemoryLook extends Partial<Record<keyof typeof MemoryFigure, number>> {
  atNs: number;
  resident: number;
}

export interface Holding {
  isObjects: boolean;
  /** 0 where it is unknown. */
  stack: number;
  /** The stack that queued the job in which it was allocated, or 0. */
  origin: number;
  bytes: number;
}

/** All the sampled allocations that were alive at one time. */
export interface Holdings {
  atNs: number;
  held: Holding[];
  bytes: number;
}

/** On its run's clock. */
export interface ProcessMemory {
  run: number;
  pid: number;
  looks: MemoryLook[];
  holdings: Holdings[];
  tables: StackTables;
  allocator?: EntryOf<'allocator'>;
  /** `backlogs` and `alive` cover the process's whole life, so a window has none. */
  backlogs: BacklogNote[];
  alive: AliveNote[];
}

const MOST = { looks: 4096, holdings: 256 };
const KIB = 1024;
const FIGURES = new Map(
  Object.entries(MemoryFigure).map(([name, number]) => [number as number, name as keyof typeof MemoryFigure]),
);

/** A long list keeps the lowest and the highest of each stretch, and its latest entry. */
function addThinning<Entry extends { atNs: number }>(
  list: Entry[],
  entry: Entry,
  most: number,
  sizeOf: (entry: Entry) => number,
): void {
  if (list.length >= most) {
    const stretchNs = (4 * (entry.atNs - list[0].atNs)) / most || 1;
    const stretches = groupBy(list.splice(0), ({ atNs }) => Math.floor(atNs / stretchNs));
    for (const own of stretches.values()) {
      const extremes = [mostOf(own, sizeOf), mostOf(own, (each) => -sizeOf(each))];
      list.push(...own.filter((each) => extremes.includes(each)));
    }
  }
  list.push(entry);
}

export class MemoryHistory {
  readonly looks: MemoryLook[] = [];
  readonly holdings: Holdings[] = [];
  allocator: EntryOf<'allocator'> | undefined;
  readonly backlogs = new Map<string, BacklogNote>();
  readonly alive = new Map<string, AliveNote>();
  #earlier: MemoryLook | undefined;
  #peakBefore: number | undefined;

  add(entry: EntryOf<'allocator' | 'backlog' | 'alive'>): void {
    if (entry.type === 'allocator') this.allocator = entry;
    else if (entry.type === 'backlog') this.backlogs.set(entry.id, entry);
    else this.alive.set(entry.id, entry);
  }

  readLook(payload: Cursor, bounds: Bounds | undefined, isRolling: boolean): void {
    const look: MemoryLook = { atNs: payload.varint(), resident: 0 };
    while (payload.hasMore) {
      const [figure, value] = [FIGURES.get(payload.varint()), payload.varint()];
      if (figure) look[figure] = value * (figure === 'cpuTime' || figure === 'collectedAt' ? 1000 : KIB);
    }
    // These are measured less often than the rest.
    const { own, limit, limitUsed, resident = 0 } = this.#earlier ?? {};
    look.own ??= own;
    look.limit ??= limit;
    look.limitUsed ??= limitUsed && Math.max(0, limitUsed + look.resident - resident);
    this.#earlier = look;
    if (!isInside(bounds, look.atNs)) return;
    // The kernel's peak is of the process's whole life, and may be older than what is read.
    if (bounds ?? isRolling) this.#peakBefore ??= look.peak ?? 0;
    if (look.peak === this.#peakBefore) look.peak = undefined;
    addThinning(this.looks, look, MOST.looks, (each) => each.resident);
  }

  readHoldings(payload: Cursor, tables: StackTables, bounds: Bounds | undefined): void {
    const holdings: Holdings = { atNs: payload.varint(), held: [], bytes: 0 };
    const nextStack = (number = payload.varint()): number => number && tables.stackOf(number);
    for (let left = payload.varint(); left > 0; left--) {
      const [kind, stack, origin, bytes] = [payload.varint(), nextStack(), nextStack(), KIB * payload.varint()];
      payload.checkWithin(payload.end);
      holdings.held.push({ isObjects: kind === HoldingKind.objects, stack, origin, bytes });
      holdings.bytes += bytes;
    }
    if (holdings.atNs >= (bounds?.untilNs ?? Infinity)) return;
    // A list of holdings is valid until the next, so a window needs the last one before it too.
    if (!isInside(bounds, holdings.atNs)) this.holdings.length = 0;
    addThinning(this.holdings, holdings, MOST.holdings, ({ bytes }) => bytes);
  }

  placed(offsetNs: number, isWhole: boolean): Omit<ProcessMemory, 'run' | 'pid' | 'tables'> {
    const shifted = <Entry extends { atNs: number }>(entry: Entry): Entry => ({
      ...entry,
      atNs: entry.atNs + offsetNs,
    });
    return {
      looks: this.looks.map((look) => ({
        ...shifted(look),
        collectedAt: look.collectedAt && look.collectedAt + offsetNs,
      })),
      holdings: this.holdings.map(shifted),
      allocator: this.allocator,
      backlogs: isWhole ? [...this.backlogs.values()] : [],
      alive: isWhole ? [...this.alive.values()] : [],
    };
  }
}
