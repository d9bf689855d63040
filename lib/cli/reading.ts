// What the commands that read recordings share.
import { type Command, Option } from 'commander';
import { suggestion } from '../base/checks.js';
import { FramescopeError } from '../base/errors.js';
import { isCalled } from '../protocol/record-request.js';
import type { Recording } from '../recording/model.js';

export const RECORDING_HELP = 'a capture file, a CSV file, or a folder of either';

export interface ReadingOptions {
  decimal?: 'point' | 'comma';
}

export function addReadingOptions(command: Command): Command {
  return command.addOption(
    new Option('--decimal <mark>', "a CSV file's decimal mark, where its numbers leave a doubt").choices([
      'point',
      'comma',
    ]),
  );
}

export async function read(path: string, { decimal }: ReadingOptions): Promise<Recording> {
  const { openRecording } = await import('../recording/open.js');
  return openRecording(path, decimal && (decimal === 'point' ? '.' : ','));
}

/** Keeps the scope with this name, which may lack its domain. A recording's only scope is kept whatever its name, if `orOnly`. */
export function withScope(recording: Recording, name: string | undefined, orOnly = false): Recording {
  if (name === undefined || (orOnly && recording.scopes.length === 1)) return recording;
  const scopes = recording.scopes.filter((scope) => isCalled(scope.name, name));
  if (scopes.length > 0) return { ...recording, scopes };
  throw new FramescopeError(
    'invalid-argument',
    `The recording has no scope ${name}.${suggestion(
      name,
      recording.scopes.map((scope) => scope.name),
    )}`,
  );
}
