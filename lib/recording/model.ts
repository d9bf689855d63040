// What is known of a recording once it is open. Its records stay on disk until they are read, a portion at a time.
import { getOrAdd, groupBy, sumBy } from '../base/collections.js';
import type { MaskedCommand } from '../base/secrets.js';
import type { Warning } from '../base/warnings.js';
import type { Cause } from '../protocol/causes.js';
import type { Labels } from '../protocol/labels.js';
import type { Meaning } from '../protocol/meaning.js';
import type { MisuseName } from '../protocol/misuse.js';
import type { CallerNote, ChildNote, CodecNote, LeverNote, Usage, WrapNote } from '../protocol/notes.js';
import type { Maker } from '../protocol/scope-names.js';
import type { ClockFit } from './clock-fit.js';
import type { Load } from './load-history.js';
import type { ProcessMemory } from './memory-history.js';
import type { TaskPart } from './progress.js';
import type { StackTables, StoredProfile } from './stack-tables.js';
import type { CallTable, Execution, GaugeTable, IntervalTable, MarkTable, PauseTable } from './tables.js';
import type { Bounds, Window } from './window.js';

/** What there is to say of an event or a field. The reasons are complete once the scope's calls have been read. */
export interface ColumnNotes {
  role: 'event' | 'field';
  /** Why some or all of its values are missing. */
  missingBecause: Set<string>;
  /** Why some or all of its values are estimates. */
  estimatedBecause: Set<string>;
  /** What else a reader should know, such as a fallback. */
  notes: Set<string>;
}

/** What there is to say of the causes of a scope's calls. */
export interface CauseNotes {
  /** The causes that some of its calls can measure. Empty if no call is split. */
  measured: Set<Cause>;
  /** Why the others cannot be. Under `unknown`, why some calls are not split at all. */
  unseen: Map<Cause, string>;
  inferred: Map<Cause, string>;
}

/** What one execution holds of a scope's calls. */
export interface ScopeExecution extends Execution {
  calls: number;
  hasSpans: boolean;
  /** The events and fields that it has, or tried to count. */
  metrics: Set<string>;
}

/** What was counted in place of being recorded. */
export interface Tallies {
  dropped: number;
  /** Calls that `maxOverhead` left out. */
  thinned: number;
  unfinished: number;
  /** Open calls that were forgotten, because too many were open. */
  givenUp: number;
  /** Whether a call lay inside another of this scope. It is known once the calls have been read. */
  recurses?: boolean;
  misuses: Map<MisuseName, number>;
  /** CPU time during sampled calls: the calling threads', and that of threads which nobody counts. */
  sampledOwnNs: number;
  sampledOtherNs: number;
  /** At most this much of sampledOtherNs was threads starting up that later made calls of their own. */
  startupNs: number;
}

export interface ScopeData extends Tallies {
  name: string;
  /** The device whose work this is. */
  device?: string;
  kind: 'range' | 'frames' | 'stage' | 'gauge' | 'device' | 'pauses' | 'stalls';
  /** The names of its labels. */
  labels: Set<string>;
  declared?: {
    domain: string;
    madeBy?: Maker;
    group?: string;
    units?: string;
    info?: string;
    parent?: string;
    budgetMs?: number;
    everyMs?: number;
    meaning?: Meaning;
  };
  /** Of a stage that has been read: an iterator or a stream of it was timed, and not only its waits. */
  isFollowed?: boolean;
  /** The executions in which it has calls, by run and then by pass. */
  executions: ScopeExecution[];
  /** The executions in which it has other records: marks, a gauge's samples or a stage's intervals. */
  others: (Execution & { records: number })[];
  metrics: Map<string, ColumnNotes>;
  causes: CauseNotes;
}

export interface ThreadData extends Execution {
  pid: number | null;
  tid: number | null;
  name: string;
  /** Whether the program chose the name. */
  named: boolean;
  cpuNs: number | null;
  /** It ended between two looks, the file is cut off, or a window cuts between two looks. So it may have used more. */
  cpuIsLowerBound: boolean;
  /** CLOCK_MONOTONIC where its calls' `start` is 0. */
  originNs?: number;
  /** Whether it runs JavaScript that imports framescope. */
  isWatched?: boolean;
  /** Its CPU time during a slow call, as an estimate. */
  usedDuring?: (startNs: number, endNs: number) => number;
  /** Its CPU time in a stretch of several looks. */
  usedBetween?: (fromNs: number, untilNs: number) => number;
  /** The limits of its process. */
  limits?: Limits;
  /** Present if its process is a native child, or descends from one. `child` is that child's pid. */
  inChild?: { child: number; program: string; kernelNs: number; peakBytes?: number };
}

export interface ChildData extends ChildNote {
  run: number;
  /** When it began, on its run's clock. */
  start?: number;
  /** How long it waited for room in each of its pipes, and whether it still did at the last look. Longest first. */
  blocked: { descriptor: number; ns: number; isStill: boolean }[];
}

/** One process's capture, in the first pass of its run. */
export interface Life {
  run: number;
  pid: number;
  /** As far as the window holds it. */
  fromNs: number;
  untilNs: number;
  /** When it looked at its load. */
  looksNs: number[];
  loadBetween: (fromNs: number, untilNs: number) => Load;
}

export interface Limits {
  quotaCores?: number;
  /** Known once libuv's pool has been full. */
  poolThreads?: number;
}

/** A stretch in which an event loop could not turn. */
export interface Stall extends Execution {
  thread: number;
  start: number;
  elapsed: number;
  cause: Cause;
  /** A timer, a socket, a port or a request was there to be served. */
  keptWaiting: boolean;
  /** The loop had not yet turned during the capture. */
  isFirst: boolean;
  /** How long spans' own code ran during the stall. */
  inSpansNs: number;
}

/** A call that had not ended where its capture's files do. */
export interface OpenCallData {
  run: number;
  pid: number;
  scope: ScopeData;
  thread: number;
  index: number;
  frame: number | string;
  labels: Labels;
  start: number;
  /** A lower bound. */
  openNs: number;
  isSpan: boolean;
  /** It is synchronous, and its thread's event loop was not seen to turn since. */
  holdsThread: boolean;
  /** Whether its process still runs or died in it, or the capture or the thread ended first. */
  state: 'running' | 'died' | 'unended';
}

/** A stretch of a run that a rolling capture no longer holds. */
export interface Gap extends Pick<Bounds, 'sinceNs' | 'untilNs'> {
  run: number;
}

export interface JourneyData {
  name: string;
  /** Where its steps' names are looked for first. */
  domain?: string;
  steps: readonly string[];
  budgetMs?: number;
}

export interface ProcessData {
  pid: number;
  parentPid?: number;
  command: MaskedCommand;
  cpu: string;
  cores: number;
  arch: string;
  kernel: string;
  node: string;
  startedAt: string;
  /** Of the child processes that ended during the capture, if any did. */
  childCpuNs?: number;
}

/** A profile with its place in the recording. Its threads are indexes into `Recording.threads`. */
export interface Profile extends Omit<StoredProfile, 'series'> {
  /** A frame scope, or that of the stalls. Absent for the samples outside all calls. */
  scope?: ScopeData;
  thread?: number;
}

/** One process that was sampled. */
export interface SampledProcess {
  /** The path of its capture. */
  path: string;
  run: number;
  startedAt: string;
  /** Where framescope itself was installed. */
  library: string | undefined;
  tables: StackTables;
  profiles: Profile[];
  /** The words of its children's commands, and the codecs and filters that it is known to have used. */
  mentions?: Set<string>;
  /** perf or nsys took the samples, of all the processes of a run. */
  isImported?: boolean;
}

export interface DeviceFit extends Omit<ClockFit, 'toHostNs'> {
  name: string;
  run: number;
}

/** The records of one stretch of one execution. A scope without any in it is absent. */
export interface Portion {
  calls: Map<ScopeData, CallTable>;
  marks: Map<ScopeData, MarkTable>;
  gauges: Map<ScopeData, GaugeTable>;
  intervals: Map<ScopeData, IntervalTable>;
  pauses: Map<ScopeData, PauseTable>;
}

export interface ReadOptions {
  /** The caller holds everything anyway, so a portion may be a whole execution. That saves a copy. */
  mayBeWhole?: boolean;
  part?: TaskPart;
}

export interface Recording {
  scopes: ScopeData[];
  stages: ScopeData[];
  gauges: ScopeData[];
  /** The garbage collector, if it was watched. */
  collectors: ScopeData[];
  /** The devices, for what was tallied of them. `devices` has their fits. */
  clocks: ScopeData[];
  devices: DeviceFit[];
  /** All pauses that were read, with those near a window's edges. Any call may need any of them, so they are held. */
  pauses: PauseTable[];
  /** By thread: every pause before this time is known. */
  pausesKnownUntil: Map<number, number>;
  stalls: Stall[];
  /** Some shorter stretches, which came between a scope's steady calls. */
  holds: Stall[];
  openCalls: OpenCallData[];
  /** The processes that are known to have died. */
  deaths: { run: number; pid: number }[];
  gaps: Gap[];
  /** By run, for those that `compare --exec` made. A run's partner on the other side has the same key. */
  pairs: Map<number, { key: string; together: boolean }>;
  /** By run, for whole runs only. It covers a command from start to end, or a capture that the program made. */
  usage: Map<number, Usage & { of: 'capture' | 'command' }>;
  sampled: SampledProcess[];
  journeys: JourneyData[];
  /** The journeys that a library's scopes make by themselves, if frames turn out to keep their ids all the way. */
  inferredJourneys: JourneyData[];
  /** Scopes' full names. The first is empty, and stands for no parent. */
  parents: string[];
  threads: ThreadData[];
  processes: ProcessData[];
  lives: Life[];
  /** Of each process that looked at its memory, in the first pass of its run. */
  memories: ProcessMemory[];
  /** These six are known only under the preload. A window has no children, whose figures are of their whole lives. */
  children: ChildData[];
  codecs: CodecNote[];
  fetches: { name: string; run: number; start: number; elapsedNs: number }[];
  levers: LeverNote[];
  callers: CallerNote[];
  wraps: WrapNote[];
  /** By scope, as `run --every` was given them. */
  everyMs: Record<string, number>;
  warnings: Warning[];
  /** Present if it leaves something out. */
  window?: Window;
  /**
   * The records of these scopes, stages, gauges and collectors, by execution and then by time. A record is in
   * the portion in which it ended.
   */
  read(wanted: readonly ScopeData[], options?: ReadOptions): Iterable<Portion>;
  /** Lets go of the files of a rolling capture, which are held open for `read`. */
  close(): void;
}

export function newRecording(read: Recording['read']): Recording {
  return {
    scopes: [],
    stages: [],
    gauges: [],
    collectors: [],
    clocks: [],
    devices: [],
    pauses: [],
    pausesKnownUntil: new Map(),
    stalls: [],
    holds: [],
    openCalls: [],
    deaths: [],
    gaps: [],
    pairs: new Map(),
    usage: new Map(),
    sampled: [],
    journeys: [],
    inferredJourneys: [],
    parents: [''],
    threads: [],
    processes: [],
    children: [],
    lives: [],
    memories: [],
    codecs: [],
    fetches: [],
    levers: [],
    callers: [],
    wraps: [],
    everyMs: {},
    warnings: [],
    read,
    close: () => undefined,
  };
}

export function newPortion(): Portion {
  return { calls: new Map(), marks: new Map(), gauges: new Map(), intervals: new Map(), pauses: new Map() };
}

export function newScope(name: string, kind: ScopeData['kind']): ScopeData {
  return {
    name,
    kind,
    executions: [],
    others: [],
    metrics: new Map(),
    labels: new Set(),
    causes: { measured: new Set(), unseen: new Map(), inferred: new Map() },
    dropped: 0,
    thinned: 0,
    unfinished: 0,
    givenUp: 0,
    misuses: new Map(),
    sampledOwnNs: 0,
    sampledOtherNs: 0,
    startupNs: 0,
  };
}

export function notesOf(scope: ScopeData, metric: string, role: ColumnNotes['role']): ColumnNotes {
  return getOrAdd(scope.metrics, metric, () => ({
    role,
    missingBecause: new Set(),
    estimatedBecause: new Set(),
    notes: new Set(),
  }));
}

/** Whether part of the program's life is outside the recording, so that what it lacks may still have happened. */
export const isExcerpt = ({ window, gaps }: Recording): boolean => window !== undefined || gaps.length > 0;

export function hasCalls({ executions }: ScopeData): boolean {
  return executions.length > 0;
}

/** The calls that a scope has records of, in all runs and passes. */
export function countCalls({ executions }: ScopeData): number {
  return sumBy(executions, ({ calls }) => calls);
}

/** What stands for a thread in a table: the name that the program gave it, or else its id. */
export function threadLabel(thread: ThreadData): string {
  return thread.named ? thread.name : String(thread.tid ?? thread.name);
}

/** What people would call it. Node leaves most of its threads the name of the program, as it does the main one. */
export function threadTitle({ name, named, tid, pid, isWatched, inChild }: ThreadData): string {
  if (named || pid === null || inChild) return name;
  return tid === pid ? 'main thread' : isWatched ? 'worker thread' : name;
}

/** A pool's threads are numbered, and count as one. A name such as `libx264`, which has no siblings, keeps its number. */
export function poolNamer(names: string[]): (name: string) => string {
  const stemOf = (name: string): string => name.replace(/(?<=\D)[-_ #:]?\d+$/, '');
  const siblings = groupBy(new Set(names), stemOf);
  return (name) => ((siblings.get(stemOf(name))?.length ?? 0) > 1 ? stemOf(name) : name);
}

/** The columns that every exported row has. */
export const FIXED_COLUMNS = ['scope', 'run', 'pass', 'call', 'frame', 'thread', 'start', 'elapsed'];
/** These two are there only if some row needs them. */
export const FAILED_COLUMN = 'outcome:failed';
export const ESTIMATED_COLUMN = 'estimated';
