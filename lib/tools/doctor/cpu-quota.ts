// The CPU quota of this process's cgroup, in either version of cgroups.
import { join } from 'node:path';
import { readSetting } from '../../base/files.js';

function coresOf(folder: string): number {
  const version1 = ['quota', 'period'].map((part) => readSetting(folder, `cpu.cfs_${part}_us`));
  const [quota, period] = (readSetting(folder, 'cpu.max')?.split(' ') ?? version1).map(Number);
  return quota > 0 ? quota / period : Infinity;
}

/**
 * In cores, or Infinity without a quota. The quota of any ancestor binds too. A container may mount
 * only the lower part of its cgroup's path, so that part is looked for first.
 */
export function cpuQuota(root = '/'): number {
  const groups = readSetting(root, 'proc/self/cgroup') ?? '';
  const version1 = /^\d+:(?:\w+,)*cpu(?:,\w+)*:(.*)$/m.exec(groups);
  const mount = join(root, 'sys/fs/cgroup', version1 ? 'cpu' : '');
  const names = ((version1 ?? /^0::(.*)$/m.exec(groups))?.[1] ?? '').split('/').filter(Boolean);
  const first = names.findIndex((_, from) => readSetting(mount, ...names.slice(from), 'cgroup.procs') !== undefined);
  const mounted = first < 0 ? [] : names.slice(first);
  return Math.min(coresOf(mount), ...mounted.map((_, depth) => coresOf(join(mount, ...mounted.slice(0, depth + 1)))));
}
