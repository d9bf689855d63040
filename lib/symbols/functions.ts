// A function as every profile names it, whichever sampler took the stacks.

export interface FunctionPlace {
  name: string;
  /** The file name of the library, for native code. */
  module?: string;
  /** The source's path, for JavaScript. */
  file?: string;
  line?: number;
}

export interface NamedFunction extends FunctionPlace {
  /** `engine` is V8's and Node's native code. */
  language: 'script' | 'wasm' | 'native' | 'engine';
  /** It has no symbol, and its name only tells it from others. */
  isNameless?: boolean;
  /** The path of `module`. */
  path?: string;
}

/** A recording may come from another system, so both kinds of slash count. */
export const fileNameOf = (path: string): string => path.slice(path.search(/[^/\\]*$/));

/** The npm package that a script is of. */
export const packageOf = ({ file = '' }: FunctionPlace): string | undefined =>
  /^.*\/node_modules\/((?:@[^/]+\/)?[^/]+)\//s.exec(file)?.[1];

// The packages whose binaries are published under another name.
const PUBLISHED_AS = new Map([
  ['@img/sharp', 'sharp'],
  ['@img/sharp-libvips', 'sharp'],
  ['@seydx/node-av', 'node-av'],
]);

/** What its user calls a library: its npm package, or else its file without a version. */
export function libraryNameOf(path: string): string {
  // Each platform's binary has a package of its own.
  const owner = packageOf({ name: '', file: path })?.replace(/[-/]linux.*/, '');
  return owner === undefined ? fileNameOf(path).replace(/\.so\b.*/, '') : (PUBLISHED_AS.get(owner) ?? owner);
}

/** `main.ts:38`, or empty. */
export function placeOf({ file, line }: FunctionPlace): string {
  return file === undefined ? '' : `${fileNameOf(file)}${line === undefined ? '' : `:${line}`}`;
}

/** `denoise (main.ts:38)` */
export function labelOf(named: FunctionPlace): string {
  return named.file === undefined ? named.name : `${named.name} (${placeOf(named)})`;
}
