// Output files. Each is written under a hidden name, and gets its own only when it is whole.
import { randomUUID } from 'node:crypto';
import {
  accessSync,
  closeSync,
  constants,
  existsSync,
  linkSync,
  lstatSync,
  openSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { FramescopeError, messageOf } from './errors.js';
import { makeFolders } from './files.js';

type Chunks = Iterable<string | Uint8Array>;

/** Lets a command fail before its long work rather than after. */
export function checkIsFree(path: string): void {
  if (!lstatSync(path, { throwIfNoEntry: false })) return;
  throw new FramescopeError(
    'output-exists',
    `${path} exists, and framescope never overwrites. Remove it, or choose another name.`,
  );
}

const draftBeside = (path: string): string => join(dirname(path), `.framescope-${randomUUID()}.partial`);

/** The system's message names the draft, which the user has never heard of. */
function onBehalfOf<T>(path: string, draft: string, act: () => T): T {
  try {
    return act();
  } catch (cause) {
    if (!(cause instanceof Error && 'syscall' in cause)) throw cause;
    throw new FramescopeError(
      'output-unwritable',
      `Cannot write ${path} (${cause.message.replace(draft, () => path)}). Choose a writable folder with free space.`,
      { cause },
    );
  }
}

function* writeDraft(path: string, draft: string, chunks: Chunks): Generator<void> {
  const fd = onBehalfOf(path, draft, () => openSync(draft, 'wx'));
  try {
    for (const chunk of chunks) {
      onBehalfOf(path, draft, () => writeFileSync(fd, chunk));
      yield;
    }
  } finally {
    closeSync(fd);
  }
}

/** A link fails if the name has been taken meanwhile, where a rename would overwrite. */
function publish(draft: string, path: string): void {
  try {
    linkSync(draft, path);
  } catch {
    checkIsFree(path);
    renameSync(draft, path); // on a file system without links
  }
}

/**
 * Writes files that must not exist yet: all of them, or none. It takes a step for each chunk, and a caller
 * that stops early leaves nothing behind.
 */
export function* newFileSteps(files: [path: string, chunks: Chunks][]): Generator<void> {
  const drafts = files.map(([path]) => draftBeside(path));
  let published: string[] = [];
  try {
    files.forEach(([path], index) => onBehalfOf(path, drafts[index], () => checkIsFree(path)));
    for (const [index, [path, chunks]] of files.entries()) yield* writeDraft(path, drafts[index], chunks);
    for (const [index, [path]] of files.entries()) {
      onBehalfOf(path, drafts[index], () => publish(drafts[index], path));
      published.push(path);
    }
    published = [];
  } finally {
    for (const path of [...published, ...drafts.filter((draft) => existsSync(draft))]) rmSync(path);
  }
}

export function runSteps(steps: Iterator<void>): void {
  while (!steps.next().done);
}

export function writeNewFile(path: string, chunks: Chunks): void {
  runSteps(newFileSteps([[path, chunks]]));
}

/** For a library that writes the file itself, under the name that it is given. */
export async function writeNewFileBy(path: string, write: (draft: string) => Promise<void>): Promise<void> {
  const draft = draftBeside(path);
  try {
    await write(draft);
    onBehalfOf(path, draft, () => publish(draft, path));
  } finally {
    rmSync(draft, { force: true });
  }
}

/** For a file of our own that is made from others. A reader sees the old one or the new one, whole. */
export function replaceFile(path: string, text: string): void {
  const draft = draftBeside(path);
  try {
    runSteps(writeDraft(path, draft, [text]));
    renameSync(draft, path);
  } finally {
    rmSync(draft, { force: true });
  }
}

/** Creates the folder if it is not there, and returns its absolute path. */
export function ensureFolder(path: string): string {
  try {
    makeFolders(path);
    accessSync(path, constants.W_OK | constants.R_OK);
    return resolve(path);
  } catch (cause) {
    throw new FramescopeError(
      'output-unwritable',
      `Cannot write to the folder ${path} (${messageOf(cause)}). Choose another.`,
      { cause },
    );
  }
}
