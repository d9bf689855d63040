import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** Hidden files are left out: macOS puts a `._name` beside every file that it copies. */
export function filesIn(folder: string, extensions: readonly string[]): string[] {
  return readdirSync(folder)
    .filter((name) => !name.startsWith('.') && extensions.some((extension) => name.toLowerCase().endsWith(extension)))
    .sort((a, b) => a.localeCompare(b, 'en', { numeric: true }))
    .map((name) => join(folder, name));
}

/** The text of a small file under /proc or /sys. Undefined if it cannot be read. */
export function readSetting(...path: string[]): string | undefined {
  try {
    return readFileSync(join(...path), 'utf8').trim();
  } catch {
    return undefined;
  }
}
