import { join } from 'node:path';
import { mapSides, type Sides } from '../../analysis/pairing.js';
import type { Counting } from '../../protocol/record-request.js';
import { ProgramFailure } from './program-failure.js';
import { RecordingFolder } from './recording-folder.js';

export interface SidesRequest extends Counting {
  /** Shell commands. */
  commands: Sides<string>;
  folder: string;
  runs: number;
}

/** Records both sides in turn, and resolves to their folders. `onStep` hears of each execution before it starts. */
export async function recordSides(
  { commands, folder, runs, ...counting }: SidesRequest,
  onStep: (step: number, label: string) => void,
): Promise<Sides<string>> {
  const folders = mapSides({ base: 'base', new: 'new' }, (side) => new RecordingFolder(join(folder, side), counting));
  for (let step = 0; step < 2 * runs; step++) {
    // In the order base, new, new, base, a machine that drifts is no kinder to either side.
    const [side, run] = [(step + 1) & 2 ? 'new' : 'base', step >> 1] as const;
    const onPass = (pass: number): void =>
      onStep(step, `${side}, run ${run + 1}${pass > 0 ? `, pass ${pass + 1}` : ''}`);
    const status = await folders[side].recordRun(['/bin/sh', '-c', commands[side]], run, onPass, {
      stdoutToStderr: true,
    });
    if (status !== 0) throw new ProgramFailure(status, `the ${side} command ended with status ${status}`);
  }
  for (const side of [folders.base, folders.new]) await side.saveNames();
  return mapSides(folders, ({ directory }) => directory);
}
