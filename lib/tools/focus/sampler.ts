export interface StackEntry {
  address: number;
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

/** A profiler that a program switches on and off. */
export interface Sampler {
  tool: 'perf' | 'nsys';
  event: string;
  /** What the tool allows of the frequency that was asked for. */
  frequency: number;
  /** How many frames it is worth sampling for a contrast. */
  mostOrdinaryFrames: number;
  /** Runs the command, and leaves the raw data in the folder. Resolves to its exit status. */
  run(
    command: readonly string[],
    folder: string,
    run: number,
    env: NodeJS.ProcessEnv,
    stdoutToStderr: boolean,
  ): Promise<number>;
  /** All the folder's samples but those of framescope's own thread. */
  samples(folder: string): AsyncIterable<RawSample> | Iterable<RawSample>;
}

export const OWN_THREAD = 'framescope';
