// Tells one process from every other. A pid alone does not: it is used again, and differs between containers.
import { readlinkSync } from 'node:fs';
import { attempt } from './errors.js';
import { readSetting } from './files.js';

// Places among the fields of /proc/PID/stat that follow the program's name.
const STAT = { state: 0, group: 2, startTime: 19 };

export interface ProcessInstance {
  /** The machine's boot and the namespace, within which a pid means something. */
  realm: string;
  /** In clock ticks since that boot. */
  startTime: string;
}

function statOf(pid: number | string): string[] | undefined {
  const stat = readSetting(`/proc/${pid}/stat`);
  return stat?.slice(stat.lastIndexOf(')') + 2).split(' ');
}

function ownRealm(): string | undefined {
  const [boot, namespace] = [
    readSetting('/proc/sys/kernel/random/boot_id'),
    attempt(() => readlinkSync('/proc/self/ns/pid')),
  ];
  return boot && namespace && `${boot} ${namespace}`;
}

export function ownInstance(): ProcessInstance | undefined {
  const [realm, startTime] = [ownRealm(), statOf('self')?.[STAT.startTime]];
  return realm && startTime ? { realm, startTime } : undefined;
}

/** The same text for all the processes of one job, such as a cluster's. */
export function ownProcessGroup(): string {
  const group = statOf('self')?.[STAT.group] ?? process.pid;
  return [ownRealm(), group, statOf(group)?.[STAT.startTime]].join(' ');
}

export const hasSeccompFilter = (): boolean => /^Seccomp:\s*2/m.test(readSetting('/proc/self/status') ?? '');

/** Undefined if it ran on another machine, or in another container. */
export function isAlive(pid: number, instance: ProcessInstance | undefined): boolean | undefined {
  if (!instance || instance.realm !== ownRealm()) return undefined;
  const stat = statOf(pid);
  if (stat) return stat[STAT.startTime] === instance.startTime && !'ZX'.includes(stat[STAT.state]);
  try {
    process.kill(pid, 0);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ESRCH') return false;
  }
  // It exists, and /proc hides it from this user.
  return undefined;
}
