// What a recording knows of one scope, apart from its records.
import { getOrAdd, sumBy } from '../base/collections.js';
import type { Cause } from '../protocol/causes.js';
import { labelsWithRole, type Meaning } from '../protocol/meaning.js';
import type { MisuseName } from '../protocol/misuse.js';
import type { Maker } from '../protocol/scope-names.js';
import type { Execution } from './tables.js';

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

export function hasCalls({ executions }: ScopeData): boolean {
  return executions.length > 0;
}

/** The calls that a scope has records of, in all runs and passes. */
export function countCalls({ executions }: ScopeData): number {
  return sumBy(executions, ({ calls }) => calls);
}

export function scopeTitle({ name, device }: { name: string; device?: string }): string {
  return device === undefined ? name : `${name} on ${device}`;
}

export const isRequests = ({ declared }: ScopeData): boolean => labelsWithRole(declared?.meaning, 'path').length > 0;

/** Whether a scope's calls are a stream's pictures, each of which needs the one before it. */
export const isStream = ({ declared }: ScopeData): boolean => labelsWithRole(declared?.meaning, 'time').length > 0;
