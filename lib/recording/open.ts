import { closeSync, existsSync, openSync, readFileSync, readSync, statSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { sumBy } from '../base/collections.js';
import { attempt, FramescopeError, messageOf, systemCodeOf } from '../base/errors.js';
import { filesIn } from '../base/files.js';
import { parsePartPath, partsOf, RECORDING_EXTENSION } from '../protocol/file-names.js';
import { MAGIC } from '../protocol/format.js';
import { parseColumns } from './csv/chosen-columns.js';
import { checkCsvSize } from './limits.js';
import type { Recording } from './model.js';
import { openCaptures } from './open-captures.js';
import type { ProgressListener } from './progress.js';
import { toWindow, type WindowOptions } from './window.js';

const CSV_EXTENSIONS = ['.csv', '.tsv'];
const MAX_INNER_FOLDERS = 20;

function holdsCaptures(folder: string): boolean {
  try {
    return filesIn(folder, [RECORDING_EXTENSION]).length > 0;
  } catch {
    return false;
  }
}

/** The name of a rolling capture stands for its parts. */
function findFiles(path: string): string[] {
  const parts = existsSync(path) ? undefined : attempt(() => partsOf(path));
  if (parts?.length) return parts;
  if (!statSync(path).isDirectory()) return [path];
  const captures = filesIn(path, [RECORDING_EXTENSION]);
  const files = captures.length > 0 ? captures : filesIn(path, CSV_EXTENSIONS);
  if (files.length === 0) {
    const inner = filesIn(path, ['']).slice(0, MAX_INNER_FOLDERS).filter(holdsCaptures);
    const cure = inner.length > 0 ? `Did you mean ${inner.join(' or ')}?` : 'Make some with `framescope record -o`.';
    throw new FramescopeError(
      'recording-empty',
      `The folder ${path} holds no ${RECORDING_EXTENSION} or CSV files. ${cure}`,
    );
  }
  return files;
}

function sizeOf(path: string): number {
  const stats = statSync(path);
  if (!stats.isFile())
    throw new FramescopeError('recording-foreign', `${path} is not a plain file. Save the recording to one first.`);
  return stats.size;
}

/** By its name, or else by its first bytes. An empty file is reported as an empty capture. */
function isCapture(path: string): boolean {
  if (path.toLowerCase().endsWith(RECORDING_EXTENSION)) return true;
  const [fd, start] = [openSync(path, 'r'), Buffer.alloc(MAGIC.length)];
  try {
    return readSync(fd, start) === 0 || start.toString('latin1') === MAGIC;
  } finally {
    closeSync(fd);
  }
}

function* contentsOf(paths: string[]): Generator<[string, Buffer]> {
  for (const path of paths) yield [path, readFileSync(path)];
}

export interface ReadingOptions extends WindowOptions {
  /** A CSV file's decimal mark, where its numbers leave a doubt. */
  decimal?: 'point' | 'comma';
  /** Which of a CSV file's columns to read, such as `frame=POC,elapsed=frametime:ms`. */
  columns?: string;
}

/** Gives the system's errors in our own words. */
export function readingOf<T>(path: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof Error && 'syscall' in error)) throw error;
    const cause =
      systemCodeOf(error) === 'ENOENT' ? `${path} does not exist` : `${path} cannot be read (${messageOf(error)})`;
    throw new FramescopeError(
      'recording-missing',
      `${cause}. Give a capture file, or the folder that \`framescope record -o\` wrote.`,
      { cause: error },
    );
  }
}

function lookInto(path: string): { paths: string[]; bytes: number; areCaptures: boolean } {
  const paths = findFiles(path);
  // A part may be gone by now.
  const bytes = sumBy(paths, (each) => (parsePartPath(each) && !existsSync(each) ? 0 : sizeOf(each)));
  return { paths, bytes, areCaptures: isCapture(paths[0]) };
}

function findCaptures(path: string): string[] {
  const { paths, areCaptures } = lookInto(path);
  if (areCaptures) return paths;
  throw new FramescopeError(
    'recording-foreign',
    `${path} is no capture. Give a ${RECORDING_EXTENSION} file, or a folder of them.`,
  );
}

/** A program that starts again finds its capture's name taken, and adds a timestamp to it. */
export function withRestarts(path: string): string[] {
  if (!path.endsWith(RECORDING_EXTENSION)) return findCaptures(path);
  const stem = basename(path, RECORDING_EXTENSION);
  const isRestart = (name: string): boolean => name.startsWith(stem) && /^-\d{8}T\d{6}\./.test(name.slice(stem.length));
  const later = filesIn(dirname(path), [RECORDING_EXTENSION]).filter((other) => isRestart(basename(other)));
  return later.length > 0 ? [...(attempt(() => findCaptures(path)) ?? []), ...later] : findCaptures(path);
}

/** Opens a capture file, a CSV file, or a folder of either. */
export async function openRecording(
  path: string,
  options: ReadingOptions = {},
  onProgress?: ProgressListener,
): Promise<Recording> {
  const window = toWindow(options);
  const chosen = options.columns === undefined ? [] : parseColumns(options.columns);
  const { paths, bytes, areCaptures } = readingOf(path, () => lookInto(path));
  if (areCaptures) return readingOf(path, () => openCaptures(() => findCaptures(path), window, onProgress));
  checkCsvSize(path, 'bytes', bytes);
  // A capture needs neither its parser nor its decoder, which are slow to load.
  const { importCsv } = await import('./csv/import.js');
  const mark = options.decimal && (options.decimal === 'point' ? '.' : ',');
  return readingOf(path, () => importCsv(path, contentsOf(paths), mark, window, chosen));
}
