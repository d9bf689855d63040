// Numbers as people and spreadsheets write them.
import { shown } from '../../base/checks.js';
import { UNREADABLE } from '../../base/text.js';
import { csvProblem } from './problem.js';

export type DecimalMark = '.' | ',';

// Windows-1252's dashes, apostrophe and no-break space are unreadable as UTF-8, and arrive as U+FFFD.
const MISSING = /^(|-+|–|—|\ufffd|n\/?a|#n\/a|nan|null|none|\\N|<not (counted|supported)>)$/i;
const otherMark = (mark: DecimalMark): DecimalMark => (mark === '.' ? ',' : '.');

interface Sighting {
  line: number;
  text: string;
}

/**
 * Reads one file's numbers, and learns its decimal mark from them. Until that is known, `1,234` and
 * `1.234` are both read as fractions.
 */
export class NumberReader {
  /** For each mark, the first number that proves it to be the decimal one. */
  readonly proofs: Partial<Record<DecimalMark, Sighting>> = {};
  /** For each mark, the first number in which it could be decimal or set thousands apart. */
  readonly doubts: Partial<Record<DecimalMark, Sighting>> = {};
  /** The first number whose thousands mark is unreadable, and so may have been a dash or a ±. */
  unreadable?: Sighting;

  constructor(readonly knownMark?: DecimalMark) {}

  /** NaN for a missing value, and undefined for what is no number. */
  read(cell: string, exponent: number, line: number): number | undefined {
    const text = cell
      .trim()
      .replace(/^="(.*)"$/, '$1')
      .replace(/^'/, '')
      .replace(/^−/, '-');
    if (MISSING.test(text)) return NaN;
    const [, sign, body, power = '0'] = /^([+-]?)([\d.,'’ \u00a0\u202f\u2009\ufffd]*\d[.,]?)(?:e([+-]?\d+))?$/i.exec(
      text,
    ) ?? ['', '', ''];
    const mark = this.#markOf(body, { line, text });
    const [whole, fraction = '', ...more] = body.split(mark);
    // Groups of three, or the Indian two before the last three.
    if (body === '' || more.length > 0 || !/^(\d*|\d{1,3}(\D\d{2,3})*\D\d{3})$/.test(whole) || /\D/.test(fraction))
      return undefined;
    if (whole.includes(UNREADABLE)) this.unreadable ??= { line, text };
    const value = Number(`${sign}0${whole.replaceAll(/\D/g, '')}.${fraction}e${Number(power) + exponent}`);
    return Number.isFinite(value) ? value : undefined;
  }

  #markOf(body: string, sighting: Sighting): DecimalMark {
    const marks = (body.match(/[.,]/g) ?? []) as DecimalMark[];
    const last = marks.at(-1);
    if (this.knownMark || !last) return this.knownMark ?? '.';
    const mark = marks.indexOf(last) < marks.length - 1 ? otherMark(last) : last;
    const isDoubtful = /^[1-9]\d{0,2}[.,]\d{3}$/.test(body) && !/e/i.test(sighting.text);
    (isDoubtful ? this.doubts : this.proofs)[mark] ??= sighting;
    return mark;
  }

  /** The mark to read the file again with, if some of its numbers were misread. */
  settle(path: string, delimiter: string, hasFractionalCounts: () => boolean): DecimalMark | undefined {
    const { '.': point, ',': comma } = this.proofs;
    if (point && comma) {
      const [first, second] = [point, comma].sort((a, b) => a.line - b.line);
      throw csvProblem(
        path,
        second.line,
        `${shown(second.text)} has another decimal mark than ${shown(first.text)} on line ${first.line}. Use one throughout.`,
      );
    }
    const usual: DecimalMark = delimiter === ';' ? ',' : '.';
    const mark = point ? '.' : comma ? ',' : usual;
    const misread = this.doubts[otherMark(mark)];
    // In a file that commas divide, a quoted comma sets thousands apart.
    const doubt = point || comma || delimiter === ',' ? undefined : (misread ?? this.doubts[mark]);
    if (doubt && (misread || hasFractionalCounts())) {
      throw csvProblem(
        path,
        doubt.line,
        `${shown(doubt.text)} is ambiguous: its mark may be decimal, or set thousands apart. Give --decimal point or --decimal comma.`,
      );
    }
    return misread && mark;
  }
}
