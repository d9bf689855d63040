// What a command has to say, laid out once for the terminal, Markdown and the page.
import type { Html } from './html.js';
import { narrowed, paragraph, printable, sections, shortened, table } from './terminal.js';

export interface Figure {
  text: string;
  /** What the page sorts by. */
  value: number | null;
  /** The text is a frame's key, which the page can pick. This is its thread's name, or empty. */
  onThread?: string;
}

export type Cell = string | Figure;

export interface Table {
  title?: string;
  header: string[];
  rows: Cell[][];
  /** How many columns are text. One by default. */
  textColumns?: number;
  /** The terminal shows only these rows. */
  brief?: Cell[][];
  /** The headings of columns that a narrow terminal leaves out, as far as it must, before it splits the table. */
  spareColumns?: string[];
  /** The page shows every row, however many there are. */
  isNeverCut?: boolean;
}

export type Panel =
  | { lead: string }
  | { ranked: string[] }
  | { notes: string[] }
  | { verbatim: string[]; mayBeCut?: boolean }
  | Table
  /** The terminal shows it open. */
  | { summary: string; folded: Panel[] }
  | { pageOnly: Html };

export interface Section {
  title?: string;
  panels: Panel[];
}

export function figure(value: number | null, format: (value: number | null) => string): Figure {
  return { text: format(value), value };
}

export function frameCell(frame: number | string, onThread = ''): Figure {
  return { text: String(frame), value: Number(frame), onThread };
}

export function briefRows({ brief, rows }: Table): string[][] {
  return (brief ?? rows).map((row) => row.map((cell) => (typeof cell === 'string' ? cell : cell.text)));
}

function panelLines(panel: Panel, indent: string): string[] {
  if ('lead' in panel) return paragraph(panel.lead, indent);
  if ('ranked' in panel)
    return sections(...panel.ranked.map((item, index) => paragraph(item, `${indent}${index + 1}. `, `${indent}   `)));
  if ('notes' in panel) return panel.notes.flatMap((note) => paragraph(note, indent, `${indent}  `));
  if ('verbatim' in panel)
    return panel.verbatim
      .map((line) => indent + printable(line))
      .map((line) => (panel.mayBeCut ? shortened(line) : line));
  if ('pageOnly' in panel) return [];
  if ('folded' in panel) return sections(...panel.folded.map((inner) => panelLines(inner, indent)));
  const rows = briefRows(panel);
  return rows.length === 0
    ? []
    : [
        ...(panel.title ? paragraph(panel.title, indent) : []),
        ...table(narrowed([panel.header, ...rows], panel.spareColumns), panel.textColumns),
      ];
}

export function toLines(document: Section[]): string[] {
  return sections(
    ...document.map(({ title, panels }) => {
      const lines = sections(...panels.map((panel) => panelLines(panel, title === undefined ? '' : '  ')));
      return title === undefined || lines.length === 0 ? lines : [...paragraph(title, '', '  '), ...lines];
    }),
  );
}
