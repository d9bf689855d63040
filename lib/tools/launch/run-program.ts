import { type ChildProcess, spawn } from 'node:child_process';
import { FramescopeError, systemCodeOf } from '../../base/errors.js';
import { spawnInheriting } from './descriptors.js';
import { type Reach, startGuard } from './guard.js';
import { INTERRUPTIONS, OTHER_SIGNALS, statusOf } from './interruption.js';
import { isShielded, SignalRelay } from './signals.js';
import { type ChildUsage, usageOf, withOwnPeak } from './usage.js';

// A profiler that is told to stop still has its report to write.
const GRACE_MS = 10_000;

export interface RunOptions {
  env?: NodeJS.ProcessEnv;
  /** Keeps our own stdout clean for JSON. */
  stdoutToStderr?: boolean;
  /** The program is a shell that we put around the user's command. */
  isOurShell?: boolean;
  /** Part of the run, so a signal that comes meanwhile interrupts the run, and does not kill us. */
  afterExit?: () => Promise<void>;
}

export interface Ending {
  /** As a shell would give it. */
  status: number;
  /** The signal by which we were told to stop. */
  interruption?: NodeJS.Signals;
  timedOut: boolean;
  elapsedNs: number;
  pid?: number;
  usage?: ChildUsage;
}

function exitStatusOf(child: ChildProcess): Promise<number> {
  return new Promise((resolve, reject) => {
    child.on('error', (error) => {
      const cause = systemCodeOf(error) === 'ENOENT' ? 'it was not found' : error.message;
      reject(
        new FramescopeError(
          'command-failed',
          `Cannot run ${child.spawnfile}: ${cause}. Give the program and its arguments as separate words after --.`,
          { cause: error },
        ),
      );
    });
    child.on('exit', (code, signal) => resolve(signal ? statusOf(signal) : (code ?? 1)));
  });
}

interface Supervision extends Pick<RunOptions, 'afterExit'> {
  onInterruption: (signal: NodeJS.Signals) => void;
  onOtherSignal: (signal: NodeJS.Signals) => void;
  /** What is killed if we are. */
  reach: Reach;
}

/** Listens before it starts the program. A signal in between would kill us, and leave the program behind. */
async function runToEnd(
  start: () => ChildProcess,
  { onInterruption, onOtherSignal, reach, afterExit }: Supervision,
): Promise<Ending> {
  let interruption: NodeJS.Signals | undefined;
  const interrupt = (signal: NodeJS.Signals): void => onInterruption((interruption = signal));
  for (const signal of INTERRUPTIONS) process.on(signal, interrupt);
  for (const signal of OTHER_SIGNALS) process.on(signal, onOtherSignal);
  const guard = startGuard(reach);
  try {
    const startNs = process.hrtime.bigint();
    const child = start();
    guard.watch(child.pid);
    const [status, usage] = await Promise.all([exitStatusOf(child), usageOf(child)]);
    const elapsedNs = Number(process.hrtime.bigint() - startNs);
    // Its pid may be another's from now on.
    guard.dismiss();
    await afterExit?.();
    return {
      // An interrupted program that ends cleanly must still stop the runs that would follow.
      status: status === 0 && interruption ? statusOf(interruption) : status,
      interruption,
      timedOut: false,
      elapsedNs,
      pid: child.pid,
      usage: usage && withOwnPeak(usage, await guard.usage),
    };
  } finally {
    guard.dismiss();
    for (const signal of INTERRUPTIONS) process.off(signal, interrupt);
    for (const signal of OTHER_SIGNALS) process.off(signal, onOtherSignal);
  }
}

/** Runs a program in the foreground. */
export async function runProgram(
  command: readonly string[],
  { env, stdoutToStderr, isOurShell = false, afterExit }: RunOptions = {},
): Promise<Ending> {
  let relay: SignalRelay | undefined;
  const start = (): ChildProcess => {
    const child = spawnInheriting(command, stdoutToStderr ? 2 : 1, { ...process.env, ...env });
    relay = new SignalRelay(child, isOurShell);
    return child;
  };
  const passOn = (signal: NodeJS.Signals): void => relay?.passOn(signal);
  const reach = isOurShell || isShielded(command) ? 'tree' : 'process';
  try {
    return await runToEnd(start, { onInterruption: passOn, onOtherSignal: passOn, reach, afterExit });
  } finally {
    await relay?.close();
  }
}

/** Runs a program in a process group of its own, so that a time-out ends its children too. */
export async function runInBackground(
  [program, ...args]: readonly string[],
  options: { cwd: string; env: NodeJS.ProcessEnv; log: number; timeoutMs?: number },
): Promise<Ending> {
  let child: ChildProcess | undefined;
  const start = (): ChildProcess =>
    (child = spawn(program, args, {
      cwd: options.cwd,
      stdio: ['ignore', options.log, options.log],
      env: { ...process.env, ...options.env },
      detached: true,
    }));
  const signalGroup = (signal: NodeJS.Signals): void => {
    try {
      if (child?.pid !== undefined) process.kill(-child.pid, signal);
    } catch {
      // They have all ended.
    }
  };
  const timers: NodeJS.Timeout[] = [];
  const state = { isStopped: false };
  const stop = (): void => {
    state.isStopped = true;
    signalGroup('SIGTERM');
    timers.push(setTimeout(signalGroup, GRACE_MS, 'SIGKILL'));
  };
  if (options.timeoutMs !== undefined) timers.push(setTimeout(stop, options.timeoutMs));
  try {
    const ending = await runToEnd(start, { onInterruption: stop, onOtherSignal: signalGroup, reach: 'group' });
    if (ending.interruption) return { ...ending, status: statusOf(ending.interruption) };
    return state.isStopped ? { ...ending, status: ending.status || 1, timedOut: true } : ending;
  } finally {
    timers.forEach(clearTimeout);
    if (state.isStopped) signalGroup('SIGKILL');
  }
}
