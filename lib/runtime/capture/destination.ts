import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { invalid, shown } from '../../base/checks.js';
import { FramescopeError, messageOf } from '../../base/errors.js';
import { makeFolders } from '../../base/files.js';
import { RECORDING_EXTENSION, stateFolder } from '../../protocol/file-names.js';
import { timestamp } from './begin.js';

export interface Destination {
  /** A folder that exists. If empty, or unset beside a `fileName`: the user's state folder. */
  outputPath?: string;
  /** Without a folder. If empty, or unset beside an `outputPath`: a timestamp. */
  fileName?: string;
}

function existingFolder(outputPath: string, setting: string): string {
  try {
    const folder = outputPath === '' ? stateFolder() : resolve(outputPath);
    if (outputPath === '') makeFolders(folder);
    if (!statSync(folder).isDirectory()) throw new Error('it is a file');
    return folder;
  } catch (error) {
    const message =
      outputPath === ''
        ? `The user's state folder cannot be used (${messageOf(error)}). Name another as ${setting}.`
        : `${setting} ${shown(outputPath)} is not a usable folder (${messageOf(error)}). Create the folder first, or choose another.`;
    throw new FramescopeError('output-unwritable', message, { cause: error });
  }
}

/** The path to save under, without its extension. Undefined for a capture that is live only. */
export function stemOf(destination: Destination, folderSetting = 'outputPath'): string | undefined {
  if (destination.outputPath === undefined && destination.fileName === undefined) return undefined;
  const { outputPath = '', fileName = '' } = destination;
  for (const [option, value] of Object.entries<unknown>({ outputPath, fileName })) {
    if (typeof value !== 'string' || value.includes('\0'))
      throw invalid(`${option} must be a string without NUL characters, not ${shown(value)}.`);
  }
  if (/[/\\]/.test(fileName))
    throw invalid(`fileName ${shown(fileName)} has a path separator. Give the folder as outputPath.`);
  const name = fileName.endsWith(RECORDING_EXTENSION) ? fileName.slice(0, -RECORDING_EXTENSION.length) : fileName;
  // Not join(), which would read a name of ".." as a step out of the folder.
  return `${existingFolder(outputPath, folderSetting).replace(/\/$/, '')}/${name || timestamp()}`;
}
