// What a capture file's metadata describes: its scopes, series and threads.
import { getOrAdd } from '../base/collections.js';
import type { Warning, WarningCode } from '../base/warnings.js';
import type { CallerNote, ChildNote, CodecNote, FetchNote, LeverNote, WrapNote } from '../protocol/notes.js';
import { CpuHistory } from './cpu-history.js';
import type { RecordColumns, RecordTarget } from './decode-records.js';
import { LoadHistory } from './load-history.js';
import { MemoryHistory } from './memory-history.js';
import { type EntryOf, parseEntry, type RawEntry, unknownPartOf } from './metadata.js';
import type { OpenCallData } from './model.js';
import { StackTables, type StoredProfile } from './stack-tables.js';
import type { Column } from './tables.js';
import type { Limits } from './thread-data.js';
import { fromVersion2 } from './version2.js';

/** The numbers that follow each record of a series that has no calls. */
const VALUES: Partial<Record<EntryOf<'series'>['kind'], string[]>> = {
  timed: ['start', 'elapsed'],
  stall: ['start', 'elapsed', 'cause', 'keptWaiting', 'isFirst', 'inSpansNs'],
};

const LASTING = ['series', 'journey', 'warning', 'codec', 'lever', 'caller', 'wrap'];

/** One thread's records of one kind for one scope. */
export interface Series {
  entry: EntryOf<'series'>;
  declaration: EntryOf<'scope'>['declaration'];
  /** The name of the device that it ran on. */
  device?: string;
  fields: string[];
  /** By `TallyNumber`. This and the number of records are of the window. */
  tallies: Map<number, number>;
  records: number;
}

/** On the file's own clock. */
export interface StoredOpenCall extends Pick<
  OpenCallData,
  'index' | 'frame' | 'labels' | 'start' | 'openNs' | 'holdsThread'
> {
  series: Series;
}

export interface Thread {
  entry: EntryOf<'thread'>;
  /** In the window. */
  cpuNs: number;
  history: CpuHistory;
}

/** Holds null for what is of a kind that a later framescope added. */
function lookUp<T>(map: Map<number, T | null>, id: number, what: string): T | null {
  const found = map.get(id);
  if (found === undefined) throw new RangeError(`it refers to ${what} ${id}, which was never described`);
  return found;
}

export class FileContents {
  readonly scopes = new Map<number, EntryOf<'scope'>['declaration'] | null>();
  readonly threads = new Map<number, Thread>();
  readonly warnings: Warning[] = [];
  /** What was skipped because a later framescope wrote it. */
  readonly unknown = new Set<string>();
  readonly journeys: EntryOf<'journey'>['declaration'][] = [];
  /** The last that were known. */
  readonly limits: Limits = {};
  readonly load = new LoadHistory();
  readonly memory = new MemoryHistory();
  readonly stacks = new StackTables();
  readonly profiles: StoredProfile[] = [];
  /** By their ids, each with its latest figures. */
  readonly children = new Map<string, ChildNote>();
  /** By a child's pid, and then by its descriptor. */
  readonly blocked = new Map<number, Map<number, EntryOf<'blocked'>>>();
  readonly codecs: CodecNote[] = [];
  readonly fetches: FetchNote[] = [];
  readonly levers: LeverNote[] = [];
  readonly callers: CallerNote[] = [];
  readonly filters = new Set<string>();
  readonly wraps: WrapNote[] = [];
  everyMs: Record<string, number> = {};
  childCpuNs: number | undefined;
  /** A command's usage comes after the capture's own, and replaces it. */
  usage: EntryOf<'usage'> | undefined;
  /** The latest news of long calls, and the calls that can no longer end. */
  stillOpen: { calls: StoredOpenCall[]; loopStuckNs: number } | undefined;
  readonly leftOpen: StoredOpenCall[] = [];
  hasDied = false;
  isRolling = false;
  // The entries seen so far, since each part of a rolling capture repeats them, and so does a black box.
  readonly #lasting = new Set<string>();
  readonly #series = new Map<number, Series | null>();

  constructor(readonly version: number) {}

  /** Null if it is to be skipped. */
  seriesOf(id: number): Series | null {
    return lookUp(this.#series, id, 'series');
  }

  threadOf(id: number): Thread {
    return lookUp(this.threads, id, 'thread') as Thread;
  }

  /** In the order that the program opened them. */
  allSeries(): Series[] {
    return [...this.#series.values()].filter((series) => series !== null).sort((a, b) => a.entry.id - b.entry.id);
  }

  /** Takes the entries of one metadata block. */
  add(entries: RawEntry[]): void {
    const added: Series[] = [];
    for (const raw of this.version < 3 ? entries.flatMap(fromVersion2) : entries) {
      const unknown = unknownPartOf(raw);
      if (unknown !== undefined) {
        this.unknown.add(unknown);
        if (raw.type === 'scope') this.scopes.set(Number(raw.id), null);
        if (raw.type === 'series') this.#series.set(Number(raw.id), null);
        continue;
      }
      const entry = parseEntry(raw);
      if (LASTING.includes(entry.type) && !this.#isNew(entry)) continue;
      if (entry.type === 'capture') this.#beginPart(entry);
      else if (entry.type === 'death') this.hasDied = true;
      else if (entry.type === 'scope') this.scopes.set(entry.id, entry.declaration);
      else if (entry.type === 'series') added.push(...this.#addSeries(entry));
      else if (entry.type === 'thread')
        getOrAdd(this.threads, entry.id, () => ({ entry, cpuNs: 0, history: new CpuHistory() })).entry = entry;
      else if (entry.type === 'children') this.childCpuNs = entry.cpuNs;
      else if (entry.type === 'usage') this.usage = entry;
      else if (entry.type === 'child') this.children.set(entry.id, { ...this.children.get(entry.id), ...entry });
      else if (entry.type === 'blocked')
        getOrAdd(this.blocked, entry.pid, () => new Map()).set(entry.descriptor, entry);
      else if (entry.type === 'filter') this.filters.add(entry.name);
      else if (entry.type === 'codec') this.codecs.push(entry);
      else if (entry.type === 'fetch') this.fetches.push(entry);
      else if (entry.type === 'lever') this.levers.push(entry);
      else if (entry.type === 'caller') this.callers.push(entry);
      else if (entry.type === 'wrap') this.wraps.push(entry);
      else if (entry.type === 'periods') this.everyMs = entry.everyMs;
      else if (entry.type === 'journey') this.journeys.push(entry.declaration);
      else if (entry.type === 'limits') this.#addLimits(entry);
      else if (entry.type === 'allocator' || entry.type === 'backlog' || entry.type === 'alive') this.memory.add(entry);
      else if (entry.type === 'sampler' || entry.type === 'stacks' || entry.type === 'sourceMap')
        this.stacks.add(entry);
      // A later framescope may have more codes. Its message still reads.
      else this.warnings.push({ code: entry.code as WarningCode, message: entry.message });
    }
    for (const { entry } of added) this.threadOf(entry.thread);
  }

  #isNew(entry: object): boolean {
    return this.#lasting.size < this.#lasting.add(JSON.stringify(entry)).size;
  }

  #beginPart({ part }: EntryOf<'capture'>): void {
    this.isRolling = part !== undefined;
    this.stacks.beginPart();
  }

  #addLimits({ quotaMillicores, poolThreads }: EntryOf<'limits'>): void {
    if (quotaMillicores > 0) this.limits.quotaCores = quotaMillicores / 1000;
    if (poolThreads > 0) this.limits.poolThreads = poolThreads;
  }

  #addSeries(entry: EntryOf<'series'>): Series[] {
    if (this.#series.has(entry.id)) throw new RangeError(`series ${entry.id} is described twice`);
    const declaration = lookUp(this.scopes, entry.scope, 'scope');
    const device = entry.device === 0 ? undefined : lookUp(this.scopes, entry.device, 'device');
    this.#series.set(entry.id, null);
    if (!declaration || device === null) return [];
    const hasCalls = entry.kind === 'sync' || entry.kind === 'async';
    const fields = hasCalls ? declaration.fields : (VALUES[entry.kind] ?? []);
    const series = { entry, declaration, device: device?.name, fields, tallies: new Map(), records: 0 };
    this.#series.set(entry.id, series);
    return [series];
  }
}

/** Gives a series' values somewhere to go. */
export interface ValueColumns {
  event(name: string): Column;
  origins(name: string): Float64Array;
  field(name: string): Float64Array;
}

/** A target from the first row on, on the file's own clock. */
export function targetFor(
  { entry, declaration, fields }: Series,
  version: number,
  records: RecordColumns,
  columns: ValueColumns,
): RecordTarget {
  const stored = entry.events.filter(({ source }) => version === 1 || source !== 'none');
  return {
    records,
    row: 0,
    version,
    startOffsetNs: 0,
    events: stored.map(({ name, source }) => ({
      name,
      column: source === 'none' ? undefined : columns.event(name),
      origins: source === 'none' || !entry.origins ? undefined : columns.origins(name),
      lastOrigin: 0,
      missingKinds: 0,
      hasScaled: false,
    })),
    hasOrigins: entry.origins,
    fields: fields.map((name) => columns.field(name)),
    parentIndexes: undefined,
    isGauge: declaration.kind === 'gauge',
    trailers: undefined,
  };
}
