import { invalid } from '../../base/checks.js';
import { FREQUENCY } from '../../protocol/stacks.js';
import type { RecordingFolder } from '../launch/recording-folder.js';
import { type Ending, type RunOptions, runProgram } from '../launch/run-program.js';
import type { SampleReader } from './import-samples.js';

export interface SamplerChoice {
  frequency: number;
  event?: string;
  /** Further arguments for the tool. */
  extra: string[];
}

export interface Sampler {
  tool: 'perf' | 'nsys' | 'builtin';
  event: string;
  /** What the tool allows of the frequency that was asked for. */
  frequency: number;
  /** How many frames it is worth sampling for a contrast. */
  mostOrdinaryFrames: number;
  /** Runs the command, and leaves the raw data in the folder. */
  launch(command: readonly string[], options: RunOptions, folder: RecordingFolder, run: number): Promise<Ending>;
  /** Of an outside tool. The built-in sampler's samples are in the recording already. */
  samplesOf?: SampleReader;
}

export function builtinSampler({ frequency: wanted, event, extra }: SamplerChoice): Sampler {
  if (event !== undefined) throw invalid('--event is for --tool perf. The built-in sampler goes by time.');
  if (extra.length > 0) throw invalid(`${extra[0]} is no option of focus, and the built-in sampler takes none.`);
  const frequency = Math.min(wanted, FREQUENCY.most);
  return { tool: 'builtin', event: 'cpu-clock', frequency, mostOrdinaryFrames: 500, launch: runProgram };
}
