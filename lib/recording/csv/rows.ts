// Reads a CSV file's rows into columns.
import { shown } from '../../base/checks.js';
import { getOrAdd } from '../../base/collections.js';
import { UNREADABLE } from '../../base/text.js';
import type { Warning } from '../../base/warnings.js';
import { findGenericEvent, isTime } from '../../protocol/generic-events.js';
import { labelOfColumn } from '../../protocol/labels.js';
import { checkCsvSize } from '../limits.js';
import { type Header, type Heading, plainText, repeatedNames } from './header.js';
import { type DecimalMark, NumberReader } from './numbers.js';
import { csvProblem } from './problem.js';
import { Scanner } from './scanner.js';

const TOTALS = /^((grand |sub)?totals?|sum|mean|average)\b/i;
const ROUNDING = 0.005;

export interface CsvColumn extends Heading {
  /** For text, indexes into `texts`. */
  values: Float64Array;
  texts: Map<string, number>;
}

export interface Sheet {
  length: number;
  columns: CsvColumn[];
  /** Frame ids that a double cannot hold, by row. */
  largeIds: Map<number, bigint>;
  warnings: Warning[];
}

interface Stray {
  line: number;
  text: string;
}

class ColumnReader implements CsvColumn {
  readonly name: string;
  readonly kind: Heading['kind'];
  readonly exponent: number;
  values: Float64Array;
  readonly texts = new Map<string, number>();
  /** The first cell that is no number, and that of the current row. */
  firstStray: Stray | undefined;
  stray: string | undefined;
  #last = { start: 0, end: 0, index: -1 };

  constructor({ name, kind, exponent }: Heading, capacity: number) {
    [this.name, this.kind, this.exponent] = [name, kind, exponent];
    this.values = new Float64Array(capacity);
  }

  /** Text repeats from row to row, so it is first compared with the cell above. */
  readText(scanner: Scanner, nextText: () => string): number {
    if (this.#last.index < 0 || !scanner.skipIfSame(this.#last.start, this.#last.end)) {
      const start = scanner.position;
      const text = plainText(nextText());
      this.#last = {
        start,
        end: scanner.cellEnd,
        index: text === '' ? NaN : getOrAdd(this.texts, text, () => this.texts.size),
      };
    }
    return this.#last.index;
  }
}

function countLines(bytes: Buffer, offset: number): number {
  let lines = 1;
  for (let at = offset; at < bytes.length; at++) if (bytes[at] === 0x0a) lines++;
  return lines;
}

class SheetReader {
  readonly #scanner: Scanner;
  readonly #columns: ColumnReader[];
  readonly #frame: ColumnReader | undefined;
  readonly #elapsed: ColumnReader;
  readonly #isForeign: boolean;
  readonly #largeIds = new Map<number, bigint>();
  readonly #skippedLines: number[] = [];
  #isInSummary = false;
  #row = 0;
  #line = 0;
  #lastDataLine = 0;

  constructor(
    readonly path: string,
    bytes: Buffer,
    header: Header,
    numbers: NumberReader,
  ) {
    const capacity = countLines(bytes, header.offset);
    checkCsvSize(path, 'records', capacity - 1);
    checkCsvSize(path, 'values', (capacity - 1) * header.headings.length);
    this.#isForeign = header.isForeign;
    this.#scanner = new Scanner(bytes, header, numbers);
    this.#columns = header.headings.map((heading) => new ColumnReader(heading, capacity));
    [this.#frame, this.#elapsed] = ['frame', 'elapsed'].map(
      (wanted) => this.#columns[header.headings.findIndex(({ name }) => name === wanted)],
    );
  }

  read(): Sheet {
    while (!this.#scanner.isDone && !this.#isInSummary) this.#readRow();
    if (this.#endsWithTotals()) this.#skipLastRow();
    const warnings: Warning[] = [];
    if (this.#skippedLines.length > 0) {
      warnings.push({
        code: 'rows-skipped',
        message: `${this.path}: left out ${this.#skippedLines.length} of its rows as notes, totals or cut off, first on line ${this.#skippedLines[0]}.`,
      });
    }
    for (const column of this.#columns) column.values = column.values.subarray(0, this.#row);
    const repeated = repeatedNames(this.#columns);
    const textual: string[] = [];
    const columns = this.#columns.filter(({ name, kind, firstStray, values }) => {
      if (repeated.has(name)) return false;
      if (kind === 'unnamed' || !firstStray) return kind !== 'unnamed';
      const isMistyped = !this.#isForeign && values.some((value) => !Number.isNaN(value));
      if (kind === 'number' || isMistyped) throw this.#notANumber(name, firstStray);
      textual.push(name);
      return false;
    });
    const skipped = (names: string[], why: string): Warning[] => {
      const more = names.length > 1 ? ` The same goes for ${names.length - 1} more, such as ${shown(names[1])}.` : '';
      const message = `${this.path}: the column ${shown(names.at(0))} ${why}, and was left out.${more}`;
      return names.length > 0 ? [{ code: 'column-skipped', message }] : [];
    };
    warnings.push(...skipped([...repeated], 'shares its name with another'), ...skipped(textual, 'holds text'));
    return { length: this.#row, columns, largeIds: this.#largeIds, warnings };
  }

  /** A spreadsheet sums the frame column too, so only the label and the sum give such a row away. */
  #endsWithTotals(): boolean {
    const last = this.#row - 1;
    const isLabelled = this.#columns.some(({ name, texts, values }) => {
      // A frame's own label may be any word.
      const label = labelOfColumn(name) === undefined ? ([...texts.keys()].at(-1) ?? '') : '';
      return TOTALS.test(label) && values.indexOf(texts.size - 1) === last;
    });
    if (!isLabelled || last < 1) return false;
    const times = this.#elapsed.values;
    const sum = times.subarray(0, last).reduce((total, ns) => total + (ns || 0), 0);
    return [sum, sum / last].some((figure) => Math.abs(times[last] - figure) <= ROUNDING * figure);
  }

  #skipLastRow(): void {
    this.#largeIds.delete(--this.#row);
    this.#skippedLines.push(this.#lastDataLine);
  }

  #notANumber(column: string, { line, text }: Stray): Error {
    return csvProblem(
      this.path,
      line,
      `${shown(text)} in the column ${shown(column)} is not a number. Correct it, or leave the cell empty.`,
    );
  }

  readonly #nextText = (): string => {
    const text = this.#scanner.text();
    if (text === undefined) throw csvProblem(this.path, this.#scanner.line, 'a quote is opened and never closed.');
    return text;
  };

  #readOddNumber(column: ColumnReader): number {
    const text = this.#nextText();
    if (column === this.#frame && /^-?\d{16,20}$/.test(text)) this.#largeIds.set(this.#row, BigInt(text));
    const value = column.kind === 'unnamed' ? undefined : this.#scanner.toNumber(text, column.exponent, this.#line);
    if (value === undefined) column.stray = text;
    return value ?? NaN;
  }

  #readRow(): void {
    const scanner = this.#scanner;
    const columns = this.#columns;
    const row = this.#row;
    this.#line = scanner.line;
    let cells = 0;
    let isPlain = true;
    do {
      const column = columns[cells++];
      const value =
        column.kind === 'text' ? column.readText(scanner, this.#nextText) : scanner.plainNumber(column.exponent);
      column.values[row] = value ?? this.#readOddNumber(column);
      isPlain &&= value !== undefined;
    } while (!scanner.endedRow && cells < columns.length);
    isPlain &&=
      scanner.endedRow && cells === columns.length && !Number.isNaN((this.#frame ?? this.#elapsed).values[row]);
    if (!isPlain && !this.#isData(cells)) return;
    this.#row++;
    this.#lastDataLine = this.#line;
  }

  /** Judges a row that is not plainly one of data. */
  #isData(cells: number): boolean {
    const [scanner, columns, row, line] = [this.#scanner, this.#columns, this.#row, this.#line];
    let surplus = '';
    while (!scanner.endedRow) surplus += this.#nextText();
    for (let index = cells; index < columns.length; index++) columns[index].values[row] = NaN;
    const strays = columns
      .filter(({ stray }) => stray !== undefined)
      .map((column) => ({ column, text: column.stray ?? '' }));
    for (const { column } of strays) column.stray = undefined;

    const isCutOff = cells < columns.length && scanner.position > scanner.bytes.length;
    const hasNumbers = columns.some(
      ({ kind, values }) => kind !== 'text' && kind !== 'unnamed' && !Number.isNaN(values[row]),
    );
    const label = strays.at(0)?.text ?? '';
    // Beside a time, a cell such as #DIV/0! is a spreadsheet's error and no comment.
    const isTimed = !this.#frame && !Number.isNaN(this.#elapsed.values[row]);
    const isNote = (label.startsWith('#') && !isTimed) || TOTALS.test(label);
    const isFrame = this.#frame
      ? !Number.isNaN(this.#frame.values[row])
      : !isNote && (hasNumbers || strays.some(({ column }) => column === this.#elapsed));
    // x265 ends its log with a table of another shape.
    this.#isInSummary = this.#isForeign && !hasNumbers && /^summary$/i.test(label);
    if (isCutOff || this.#isInSummary || !isFrame) {
      const frameText = strays.find(({ column }) => column === this.#frame)?.text;
      if (/^frame/i.test(frameText ?? ''))
        throw csvProblem(
          this.path,
          line,
          'the header comes a second time. Give each run a file of its own, in one folder.',
        );
      if (hasNumbers && !isCutOff && !isNote) {
        throw frameText === undefined
          ? csvProblem(this.path, line, 'the row has no frame. Frames are matched by it, so fill it in.')
          : this.#notANumber('frame', { line, text: frameText });
      }
      if (hasNumbers || label !== '') this.#skippedLines.push(line);
      this.#largeIds.delete(row);
      return false;
    }
    if (surplus !== '')
      throw csvProblem(
        this.path,
        line,
        `the row has more cells than the header's ${columns.length}. Quote any number that holds the delimiter.`,
      );
    if (this.#elapsed.values[row] < 0) throw csvProblem(this.path, line, 'elapsed is negative, which no time can be.');
    for (const { column, text } of strays) column.firstStray ??= { line, text };
    return true;
  }
}

function isFractionalCount({ name, values }: CsvColumn): boolean {
  const isCount =
    name === 'frame' || name.startsWith('PAPI_') || (findGenericEvent(name) !== undefined && !isTime(name));
  return isCount && values.some((value) => value % 1 > 0);
}

/** Says where a character that is not UTF-8 may have changed a result. */
function unreadableWarnings(path: string, { columns }: Sheet, { unreadable }: NumberReader): Warning[] {
  const name = columns.flatMap(({ name, texts }) => [name, ...texts.keys()]).find((each) => each.includes(UNREADABLE));
  const doubts = [
    name && `Names such as ${shown(name)} count as one if they differ only in those.`,
    unreadable &&
      `In numbers such as ${shown(unreadable.text)} on line ${unreadable.line}, they are taken to set thousands apart.`,
  ].filter(Boolean);
  const message = `${path} has characters that are not UTF-8. ${doubts.join(' ')} Save it as UTF-8 to be sure.`;
  return doubts.length > 0 ? [{ code: 'not-utf8', message }] : [];
}

export function readSheet(path: string, bytes: Buffer, header: Header, mark?: DecimalMark): Sheet {
  const numbers = new NumberReader(mark);
  const sheet = new SheetReader(path, bytes, header, numbers).read();
  const settled = numbers.settle(path, header.delimiter, () => sheet.columns.some(isFractionalCount));
  if (settled) return readSheet(path, bytes, header, settled);
  sheet.warnings.push(...unreadableWarnings(path, sheet, numbers));
  return sheet;
}
