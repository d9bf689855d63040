// From a function's place in the code that ran to its place in the source.
import { readFileSync, statSync } from 'node:fs';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { AnyMap, originalPositionFor, type SectionedSourceMapInput, type TraceMap } from '@jridgewell/trace-mapping';
import { getOrAdd } from '../base/collections.js';
import type { ScriptPlace } from '../protocol/stacks.js';
import type { FunctionPlace } from './functions.js';
import { isChangedSince } from './libraries.js';

// Between a function's name and its parameters there may be `= async function`.
const NAME_REACH = 24;

interface Script {
  /** Absent unless the file is as it was when it ran. */
  lines?: string[];
  map?: TraceMap;
}

function orUndefined<T>(attempt: () => T): T | undefined {
  try {
    return attempt();
  } catch {
    return undefined;
  }
}

function pathOf(script: string): string {
  if (script.startsWith('data:')) return 'data URL';
  return (script.startsWith('file:') ? orUndefined(() => fileURLToPath(script)) : undefined) ?? script;
}

function readText(path: string): string | undefined {
  return orUndefined(() => (statSync(path).isFile() ? new TextDecoder().decode(readFileSync(path)) : undefined));
}

/** The map that a script's last comment names, in the comment itself or in a file. Nothing is fetched. */
function mapNamedIn(text: string, path: string): TraceMap | undefined {
  const link = /^\/\/[#@] sourceMappingURL=(.+)/.exec(text.slice(text.lastIndexOf(' sourceMappingURL=') - 3))?.[1];
  if (link === undefined) return undefined;
  const own = pathToFileURL(path).href;
  if (link.startsWith('data:')) return new AnyMap(Buffer.from(link.split(',')[1], 'base64').toString(), own);
  const url = new URL(link.trim(), own);
  return new AnyMap(readText(fileURLToPath(url)) ?? '', url.href);
}

/** One process's scripts. */
export class SourceMaps {
  readonly #scripts = new Map<string, Script>();

  /** `held` are the maps that the process had in memory, by script. */
  constructor(
    readonly startedMs: number,
    readonly held = new Map<string, unknown>(),
  ) {}

  #read(script: string): Script {
    const path = pathOf(script);
    const held = this.held.get(script) as SectionedSourceMapInput | undefined;
    if (held) return { map: orUndefined(() => new AnyMap(held, pathToFileURL(path).href)) };
    const text = path.startsWith('/') && !isChangedSince(path, this.startedMs) ? readText(path) : undefined;
    if (text === undefined) return {};
    return { lines: text.split(/\r\n|[\n\r\u2028\u2029]/), map: orUndefined(() => mapNamedIn(text, path)) };
  }

  placeOf({ name, script, line, column = 1 }: ScriptPlace): FunctionPlace {
    const asRun = { name: name || 'anonymous', file: pathOf(script) || undefined, line };
    if (line === undefined) return asRun;
    const { lines, map } = getOrAdd(this.#scripts, script, () => this.#read(script));
    const text = lines?.at(line - 1);
    const originalAt = (at: number): ReturnType<typeof originalPositionFor> | undefined =>
      map && orUndefined(() => originalPositionFor(map, { line, column: at }));
    // V8 gives the place of the parameters. A minifier's map has the old name at the new one, just before them.
    const nameAt = name === '' ? -1 : this.#nameBefore(text ?? '', name, column - 1);
    const original = originalAt(nameAt < 0 ? column - 1 : nameAt);
    if (original?.source)
      return { name: (nameAt >= 0 && original.name) || asRun.name, file: pathOf(original.source), line: original.line };
    // A loader changed the code and its map was not seen, so this place is not in that file.
    return lines && (text ?? '').length < column - 1 ? { ...asRun, line: undefined } : asRun;
  }

  #nameBefore(text: string, name: string, column: number): number {
    const from = Math.max(0, column - name.length - NAME_REACH);
    const found = /([\p{ID_Continue}$]+)\s*(?:[=:]\s*(?:async\b\s*)?(?:function\b[\s*]*)?)?$/u.exec(
      text.slice(from, column),
    );
    return found?.[1] === name.split(/[. ]/).at(-1) ? from + (found?.index ?? 0) : -1;
  }
}
