// What is known of a recording once it is open. Its records stay on disk until they are read, a portion at a time.
import type { MaskedCommand } from '../base/secrets.js';
import type { Warning } from '../base/warnings.js';
import type { Cause } from '../protocol/causes.js';
import type { Labels } from '../protocol/labels.js';
import type { CallerNote, ChildNote, CodecNote, LeverNote, Usage, WrapNote } from '../protocol/notes.js';
import type { ClockFit } from './clock-fit.js';
import type { Load } from './load-history.js';
import type { ProcessMemory } from './memory-history.js';
import type { TaskPart } from './progress.js';
import type { ScopeData } from './scope-data.js';
import type { StackTables, StoredProfile } from './stack-tables.js';
import type { CallTable, Execution, GaugeTable, IntervalTable, MarkTable, PauseTable } from './tables.js';
import type { ThreadData } from './thread-data.js';
import type { Bounds, Window } from './window.js';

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

/** Whether part of the program's life is outside the recording, so that what it lacks may still have happened. */
export const isExcerpt = ({ window, gaps }: Recording): boolean => window !== undefined || gaps.length > 0;

/** The columns that every exported row has. */
export const FIXED_COLUMNS = ['scope', 'run', 'pass', 'call', 'frame', 'thread', 'start', 'elapsed'];
/** These two are there only if some row needs them. */
export const FAILED_COLUMN = 'outcome:failed';
export const ESTIMATED_COLUMN = 'estimated';
