import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { mapSides, type Sides } from '../../analysis/compare/pairing.js';
import type { Counting } from '../../protocol/record-request.js';
import { RecordingFolder } from './recording-folder.js';
import { Side } from './side.js';
import { countingForWork, recordTogether } from './together.js';

export interface SidesRequest extends Counting {
  /** Shell commands. */
  commands: Sides<string>;
  folder: string;
  runs: number;
  together?: boolean;
}

/** Hears of each execution before it starts. A step is a run, or a pair that runs together. */
export type StepListener = (step: number, label: string) => void;

async function recordInTurn(sides: Sides<Side>, runs: number, onStep: StepListener): Promise<void> {
  for (let step = 0; step < 2 * runs; step++) {
    // In the order base, new, new, base, a machine that drifts is no kinder to either side.
    const [side, run] = [(step + 1) & 2 ? 'new' : 'base', step >> 1] as const;
    await sides[side].recordAlone(run, (pass) =>
      onStep(step, `${side}, run ${run + 1}${pass > 0 ? `, pass ${pass + 1}` : ''}`),
    );
  }
}

/** Records both sides, and resolves to their folders. */
export async function recordSides(
  { commands, folder, runs, together = false, ...counting }: SidesRequest,
  onStep: StepListener,
): Promise<Sides<string>> {
  const comparison = { id: randomUUID(), together };
  const sides = mapSides(commands, (command, name) => {
    const recordings = new RecordingFolder(join(folder, name), together ? countingForWork(counting) : counting);
    recordings.forComparison = { comparison };
    return new Side(name, command, recordings);
  });
  await (together ? recordTogether : recordInTurn)(sides, runs, onStep);
  for (const side of [sides.base, sides.new]) await side.folder.saveNames();
  return mapSides(sides, (side) => side.folder.directory);
}
