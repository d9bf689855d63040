import { existsSync, mkdirSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { systemCodeOf } from './errors.js';

/** Hidden files are left out: macOS puts a `._name` beside every file that it copies. */
export function filesIn(folder: string, extensions: readonly string[]): string[] {
  return readdirSync(folder)
    .filter((name) => !name.startsWith('.') && extensions.some((extension) => name.toLowerCase().endsWith(extension)))
    .sort((a, b) => a.localeCompare(b, 'en', { numeric: true }))
    .map((name) => join(folder, name));
}

/** Like `mkdir -p`. Node's `recursive` tries for ever where a parent exists and still gives ENOENT, as /proc does. */
export function makeFolders(path: string): void {
  if (!existsSync(dirname(path)) && dirname(path) !== path) makeFolders(dirname(path));
  try {
    mkdirSync(path);
  } catch (error) {
    if (systemCodeOf(error) !== 'EEXIST' || !statSync(path).isDirectory()) throw error;
  }
}

/** The text of a small file under /proc or /sys. Undefined if it cannot be read. */
export function readSetting(...path: string[]): string | undefined {
  try {
    return readFileSync(join(...path), 'utf8').trim();
  } catch {
    return undefined;
  }
}
