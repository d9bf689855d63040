/** The environment variables through which a program switches a sampler on inside chosen frames. */
export const FOCUS_VARIABLES = {
  /** A list such as `7,40-44`, or `@` and the path of a file that holds one. */
  frames: 'FRAMESCOPE_FRAMES',
  /** Without it, every frame scope. */
  scope: 'FRAMESCOPE_SCOPE',
  /** `CONTROL,ACK`, as after perf's `--control=fifo:`. Without it, an NVTX capture range. */
  control: 'FRAMESCOPE_PERF_CONTROL',
} as const;

/** A built-in gauge: the length of V8's list of compiled code at the end of each chosen frame. */
export const MAP_LENGTH_GAUGE = 'perf-map';
