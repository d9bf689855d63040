// Boots an arm64 guest under QEMU, whose emulated PMU counts instructions exactly.
import { execFileSync } from 'node:child_process';
import { cpSync } from 'node:fs';
import { join, relative } from 'node:path';
import { needInstalled, needProgram, root } from './tools.js';

const QEMU =
  'qemu-system-aarch64 -M virt -cpu max,pauth-impdef=on -m 1536 -nic none -display none -monitor none -serial stdio -no-reboot';

const INIT = `#!/bin/busybox sh
/bin/busybox mkdir -p /proc /sys /dev /tmp /etc /applets
/bin/busybox --install -s /applets
export PATH=/usr/bin:/applets
mount -t proc proc /proc; mount -t sysfs sysfs /sys; mount -t devtmpfs dev /dev
mkdir /dev/shm; mount -t tmpfs shm /dev/shm
chmod 1777 /tmp; chmod 755 /
echo 'user:x:1000:1000::/tmp:/applets/sh' >/etc/passwd
echo 'user:x:1000:' >/etc/group
cd /project
sh steps.sh
poweroff -f
`;

/** Puts the package, with its arm64 prebuild and its dependencies, where the project's link was. */
export async function installForGuest(project, skip) {
  needProgram(skip, 'zig');
  const copy = project.copyLibrary(['package.json', 'dist']);
  await project.succeed([process.execPath, join(root, 'scripts/prebuilds.mjs'), '--out', copy, 'arm64-glibc']);
  const installed = execFileSync('npm', ['ls', '--omit=dev', '--all', '--parseable'], { cwd: root, encoding: 'utf8' });
  for (const path of installed.trim().split('\n').slice(1))
    cpSync(path, join(copy, relative(root, path)), { recursive: true });
}

/**
 * Runs each shell command in the project's folder as root. Returns what each printed, by name.
 * Only a guest with one CPU counts instructions.
 */
export async function runInGuest(project, skip, steps, { cpus = 1 } = {}) {
  const guest = needInstalled(skip, 'guest');
  needProgram(skip, 'qemu-system-aarch64');
  project.write(
    'steps.sh',
    Object.entries(steps)
      .map(([name, command]) => `echo '<<<${name}'; ${command}; echo '>>>'\n`)
      .join(''),
  );
  project.write('overlay/init', INIT, 0o755);
  const pack = `mkdir overlay/project && cp -r *.mjs *.node steps.sh node_modules overlay/project &&
    (cat "$0/base.cpio"; cd overlay; find . | cpio --quiet -o -H newc) >initrd`;
  await project.succeed(['sh', '-c', pack, guest]);
  const boot = [
    ...QEMU.split(' '),
    ...(cpus === 1 ? ['-icount', 'shift=0,sleep=off'] : ['-smp', String(cpus)]),
    '-kernel',
    join(guest, 'vmlinuz'),
    '-initrd',
    'initrd',
    '-append',
    'console=ttyAMA0 quiet panic=-1',
  ];
  const { stdout } = await project.succeed(['timeout', '400', ...boot]);
  const printed = [...stdout.replaceAll('\r', '').matchAll(/<<<(\w+)\n([^]*?)>>>/g)].map(([, name, text]) => [
    name,
    text,
  ]);
  if (printed.length < Object.keys(steps).length) throw new Error(`The guest stopped early:\n${stdout.slice(-3000)}`);
  return Object.fromEntries(printed);
}
