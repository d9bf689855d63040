export const RECORDING_EXTENSION = '.fscope';

/** The three CSV files of a capture saved under this name. */
export function csvPathsOf(stem: string): string[] {
  return ['info', 'data', 'summary'].map((table) => `${stem}.rpm_${table}.csv`);
}

/** Where V8 lists the code that it compiles, for perf. */
export function perfMapPath(pid: number): string {
  return `/tmp/perf-${pid}.map`;
}
