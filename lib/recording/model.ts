// What a recording is once it has been read: columns of numbers, with NaN for a missing value.
import type { MisuseName } from '../protocol/misuse.js';
import type { ClockFit } from './clock-fit.js';

export interface Warning {
  code: string;
  message: string;
}

/** Why one value is not exact. */
export const Estimate = { scaled: 1, shared: 2, approximate: 4 } as const;

export interface Column {
  values: Float64Array;
  /** `Estimate` bits for each row. Absent if all are exact. */
  estimates?: Uint8Array;
}

/** The calls of one scope in one execution, in the order that they began. */
export interface CallTable {
  run: number;
  pass: number;
  length: number;
  /** The index of the call in its scope and thread. */
  call: Float64Array;
  frame: Float64Array;
  /** What `frame` lost in rounding an id beyond 2^53. Absent if nothing. */
  frameRest?: Float64Array;
  /** Indexes into `Recording.threads`. */
  thread: Uint32Array;
  /** Since the execution's first capture began. */
  start: Float64Array;
  elapsed: Float64Array;
  /** 1 for a span, which may overlap others. Absent if there are none. */
  isSpan?: Uint8Array;
  /** The enclosing call's scope, as an index into `Recording.parents`. Absent if none has one. */
  parent?: Uint32Array;
  columns: Map<string, Column>;
}

/** An event or a field. */
export interface Metric {
  role: 'event' | 'field';
  /** Why some or all of its values are missing. */
  missingBecause: Set<string>;
  /** Why some or all of its values are estimates. */
  estimatedBecause: Set<string>;
  /** What else a reader should know, such as a fallback. */
  notes: Set<string>;
}

export interface ScopeData {
  name: string;
  /** The device whose work this is. */
  device?: string;
  kind: 'range' | 'frames' | 'stage' | 'gauge' | 'device' | 'pauses';
  declared?: { domain: string; group?: string; units?: string; info?: string; parent?: string };
  /** Of a stage: an iterator or a stream of it was timed, and not only its waits. */
  isFollowed?: boolean;
  /** By run, then by pass. */
  tables: CallTable[];
  marks: CallTable[];
  metrics: Map<string, Metric>;
  dropped: number;
  /** Calls that `maxOverhead` left out. */
  thinned: number;
  unfinished: number;
  misuses: Map<MisuseName, number>;
  /** CPU time during sampled calls: the calling threads', and that of threads which nobody counts. */
  sampledOwnNs: number;
  sampledOtherNs: number;
}

export interface ThreadData {
  run: number;
  pass: number;
  pid: number | null;
  tid: number | null;
  name: string;
  /** Whether the program chose the name. */
  named: boolean;
  cpuNs: number | null;
  /** It ended between two looks, or the file is cut off, so it may have used more. */
  cpuIsLowerBound: boolean;
  /** CLOCK_MONOTONIC where its calls' `start` is 0. */
  originNs?: number;
}

export interface ProcessData {
  pid: number;
  command: string[];
  cpu: string;
  cores: number;
  arch: string;
  kernel: string;
  node: string;
  startedAt: string;
  /** Of the child processes that ended during the capture, if any did. */
  childCpuNs?: number;
}

export interface DeviceFit extends Omit<ClockFit, 'toHostNs'> {
  name: string;
  run: number;
}

export interface Recording {
  scopes: ScopeData[];
  /** Their calls are intervals, and the key is the state. */
  stages: ScopeData[];
  /** Their marks are samples, and the key is the value. */
  gauges: ScopeData[];
  /** The calls are the collector's pauses. A mark says that its thread's earlier pauses are all known. */
  pauses: ScopeData[];
  /** Their marks are sync points. */
  clocks: ScopeData[];
  devices: DeviceFit[];
  /** Scopes' full names. The first is empty, and stands for no parent. */
  parents: string[];
  threads: ThreadData[];
  processes: ProcessData[];
  warnings: Warning[];
}

export function newRecording(): Recording {
  return {
    scopes: [],
    stages: [],
    gauges: [],
    pauses: [],
    clocks: [],
    devices: [],
    parents: [''],
    threads: [],
    processes: [],
    warnings: [],
  };
}

export function newScope(name: string, kind: ScopeData['kind']): ScopeData {
  return {
    name,
    kind,
    tables: [],
    marks: [],
    metrics: new Map(),
    dropped: 0,
    thinned: 0,
    unfinished: 0,
    misuses: new Map(),
    sampledOwnNs: 0,
    sampledOtherNs: 0,
  };
}

export function metricOf(scope: ScopeData, name: string, role: Metric['role']): Metric {
  const metric = scope.metrics.get(name) ?? {
    role,
    missingBecause: new Set(),
    estimatedBecause: new Set(),
    notes: new Set(),
  };
  scope.metrics.set(name, metric);
  return metric;
}

/** A frame's key as JSON can hold it: a string of digits beyond 2^53. */
export function frameKey(frame: number, rest = 0): number | string {
  return Math.abs(frame) > Number.MAX_SAFE_INTEGER && Math.abs(frame) <= 2 ** 64
    ? String(BigInt(frame) + BigInt(rest))
    : frame;
}

/** What stands for a thread in a table: the name that the program gave it, or else its id. */
export function threadLabel(thread: ThreadData): string {
  return thread.named ? thread.name : String(thread.tid ?? thread.name);
}

/** The columns that every exported row has. */
export const FIXED_COLUMNS = ['scope', 'run', 'pass', 'call', 'frame', 'thread', 'start', 'elapsed'];
export const ESTIMATED_COLUMN = 'estimated';
