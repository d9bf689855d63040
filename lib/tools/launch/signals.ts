// Lets a signal reach the program once, even with perf in between.
import { type ChildProcess, spawn } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { groupBy } from '../../base/collections.js';

const SHIELD_SCRIPT = 'trap : INT TERM HUP; (shift; exec "$@"); status=$?; echo $status >"$1"; exit $status';
const SHIELD_WORDS = ['/bin/sh', '-c', SHIELD_SCRIPT, '--'];

/**
 * Goes between perf and its command. perf stat ends with 0 when a signal kills its command, and
 * perf record answers Ctrl-C by terminating it, in the middle of its own shutdown. The command's status is also written to `statusFile`.
 */
export const shield = (statusFile = '/dev/null'): string[] => [...SHIELD_WORDS, statusFile];

/** Empty if the process has ended. */
function readProcess(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    return '';
  }
}

export function isRunning(pid: number): boolean {
  return readProcess(pid, 'cmdline') !== '';
}

function parentOf(pid: number): number {
  return Number(/^PPid:\s*(\d+)/m.exec(readProcess(pid, 'status'))?.[1]);
}

const allProcesses = (): number[] => readdirSync('/proc').map(Number).filter(Number.isInteger);

function shieldedProgramOf(tool: number | undefined): number | undefined {
  return allProcesses().find((pid) => {
    const parent = parentOf(pid);
    return parentOf(parent) === tool && readProcess(parent, 'cmdline').startsWith(SHIELD_WORDS.join('\0'));
  });
}

function descendantsOf(ancestor: number | undefined): number[] {
  const children = groupBy(allProcesses(), parentOf);
  const below = (pid: number): number[] => children.get(pid)?.flatMap((child) => [child, ...below(child)]) ?? [];
  return ancestor === undefined ? [] : below(ancestor);
}

function signalProcess(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {
    // It has just ended.
  }
}

function signalProgram(child: ChildProcess, signal: NodeJS.Signals, isOurShell: boolean): void {
  const program = child.spawnargs.includes(SHIELD_SCRIPT) ? shieldedProgramOf(child.pid) : undefined;
  // A shell passes no signal on, so its commands get theirs from us, as they would from a terminal.
  const commands = isOurShell ? descendantsOf(child.pid) : [];
  if (program === undefined) child.kill(signal);
  else signalProcess(program, signal);
  for (const pid of commands) signalProcess(pid, signal);
}

/** Starts an idle process in our group. The result ends it, and tells which signal it died of. */
function startWitness(): () => Promise<unknown> {
  const witness = spawn('/bin/cat', { stdio: ['pipe', 'ignore', 'ignore'] });
  const ended = new Promise((resolve) => witness.on('error', resolve).on('exit', (_, signal) => resolve(signal)));
  return () => (witness.pid !== undefined && witness.kill('SIGKILL'), ended);
}

/**
 * Passes on what was sent to us alone. A signal to the whole group, such as Ctrl-C, has reached the
 * program already, and a second one often means "quit now". Node does not tell the two apart, so a witness does.
 */
export class SignalRelay {
  #endWitness = startWitness();

  constructor(
    readonly child: ChildProcess,
    readonly isOurShell = false,
  ) {}

  readonly passOn = (signal: NodeJS.Signals): void => {
    void this.#endWitness().then((fatal) => fatal === signal || signalProgram(this.child, signal, this.isOurShell));
    this.#endWitness = startWitness();
  };

  async close(): Promise<void> {
    await this.#endWitness();
  }
}
