import type { EventChoice } from './events.js';
import type { KeepRequest } from './keeping.js';
import type { PreloadPaths } from './node-options.js';
import type { StackRequest } from './stacks.js';

/** The environment variable through which `framescope record` starts a capture in its program. */
export const RECORD_VARIABLE = 'FRAMESCOPE_RECORD';

/** Tells a command of `compare --exec` whether it is `base` or `new`, so that it can choose its own port or file. */
export const SIDE_VARIABLE = 'FRAMESCOPE_SIDE';

/** A folder of this name on PATH holds a `node` that puts the preload back, where a script has replaced NODE_OPTIONS. */
export const SHIM_FOLDER = 'framescope-node';

/** Which execution of a command a file belongs to. A run has one pass for each group of events. */
export interface RunPosition {
  /** The same for all the files of one `record`. */
  session: string;
  run: number;
  pass: number;
  /** Under `compare --exec`, the same for both sides. */
  comparison?: { id: string; together: boolean };
}

/** A function that `--wrap` names. */
export interface WrapTarget {
  /** As the user wrote it. */
  text: string;
  /** A package's name, or a file's real path. */
  module: string;
  path: string[];
}

export interface AutoRequest {
  preload: PreloadPaths;
  wraps: WrapTarget[];
  /** These replace the scopes' own budgets inside the program, so that late calls keep their stacks. */
  budgetsMs?: Record<string, number>;
  everyMs?: Record<string, number>;
}

export interface Counting extends EventChoice {
  /** The most events in one pass. Without it, as many as really fit. */
  groupSize?: number;
  stacks?: StackRequest;
  keep?: KeepRequest;
  /** The program gets the preload. */
  auto?: AutoRequest;
}

export interface RecordRequest extends RunPosition, Counting {
  directory: string;
  /** Count only this pass's group of events, instead of multiplexing them all. */
  inPasses: boolean;
  /** The full names of scopes that count all threads, unless they declare otherwise. */
  threadedScopes?: string[];
}
