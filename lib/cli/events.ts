import type { Command } from 'commander';
import { groupBy } from '../base/collections.js';
import { paragraph, sections, table } from '../output/terminal.js';
import type { CatalogueEntry } from '../tools/doctor/catalogue.js';
import { examples } from './arguments.js';
import { printJson, printLines } from './print.js';

function remarks({ description, source, userOnly, approximate }: CatalogueEntry): string {
  const parts = [
    description,
    source !== 'perf' && `from ${source}`,
    userOnly && 'user space only',
    approximate && `approximate: ${approximate}`,
  ];
  return parts.filter(Boolean).join('; ');
}

async function events({ json }: { json?: boolean }): Promise<void> {
  const entries = (await import('../tools/doctor/catalogue.js')).catalogue();
  if (json) {
    printJson({ events: entries });
    return;
  }
  const rows = entries
    .filter(({ available }) => available)
    .map((entry) => [entry.name, entry.aliases.join(', '), entry.level ?? '', remarks(entry)]);
  const byReason = groupBy(
    entries.filter(({ available }) => !available),
    ({ reason }) => reason,
  );
  printLines(
    sections(
      ['Can be counted here', ...table([['event', 'aliases', 'level', ''], ...rows], 4)],
      ...[...byReason].map(([reason, alike]) => [
        ...paragraph(`Cannot, because ${reason ?? ''}:`),
        ...paragraph(alike.map(({ name }) => name).join(', '), '  '),
      ]),
      paragraph(
        "Also understood: raw codes (r01c2), terms (cpu/event=0xc2,umask=1/), vendors' names through libpfm4, and :u or :k after any of them.",
      ),
    ),
  );
}

export function addEvents(program: Command): void {
  program
    .command('events')
    .summary('list the events that can be counted here')
    .description(
      'Try every event that has a name on this machine, and list it with its aliases, or with why it cannot be counted.',
    )
    .option('--json', 'print JSON')
    .addHelpText('after', examples('events'))
    .action(events);
}
