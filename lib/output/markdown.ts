// A document as GitHub's Markdown, for a pull request.

import type { Warning } from '../base/warnings.js';
import { briefRows, type Panel, type Section, type Table } from './document.js';
import { printable, sections } from './terminal.js';

/** Whatever could be markup, a link, a mention or a reference to an issue stays text. */
function text(plain: string): string {
  return printable(plain)
    .replaceAll(/[\\`*_[\]<>|~&$!#]|^[-+=]|(?<=^\d+)[.)](?= |$)/g, '\\$&')
    .replaceAll(/(?<=@|#(?=\d)|:(?=\/\/|\w+:)|www(?=\.))/gi, '&#8203;');
}

function tableLines(table: Table): string[] {
  const { title, header, textColumns = 1 } = table;
  const rows = briefRows(table);
  if (rows.length === 0) return [];
  const line = (cells: string[]): string => `| ${header.map((_, column) => cells.at(column) ?? '').join(' | ')} |`;
  return [
    ...(title ? [`**${text(title)}**`, ''] : []),
    line(header.map(text)),
    line(header.map((_, column) => (column < textColumns ? ':--' : '--:'))),
    ...rows.map((row) => line(row.map(text))),
  ];
}

function fenced(lines: string[]): string[] {
  const longest = Math.max(2, ...lines.flatMap((line) => line.match(/`+/g) ?? []).map(({ length }) => length));
  const fence = '`'.repeat(longest + 1);
  return lines.length === 0 ? [] : [`${fence}text`, ...lines.map(printable), fence];
}

function panelLines(panel: Panel): string[] {
  if ('lead' in panel) return [text(panel.lead)];
  if ('ranked' in panel) return panel.ranked.map((item, index) => `${index + 1}. ${text(item)}`);
  if ('notes' in panel) return panel.notes.map((note) => `- ${text(note)}`);
  if ('verbatim' in panel) return fenced(panel.verbatim);
  return 'pageOnly' in panel ? [] : tableLines(panel);
}

/** The warnings are in it, because a comment has no second stream. */
export function toMarkdown(document: Section[], warnings: Warning[]): string[] {
  const warned = { title: 'Warnings', panels: [{ notes: warnings.map(({ message }) => message) }] };
  return sections(
    ...[...document, warned].map(({ title, panels }: Section) => {
      const lines = sections(...panels.map(panelLines));
      return title === undefined || lines.length === 0 ? lines : [`### ${text(title)}`, '', ...lines];
    }),
  );
}
