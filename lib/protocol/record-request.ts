import type { EventChoice } from '../runtime/counters/event-list.js';

/** The environment variable through which `framescope record` starts a capture in its program. */
export const RECORD_VARIABLE = 'FRAMESCOPE_RECORD';

export const RECORDING_EXTENSION = '.fscope';

/** Which execution of a command a file belongs to. A run has one pass for each group of events. */
export interface RunPosition {
  /** The same for all the files of one `record`. */
  session: string;
  run: number;
  pass: number;
}

export interface Counting extends EventChoice {
  /** The most events in one pass. Without it, as many as really fit. */
  groupSize?: number;
}

export interface RecordRequest extends RunPosition, Counting {
  directory: string;
  /** Count only this pass's group of events, instead of multiplexing them all. */
  inPasses: boolean;
}

/** The three CSV files of a capture saved under this name. */
export function csvPathsOf(stem: string): string[] {
  return ['info', 'data', 'summary'].map((table) => `${stem}.rpm_${table}.csv`);
}

/** The environment variables through which a program switches a sampler on inside chosen frames. */
export const FOCUS_VARIABLES = {
  /** A list such as `7,40-44`, or `@` and the path of a file that holds one. */
  frames: 'FRAMESCOPE_FRAMES',
  /** Without it, every frame scope. */
  scope: 'FRAMESCOPE_SCOPE',
  /** `CONTROL,ACK`, as after perf's `--control=fifo:`. Without it, an NVTX capture range. */
  control: 'FRAMESCOPE_PERF_CONTROL',
} as const;

/** People may leave the domain out of a scope's name. */
export function isCalled(fullName: string, name: string): boolean {
  return fullName === name || fullName.endsWith(`:${name}`);
}

/** Where V8 lists the code that it compiles, for perf. */
export function perfMapPath(pid: number): string {
  return `/tmp/perf-${pid}.map`;
}

/** A built-in gauge: that list's length at the end of each chosen frame. */
export const MAP_LENGTH_GAUGE = 'perf-map';
