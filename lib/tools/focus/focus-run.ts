// Runs a program under a sampler that is on only inside chosen frames.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type Call, callsOf } from '../../analysis/stacks/focus.js';
import type { Stacks } from '../../analysis/stacks/stacks.js';
import { sumBy } from '../../base/collections.js';
import { FramescopeError } from '../../base/errors.js';
import { writeNewFile } from '../../base/new-file.js';
import { perfMapPath } from '../../protocol/file-names.js';
import { FOCUS_VARIABLES } from '../../protocol/focus-request.js';
import { parseFrameList } from '../../protocol/frame-list.js';
import { isCalled } from '../../protocol/scope-names.js';
import type { Recording } from '../../recording/model.js';
import { openRecording } from '../../recording/open.js';
import { RecordingFolder } from '../launch/recording-folder.js';
import { Runner } from '../launch/runner.js';
import { isRunning } from '../launch/signals.js';
import { namingEnvironment } from './naming.js';
import type { Sampler } from './sampler.js';

// Hardware counters would compete with the sampler's.
const EVENTS = ['task-clock', 'page-faults', 'context-switches'];

export interface FocusRun {
  sampler: Sampler;
  command: readonly string[];
  folder: string;
  /** As `--frames` takes them. */
  frames: string;
  scope: string | undefined;
  runs: number;
  stdoutToStderr: boolean;
}

export interface Focused {
  recording: Recording;
  calls: Call[];
  /** Calls that never ended, and so are not among those. */
  unfinished: number;
  /** How many processes left no map of their JavaScript. */
  unmapped: number;
  stacks: Stacks;
}

/** nsys waits for all its processes, unless its agent has crashed. Its status is 0 even then. */
function checkHaveEnded(files: string[]): void {
  const running = files.map((path) => Number(/-pid(\d+)[^/]*$/.exec(path)?.[1])).find(isRunning);
  if (running === undefined) return;
  throw new FramescopeError(
    'tool-failed',
    `nsys ended before the program did, which goes on as process ${running}. Try again, or use --tool perf.`,
  );
}

/** Throws a ProgramFailure if the command fails. */
export async function runFocused({
  sampler,
  command,
  folder,
  frames,
  scope,
  runs,
  stdoutToStderr,
}: FocusRun): Promise<Focused> {
  const recordings = new RecordingFolder(folder, { events: EVENTS, stacks: sampler.request });
  // In a file, because a variable's length is limited.
  const list = join(recordings.directory, 'frames.txt');
  writeNewFile(list, [`${frames}\n`]);
  const env = sampler.request
    ? {}
    : { ...namingEnvironment(), [FOCUS_VARIABLES.frames]: `@${list}`, [FOCUS_VARIABLES.scope]: scope ?? '' };
  await new Runner(command, recordings, {
    async launch(words, own, run) {
      const ending = await sampler.run(words, recordings.directory, run, { ...env, ...own }, stdoutToStderr);
      if (sampler.tool === 'nsys' && ending.status === 0) checkHaveEnded(recordings.files(`run${run}-`));
      return ending;
    },
  }).record(runs);

  const recording = await openRecording(recordings.directory);
  const scopes = recording.scopes.filter(
    ({ name, kind, device }) =>
      device === undefined && (scope === undefined ? kind === 'frames' : isCalled(name, scope)),
  );
  const chosen = parseFrameList(frames);
  const calls = callsOf(recording, scopes, chosen);
  const stacks = await sampler.stacksOf({ folder: recordings.directory, recording, scopes, frames: chosen, calls });
  const unmapped = sampler.request ? 0 : recording.processes.filter(({ pid }) => !existsSync(perfMapPath(pid))).length;
  return { recording, calls, unfinished: sumBy(scopes, (each) => each.unfinished), unmapped, stacks };
}
