import type { Command } from 'commander';
import { checkIsFree, writeNewFile } from '../base/new-file.js';
import type { Section } from '../output/document.js';
import type { Warning } from '../recording/model.js';
import { printJson, printLines, printWarnings, say } from './print.js';

export interface PresentOptions {
  json?: boolean;
  html?: string;
}

export function addPresentOptions(command: Command): Command {
  return command
    .option('--json', 'print JSON, with times in nanoseconds')
    .option('--html <file>', 'also write a page with charts, as one new file')
    .hook('preAction', () => {
      const { html } = command.opts<PresentOptions>();
      if (html !== undefined) checkIsFree(html);
    });
}

/** Prints a result as text or JSON, and writes its page if one was asked for. */
export async function present(
  title: string,
  result: { warnings: Warning[] },
  documentOf: (isForPage: boolean) => Section[],
  { json, html }: PresentOptions,
): Promise<void> {
  if (json) printJson(result);
  else printLines((await import('../output/document.js')).toLines(documentOf(false)));
  printWarnings(result.warnings);
  if (html === undefined) return;
  const { toPage } = await import('../output/page.js');
  writeNewFile(html, [toPage(title, documentOf(true), result.warnings)]);
  say(`wrote ${html}`);
}
