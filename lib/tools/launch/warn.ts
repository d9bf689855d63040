import type { ProcessWarningCode, WarningCode } from '../../base/warnings.js';
import { printable } from '../../output/terminal.js';

/** For what happens around a program's run, and belongs to no result. */
export function warn(code: WarningCode | ProcessWarningCode, message: string): void {
  process.stderr.write(`framescope: warning [${code}]: ${printable(message)}\n`);
}
