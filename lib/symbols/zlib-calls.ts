// Node makes all of zlib's synchronous functions from one, so a stack has the same name for each of them.
import { readFileSync, statSync } from 'node:fs';
import { attempt } from '../base/errors.js';

export const ZLIB_WRAPPER = 'syncBufferWrapper';
const MOST_SOURCE_BYTES = 20e6;

/** Each with the native functions that run below it. */
const FAMILIES: [calls: RegExp, natives: RegExp][] = [
  [/^(gzip|deflate)/, /^(Cr_z_)?deflate($|_)/],
  [/^(gunzip|inflate|unzip)/, /^(Cr_z_)?inflate($|_)/],
  [/^brotliCompress/, /^BrotliEncoder/],
  [/^brotliDecompress/, /^BrotliDecoder/],
  [/^zstdCompress/, /^ZSTD_compress/],
  [/^zstdDecompress/, /^ZSTD_decompress/],
];
const CALLS = /\b(?:gzip|gunzip|unzip|(?:de|in)flate(?:Raw)?|(?:brotli|zstd)(?:C|Dec)ompress)Sync\b/g;

// A mention in these is no use of the function.
const COMMENTS = /\/\*[^]*?\*\/|(?<![:'"`])\/\/.*/g;
const PLAIN_IMPORTS = /\{(?![^}]*\bas\b)[\w\s,]*\}\s*(?:from\b|=[^=>])/g;
const COMPUTED_NAME = /['"`}]Sync['"`]/;

export function readZlibCalls(file: string): string[] {
  const found = attempt(() => statSync(file));
  const text = found?.isFile() && found.size <= MOST_SOURCE_BYTES ? attempt(() => readFileSync(file, 'utf8')) : '';
  const code = text?.replaceAll(COMMENTS, '').replaceAll(PLAIN_IMPORTS, '') ?? '';
  return COMPUTED_NAME.test(code) ? [] : [...new Set(code.match(CALLS))].sort();
}

/** Takes the calls that the caller's script names, and the names of the native functions that were running. */
export function zlibCallOf(calls: string[], natives: string[]): string {
  const [family] = FAMILIES.find(([, below]) => natives.some((name) => below.test(name))) ?? [];
  const fitting = calls.filter((call) => family?.test(call) ?? calls.length === 1);
  return fitting.join(' or ') || 'a synchronous call of zlib';
}
