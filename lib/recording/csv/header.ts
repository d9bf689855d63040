// Finds a CSV file's header and delimiter, and what each column means.
import Papa from 'papaparse';
import { shown } from '../../base/checks.js';
import { FramescopeError } from '../../base/errors.js';
import { UNREADABLE } from '../../base/text.js';
import { causeOfColumn, CAUSES } from '../../protocol/causes.js';
import { GENERIC_EVENTS, isTime } from '../../protocol/generic-events.js';
import { labelColumn, labelOfColumn } from '../../protocol/labels.js';
import { ESTIMATED_COLUMN, FAILED_COLUMN, FIXED_COLUMNS } from '../model.js';
import { type ChosenColumn, exponentOf } from './chosen-columns.js';
import { csvProblem } from './problem.js';

const DELIMITERS = [',', ';', '\t', '|'];
const MAX_TITLE_LINES = 100;
const MAX_HEADER_BYTES = 65536;
const MAX_COLUMNS = 1024;

const MOST_LISTED_COLUMNS = 150;

const ANY_CAUSE = CAUSES.join('|').replaceAll('-', '[ _-]');
// The name of a column of times, and the unit that may follow it, as in `elapsed (in ms)` or `cause:gc_us`.
const TIME_WITH_UNIT = new RegExp(
  String.raw`^(elapsed|start|(?:task|cpu)-clock|cause:(?:${ANY_CAUSE}))(?!s$)[ _/([-]*(?:in[ _])?(.*?)[)\]]?$`,
);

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
  /** Another program's log, whose other columns and closing summary need not follow our rules. */
  isForeign: boolean;
}

/** Undoes the apostrophe that keeps a spreadsheet from running a cell, and the escapes of control and direction characters. */
export function plainText(cell: string): string {
  return cell
    .replace(/^'(?=[=+\-@\t\r'])/, '')
    .replaceAll(/\\u(00[0189][\da-f]|007f|202[a-e]|206[6-9])/g, (_, hex: string) =>
      String.fromCharCode(parseInt(hex, 16)),
    );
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

function fixedHeading(name: string, exponent: number): Heading {
  return { name, kind: ['scope', 'thread', ESTIMATED_COLUMN].includes(name) ? 'text' : 'number', exponent };
}

function toHeading(cell: string, keepsCase: boolean): Heading {
  const text = plainText(cell.trim());
  if (text === '' || /^unnamed: \d+$/i.test(text)) return { name: '', kind: 'unnamed', exponent: 0 };
  const label = labelOfColumn(text.replace(/^label[ _]*:\s*/i, 'label:'));
  if (label !== undefined) return { name: labelColumn(label), kind: 'text', exponent: 0 };
  const plain = text
    .toLowerCase()
    .replace(/^#\s*/, '')
    .replace(/^frame[ _-]?(id|no\.?|num(ber)?|index|idx|#)$/, 'frame')
    .replace(/^elapsed[ _-]?time/, 'elapsed')
    .replace(/^cause[ _:]+/, 'cause:');
  const [, stem = plain, unit = ''] = TIME_WITH_UNIT.exec(plain) ?? [];
  const exponent = unit === '' ? 0 : exponentOf(unit);
  if (exponent !== undefined && [...FIXED_COLUMNS, FAILED_COLUMN, ESTIMATED_COLUMN].includes(stem)) {
    return fixedHeading(stem, exponent);
  }
  if (exponent !== undefined && unit !== '' && isTime(stem)) return { name: stem, kind: 'counter', exponent };
  const cause = stem.replaceAll(/[ _]/g, '-');
  if (exponent !== undefined && causeOfColumn(cause)) return { name: cause, kind: 'counter', exponent };
  return { name: keepsCase ? text : usualCase(text), kind: 'counter', exponent: 0 };
}

export function repeatedNames(headings: Heading[]): Set<string> {
  const names = headings.map(({ name }) => name).filter(Boolean);
  return new Set(names.filter((name, index) => names.indexOf(name) !== index));
}

function checkHeadings(path: string, line: number, headings: Heading[]): void {
  if (headings.length > MAX_COLUMNS)
    throw csvProblem(path, line, `there are ${headings.length} columns. Keep at most ${MAX_COLUMNS}.`);
  const repeated = repeatedNames(headings);
  const twice = headings.find(({ name, kind }) => kind !== 'counter' && repeated.has(name))?.name;
  if (twice !== undefined) throw csvProblem(path, line, `two columns are both ${shown(twice)}. Rename or remove one.`);
}

/** A name's accents may be unreadable in the file. */
const isNamed = (cell: string, { name }: ChosenColumn): boolean =>
  [name, name.replaceAll(/\P{ASCII}/gu, UNREADABLE)].some((each) => each.toLowerCase() === cell.trim().toLowerCase());

function toHeadings(cells: string[], chosen: ChosenColumn[]): Heading[] {
  return cells.map((cell) => {
    const choice = chosen.find((each) => isNamed(cell, each));
    if (choice) return fixedHeading(choice.role, choice.exponent);
    // If even the fixed columns' names were given another case, the events' names were too.
    const heading = toHeading(cell, cells.includes('elapsed'));
    return chosen.some(({ role }) => role === heading.name) ? toHeading('', false) : heading;
  });
}

interface Candidate extends Header {
  cells: string[];
}

/** Each of the first lines, split at each delimiter that it holds. */
function* candidatesIn(text: Buffer, chosen: ChosenColumn[]): Generator<Candidate> {
  for (let line = 1, start = 0; line <= MAX_TITLE_LINES && start < text.length; line++) {
    const feed = text.indexOf('\n', start);
    const offset = feed < 0 ? text.length : feed + 1;
    const content = text.toString('utf8', start, Math.min(offset, start + MAX_HEADER_BYTES)).replace(/[\r\n]+$/, '');
    start = offset;
    const held = DELIMITERS.filter((each) => content.includes(each));
    // In a file of one column, a comma belongs to a number.
    for (const delimiter of held.length > 0 ? held : [';']) {
      const cells = Papa.parse<string[]>(content.replaceAll(/(?<=^|[,;\t|]) +"/g, '"'), { delimiter }).data.at(0) ?? [];
      yield { cells, delimiter, headings: toHeadings(cells, chosen), line, offset, isForeign: chosen.length > 0 };
    }
  }
}

const has = ({ headings }: Header, wanted: string): boolean => headings.some(({ name }) => name === wanted);

function refusal(path: string, candidates: Candidate[], chosen: ChosenColumn[]): FramescopeError {
  const namesIn = ({ cells }: Candidate): string[] =>
    cells.map((cell) => cell.trim()).filter((cell) => /^[\p{L}#][^\p{C}\ufffd]*$/u.test(cell));
  const likeliest =
    candidates.find((each) => has(each, 'frame')) ??
    candidates.toSorted((a, b) => namesIn(b).length - namesIn(a).length).at(0);
  const names = likeliest ? namesIn(likeliest) : [];
  const listed = `${names.slice(0, MOST_LISTED_COLUMNS).map(shown).join(', ')}${names.length > MOST_LISTED_COLUMNS ? ' and more' : ''}`;
  const cure = `Its columns are ${listed}. Name the one with each frame's time, as in --columns elapsed=NAME:ms.`;
  const absent = chosen.find((each) => !likeliest?.cells.some((cell) => isNamed(cell, each)));
  if (likeliest && names.length > 0 && (chosen.length > 0 || has(likeliest, 'frame')))
    return csvProblem(
      path,
      likeliest.line,
      `the header has no ${absent ? shown(absent.name) : 'elapsed'} column. ${cure}`,
    );
  return new FramescopeError(
    'recording-foreign',
    `${path} is not a framescope recording, nor a CSV file with a column named elapsed. ${names.length > 1 ? cure : 'Give a .fscope file, the folder that `framescope record -o` wrote, or such a CSV file in UTF-8.'}`,
  );
}

export function findHeader(path: string, text: Buffer, chosen: ChosenColumn[] = []): Header {
  const candidates: Candidate[] = [];
  const fits = (candidate: Candidate): boolean =>
    has(candidate, 'elapsed') && chosen.every((each) => candidate.cells.some((cell) => isNamed(cell, each)));
  for (const candidate of candidatesIn(text, chosen)) {
    candidates.push(candidate);
    if (fits(candidate) && has(candidate, 'frame')) break;
  }
  // A line below the first row of numbers heads some other table, such as x265's summary.
  const firstRow = candidates.findIndex(({ cells }) => /^\s*\d+\s*$/.test(cells.at(0) ?? ''));
  const above = firstRow < 0 || chosen.length > 0 ? candidates : candidates.slice(0, firstRow);
  const header = candidates.find((each) => fits(each) && has(each, 'frame')) ?? above.find(fits);
  if (header) {
    checkHeadings(path, header.line, header.headings);
    return header;
  }
  // `dav1d --frametimes` writes one number of nanoseconds a line, and no header.
  if (
    candidates.length > 0 &&
    candidates.every(({ cells }) => /^\d*$/.test(cells.join())) &&
    candidates[0].cells.length > 0
  )
    return { delimiter: ',', headings: [fixedHeading('elapsed', 0)], line: 0, offset: 0, isForeign: false };
  throw refusal(path, above, chosen);
}
