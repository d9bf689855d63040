import { spawn } from 'node:child_process';
import { constants } from 'node:os';
import { FramescopeError, systemCodeOf } from '../errors.js';

export interface RunOptions {
  env?: NodeJS.ProcessEnv;
  /** Keeps our own stdout clean for JSON. */
  stdoutToStderr?: boolean;
}

/** Runs a program in the foreground. Resolves to its exit status, as a shell would give it. */
export async function runProgram([program, ...args]: readonly string[], options: RunOptions = {}): Promise<number> {
  const child = spawn(program, args, {
    stdio: [0, options.stdoutToStderr ? 2 : 1, 2],
    env: { ...process.env, ...options.env },
  });
  let interruption: NodeJS.Signals | undefined;
  const passOn = (signal: NodeJS.Signals): void => {
    interruption = signal;
    // A terminal has sent Ctrl-C to the program too, and a second one often means "quit now".
    if (signal !== 'SIGINT' || !process.stdin.isTTY) child.kill(signal);
  };
  const signals = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
  for (const signal of signals) process.on(signal, passOn);
  try {
    return await new Promise<number>((resolve, reject) => {
      child.on('error', (error) => {
        const cause = systemCodeOf(error) === 'ENOENT' ? 'it was not found' : error.message;
        reject(
          new FramescopeError(
            'command-failed',
            `Cannot run ${program}: ${cause}. Give the program and its arguments as separate words after --.`,
          ),
        );
      });
      child.on('exit', (code, signal) => {
        // An interrupted program that ends cleanly must still stop the runs that would follow.
        const fatal = signal ?? (code === 0 ? interruption : undefined);
        resolve(fatal ? 128 + constants.signals[fatal] : (code ?? 1));
      });
    });
  } finally {
    for (const signal of signals) process.off(signal, passOn);
  }
}
