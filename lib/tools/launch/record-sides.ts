import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { mapSides, type Sides } from '../../analysis/compare/pairing.js';
import { type Counting, SIDE_VARIABLE } from '../../protocol/record-request.js';
import { RecordingFolder } from './recording-folder.js';
import { inForeground, type Job, runInTurn, Runner, type StepListener } from './runner.js';
import { countingForWork, Pair } from './together.js';

export interface SidesRequest extends Counting {
  /** Shell commands. */
  commands: Sides<string>;
  folder: string;
  runs: number;
  together?: boolean;
}

/** A command may record nothing, but only if neither side ever records anything. */
function recordingAlike(job: Job, sides: Runner[]): Job {
  return {
    async makeRun(run, onStart) {
      await job.makeRun(run, onStart);
      const silent = sides.find(({ folder }) => folder.captures().length < folder.files().length);
      if (silent && sides.some(({ folder }) => folder.captures().length > 0))
        throw silent.folder.emptiness(silent.name);
    },
  };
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
    const launch = inForeground({ stdoutToStderr: true, isOurShell: true, env: { [SIDE_VARIABLE]: name } });
    return new Runner(['/bin/sh', '-c', command], recordings, { name, launch, inPasses: true });
  });
  const both = [sides.base, sides.new];
  const jobs = (together ? [new Pair(sides)] : both).map((job) => recordingAlike(job, both));
  await runInTurn(jobs, runs, onStep);
  for (const side of both) await side.folder.saveNames();
  return mapSides(sides, (side) => side.folder.directory);
}
