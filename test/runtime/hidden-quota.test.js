import { existsSync, mkdirSync, rmdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { onTestFinished } from 'vitest';
import { makeCgroup } from '../support/cgroup.js';
import { test } from '../support/project.js';
import { need, needNamespaces } from '../support/tools.js';
import { expectThrottled, UNDER_QUOTA } from '../support/under-quota.js';

test('a quota on a parent group that a namespace hides is throttling', async ({ project, skip }) => {
  const { quotaFile, quota } = makeCgroup(skip);
  const [pod, container] = [dirname(quotaFile), join(dirname(quotaFile), 'container')];
  need(skip, existsSync(join(pod, 'cpu.stat.local')), 'cpu.stat.local', 'Linux has it from 6.6 on');
  const unshare = await needNamespaces(project, skip, ['unshare', '--cgroup', '--mount']);
  mkdirSync(container);
  onTestFinished(() => delay(100).then(() => rmdirSync(container)));
  const enter = `set -e; test ! -e ${pod}/cgroup.subtree_control || echo +cpu >${pod}/cgroup.subtree_control
    echo $$ >${container}/cgroup.procs; exec "$@"`;
  // The program sets the quota through a mount of its own, so that it starts quickly.
  const hide = `set -e; touch quota; mount --bind ${quotaFile} quota; mount --bind ${container} ${dirname(pod)}; exec "$@"`;
  const { report } = await project.record([
    ...['sh', '-c', enter, 'sh', ...unshare, 'sh', '-c', hide, 'sh'],
    ...['env', 'QUOTA_FILE=quota', `QUOTA=${quota(0.2)}`, ...project.program(UNDER_QUOTA)],
  ]);
  expectThrottled(report);
});
