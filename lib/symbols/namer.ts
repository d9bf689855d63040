// Names sampled code. Names that need this machine's files can be saved, so that they can be read anywhere.
import { readFileSync } from 'node:fs';
import * as v from 'valibot';
import { getOrAdd } from '../base/collections.js';
import type { Warning } from '../base/warnings.js';
import { parseV8Name } from '../protocol/stacks.js';
import { fileNameOf, type FunctionPlace, type NamedFunction } from './functions.js';
import { isChangedSince, Libraries, type LibraryId } from './libraries.js';
import { libvipsOwnershipOf } from './owners/libvips.js';
import { type Ownership, ownership } from './owners/owner.js';
import type { SourceMaps } from './source-maps.js';
import { readZlibCalls } from './zlib-calls.js';

const found = v.object({
  name: v.optional(v.string()),
  file: v.optional(v.string()),
  line: v.optional(v.number()),
  mapProblem: v.optional(v.string()),
  /** Null if it is known to have none. */
  ownership: v.optional(v.nullable(ownership)),
  zlibCalls: v.optional(v.array(v.string())),
});

type Found = v.InferOutput<typeof found>;

export interface NativePlace {
  module: LibraryId & { holdsV8?: boolean };
  offset: number;
  /** Where the code without unwind tables begins, if the place is in such code. Otherwise 0. */
  gapOffset: number;
}

export const REGEXP = '(RegExp)';

/** A source map on disk may name its sources by URLs with credentials or queries. */
function withoutSecrets(place: FunctionPlace): FunctionPlace {
  return { ...place, file: place.file?.replace(/^([\w+.-]+:\/\/)(?:[^/?#]*@)?([^?#]*).*/s, '$1$2') };
}

const keyOf = ({ module, offset }: NativePlace): string => `${module.buildId || module.path}+${offset.toString(16)}`;

/** Gives equal functions the same object. */
export class Namer {
  readonly libraries = new Libraries();
  /** It grows as functions are named. */
  readonly warnings: Warning[] = [];
  readonly #found = new Map<string, Found>();
  readonly #functions = new Map<string, NamedFunction>();

  /** Takes the names that `toJSON` gave. Throws if the file is not such a one. */
  load(path: string): void {
    const saved = v.parse(v.record(v.string(), found), JSON.parse(new TextDecoder().decode(readFileSync(path))));
    for (const [key, place] of Object.entries(saved)) this.#found.set(key, place);
  }

  toJSON(): Record<string, Found> {
    return Object.fromEntries(this.#found);
  }

  intern(named: NamedFunction): NamedFunction {
    return getOrAdd(this.#functions, JSON.stringify([named.name, named.module, named.file, named.line]), () => named);
  }

  /** Stands for code of which only the library is known, or not even that. */
  unknown(path = ''): NamedFunction {
    const module = fileNameOf(path) || undefined;
    const name = module === undefined ? '[unknown]' : `[unknown in ${module}]`;
    return this.intern({ name, module, path, language: 'native', isNameless: true });
  }

  ofV8(symbol: string, maps: SourceMaps): NamedFunction {
    const parsed = parseV8Name(symbol);
    if (!parsed) return this.intern({ name: symbol.startsWith('RegExp') ? REGEXP : symbol, language: 'engine' });
    if (parsed.script === undefined) {
      const isNameless = parsed.name.startsWith('wasm-function[');
      return this.intern({ name: `${parsed.name} (WebAssembly)`, language: 'wasm', isNameless });
    }
    const { script } = parsed;
    const find = (): Found => ({ ...withoutSecrets(maps.placeOf(parsed)), mapProblem: maps.problemOf(script) });
    const {
      mapProblem,
      name = parsed.name,
      file,
      line,
    }: Found = script.startsWith('node:') ? maps.placeOf(parsed) : getOrAdd(this.#found, symbol, find);
    if (mapProblem !== undefined && !this.warnings.some(({ message }) => message === mapProblem))
      this.warnings.push({ code: 'no-symbols', message: mapProblem });
    return this.intern({ name, file, line, language: 'script' });
  }

  ofNative(place: NativePlace, startedMs: number): NamedFunction {
    const { module: library, offset, gapOffset } = place;
    const { path } = library;
    const [module, language] = [fileNameOf(path), library.holdsV8 ? 'engine' : 'native'] as const;
    const known = this.#found.get(keyOf(place));
    const name = known?.name ?? this.libraries.nameAt(library, startedMs, offset, gapOffset || offset);
    if (name === undefined) {
      const bounds = gapOffset === 0 ? offset.toString(16) : `${gapOffset.toString(16)} (assembly)`;
      return this.intern({ name: `${module}+0x${bounds}`, module, path, language, isNameless: true });
    }
    this.#found.set(keyOf(place), { ...known, name });
    return this.intern({ name, module, path, language });
  }

  /** The filters, codecs or formats that it works for, if its library's tables tell. */
  ownershipOf(place: NativePlace, startedMs: number): Ownership | undefined {
    if (place.gapOffset !== 0) return undefined;
    const known = getOrAdd(this.#found, keyOf(place), (): Found => ({}));
    if (known.ownership === undefined)
      known.ownership =
        libvipsOwnershipOf(known.name) ?? this.libraries.ownershipAt(place.module, startedMs, place.offset) ?? null;
    return known.ownership ?? undefined;
  }

  /** Those of zlib's synchronous functions that a script's text names. */
  zlibCallsIn(file: string, startedMs: number): string[] {
    const read = (): Found => ({ zlibCalls: isChangedSince(file, startedMs) ? [] : readZlibCalls(file) });
    return getOrAdd(this.#found, `zlib ${file}`, read).zlibCalls ?? [];
  }
}
