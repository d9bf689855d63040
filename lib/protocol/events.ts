import type { Level } from './levels.js';

export const MAX_EVENTS = 64;

export interface EventChoice {
  /** The events to count for every frame scope, in place of the scopes' own. */
  events?: readonly string[];
  /** A named set of events, in place of `events`. */
  level?: Level;
}

/** One kernel counter: the fields of `perf_event_attr` that say what it counts. */
export interface Counter {
  type: number;
  config: bigint;
  config1?: bigint;
  config2?: bigint;
  excludeUser?: boolean;
  excludeKernel?: boolean;
  /** What its count is multiplied by in its event's sum. 1 by default. */
  weight?: number;
  /** It must be the first of its group, which then needs it only once. */
  leads?: boolean;
}

/** native/counters/event.h explains the fields. */
export interface EventSpec {
  name: string;
  pmu?: string;
  countersByCore: Counter[][];
  fallback?: 'cpu-time' | 'faults' | 'minor-faults' | 'major-faults' | 'switches';
  needsKernel?: boolean;
  neverZero?: boolean;
  unavailable?: string;
  approximate?: string;
}
