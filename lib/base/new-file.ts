import { randomUUID } from 'node:crypto';
import {
  accessSync,
  closeSync,
  constants,
  lstatSync,
  mkdirSync,
  openSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { FramescopeError, messageOf, systemCodeOf } from './errors.js';

function exists(path: string): FramescopeError {
  return new FramescopeError(
    'output-exists',
    `${path} exists, and framescope never overwrites. Remove it, or choose another name.`,
  );
}

/** Lets a command fail before its long work rather than after. */
export function checkIsFree(path: string): void {
  if (lstatSync(path, { throwIfNoEntry: false })) throw exists(path);
}

/** Writes a file that must not exist yet. On failure, no half of it is left. */
export function writeNewFile(path: string, chunks: Iterable<string | Uint8Array>): void {
  let fd: number | undefined;
  try {
    fd = openSync(path, 'wx');
    for (const chunk of chunks) writeFileSync(fd, chunk);
  } catch (error) {
    if (fd !== undefined) rmSync(path, { force: true });
    if (systemCodeOf(error) === 'EEXIST') throw exists(path);
    if (!(error instanceof Error && 'syscall' in error)) throw error;
    throw new FramescopeError(
      'output-unwritable',
      `Cannot write ${path} (${messageOf(error)}). Choose a writable folder with free space.`,
    );
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}

/** Creates the folder if it is not there, and returns its absolute path. */
export function ensureFolder(path: string): string {
  try {
    mkdirSync(path, { recursive: true });
    accessSync(path, constants.W_OK | constants.R_OK);
    return resolve(path);
  } catch (error) {
    throw new FramescopeError(
      'output-unwritable',
      `Cannot write to the folder ${path} (${messageOf(error)}). Choose another.`,
    );
  }
}

/** For a file of our own that is made from others. A reader sees the old one or the new one, whole. */
export function replaceFile(path: string, text: string): void {
  const draft = join(dirname(path), `.${randomUUID()}`);
  writeNewFile(draft, [text]);
  renameSync(draft, path);
}
