import stringWidth from 'string-width';

const LINE_WIDTH = 100;

/** Shows control and direction characters as escapes, so that a name cannot drive the terminal. */
export function printable(text: string): string {
  return text.replaceAll(
    /[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu,
    (letter) => `\\u${letter.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** Nearly every cell is a number with its unit, and the library takes a hundred times as long to measure one. */
function widthOf(text: string): number {
  return /^[ -~µ×±\u00a0]*$/.test(text) ? text.length : stringWidth(text);
}

/** Lines up rows. The first `textColumns` go to the left, and the numbers to the right. */
export function table(rows: string[][], textColumns = 1, indent = '  '): string[] {
  const cells = rows.map((row) => row.map(printable));
  const widths: number[] = [];
  for (const row of cells)
    row.forEach((cell, column) => (widths[column] = Math.max(widths.at(column) ?? 0, widthOf(cell))));
  return cells.map((row) => {
    const padded = row.map((cell, column) => {
      const padding = ' '.repeat(widths[column] - widthOf(cell));
      return column < textColumns ? cell + padding : padding + cell;
    });
    return (indent + padded.join('  ')).trimEnd();
  });
}

/** Breaks text into lines at spaces. */
export function paragraph(text: string, indent = '', hangingIndent = indent): string[] {
  const lines: string[] = [];
  for (const word of printable(text).split(' ')) {
    const last = lines.at(-1);
    if (last !== undefined && last.length + 1 + word.length <= LINE_WIDTH) lines[lines.length - 1] = `${last} ${word}`;
    else lines.push((last === undefined ? indent : hangingIndent) + word);
  }
  return lines;
}

/** Joins sections with a blank line between, leaving out the empty ones. */
export function sections(...parts: string[][]): string[] {
  return parts.filter((lines) => lines.length > 0).flatMap((lines, index) => (index === 0 ? lines : ['', ...lines]));
}
