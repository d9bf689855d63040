import type { EventChoice } from './counters/event-list.js';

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
