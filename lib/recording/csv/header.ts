// Finds a CSV file's header and delimiter, and what each column means.
import Papa from 'papaparse';
import { shown } from '../../base/checks.js';
import { FramescopeError } from '../../base/errors.js';
import { GENERIC_EVENTS, isTime } from '../../protocol/generic-events.js';
import { ESTIMATED_COLUMN, FIXED_COLUMNS } from '../model.js';
import { csvProblem } from './problem.js';

const DELIMITERS = [',', ';', '\t', '|'];
const MAX_TITLE_LINES = 100;
const MAX_HEADER_BYTES = 65536;
const MAX_COLUMNS = 1024;

/** Powers of ten to nanoseconds. */
const UNITS: [RegExp, number][] = [
  [/^(ns|nsecs?|nanos(econds?)?)$/, 0],
  [/^([uµμ]s|[uµμ]secs?|micros(econds?)?)$/, 3],
  [/^(ms|msecs?|millis(econds?)?)$/, 6],
  [/^(s|secs?|seconds?)$/, 9],
];

export interface Heading {
  /** A fixed column's name, or the counter's. Empty for a column to leave out. */
  name: string;
  kind: 'number' | 'counter' | 'text' | 'unnamed';
  exponent: number;
}

export interface Header {
  delimiter: string;
  headings: Heading[];
  line: number;
  /** Where the rows begin. */
  offset: number;
}

/** Undoes the apostrophe that keeps a spreadsheet from running a cell. */
export function plainText(cell: string): string {
  return cell.replace(/^'(?=[=+\-@\t\r'])/, '');
}

function usualCase(name: string): string {
  const lowered = name.toLowerCase();
  if (lowered.startsWith('papi_')) return name.toUpperCase();
  return (
    GENERIC_EVENTS.flatMap((event) => [event.name, ...event.aliases]).find(
      (known) => known.toLowerCase() === lowered,
    ) ?? name
  );
}

function toHeading(cell: string, keepsCase: boolean): Heading {
  const text = plainText(cell.trim());
  if (text === '' || /^unnamed: \d+$/i.test(text)) return { name: '', kind: 'unnamed', exponent: 0 };
  const plain = text
    .toLowerCase()
    .replace(/^#\s*/, '')
    .replace(/^frame[ _-]?(id|no\.?|num(ber)?|index|idx|#)$/, 'frame')
    .replace(/^elapsed[ _-]?time/, 'elapsed');
  const [, stem = plain, unit = ''] =
    /^(elapsed|start|(?:task|cpu)-clock)(?!s$)[ _/([-]*(?:in[ _])?(.*?)[)\]]?$/.exec(plain) ?? [];
  const exponent = unit === '' ? 0 : UNITS.find(([pattern]) => pattern.test(unit))?.[1];
  if (exponent !== undefined && [...FIXED_COLUMNS, ESTIMATED_COLUMN].includes(stem)) {
    return { name: stem, kind: ['scope', 'thread', ESTIMATED_COLUMN].includes(stem) ? 'text' : 'number', exponent };
  }
  if (exponent !== undefined && unit !== '' && isTime(stem)) return { name: stem, kind: 'counter', exponent };
  return { name: keepsCase ? text : usualCase(text), kind: 'counter', exponent: 0 };
}

function checkHeadings(path: string, line: number, headings: Heading[]): void {
  const names = headings.map(({ name }) => name).filter(Boolean);
  if (headings.length > MAX_COLUMNS)
    throw csvProblem(path, line, `there are ${headings.length} columns. Keep at most ${MAX_COLUMNS}.`);
  const twice = names.find((name, index) => names.indexOf(name) !== index);
  if (twice !== undefined) throw csvProblem(path, line, `two columns are both ${shown(twice)}. Rename or remove one.`);
}

export function findHeader(path: string, text: Buffer): Header {
  let nearMiss: FramescopeError | undefined;
  for (let line = 1, start = 0; line <= MAX_TITLE_LINES && start < text.length; line++) {
    const feed = text.indexOf('\n', start);
    const offset = feed < 0 ? text.length : feed + 1;
    const content = text.toString('utf8', start, Math.min(offset, start + MAX_HEADER_BYTES)).replace(/[\r\n]+$/, '');
    start = offset;
    for (const delimiter of DELIMITERS.filter((each) => content.includes(each))) {
      const cells = Papa.parse<string[]>(content.replaceAll(/(?<=^|[,;\t|]) +"/g, '"'), { delimiter }).data[0];
      // Where even the fixed names were given another case, the events' names were too.
      const headings = cells.map((cell) => toHeading(cell, cells.includes('elapsed')));
      const lacking = ['frame', 'elapsed'].filter((name) => !headings.some((heading) => heading.name === name));
      if (lacking.length === 0) {
        checkHeadings(path, line, headings);
        return { delimiter, headings, line, offset };
      }
      if (lacking.length === 1) {
        nearMiss ??= csvProblem(
          path,
          line,
          `the header has no ${lacking[0]} column. It needs frame and elapsed, and elapsed may carry a unit: ns, us, ms or s.`,
        );
      }
    }
  }
  throw (
    nearMiss ??
    new FramescopeError(
      'recording-foreign',
      `${path} is not a framescope recording, nor a CSV file with the columns frame and elapsed. Give a .fscope file, the folder that \`framescope record -o\` wrote, or such a CSV file.`,
    )
  );
}
