// Lets a signal reach the program once, even with perf in between.
import { type ChildProcess, spawn } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { constants } from 'node:os';
import { groupBy } from '../../base/collections.js';
import { INTERRUPTIONS, OTHER_SIGNALS, statusOf } from './interruption.js';

// By number, since shells differ in the names that they know.
const TRAPPED = [...INTERRUPTIONS, ...OTHER_SIGNALS].map((signal) => constants.signals[signal]).join(' ');
const SHIELD_SCRIPT = `trap : ${TRAPPED}; (shift; exec "$@"); status=$?; echo $status >"$1"; exit $status`;
const SHIELD_WORDS = ['/bin/sh', '-c', SHIELD_SCRIPT, '--'];

/**
 * Goes between perf and its command. perf stat ends with 0 when a signal kills its command, and
 * perf record answers Ctrl-C by terminating it, in the middle of its own shutdown. The command's status is also written to `statusFile`.
 */
export const shield = (statusFile = '/dev/null'): string[] => [...SHIELD_WORDS, statusFile];

export const isShielded = (command: readonly string[]): boolean => command.includes(SHIELD_SCRIPT);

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
  const program = isShielded(child.spawnargs) ? shieldedProgramOf(child.pid) : undefined;
  // A shell passes no signal on, so its commands get theirs from us, as they would from a terminal.
  const commands = isOurShell ? descendantsOf(child.pid) : [];
  if (program === undefined) child.kill(signal);
  else signalProcess(program, signal);
  for (const pid of commands) signalProcess(pid, signal);
}

/**
 * Starts an idle process in our group. The returned function ends it, and gives the status of any signal that it got.
 */
function startWitness(): () => Promise<unknown> {
  // It traps them, because some would make it dump core.
  const script = `for signal in ${TRAPPED}; do trap "exit $((128 + signal))" $signal; done; read _`;
  const witness = spawn('/bin/sh', ['-c', script], { stdio: ['pipe', 'ignore', 'ignore'] });
  const ended = new Promise((resolve) =>
    witness.on('error', resolve).on('exit', (code, signal) => resolve(signal ? statusOf(signal) : code)),
  );
  return () => {
    witness.stdin.destroy();
    // Ctrl-Z may have stopped it.
    if (witness.pid !== undefined) witness.kill('SIGCONT');
    return ended;
  };
}

/**
 * Passes on signals that were sent to us alone. One sent to the whole group, such as Ctrl-C, has reached the program
 * already, and a second often means "quit now". Node cannot tell the two apart, so a witness process does.
 */
export class SignalRelay {
  #endWitness = startWitness();

  constructor(
    readonly child: ChildProcess,
    readonly isOurShell = false,
  ) {}

  readonly passOn = (signal: NodeJS.Signals): void => {
    void this.#endWitness().then(
      (status) => status === statusOf(signal) || signalProgram(this.child, signal, this.isOurShell),
    );
    this.#endWitness = startWitness();
  };

  async close(): Promise<void> {
    await this.#endWitness();
  }
}
