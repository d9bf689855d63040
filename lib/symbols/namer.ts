// Names sampled code. What takes this machine's files to find can be saved, and is then found anywhere.
import { readFileSync } from 'node:fs';
import * as v from 'valibot';
import { getOrAdd } from '../base/collections.js';
import type { Warning } from '../base/warnings.js';
import { parseV8Name } from '../protocol/stacks.js';
import { fileNameOf, type FunctionPlace, type NamedFunction } from './functions.js';
import { Libraries, type LibraryId } from './libraries.js';
import type { SourceMaps } from './source-maps.js';

const savedNames = v.record(
  v.string(),
  v.object({
    name: v.string(),
    file: v.optional(v.string()),
    line: v.optional(v.number()),
    mapProblem: v.optional(v.string()),
  }),
);

type FoundName = FunctionPlace & { mapProblem?: string };

export interface NativePlace {
  module: LibraryId & { holdsV8?: boolean };
  offset: number;
  /** Where code without unwind tables begins, if this is some. Otherwise 0. */
  gapOffset: number;
}

export const REGEXP = '(RegExp)';

/** A source map on disk may name its sources by URLs with credentials or queries. */
function withoutSecrets(place: FunctionPlace): FunctionPlace {
  return { ...place, file: place.file?.replace(/^([\w+.-]+:\/\/)(?:[^/?#]*@)?([^?#]*).*/s, '$1$2') };
}

/** Equal functions are one object. */
export class Namer {
  readonly libraries = new Libraries();
  /** It grows as functions are named. */
  readonly warnings: Warning[] = [];
  readonly #found = new Map<string, FoundName>();
  readonly #functions = new Map<string, NamedFunction>();

  /** Takes the names that `toJSON` gave. Throws if the file is not such a one. */
  load(path: string): void {
    const saved = v.parse(savedNames, JSON.parse(new TextDecoder().decode(readFileSync(path))));
    for (const [key, place] of Object.entries(saved)) this.#found.set(key, place);
  }

  toJSON(): Record<string, FoundName> {
    return Object.fromEntries(this.#found);
  }

  intern(named: NamedFunction): NamedFunction {
    return getOrAdd(this.#functions, JSON.stringify([named.name, named.module, named.file, named.line]), () => named);
  }

  /** Code of which no more is known than its library, if that. */
  unknown(path = ''): NamedFunction {
    const module = fileNameOf(path) || undefined;
    const name = module === undefined ? '[unknown]' : `[unknown in ${module}]`;
    return this.intern({ name, module, language: 'native', isNameless: true });
  }

  ofV8(symbol: string, maps: SourceMaps): NamedFunction {
    const parsed = parseV8Name(symbol);
    if (!parsed) return this.intern({ name: symbol.startsWith('RegExp') ? REGEXP : symbol, language: 'engine' });
    if (parsed.script === undefined) return this.intern({ name: `${parsed.name} (WebAssembly)`, language: 'wasm' });
    const { script } = parsed;
    const find = (): FoundName => ({ ...withoutSecrets(maps.placeOf(parsed)), mapProblem: maps.problemOf(script) });
    const { mapProblem, ...place }: FoundName = script.startsWith('node:')
      ? maps.placeOf(parsed)
      : getOrAdd(this.#found, symbol, find);
    if (mapProblem !== undefined && !this.warnings.some(({ message }) => message === mapProblem))
      this.warnings.push({ code: 'no-symbols', message: mapProblem });
    return this.intern({ ...place, language: 'script' });
  }

  ofNative({ module: library, offset, gapOffset }: NativePlace, startedMs: number): NamedFunction {
    const [module, language] = [fileNameOf(library.path), library.holdsV8 ? 'engine' : 'native'] as const;
    const key = `${library.buildId || library.path}+${offset.toString(16)}`;
    const name = this.#found.get(key)?.name ?? this.libraries.nameAt(library, startedMs, offset, gapOffset || offset);
    if (name === undefined) {
      const bounds = gapOffset === 0 ? offset.toString(16) : `${gapOffset.toString(16)} (assembly)`;
      return this.intern({ name: `${module}+0x${bounds}`, module, language, isNameless: true });
    }
    this.#found.set(key, { name });
    return this.intern({ name, module, language });
  }
}
