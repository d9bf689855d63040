import { readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, isAbsolute, join } from 'node:path';

export const RECORDING_EXTENSION = '.fscope';

/** Where a capture goes that names no folder. */
export function stateFolder(): string {
  const state = process.env.XDG_STATE_HOME ?? '';
  return join(isAbsolute(state) ? state : join(homedir(), '.local', 'state'), 'framescope');
}

/** A rolling capture NAME.fscope is the files NAME.000001.fscope, NAME.000002.fscope and so on. */
export function parsePartPath(path: string): { whole: string; number: number } | undefined {
  const [, stem, digits] = /^(.*)\.(\d{6,15})\.fscope$/s.exec(path) ?? [];
  return digits ? { whole: stem + RECORDING_EXTENSION, number: Number(digits) } : undefined;
}

/** The parts that a rolling capture has on the disk, oldest first. */
export function partsOf(whole: string): string[] {
  const parts = readdirSync(dirname(whole)).flatMap((name) => {
    const part = parsePartPath(name);
    return part?.whole === basename(whole) ? { name, number: part.number } : [];
  });
  return parts.sort((a, b) => a.number - b.number).map(({ name }) => join(dirname(whole), name));
}

/** A file beside the captures of `record`. It holds the function names that could be found only on this machine. */
export const NAMES_FILE = 'framescope-names.json';

/** The three CSV files of a capture saved under this name. */
export function csvPathsOf(stem: string): string[] {
  return ['info', 'data', 'summary'].map((table) => `${stem}.rpm_${table}.csv`);
}

/** Where V8 lists the code that it compiles, for perf. */
export function perfMapPath(pid: number): string {
  return `/tmp/perf-${pid}.map`;
}
