// A real cgroup, in whichever version this machine has.
import { randomUUID } from 'node:crypto';
import { chmodSync, existsSync, mkdirSync, rmdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { onTestFinished } from 'vitest';
import { need } from './tools.js';

/** Most containers allow none. It is removed when the test ends. `files` has the setting's name in each version. */
function makeGroup(skip, controller, files) {
  const isVersion1 = existsSync(`/sys/fs/cgroup/${controller}/${files[0]}`);
  const folder = join('/sys/fs/cgroup', isVersion1 ? controller : '', `framescope-test-${randomUUID()}`);
  const file = join(folder, files[isVersion1 ? 0 : 1]);
  try {
    mkdirSync(folder);
    onTestFinished(async () => {
      // The kernel takes a moment to let go of processes that have ended.
      await delay(100);
      rmdirSync(folder);
    });
    chmodSync(file, 0o666);
  } catch (error) {
    need(skip, false, `a cgroup with the ${controller} controller`, error.message);
  }
  return { isVersion1, folder, file, prefix: ['sh', '-c', `echo $$ > ${folder}/cgroup.procs && exec "$@"`, 'sh'] };
}

export function makeCgroup(skip) {
  const { isVersion1, file, prefix } = makeGroup(skip, 'cpu', ['cpu.cfs_quota_us', 'cpu.max']);
  return {
    /** The words that run a command in it. */
    prefix,
    quotaFile: file,
    /** What to write there, for a share of one core or for no limit. */
    quota: (cores) => (cores === undefined ? (isVersion1 ? '-1' : 'max') : String(cores * 100_000)),
  };
}

/** The words that run a command with so much memory, and no swap. */
export function underMemoryLimit(skip, bytes) {
  const { isVersion1, folder, file, prefix } = makeGroup(skip, 'memory', ['memory.limit_in_bytes', 'memory.max']);
  const swap = join(folder, isVersion1 ? 'memory.swappiness' : 'memory.swap.max');
  writeFileSync(file, String(bytes));
  if (existsSync(swap)) writeFileSync(swap, '0');
  return prefix;
}
