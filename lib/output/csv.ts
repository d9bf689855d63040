import Papa from 'papaparse';
import { printableLines } from './terminal.js';

// A spreadsheet runs a cell that starts with one of these, so such text gets an apostrophe in
// front. Text that starts with an apostrophe gets one too, which lets our own reader undo it.
const FORMULA_START = /^[=+\-@\t']/;

export function textCell(text: string): string {
  // Quotes also keep a semicolon or tab in one cell where the spreadsheet splits on those.
  return Papa.unparse([[printableLines(text)]], { escapeFormulae: FORMULA_START, quotes: /[;\t]/.test(text) });
}

export function numberCell(value: number): string {
  return Number.isFinite(value) ? String(value) : '';
}

/** Joins lines into pieces that are large enough to write efficiently. */
export function* inChunks(lines: Iterable<string>): Generator<string> {
  let chunk = '';
  for (const line of lines) {
    chunk += `${line}\n`;
    if (chunk.length < 65536) continue;
    yield chunk;
    chunk = '';
  }
  yield chunk;
}
