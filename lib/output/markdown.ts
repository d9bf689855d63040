// A document as GitHub's Markdown, for a pull request.

import type { Warning } from '../base/warnings.js';
import { counted } from '../base/words.js';
import { briefRows, type Panel, type Point, type Section, type Table } from './document.js';
import { markup } from './page/html.js';
import { printable, sections, shortened } from './terminal.js';

// GitHub refuses a comment of over 65,536 characters. This leaves room for text that a CI job adds.
const COMMENT_BYTES = 60_000;
const WARNINGS = { most: 20, width: 500 };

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

function details(summary: string, lines: string[]): string[] {
  const opening = markup`<details><summary>${summary}</summary>`.markup;
  return lines.length === 0 ? [] : [opening, '', ...lines, '', '</details>'];
}

function pointLines({ headline, evidence, advice = '', command }: Point, index: number): string[] {
  const first = `${index + 1}. **${text(headline)}** ${text([...evidence, advice].join(' '))}`.trimEnd();
  return [first, ...fenced(command === undefined ? [] : [command]).map((line) => `   ${line}`)];
}

function panelLines(panel: Panel): string[] {
  if ('lead' in panel) return sections(...[panel.lead].flat().map((lead) => [text(lead)]));
  if ('ranked' in panel) return panel.ranked.flatMap(pointLines);
  if ('notes' in panel) return panel.notes.map((note) => `- ${text(note)}`);
  if ('verbatim' in panel) return fenced(panel.verbatim);
  if ('folded' in panel) return details(panel.summary, sections(...panel.folded.map(panelLines)));
  return 'pageOnly' in panel ? [] : tableLines(panel);
}

function sectionLines({ title, panels }: Section): string[] {
  const lines = sections(...panels.map(panelLines));
  return title === undefined || lines.length === 0 ? lines : [`### ${text(title)}`, '', ...lines];
}

function warningSection(warnings: Warning[]): Section {
  const notes = warnings.slice(0, WARNINGS.most).map(({ message }) => shortened(message, WARNINGS.width));
  if (warnings.length > notes.length) notes.push(`${warnings.length - notes.length} more are in --json.`);
  return { title: 'Warnings', panels: [{ notes }] };
}

/** Sections that do not fit in one comment are left out. Warnings are included, since a comment has no stderr. */
export function toMarkdown(document: Section[], warnings: Warning[]): string[] {
  const [opening = [], ...rest] = document.map(sectionLines).filter((lines) => lines.length > 0);
  const warned = sectionLines(warningSection(warnings));
  let room = COMMENT_BYTES;
  const kept = [opening, warned, ...rest].filter((lines) => {
    const bytes = Buffer.byteLength(`${lines.join('\n')}\n\n`);
    if (bytes > room) return false;
    room -= bytes;
    return true;
  });
  const leftOut = rest.length + 2 - kept.length;
  return sections(
    ...[opening, ...rest, warned].filter((lines) => kept.includes(lines)),
    leftOut > 0 ? [`To fit in one comment, this leaves out ${counted(leftOut, 'section')}.`] : [],
  );
}
