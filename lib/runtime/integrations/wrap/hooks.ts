// Hooks for Node's loader of ES modules. This file is a bundle of its own, which only `--wrap` loads.
// Before Node 25 they run on the loader's thread, and get promises. From then on they run on the program's.
import { isAbsolute } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { MessagePort } from 'node:worker_threads';
import type { WrapTarget } from '../../../protocol/record-request.js';
import { rewrite, type Wanted } from './rewrite.js';

/** A package that a target names has turned out to be this file. */
export interface Located {
  index: number;
  file: string;
}

interface Setup {
  targets: WrapTarget[];
  port?: MessagePort;
}

let setup: Setup = { targets: [] };
const files: Set<string>[] = [];

/** The hooks may be registered several times. */
export function initialize(given: Setup): void {
  if (files.length > 0) return;
  setup = given;
  files.push(...given.targets.map(({ module }) => new Set([module])));
}

export function locate({ index, file }: Located): void {
  files[index].add(file);
}

/** Tells of a file that a specifier has been resolved to. */
export function noteResolved(specifier: string, file: string): void {
  setup.targets.forEach(({ module }, index) => {
    if (module !== specifier || files[index].has(file)) return;
    locate({ index, file });
    // The program's thread needs to know the file too, in case it is CommonJS.
    setup.port?.postMessage({ index, file } satisfies Located);
  });
}

export function wantedIn(file: string): Wanted[] {
  return setup.targets.flatMap(({ path }, index) => (files[index].has(file) ? { index, path } : []));
}

/** In a package only exports are wrapped. CommonJS exports can be reached from outside, so they need no rewriting. */
export function rewritten(source: string, file: string, isEsModule?: boolean): string {
  return rewrite(source, file, (hasModuleSyntax) =>
    wantedIn(file).filter(({ index }) => (isEsModule ?? hasModuleSyntax) || isAbsolute(setup.targets[index].module)),
  );
}

const fileOf = (url: string): string => (url.startsWith('file:') ? fileURLToPath(url) : url);

function afterwards<T>(result: T | Promise<T>, use: (value: T) => T): T | Promise<T> {
  return result instanceof Promise ? result.then(use) : use(result);
}

type Next<T> = (name: string, context: unknown) => T | Promise<T>;

export function resolve<T extends { url: string }>(specifier: string, context: unknown, next: Next<T>): T | Promise<T> {
  return afterwards(next(specifier, context), (resolved) => (noteResolved(specifier, fileOf(resolved.url)), resolved));
}

interface Loaded {
  format?: string | null;
  source?: string | ArrayBuffer | NodeJS.TypedArray | null;
}

export function load<T extends Loaded>(url: string, context: unknown, next: Next<T>): T | Promise<T> {
  return afterwards(next(url, context), (loaded) => {
    const [{ format, source }, file] = [loaded, fileOf(url)];
    if (!source || !format || !/^(module|commonjs)/.test(format) || wantedIn(file).length === 0) return loaded;
    const text = typeof source === 'string' ? source : new TextDecoder().decode(source);
    return { ...loaded, source: rewritten(text, file, format.startsWith('module')) };
  });
}
