// A real cgroup with the CPU controller, in whichever version this machine has.
import { randomUUID } from 'node:crypto';
import { chmodSync, existsSync, mkdirSync, rmdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { onTestFinished } from 'vitest';
import { need } from './tools.js';

/** Most containers allow none. It is removed when the test ends. */
export function makeCgroup(skip) {
  const isVersion1 = existsSync('/sys/fs/cgroup/cpu/cpu.cfs_quota_us');
  const folder = join('/sys/fs/cgroup', isVersion1 ? 'cpu' : '', `framescope-test-${randomUUID()}`);
  const quotaFile = join(folder, isVersion1 ? 'cpu.cfs_quota_us' : 'cpu.max');
  try {
    mkdirSync(folder);
    onTestFinished(async () => {
      // The kernel takes a moment to let go of processes that have ended.
      await delay(100);
      rmdirSync(folder);
    });
    chmodSync(quotaFile, 0o666);
  } catch (error) {
    need(skip, false, 'a cgroup with a CPU quota', error.message);
  }
  return {
    /** The words that run a command in it. */
    prefix: ['sh', '-c', `echo $$ > ${folder}/cgroup.procs && exec "$@"`, 'sh'],
    quotaFile,
    /** What to write there, for a share of one core or for no limit. */
    quota: (cores) => (cores === undefined ? (isVersion1 ? '-1' : 'max') : String(cores * 100_000)),
  };
}
