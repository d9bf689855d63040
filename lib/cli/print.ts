import { once } from 'node:events';
import type { Warning } from '../base/warnings.js';
import { printable } from '../output/terminal.js';

export function printLines(lines: string[]): void {
  if (lines.length > 0) process.stdout.write(`${lines.join('\n')}\n`);
}

export function printJson(value: unknown): void {
  process.stdout.write(`${JSON.stringify(value, null, 2)}\n`);
}

export async function printChunks(chunks: Iterable<string | Uint8Array>): Promise<void> {
  for (const chunk of chunks) if (!process.stdout.write(chunk)) await once(process.stdout, 'drain');
}

/** Progress and other remarks, which stay out of the results. */
export function say(message: string): void {
  process.stderr.write(`framescope: ${printable(message)}\n`);
}

export function printWarnings(warnings: Warning[]): void {
  for (const { code, message } of warnings) say(`warning [${code}]: ${message}`);
}
