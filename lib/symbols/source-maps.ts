// From a function's place in the code that ran to its place in the source.
import { readFileSync, statSync } from 'node:fs';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { AnyMap, originalPositionFor, type SectionedSourceMapInput, type TraceMap } from '@jridgewell/trace-mapping';
import { getOrAdd } from '../base/collections.js';
import type { ScriptPlace } from '../protocol/stacks.js';
import type { FunctionPlace } from './functions.js';
import { isChangedSince } from './libraries.js';

// How far before its parameters a function's name is looked for.
const NAME_REACH = 120;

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
function mapNamedIn(lines: string[], path: string): TraceMap | undefined {
  const link = lines.findLast((line) => /^\/\/[#@] sourceMappingURL=/.test(line))?.replace(/^.*?=/, '');
  if (link === undefined) return undefined;
  const own = pathToFileURL(path).href;
  if (link.startsWith('data:')) return new AnyMap(Buffer.from(link.split(',')[1], 'base64').toString(), own);
  const url = new URL(link.trim(), own);
  return new AnyMap(readText(fileURLToPath(url)) ?? '', url.href);
}

/** The identifier that a function's parameters follow, as in `function name(`, `name = (` or `name: async (`. */
function nameBefore(line: string, column: number): { name: string; column: number } | undefined {
  const from = Math.max(0, column - NAME_REACH);
  const found = /([\p{ID_Continue}$]+)\s*([=:]\s*(?:async\b\s*)?(?:function\b[\s*]*)?)?\(?$/u.exec(
    line.slice(from, column),
  );
  // Without `=` or `:`, a word before a parenthesis may be the function that this one is passed to.
  const isCall = !found?.[2] && line[column - 1] === '(';
  return found && !isCall && !/^(async|function|return)$/.test(found[1])
    ? { name: found[1], column: from + found.index }
    : undefined;
}

/** One process's scripts. */
export class SourceMaps {
  readonly #texts = new Map<string, string[] | null>();
  readonly #maps = new Map<string, TraceMap | null>();

  /** `held` are the maps that the process had in memory, by script. */
  constructor(
    readonly startedMs: number,
    readonly held = new Map<string, unknown>(),
  ) {}

  /** Undefined unless the file is as it was when it ran. */
  #linesOf(path: string): string[] | undefined {
    const read = (): string | undefined =>
      path.startsWith('/') && !isChangedSince(path, this.startedMs) ? readText(path) : undefined;
    return getOrAdd(this.#texts, path, () => read()?.split(/\r\n|[\n\r\u2028\u2029]/) ?? null) ?? undefined;
  }

  #mapOf(script: string): TraceMap | null {
    const [path, held] = [pathOf(script), this.held.get(script) as SectionedSourceMapInput | undefined];
    const read = (): TraceMap | undefined =>
      held ? new AnyMap(held, pathToFileURL(path).href) : mapNamedIn(this.#linesOf(path) ?? [], path);
    return getOrAdd(this.#maps, script, () => orUndefined(read) ?? null);
  }

  placeOf({ name, script, line, column = 1 }: ScriptPlace): FunctionPlace {
    const asRun = { name: name || 'anonymous', file: pathOf(script) || undefined, line };
    // V8 gives a module's own code with a line at some times, and without at others.
    if (line === undefined) return name === '' && script !== '' ? this.placeOf({ name, script, line: 1 }) : asRun;
    const map = this.#mapOf(script);
    const lines = this.held.has(script) ? undefined : this.#linesOf(pathOf(script));
    const text = lines?.at(line - 1) ?? '';
    // V8 gives the place of the parameters. A minifier's map has the old name at the new one, just before them.
    const before = nameBefore(text, column - 1);
    const nameAt = before && before.name === name.split(/[. ]/).at(-1) ? before.column : undefined;
    const original = map && orUndefined(() => originalPositionFor(map, { line, column: nameAt ?? column - 1 }));
    // If the line is too short, a loader changed the code and its map was not seen.
    if (!original?.source) return lines && text.length < column - 1 ? { ...asRun, line: undefined } : asRun;
    const file = pathOf(original.source);
    // A tool that wraps an arrow function in a call, as tsx does, leaves V8 no name for it.
    const written = name || nameBefore(this.#linesOf(file)?.at(original.line - 1) ?? '', original.column)?.name;
    return {
      name: (nameAt === undefined ? written : (original.name ?? name)) ?? asRun.name,
      file,
      line: original.line,
    };
  }
}
