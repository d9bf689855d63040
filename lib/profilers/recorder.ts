import { randomUUID } from 'node:crypto';
import { accessSync, constants, mkdirSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import type { EventChoice } from '../counters/event-list.js';
import { FramescopeError, messageOf } from '../errors.js';
import { RECORD_VARIABLE, RECORDING_EXTENSION, type RecordRequest } from '../record-request.js';
import { filesIn } from '../recording/open.js';

/** A folder that executions of a command are recorded into. */
export class Recorder {
  readonly directory: string;
  readonly #session = randomUUID();

  /** Creates the folder. Refuses one with recordings, which would be mixed up with the new ones. */
  constructor(directory: string) {
    this.directory = resolve(directory);
    try {
      mkdirSync(this.directory, { recursive: true });
      accessSync(this.directory, constants.W_OK | constants.R_OK);
    } catch (error) {
      throw new FramescopeError('output-unwritable', `Cannot write to the folder ${directory} (${messageOf(error)}). Choose another.`);
    }
    if (this.files().length > 0) {
      throw new FramescopeError('output-exists', `${directory} already holds a recording, and framescope never overwrites. Remove it, or choose another folder.`);
    }
  }

  files(): string[] {
    return filesIn(this.directory, [RECORDING_EXTENSION]);
  }

  /** The variables that make a program record itself when it imports framescope. */
  environment(run: number, pass: number, choice: EventChoice): NodeJS.ProcessEnv {
    const request: RecordRequest = { directory: this.directory, session: this.#session, run, pass, ...choice };
    return { [RECORD_VARIABLE]: JSON.stringify(request) };
  }

  checkRecorded(run: number, pass: number): void {
    if (this.files().some((path) => basename(path).startsWith(`run${run}-pass${pass}-`))) return;
    throw new FramescopeError('recording-empty', 'The command ran, but nothing was recorded. Its program must import framescope, and keep the environment variables that it is given.');
  }
}
