import { styleText } from 'node:util';
import stringWidth from 'string-width';
import { sumBy } from '../base/collections.js';

// Longer lines of prose are hard to read, however wide the terminal is.
const PROSE_WIDTH = 100;
const LEAST_WIDTH = 40;
const INDENT = '  ';

/** A pipe has no width, unless COLUMNS gives it one. */
export function terminalWidth(): number {
  const columns = (process.stdout.isTTY && process.stdout.columns) || Number(process.env.COLUMNS);
  return columns > 0 ? Math.max(LEAST_WIDTH, columns) : Infinity;
}

// Control characters other than a newline or a tab, and those that change the direction of text.
const UNPRINTABLE = /[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu;

const escaped = (letter: string): string => `\\u${letter.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** Shows control and direction characters as escapes, so that a name cannot drive the terminal. */
export const printable = (text: string): string => printableLines(text).replaceAll(/[\n\t]/g, escaped);

/** Like `printable`, but keeps newlines and tabs. JSON keeps its meaning, since the escapes are valid in JSON. */
export const printableLines = (text: string): string => text.replaceAll(UNPRINTABLE, escaped);

/** Node knows whether this is a terminal with colours, and respects NO_COLOR. */
export function styled(style: 'bold' | 'green' | 'cyan', text: string): string {
  return process.stdout.isTTY && process.stdout.hasColors() ? styleText(style, text, { validateStream: false }) : text;
}

/** Plain text skips `stringWidth`, which is a hundred times slower. Nearly every cell is just a number and a unit. */
export function widthOf(text: string): number {
  return /^[ -~µ×±\u00a0▁-█]*$/.test(text) ? text.length : stringWidth(text);
}

/** As many of the text's first letters as fit, and at least one. */
function startOf(text: string, width: number): string {
  let start = '';
  for (const letter of text) {
    if (start !== '' && widthOf(start + letter) > width) break;
    start += letter;
  }
  return start;
}

export function shortened(text: string, width = terminalWidth()): string {
  return widthOf(text) <= width ? text : `${startOf(text, width - 1)}…`;
}

/** Cuts out the middle and keeps more of the end, which says most in a path. */
export function withoutMiddle(text: string, width: number): string {
  if (widthOf(text) <= width) return text;
  const start = startOf(text, Math.floor(width / 3));
  const letters = Array.from(new Intl.Segmenter().segment(text), ({ segment }) => segment).slice(-width);
  while (widthOf(letters.join('')) >= width - widthOf(start)) letters.shift();
  return `${start}…${letters.join('')}`;
}

/** Cuts the columns into parts that fit side by side. Each part begins with the first, which names the rows. */
function partsThatFit(widths: number[], room: number): number[][] {
  const parts = [[0]];
  for (let column = 1; column < widths.length; column++) {
    const last = parts[parts.length - 1];
    const fits = sumBy([...last, column], (each) => widths[each] + 2) - 2 <= room;
    if (fits || last.length === 1) last.push(column);
    else parts.push([0, column]);
  }
  return parts;
}

function widthsOf(rows: string[][]): number[] {
  const widths: number[] = [];
  for (const row of rows)
    row.forEach((cell, column) => (widths[column] = Math.max(widths.at(column) ?? 0, widthOf(cell))));
  return widths;
}

const fitsIn = (rows: string[][], room: number): boolean =>
  room === Infinity || sumBy(widthsOf(rows), (width) => width + 2) - 2 <= room;

/** Leaves out the columns with these headings, one after another, until the rows fit. */
export function narrowed(rows: string[][], spare: string[] = []): string[][] {
  return spare.reduce((kept, heading) => {
    const dropped = kept[0].lastIndexOf(heading);
    return fitsIn(kept, terminalWidth() - INDENT.length)
      ? kept
      : kept.map((row) => row.filter((_, column) => column !== dropped));
  }, rows);
}

/** Aligns the first `textColumns` left and the rest right. Columns that do not fit continue in a table below. */
export function table(rows: string[][], textColumns = 1): string[] {
  const room = terminalWidth() - INDENT.length;
  let cells = rows.map((row) => row.map(printable));
  if (!fitsIn(cells, room)) cells = cells.map((row) => row.map((cell) => shortened(cell, Math.floor(room / 2) - 1)));
  const widths = widthsOf(cells);
  const parts = partsThatFit(widths, room).map((columns) =>
    cells.map((row) => {
      const padded = columns.map((column) => {
        const cell = row.at(column) ?? '';
        const padding = ' '.repeat(widths[column] - widthOf(cell));
        return column < textColumns ? cell + padding : padding + cell;
      });
      return (INDENT + padded.join('  ')).trimEnd();
    }),
  );
  return sections(...parts);
}

/** Breaks text into lines at spaces, and a word only if it is wider than the terminal. */
export function paragraph(text: string, indent = '', hangingIndent = indent): string[] {
  const width = terminalWidth();
  const lines: string[] = [];
  for (let word of printable(text).split(' ')) {
    const last = lines.at(-1);
    if (last !== undefined && widthOf(last) + 1 + widthOf(word) <= Math.min(width, PROSE_WIDTH)) {
      lines[lines.length - 1] = `${last} ${word}`;
      continue;
    }
    do {
      const before = lines.length === 0 ? indent : hangingIndent;
      const piece = before.length + widthOf(word) <= width ? word : startOf(word, width - before.length);
      lines.push(before + piece);
      word = word.slice(piece.length);
    } while (word !== '');
  }
  return lines;
}

/** Joins sections with a blank line between, leaving out the empty ones. */
export function sections(...parts: string[][]): string[] {
  return parts.filter((lines) => lines.length > 0).flatMap((lines, index) => (index === 0 ? lines : ['', ...lines]));
}
