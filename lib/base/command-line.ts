import { join } from 'shlex';
import type { MaskedCommand } from './secrets.js';

/** The one way to show a command. `ownWords` are those that framescope itself puts before it, such as a profiler's. */
export function commandLine(command: MaskedCommand, ownWords: readonly string[] = []): string {
  return join([...ownWords, ...command]);
}
