// The descriptors that a program gets from the command line, which may run it several times.
import { closeSync, fstatSync, openSync, type Stats } from 'node:fs';
import { warn } from './warn.js';

type Descriptor = number | 'ignore';

let launches = 0;

function statsOf(descriptor: number): Stats | undefined {
  try {
    return fstatSync(descriptor);
  } catch {
    return undefined;
  }
}

/** A file on stdin is read from its start by every run. */
function reopenedInput(): number | undefined {
  try {
    return statsOf(0)?.isFile() ? openSync('/proc/self/fd/0', 'r') : undefined;
  } catch {
    return undefined;
  }
}

/** Besides the first three, it passes on those that the words name, as a shell's `<(…)` does. */
export function withDescriptors<T>(words: readonly string[], stdout: number, launch: (stdio: Descriptor[]) => T): T {
  const named = words
    .flatMap((word) => /\/(?:dev|proc\/self)\/fd\/(\d{1,4})$/.exec(word)?.slice(1).map(Number) ?? [])
    .filter((descriptor) => descriptor > 2 && statsOf(descriptor));
  const input = launches++ > 0 ? reopenedInput() : undefined;
  if (launches === 2 && [0, ...named].some((descriptor) => statsOf(descriptor)?.isFIFO()))
    warn(
      'input-spent',
      'The command runs more than once, and its input is a pipe. If it reads that, later runs find it empty. Give it a file.',
    );
  const stdio = Array.from({ length: Math.max(2, ...named) + 1 }, (_, descriptor): Descriptor =>
    named.includes(descriptor) ? descriptor : ([input ?? 0, stdout, 2].at(descriptor) ?? 'ignore'),
  );
  try {
    return launch(stdio);
  } finally {
    if (input !== undefined) closeSync(input);
  }
}
