import { expect } from 'vitest';
import { createRequire } from 'node:module';
import { test } from '../support/project.js';
import { root } from '../support/tools.js';

const version1 = (folder, quota) => ({
  [`cpu/${folder}/cpu.cfs_quota_us`]: quota,
  [`cpu/${folder}/cpu.cfs_period_us`]: '100000',
  [`cpu/${folder}/cgroup.procs`]: '',
});
const version2 = (folder, quota) => ({ [`${folder}/cpu.max`]: `${quota} 100000`, [`${folder}/cgroup.procs`]: '' });

test.for([
  [
    'a nested cgroup of version 1',
    '3:cpuset:/x\n1:cpu,cpuacct:/a/b\n0::/',
    { ...version1('.', '-1'), ...version1('a/b', '50000') },
    0.5,
  ],
  ['a stricter ancestor', '0::/a/b', { ...version2('a', 150000), ...version2('a/b', 400000) }, 1.5],
  ['a container that mounts its own cgroup', '1:cpu:/docker/id', version1('.', '200000'), 2],
  [
    'a cgroup inside such a container',
    '1:cpu:/docker/id/job',
    { ...version1('.', '-1'), ...version1('job', '25000') },
    0.25,
  ],
  ["none, beside another cgroup's", '0::/a', { ...version2('a', 'max'), ...version2('b', 100000) }, 0],
])('the CPU quota of %s', ([, groups, files, cores], { project }) => {
  project.write('proc/self/cgroup', groups);
  for (const [path, text] of Object.entries(files)) project.write(`sys/fs/cgroup/${path}`, text);
  const addon = createRequire(root)('./build/Release/framescope.node');
  expect(addon.cpuQuota(project.folder)).toBe(cores);
});
