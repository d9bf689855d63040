import { type Command, Option } from 'commander';
import { checkIsFree, newFileSteps } from '../base/new-file.js';
import type { Warning } from '../base/warnings.js';
import type { Section } from '../output/document.js';
import { runInterruptibly } from './interruptible.js';
import { printDocument, printJson, printLines, printWarnings, say } from './print.js';

export interface PresentOptions {
  json?: boolean;
  markdown?: boolean;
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

export function markdownOption(): Option {
  return new Option('--markdown', 'print Markdown that fits one comment on a pull request').conflicts('json');
}

export interface Presentation {
  title: string;
  result: { warnings: Warning[] };
  /** What the terminal shows, unless JSON was asked for. */
  text?: Section[];
  /** What the page shows, if one was asked for. */
  page?: Section[];
  /** Beyond so many, the terminal gets only the warnings' codes. */
  mostWarnings?: number;
  /** Those that the terminal gets, where the text itself says how to find the others and the page. */
  warnings?: Warning[];
}

/** Prints a result as text or JSON, and writes its page. */
export async function present(
  { title, result, text, page, mostWarnings = Infinity, warnings }: Presentation,
  { html, markdown }: PresentOptions,
): Promise<void> {
  if (text && markdown) printLines((await import('../output/markdown.js')).toMarkdown(text, result.warnings));
  else if (text) printDocument((await import('../output/document.js')).toLines(text));
  else printJson(result);
  const unshown = result.warnings.slice(mostWarnings);
  printWarnings(warnings ?? result.warnings.slice(0, mostWarnings));
  if (unshown.length > 0) say(`--all has more warnings: ${[...new Set(unshown.map(({ code }) => code))].join(', ')}`);
  if (!page || html === undefined) return;
  const { toPage } = await import('../output/page/page.js');
  await runInterruptibly(newFileSteps([[html, [toPage(title, page, result.warnings)]]]));
  if (!warnings) say(`wrote ${html}`);
}

/** Lays out only what the options ask for. */
export async function layOut(
  { json, html }: PresentOptions,
  textOf: () => Section[],
  pageOf: () => Section[] | Promise<Section[]>,
): Promise<Pick<Presentation, 'text' | 'page'>> {
  return { text: json ? undefined : textOf(), page: html === undefined ? undefined : await pageOf() };
}
