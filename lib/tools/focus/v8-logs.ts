// `--perf-basic-prof` makes V8 leave a log in the working folder, and NODE_OPTIONS cannot turn that off.
import { readdirSync, rmSync } from 'node:fs';

/** The logs in the working folder, of one process or of all. */
export function v8Logs(pid?: number): string[] {
  try {
    return readdirSync('.').filter((name) =>
      new RegExp(`^isolate-(0x)?[\\da-f]+-${pid ?? '\\d+'}-v8\\.log$`).test(name),
    );
  } catch {
    return [];
  }
}

export function removeFiles(paths: string[]): void {
  for (const path of paths) {
    try {
      rmSync(path);
    } catch {
      // Another thread was first.
    }
  }
}
