// What a command has to say, laid out once for the terminal, Markdown and the page.
import { counted } from '../base/words.js';
import type { CallHints, FrameKey, Link } from './page/data.js';
import type { Html } from './page/html.js';
import { narrowed, paragraph, printable, sections, shortened, styled, table } from './terminal.js';

export interface Figure {
  text: string;
  /** The number that the page sorts by. Without it, the page sorts by the text. */
  value?: number | null;
  link?: Link;
}

export type Cell = string | Figure;

export interface Table {
  title?: string;
  header: string[];
  rows: Cell[][];
  /** In a tree, each row's depth. A row belongs to the nearest one above it that is less deep. */
  depths?: number[];
  /** How many columns are text. One by default. */
  textColumns?: number;
  /** The terminal shows only these rows. */
  brief?: Cell[][];
  /** The headings of the columns that a narrow terminal drops, in this order, before it splits the table. */
  spareColumns?: string[];
  /** The page shows every row, however many there are. */
  isNeverCut?: boolean;
}

/** One item of a numbered list. */
export interface Point {
  headline: string;
  evidence: string[];
  advice?: string;
  /** For the user to paste. */
  command?: string;
}

export type Panel =
  /** Several leads follow one another without a blank line. */
  | { lead: string | string[] }
  | { ranked: Point[]; links?: (Link | undefined)[] }
  | { notes: string[] }
  | { verbatim: string[]; mayBeCut?: boolean }
  | Table
  /** The page and Markdown fold these panels away, and the terminal shows them. */
  | { summary: string; folded: Panel[] }
  | { pageOnly: Html };

export interface Section {
  title?: string;
  /** The name by which links on the page refer to the section. */
  name?: string;
  /** The page folds a section with a title away, unless this is true. */
  isOpen?: boolean;
  panels: Panel[];
}

export function figure(value: number | null, format: (value: number | null) => string): Figure {
  return { text: format(value), value };
}

/** On the page, a click on the cell picks that frame in the chart of `track`. */
export function frameCell(track: string, frame: FrameKey, hints: CallHints): Figure {
  return { text: String(frame), value: Number(frame), link: { to: 'frame', track, frame, ...hints } };
}

/** On the page, a click on the cell finds that function in the section's flame graph. */
export const functionCell = (name: string, mark = ''): Figure => ({
  text: name + mark,
  link: { to: 'function', name },
});

/** On the page, a click on the cell opens the section of that name. */
export const sectionCell = (name: string): Figure => ({ text: name, link: { to: 'section', name } });

/** The first rows, and one that counts the rest. */
export function cutRows<Row extends Cell[]>(rows: Row[], most: number, noun: string): (Row | [string])[] {
  return rows.length > most ? [...rows.slice(0, most), [`and ${counted(rows.length - most, `more ${noun}`)}`]] : rows;
}

export function briefRows({ brief, rows }: Table): string[][] {
  return (brief ?? rows).map((row) => row.map((cell) => (typeof cell === 'string' ? cell : cell.text)));
}

function pointLines({ headline, evidence, advice, command }: Point, number: string): string[] {
  const indent = ' '.repeat(number.length);
  return [
    ...paragraph(headline, number, indent).map((line) => styled('bold', line)),
    ...(evidence.length > 0 ? paragraph(evidence.join(' '), indent) : []),
    ...(advice ? paragraph(advice, indent).map((line) => styled('green', line)) : []),
    // A command that is broken into lines cannot be pasted.
    ...(command ? [styled('cyan', indent + printable(command))] : []),
  ];
}

function panelLines(panel: Panel, indent: string): string[] {
  if ('lead' in panel) return [panel.lead].flat().flatMap((lead) => paragraph(lead, indent));
  if ('ranked' in panel)
    return sections(...panel.ranked.map((point, index) => pointLines(point, `${indent}${index + 1}. `)));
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
