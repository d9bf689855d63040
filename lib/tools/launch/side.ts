import { SIDE_VARIABLE } from '../../protocol/record-request.js';
import { ProgramFailure } from './program-failure.js';
import type { RecordingFolder } from './recording-folder.js';
import type { RunOptions } from './run-program.js';

/** One of the two commands of `compare --exec`. */
export class Side {
  readonly command: string[];
  readonly options: RunOptions;

  constructor(
    readonly name: 'base' | 'new',
    shellCommand: string,
    readonly folder: RecordingFolder,
  ) {
    this.command = ['/bin/sh', '-c', shellCommand];
    folder.commandTitle = `The ${name} command`;
    this.options = { stdoutToStderr: true, isOurShell: true, env: { [SIDE_VARIABLE]: name } };
  }

  failure(status: number): ProgramFailure {
    return new ProgramFailure(status, `the ${this.name} command ended with status ${status}`);
  }

  /** Throws if the command fails, or records nothing. */
  async recordAlone(run: number, onPass: (pass: number) => void): Promise<void> {
    const status = await this.folder.recordRun(this.command, run, onPass, this.options);
    if (status !== 0) throw this.failure(status);
  }
}
