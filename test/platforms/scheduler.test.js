// Waits for a CPU on a real Linux 6.12 with two CPUs and version 2 of cgroups.
import { afterAll, expect, test as plainTest } from 'vitest';
import { buildAddon, loadAddon } from '../support/addons.js';
import { installForGuest, runInGuest } from '../support/guest.js';
import { Project } from '../support/project.js';
import { expectThrottled, UNDER_QUOTA } from '../support/under-quota.js';

const MOVED = `${loadAddon('{ comeBack, sleepMoved }', 'moved_sleeper')}
  const frame = domain('m').frames('moved');
  for (let id = 0; id < 16; id++) { comeBack(); spin(8 + id); frame.run(id, sleepMoved); }
  process.exit();`;

const project = new Project();
afterAll(project.remove);

async function boot(skip) {
  await installForGuest(project, skip);
  await buildAddon(project, 'moved_sleeper', ['zig', 'c++', '-s', '-target', 'aarch64-linux-gnu.2.17']);
  const [underQuota, moved] = [UNDER_QUOTA, MOVED].map((source) => project.program(source).at(-1));
  const cli = 'node node_modules/framescope/dist/cli.js';
  const reportOf = (name, command) =>
    `${cli} record -o /tmp/${name} -- ${command} 2>/dev/null; ${cli} report /tmp/${name} --json 2>/dev/null`;
  const inPod = (name, visible) => `mkdir -p /groups/${name}/app; echo +cpu >/groups/${name}/cgroup.subtree_control
    mount --bind ${visible} /sys/fs/cgroup; export QUOTA_FILE=/groups/${name}/cpu.max QUOTA=20000
    ${reportOf(name, `sh -c 'echo $$ >/groups/${name}/app/cgroup.procs; exec node ${underQuota}'`)}; umount /sys/fs/cgroup`;
  const steps = {
    moved: reportOf('moved', `node ${moved}`),
    mounted: 'mkdir /groups; mount -t cgroup2 none /groups; echo +cpu >/groups/cgroup.subtree_control',
    seen: inPod('seen', '/groups'),
    hidden: inPod('hidden', '/groups/hidden/app'),
  };
  return runInGuest(project, skip, steps, { cpus: 2 });
}

let booted;
const test = (name, step, check) =>
  plainTest(name, { timeout: 600_000 }, async ({ skip }) => check(JSON.parse((await (booted ??= boot(skip)))[step])));

test('the sleep of a thread that is moved to another CPU is no wait for one', 'moved', ({ scopes: [{ causes }] }) => {
  expect(causes['run-queue'] ?? 0, JSON.stringify(causes)).toBeLessThan(0.1 * causes.sleep);
});

test("a parent group's quota is throttling, and is named", 'seen', (report) => {
  expectThrottled(report);
  expect(report.findings[0].message).toContain('quota of 0.2 cores');
});

test('it is throttling too where that group is hidden', 'hidden', expectThrottled);
