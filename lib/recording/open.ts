import { closeSync, openSync, readdirSync, readFileSync, readSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { sumBy } from '../base/collections.js';
import { FramescopeError, messageOf, systemCodeOf } from '../base/errors.js';
import { RECORDING_EXTENSION } from '../protocol/record-request.js';
import { assemble } from './assemble.js';
import { MAGIC } from './blocks.js';
import { type CaptureFile, parseCaptureFile } from './capture-file.js';
import { CSV_EXTENSIONS, importCsv } from './csv/import.js';
import type { DecimalMark } from './csv/numbers.js';
import { checkSize } from './limits.js';
import type { Recording, Warning } from './model.js';

const MAX_INNER_FOLDERS = 20;

/** Hidden files are left out: macOS puts a `._name` beside every file that it copies. */
export function filesIn(folder: string, extensions: readonly string[]): string[] {
  return readdirSync(folder)
    .filter((name) => !name.startsWith('.') && extensions.some((extension) => name.toLowerCase().endsWith(extension)))
    .sort((a, b) => a.localeCompare(b, 'en', { numeric: true }))
    .map((name) => join(folder, name));
}

function holdsCaptures(folder: string): boolean {
  try {
    return filesIn(folder, [RECORDING_EXTENSION]).length > 0;
  } catch {
    return false;
  }
}

function findFiles(path: string): string[] {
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

function readCaptures(source: string, paths: string[]): Recording {
  const files: CaptureFile[] = [];
  const skipped: Warning[] = [];
  for (const [index, path] of paths.entries()) {
    try {
      files.push(parseCaptureFile(path, readFileSync(path)));
    } catch (error) {
      // A child that was killed as it started should not make the other processes unreadable.
      const hasOthers = files.length > 0 || index < paths.length - 1;
      if (!hasOthers || systemCodeOf(error) !== 'recording-empty') throw error;
      skipped.push({ code: 'truncated', message: `${path} holds nothing, and was left out.` });
    }
  }
  const series = files.flatMap((file) => file.series);
  checkSize(
    source,
    'records',
    sumBy(series, ({ length }) => length),
  );
  checkSize(
    source,
    'values',
    sumBy(series, ({ length, entry, fields }) => length * (5 + entry.events.length + fields.length)),
  );
  const recording = assemble(files);
  recording.warnings.push(...skipped);
  return recording;
}

/** By its name, or else by its first bytes. An empty file is reported as an empty capture. */
function isCapture(path: string): boolean {
  if (path.toLowerCase().endsWith(RECORDING_EXTENSION)) return true;
  const [fd, start] = [openSync(path, 'r'), Buffer.alloc(MAGIC.length)];
  try {
    return readSync(fd, start) === 0 || start.equals(MAGIC);
  } finally {
    closeSync(fd);
  }
}

function* contentsOf(paths: string[]): Generator<[string, Buffer]> {
  for (const path of paths) yield [path, readFileSync(path)];
}

/** Reads a capture file, a CSV file, or a folder of either. */
export function openRecording(path: string, decimalMark?: DecimalMark): Recording {
  try {
    const paths = findFiles(path);
    checkSize(path, 'bytes', sumBy(paths, sizeOf));
    return isCapture(paths[0]) ? readCaptures(path, paths) : importCsv(path, contentsOf(paths), decimalMark);
  } catch (error) {
    if (!(error instanceof Error && 'syscall' in error)) throw error;
    const cause =
      systemCodeOf(error) === 'ENOENT' ? `${path} does not exist` : `${path} cannot be read (${messageOf(error)})`;
    throw new FramescopeError(
      'recording-missing',
      `${cause}. Give a capture file, or the folder that \`framescope record -o\` wrote.`,
    );
  }
}
