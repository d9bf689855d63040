import { randomUUID } from 'node:crypto';
import { chmodSync, rmSync, statfsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { attempt, FramescopeError, messageOf, systemCodeOf } from '../../base/errors.js';
import { filesIn } from '../../base/files.js';
import { checkIsFree, ensureFolder } from '../../base/new-file.js';
import { NAMES_FILE, RECORDING_EXTENSION } from '../../protocol/file-names.js';
import { type Counting, RECORD_VARIABLE, type RecordRequest } from '../../protocol/record-request.js';
import { captureOf, peekCapture } from '../../recording/capture-file.js';
import { surveyFile } from '../../recording/survey.js';
import { chosenEventList } from '../../runtime/counters/event-list.js';
import type { Ending } from './run-program.js';
import { addUsage, writeUsageAlone } from './save-usage.js';
import { isRunning } from './signals.js';
import { warn } from './warn.js';

const USAGE_ALONE = `-command${RECORDING_EXTENSION}`;

function passesNeededBy(path: string): number {
  try {
    const allSeries = surveyFile(captureOf([peekCapture(path)])).contents.allSeries();
    return allSeries.reduce((most, { entry }) => Math.max(most, entry.passes), 1);
  } catch (error) {
    if (systemCodeOf(error) === 'recording-empty') return 1;
    throw error;
  }
}

/** A folder that executions of a command are recorded into. */
export class RecordingFolder {
  /** `path`, made absolute. */
  readonly directory: string;
  readonly #session = randomUUID();
  readonly counting: Counting;
  /** What `compare --exec` adds to each execution's request. */
  forComparison: Pick<RecordRequest, 'comparison' | 'threadedScopes'> = {};

  /** Creates the folder. Refuses one with recordings, which would be mixed up with the new ones. */
  constructor(
    readonly path: string,
    { events, level, groupSize, stacks, keep, auto }: Counting = {},
  ) {
    chosenEventList({ events, level });
    this.directory = ensureFolder(path);
    this.counting = { events, level, groupSize, stacks, keep, auto };
    if (this.files().length > 0) {
      throw new FramescopeError(
        'output-exists',
        `${path} already holds a recording, and framescope never overwrites. Remove it, or choose another folder.`,
      );
    }
    if (stacks) checkIsFree(join(this.directory, NAMES_FILE));
  }

  files(prefix = ''): string[] {
    return filesIn(this.directory, [RECORDING_EXTENSION]).filter((path) => basename(path).startsWith(prefix));
  }

  /** Those that the command's own processes wrote. */
  captures(): string[] {
    return this.files().filter((path) => !path.endsWith(USAGE_ALONE));
  }

  /** A comparison can judge the whole run even of a command that records nothing. */
  saveUsage(run: number, command: readonly string[], { pid = 0, usage: used, elapsedNs }: Ending): void {
    if (!used) return;
    const [usage, files, { comparison }] = [{ ...used, elapsedNs }, this.files(`run${run}-pass0-`), this.forComparison];
    if (files.length > 0 || !comparison || this.counting.auto) {
      files.some((path) => attempt(() => addUsage(path, usage)));
      return;
    }
    const position = { session: this.#session, run, pass: 0, comparison };
    writeUsageAlone(join(this.directory, `run${run}-pass0${USAGE_ALONE}`), { command, pid, position }, usage);
  }

  /** The variables that make a program record itself when it imports framescope. Without a pass, it multiplexes. */
  environment(run: number, pass?: number): NodeJS.ProcessEnv {
    const request: RecordRequest = {
      directory: this.directory,
      session: this.#session,
      run,
      pass: pass ?? 0,
      inPasses: pass !== undefined,
      ...this.counting,
      ...this.forComparison,
      // A run's times come from its first pass, so later passes need no stacks.
      ...(pass && { stacks: undefined }),
    };
    return { [RECORD_VARIABLE]: JSON.stringify(request) };
  }

  /** Removes what a run has recorded, so that it can be made again. */
  discard(run: number): void {
    for (const path of this.files(`run${run}-`)) rmSync(path);
  }

  /** The error for a command that succeeded, and left no file. */
  emptiness(side?: string): FramescopeError {
    const command = `The ${side ? `${side} ` : ''}command`;
    if (this.captures().length > 0) {
      return new FramescopeError(
        'recording-empty',
        `${command} ran again, but recorded nothing this time. It must do its work at every start. What it recorded before is in ${this.path}.`,
      );
    }
    if (attempt(() => statfsSync(this.directory).bavail) === 0)
      return new FramescopeError(
        'recording-empty',
        `${command} ran, but nothing was recorded, because the disk of ${this.path} is full.`,
      );
    const cure = this.counting.auto
      ? 'It must start Node 20.19 or later on Linux, let it load addons, read framescope and write to the folder, and pass on the environment variables that it is given.'
      : 'Its program must import framescope, and keep the environment variables that it is given. For one that does not import it, `record` and `compare --exec` take --auto, and node takes --import framescope/auto.';
    return new FramescopeError('recording-empty', `${command} ran, but nothing was recorded. ${cure}`);
  }

  /** Saves the names of the sampled functions, so that the recording reads on another machine. */
  async saveNames(): Promise<void> {
    if (!this.counting.stacks || this.captures().length === 0) return;
    const { saveNames } = await import('./save-names.js');
    try {
      saveNames(this.files(), this.directory);
      if (this.counting.keep) chmodSync(join(this.directory, NAMES_FILE), 0o600);
    } catch (error) {
      if (systemCodeOf(error) !== 'output-unwritable') throw error;
      warn('no-symbols', `On another machine, this recording's functions will lack names. ${messageOf(error)}`);
    }
  }

  /** Those of the recorded processes that have not ended. */
  runningPids(): number[] {
    return [...new Set(this.captures().map((path) => Number(/-pid(\d+)/.exec(basename(path))?.[1])))].filter(isRunning);
  }

  /** How many passes the program's events take, as its files say. */
  passesNeeded(): number {
    return Math.max(...this.files().map(passesNeededBy));
  }
}
