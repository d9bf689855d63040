import { type Command, Option } from 'commander';
import { FramescopeError, messageOf } from '../base/errors.js';
import { checkIsFree, newFileSteps } from '../base/new-file.js';
import type { Warning } from '../base/warnings.js';
import type { Section } from '../output/document.js';
import { runInterruptibly } from './interruptible.js';
import { outputWritten, printDocument, printJson, printLines, printWarnings, say } from './print.js';
import { withReadingBar } from './progress.js';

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
  textOf: () => Section[];
  /** What the page shows, if one was asked for. */
  pageOf: () => Section[] | Promise<Section[]>;
  /** Says whether the result fails the build, and sets the status. */
  judge?: () => void;
  /** Beyond so many, the terminal gets only the warnings' codes. */
  mostWarnings?: number;
  /** The warnings for the terminal, if the text itself says how to find the others and the page. */
  warnings?: Warning[];
}

async function printResult(
  { result, textOf, mostWarnings = Infinity, warnings }: Presentation,
  { json, markdown }: PresentOptions,
): Promise<void> {
  if (json) printJson(result);
  else if (markdown) printLines((await import('../output/markdown.js')).toMarkdown(textOf(), result.warnings));
  else printDocument((await import('../output/document.js')).toLines(textOf()));
  const unshown = result.warnings.slice(mostWarnings);
  printWarnings(warnings ?? result.warnings.slice(0, mostWarnings));
  if (unshown.length > 0) say(`--all has more warnings: ${[...new Set(unshown.map(({ code }) => code))].join(', ')}`);
}

async function buildPage({ title, result, pageOf }: Presentation, html: string): Promise<string> {
  try {
    const { toPage } = await import('../output/page/page.js');
    return toPage(title, await withReadingBar(async () => pageOf()), result.warnings);
  } catch (error) {
    throw new FramescopeError('output-unwritable', `Cannot make the page ${html} (${messageOf(error)}).`, {
      cause: error,
    });
  }
}

async function writePage(presentation: Presentation, html: string): Promise<void> {
  // What a pipe has not yet taken would be lost with the process, if that ran out of memory.
  await outputWritten();
  await runInterruptibly(newFileSteps([[html, [await buildPage(presentation, html)]]]));
  if (!presentation.warnings) say(`wrote ${html}`);
}

/** Prints a result as text or JSON. Its page comes last, so that one which fails costs nothing else. */
export async function present(presentation: Presentation, options: PresentOptions): Promise<void> {
  await printResult(presentation, options);
  try {
    presentation.judge?.();
  } finally {
    if (options.html !== undefined) await writePage(presentation, options.html);
  }
}
