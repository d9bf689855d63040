import { once } from 'node:events';
import { closeSync } from 'node:fs';
import { isatty } from 'node:tty';
import { FramescopeError, messageOf, systemCodeOf } from '../base/errors.js';
import { maskIfCommand, maskSecrets, maskShellLine } from '../base/secrets.js';
import { type Warning, warningWords } from '../base/warnings.js';
import { printable, printableLines } from '../output/terminal.js';

let isLost = false;

/** Nothing more can be printed, so work that only prints may stop. */
export const isOutputLost = (): boolean => isLost;

/** An output that fails ends no command: it may still have a page to write, and a status to give. */
export function survivePrintErrors(onFailure: () => void): void {
  process.stdout.on('error', (error) => {
    // A reader such as `head` has had enough, which is no failure.
    if (!isLost && systemCodeOf(error) !== 'EPIPE') {
      say(`error: cannot write the output (${messageOf(error)}).`);
      onFailure();
    }
    isLost = true;
  });
  // If stderr fails, there is nowhere left to say so.
  process.stderr.on('error', () => undefined);
  // Node restores terminals' settings as it exits, and aborts if one has hung up. Closing that one avoids it.
  const terminals = [0, 1, 2].filter(isatty);
  process.on('exit', () => {
    for (const terminal of terminals) if (!isatty(terminal)) closeSync(terminal);
  });
}

export function printLines(lines: string[]): void {
  if (lines.length > 0) process.stdout.write(printableLines(`${lines.join('\n')}\n`));
}

/** For a document's lines, whose text is printable already and which may have colours. */
export function printDocument(lines: string[]): void {
  if (lines.length > 0) process.stdout.write(`${lines.join('\n')}\n`);
}

export function printJson(value: unknown): void {
  printLines([JSON.stringify(value, null, 2)]);
}

export async function printChunks(chunks: Iterable<string | Uint8Array>): Promise<void> {
  for (const chunk of chunks) {
    if (!process.stdout.write(chunk)) await once(process.stdout, 'drain').catch(() => undefined);
    if (isLost) return;
  }
}

/** Waits until all that was printed has left the process, or never can. */
export async function outputWritten(): Promise<void> {
  for (const stream of [process.stdout, process.stderr])
    if (stream.writableLength > 0) await new Promise((resolve) => stream.write('', resolve));
}

/** Progress and other remarks, which stay out of the results. */
export function say(message: string): void {
  process.stderr.write(`framescope: ${printable(message)}\n`);
}

/** An error may quote a command that was given as one word, in the place of a program, a flag or a recording. */
function masked(message: string, isAboutProgram = false): string {
  const mask = (word: string): string => (isAboutProgram ? maskShellLine(word)[0] : maskIfCommand(word));
  return process.argv
    .slice(2)
    .sort((a, b) => b.length - a.length)
    .reduce((text, word) => text.replaceAll(word, () => mask(word)), message);
}

/** For commander. Without `--` before a command, it takes that command's flags for ours, and quotes them. */
export function sayUsageError(text: string): void {
  const shown = text.replace(/(?<=unknown option ').*(?=')/, (flag) => maskSecrets(['framescope', flag])[1]);
  process.stderr.write(printableLines(masked(shown)));
}

/** Says an error that is the user's to cure. Any other is a bug of ours, and is thrown on. */
export function sayError(error: unknown): void {
  if (error instanceof FramescopeError)
    say(`error [${error.code}]: ${masked(error.message, error.code === 'command-failed')}`);
  else if (error instanceof Error && 'syscall' in error) say(`error: ${masked(error.message)}`);
  else throw error;
}

export function printWarnings(warnings: Warning[]): void {
  for (const warning of warnings) say(warningWords(warning));
}
