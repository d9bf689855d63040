// Walks a CSV file cell by cell. Plain numbers are read straight from the bytes: a general parser
// makes a string of each, and takes five times as long.
import type { NumberReader } from './numbers.js';

const LINE_FEED = 0x0a;
const RETURN = 0x0d;
const SPACE = 0x20;
const QUOTE = 0x22;
const COMMA = 0x2c;
const POINT = 0x2e;
const ZERO = 0x30;
/** Up to here, the digits and one multiplication or division give the nearest double. */
const EXACT_DIGITS = 15;
const POWERS = Float64Array.from({ length: EXACT_DIGITS + 1 }, (_, power) => Number(`1e${power}`));

export class Scanner {
  /** Whether the last cell ended its row. */
  endedRow = false;
  /** The line that the next cell starts on. */
  line: number;
  position: number;
  readonly #delimiter: number;
  // The decimal mark that needs no further thought, once the file has shown it.
  #plainMark = -1;
  #mayGroup = true;

  constructor(
    readonly bytes: Buffer,
    start: { offset: number; line: number; delimiter: string },
    readonly numbers: NumberReader,
  ) {
    this.position = start.offset;
    this.line = start.line + 1;
    this.#delimiter = start.delimiter.charCodeAt(0);
  }

  get isDone(): boolean {
    return this.position >= this.bytes.length;
  }

  /** The next cell if it is empty or a plain number. Otherwise undefined, and the cell is left for `text`. */
  plainNumber(exponent: number): number | undefined {
    const { bytes } = this;
    const start = this.position;
    let at = start;
    let digits = 0;
    let markAt = -1;
    for (; at < bytes.length; at++) {
      const digit = bytes[at] - ZERO;
      if (digit >= 0 && digit <= 9) digits = digits * 10 + digit;
      else if (bytes[at] === this.#plainMark && markAt < 0) markAt = at;
      else break;
    }
    const length = at - start;
    const places = markAt < 0 ? 0 : at - markAt - 1;
    if (length > EXACT_DIGITS || markAt === start) return undefined;
    if (markAt >= 0 && this.#mayGroup && (places !== 3 || markAt - start > 3 || bytes[start] === ZERO))
      return undefined;
    if (!this.#endCell(at)) return undefined;
    if (length === 0) return NaN;
    return exponent >= places ? digits * POWERS[exponent - places] : digits / POWERS[places - exponent];
  }

  /** Reads a cell that `text` gave. */
  toNumber(text: string, exponent: number, line: number): number | undefined {
    const value = this.numbers.read(text, exponent, line);
    const { knownMark, proofs, doubts } = this.numbers;
    // Until a number proves the mark, doubtful ones take the fast path, and any other must come here to be noted.
    this.#mayGroup = !knownMark && !proofs['.'] && !proofs[','];
    const seen = this.#mayGroup ? doubts : proofs;
    const mark = knownMark ?? (seen['.'] ? '.' : seen[','] && ',');
    if (mark) this.#plainMark = mark === '.' ? POINT : this.#delimiter === COMMA ? -1 : COMMA;
    return value;
  }

  /** Passes over the next cell if its bytes are these. */
  skipIfSame(start: number, end: number): boolean {
    const { bytes, position } = this;
    for (let at = start; at < end; at++) if (bytes[at] !== bytes[position + at - start]) return false;
    return this.#endCell(position + end - start);
  }

  /** Where the last cell ended. */
  cellEnd = 0;

  /** The next cell, unquoted. Undefined if its quote is never closed. */
  text(): string | undefined {
    const { bytes } = this;
    let start = this.position;
    while (bytes[start] === SPACE) start++;
    let quoted = '';
    if (bytes[start] === QUOTE) {
      let close = bytes.indexOf(QUOTE, start + 1);
      while (close >= 0 && bytes[close + 1] === QUOTE) close = bytes.indexOf(QUOTE, close + 2);
      if (close < 0) return undefined;
      for (let at = start; at < close; at++) if (bytes[at] === LINE_FEED) this.line++;
      quoted = bytes.toString('utf8', start + 1, close).replaceAll('""', '"');
      start = close + 1;
    }
    let end = start;
    while (!this.#endCell(end)) end++;
    return end === start ? quoted : quoted + bytes.toString('utf8', start, end).trim();
  }

  /** Moves past the cell, if it ends here. */
  #endCell(end: number): boolean {
    const { bytes } = this;
    const at = bytes[end] === RETURN ? end + 1 : end;
    const endsRow = at >= bytes.length || bytes[at] === LINE_FEED;
    if (!endsRow && bytes[at] !== this.#delimiter) return false;
    this.endedRow = endsRow;
    if (endsRow) this.line++;
    this.cellEnd = end;
    this.position = at + 1;
    return true;
  }
}
