// Records a program under a sampler, and gives the stacks of the chosen frames.
import { constants, copyFileSync, existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { callsOf, type ChosenCalls } from '../../analysis/stacks/focus.js';
import { Samples, stacksIn } from '../../analysis/stacks/samples.js';
import type { Stacks } from '../../analysis/stacks/stacks.js';
import { writeNewFile } from '../../base/new-file.js';
import { packageRoot } from '../../base/package.js';
import type { Warning } from '../../base/warnings.js';
import { perfMapPath } from '../../protocol/file-names.js';
import { withPreloadFirst } from '../../protocol/node-options.js';
import { FOCUS_VARIABLES } from '../../protocol/focus-request.js';
import { parseFrameList } from '../../protocol/frame-list.js';
import { openRecording } from '../../recording/open.js';
import { RecordingFolder } from '../launch/recording-folder.js';
import { Runner } from '../launch/runner.js';
import { importSamples } from './import-samples.js';
import type { Sampler } from './sampler.js';
import { removeV8Logs } from './v8-logs.js';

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
  calls: ChosenCalls;
  stacks: Stacks;
  /** Every process has left names for its JavaScript. */
  isMapped: boolean;
  warnings: Warning[];
}

/** Makes the program switch an outside tool on inside these frames, and makes V8 write its map of names. */
function switchingEnvironment(folder: string, frames: string, scope = ''): NodeJS.ProcessEnv {
  // In a file, because a variable's length is limited.
  const list = join(folder, 'frames.txt');
  writeNewFile(list, [`${frames}\n`]);
  const options = `${process.env.NODE_OPTIONS ?? ''} --perf-basic-prof --interpreted-frames-native-stack`;
  const NODE_OPTIONS = withPreloadFirst(options, join(packageRoot(), 'dist', 'remove-own-logs.cjs'));
  return { NODE_OPTIONS, [FOCUS_VARIABLES.frames]: `@${list}`, [FOCUS_VARIABLES.scope]: scope };
}

/** The raw profile needs the map, and /tmp is emptied. False if the process wrote none. */
function keepMap(pid: number, folder: string): boolean {
  const [map, copy] = [perfMapPath(pid), join(folder, basename(perfMapPath(pid)))];
  if (existsSync(map) && !existsSync(copy)) copyFileSync(map, copy, constants.COPYFILE_EXCL);
  return existsSync(map);
}

/** Throws a ProgramFailure if the command fails. */
export async function runFocused(request: FocusRun): Promise<Focused> {
  const { sampler, frames, scope, runs, stdoutToStderr } = request;
  const { samplesOf, frequency } = sampler;
  // The built-in sampler cannot be switched on and off, so with it every call keeps its samples.
  const folder = new RecordingFolder(request.folder, {
    events: EVENTS,
    stacks: samplesOf ? undefined : { frequency, keepsAll: true },
  });
  const path = folder.directory;
  const switching = samplesOf && switchingEnvironment(path, frames, scope);
  await new Runner(request.command, folder, {
    launch: (words, env, run) => sampler.launch(words, { env: { ...switching, ...env }, stdoutToStderr }, folder, run),
  }).record(runs);

  const recording = await openRecording(path);
  const calls = callsOf(recording, scope, parseFrameList(frames));
  if (samplesOf) for (const { pid } of recording.processes) removeV8Logs(pid);
  const isMapped = !samplesOf || recording.processes.map(({ pid }) => keepMap(pid, path)).every(Boolean);
  if (samplesOf) await importSamples(recording, folder.files()[0], calls, samplesOf);
  const samples = Samples.of(recording);
  const stacks = stacksIn(calls.chosen.flatMap((call) => samples.ofCall(call) ?? []));
  return { calls, stacks, isMapped, warnings: [...recording.warnings, ...samples.warnings] };
}
