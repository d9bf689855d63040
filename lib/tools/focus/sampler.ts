import type { Stacks } from '../../analysis/stacks/stacks.js';
import type { Call } from '../../analysis/stacks/focus.js';
import type { FrameRange } from '../../protocol/frame-list.js';
import type { StackRequest } from '../../protocol/stacks.js';
import type { Recording, ScopeData } from '../../recording/model.js';
import type { Ending } from '../launch/run-program.js';

export interface StackEntry {
  /** In a library, perf gives the offset into its file. */
  address: number;
  isInFile?: boolean;
  symbol: string;
  module: string;
}

export interface RawSample {
  pid: number;
  tid: number;
  /** CLOCK_MONOTONIC. */
  timeNs: number;
  /** From the outermost function in. */
  stack: StackEntry[];
}

export interface SamplerChoice {
  frequency: number;
  event?: string;
  /** Further arguments for the tool. */
  extra: string[];
}

/** What the runs left behind. */
export interface Sampled {
  folder: string;
  recording: Recording;
  scopes: ScopeData[];
  frames: FrameRange[];
  calls: Call[];
}

/** A profiler that samples the chosen frames. */
export interface Sampler {
  tool: 'perf' | 'nsys' | 'builtin';
  /** What the capture must sample. Without it, the program switches an outside tool on and off. */
  request?: StackRequest;
  event: string;
  /** What the tool allows of the frequency that was asked for. */
  frequency: number;
  /** How many frames it is worth sampling for a contrast. */
  mostOrdinaryFrames: number;
  /** Runs the command, and leaves the raw data in the folder. */
  run(
    command: readonly string[],
    folder: string,
    run: number,
    env: NodeJS.ProcessEnv,
    stdoutToStderr: boolean,
  ): Promise<Ending>;
  /** Those of the chosen frames. */
  stacksOf(sampled: Sampled): Promise<Stacks> | Stacks;
}

export const OWN_THREAD = 'framescope';
