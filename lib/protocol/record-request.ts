import type { EventChoice } from './events.js';
import type { StackRequest } from './stacks.js';

/** The environment variable through which `framescope record` starts a capture in its program. */
export const RECORD_VARIABLE = 'FRAMESCOPE_RECORD';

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
  stacks?: StackRequest;
}

export interface RecordRequest extends RunPosition, Counting {
  directory: string;
  /** Count only this pass's group of events, instead of multiplexing them all. */
  inPasses: boolean;
}
