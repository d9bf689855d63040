// The descriptors that a program gets from the command line, which may run it several times.
import { type ChildProcess, spawn } from 'node:child_process';
import { closeSync, constants, fstatSync, lstatSync, openSync, type Stats } from 'node:fs';
import { attempt } from '../../base/errors.js';
import { inheritance } from './inheritance.js';
import { warn } from './warn.js';

let launches = 0;

const statsOf = (descriptor: number): Stats | undefined => attempt(() => fstatSync(descriptor));

/** A file that is open only for reading is read from its start by every run. */
function reopenedInput(descriptor: number): number | undefined {
  const path = `/proc/self/fd/${descriptor}`;
  const isInput = (): boolean => descriptor === 0 || (lstatSync(path).mode & constants.S_IWUSR) === 0;
  return attempt(() => (fstatSync(descriptor).isFile() && isInput() ? openSync(path, 'r') : undefined));
}

/** The descriptors that the words name, as a shell's `<(…)` does. */
const namedIn = (words: readonly string[]): number[] =>
  words.flatMap((word) => /\/(?:dev|proc\/self)\/fd\/(\d{1,4})$/.exec(word)?.slice(1).map(Number) ?? []);

/** Starts a program with all the descriptors that we were given, under the same numbers. */
export function spawnInheriting(
  [program, ...args]: readonly string[],
  stdout: number,
  env: NodeJS.ProcessEnv,
): ChildProcess {
  const { descriptors, channel } = inheritance;
  const isRepeat = launches++ > 0;
  if (launches === 2 && [0, ...namedIn(args)].some((descriptor) => statsOf(descriptor)?.isFIFO()))
    warn(
      'input-spent',
      'The command runs more than once, and its input is a pipe. If it reads that, later runs find it empty. Give it a file.',
    );
  const reopened = new Map((isRepeat ? [0, ...descriptors] : []).map((each) => [each, reopenedInput(each)]));
  const stdio = Array.from({ length: Math.max(2, channel?.descriptor ?? 0, ...descriptors) + 1 }, (_, descriptor) => {
    if (descriptor === channel?.descriptor) return 'ipc';
    if (descriptor === 1) return stdout;
    return descriptor <= 2 || descriptors.includes(descriptor) ? (reopened.get(descriptor) ?? descriptor) : 'ignore';
  });
  try {
    const child = spawn(program, args, {
      stdio,
      env: { ...env, ...channel?.env },
      serialization: channel?.serialization,
    });
    if (child.pid !== undefined) channel?.connect(child);
    return child;
  } finally {
    for (const input of reopened.values()) if (input !== undefined) closeSync(input);
  }
}
