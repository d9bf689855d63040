// No program outlives us, even if we end by SIGKILL, or by another signal that Node cannot listen for.
import { spawn } from 'node:child_process';
import { type ChildUsage, usageOf } from './usage.js';

/** What goes with the program: nothing else, its process group, or all that it has started. */
export type Reach = 'process' | 'group' | 'tree';

const KILLS: Record<Reach, string> = {
  process: 'kill -KILL $pid',
  group: 'kill -KILL -$pid',
  tree: 'end() { set -- $1 $(cat /proc/$1/task/*/children); kill -KILL $1; shift; for pid; do end $pid; done; }; end $pid',
};

export interface Guard {
  watch(pid: number | undefined): void;
  dismiss(): void;
  /** Known once it is dismissed. */
  usage: Promise<ChildUsage | undefined>;
}

/** Starts a shell that kills the program once its stdin closes, which happens only when this process ends. */
export function startGuard(reach: Reach): Guard {
  const shell = spawn('/bin/sh', ['-c', `read pid || exit; read _; ${KILLS[reach]}`], {
    stdio: ['pipe', 'ignore', 'ignore'],
    detached: true,
  });
  // Without a shell, the program runs unguarded.
  for (const emitter of [shell, shell.stdin]) emitter.on('error', () => undefined);
  return {
    watch: (pid) => pid !== undefined && shell.stdin.write(`${pid}\n`),
    dismiss: () => shell.pid !== undefined && shell.kill('SIGKILL'),
    usage: usageOf(shell),
  };
}
