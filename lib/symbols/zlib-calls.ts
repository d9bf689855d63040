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

export function readZlibCalls(file: string): string[] {
  const found = attempt(() => statSync(file));
  const text = found?.isFile() && found.size <= MOST_SOURCE_BYTES ? attempt(() => readFileSync(file, 'utf8')) : '';
  return [...new Set(text?.match(CALLS))].sort();
}

/** Takes the calls that the caller's script names, and the names of the native functions that were running. */
export function zlibCallOf(calls: string[], natives: string[]): string {
  const [family] = FAMILIES.find(([, below]) => natives.some((name) => below.test(name))) ?? [];
  return calls.filter((call) => family?.test(call) ?? true).join(' or ') || 'a synchronous call of zlib';
}
