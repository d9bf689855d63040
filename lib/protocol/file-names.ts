export const RECORDING_EXTENSION = '.fscope';

/** Beside the captures of a `record`: the names that took this machine's files to find. */
export const NAMES_FILE = 'framescope-names.json';

/** The three CSV files of a capture saved under this name. */
export function csvPathsOf(stem: string): string[] {
  return ['info', 'data', 'summary'].map((table) => `${stem}.rpm_${table}.csv`);
}

/** Where V8 lists the code that it compiles, for perf. */
export function perfMapPath(pid: number): string {
  return `/tmp/perf-${pid}.map`;
}
