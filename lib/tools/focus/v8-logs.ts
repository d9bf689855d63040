// `--perf-basic-prof` makes V8 leave a log in the working folder, and NODE_OPTIONS cannot turn that off.
import { readdirSync, rmSync } from 'node:fs';
import { attempt } from '../../base/errors.js';

export function removeV8Logs(pid: number): void {
  const pattern = new RegExp(`^isolate-(0x)?[\\da-f]+-${pid}-v8\\.log$`);
  // Another thread may remove a log first.
  for (const name of attempt(() => readdirSync('.')) ?? []) if (pattern.test(name)) attempt(() => rmSync(name));
}
