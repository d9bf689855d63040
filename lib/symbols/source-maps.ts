// From a function's place in the code that ran to its place in the source.
import { fileURLToPath, pathToFileURL } from 'node:url';
import { originalPositionFor, type TraceMap } from '@jridgewell/trace-mapping';
import { getOrAdd } from '../base/collections.js';
import { attempt, messageOf, systemCodeOf } from '../base/errors.js';
import type { ScriptPlace } from '../protocol/stacks.js';
import type { FunctionPlace } from './functions.js';
import { isChangedSince } from './libraries.js';
import { linkIn, readMap, readText, toMap } from './map-reader.js';

// How far before its parameters a function's name is looked for.
const NAME_REACH = 120;

function pathOf(script: string): string {
  if (script.startsWith('data:')) return 'data URL';
  return (script.startsWith('file:') ? attempt(() => fileURLToPath(script)) : undefined) ?? script;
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

interface FoundMap {
  map?: TraceMap;
  problem?: string;
}

/** One process's scripts. */
export class SourceMaps {
  readonly #texts = new Map<string, string[] | null>();
  readonly #maps = new Map<string, FoundMap>();

  /** `held` are the maps that the process had in memory, by script. */
  constructor(
    readonly startedMs: number,
    readonly held = new Map<string, unknown>(),
  ) {}

  /** Undefined unless the file is as it was when it ran. */
  #linesOf(path: string): string[] | undefined {
    const read = (): string | undefined =>
      path.startsWith('/') && !isChangedSince(path, this.startedMs) ? attempt(() => readText(path)) : undefined;
    return getOrAdd(this.#texts, path, () => read()?.split(/\r\n|[\n\r\u2028\u2029]/) ?? null) ?? undefined;
  }

  #readMap(script: string): FoundMap {
    const [path, held] = [pathOf(script), this.held.get(script)];
    try {
      if (held) return { map: toMap(held, pathToFileURL(path).href) };
      const link = linkIn(this.#linesOf(path)?.join('\n') ?? '');
      return { map: link === undefined ? undefined : readMap(link, pathToFileURL(path).href) };
    } catch (error) {
      // Many packages name maps that they do not ship, which their users cannot mend.
      if (systemCodeOf(error) === 'ENOENT' && path.includes('/node_modules/')) return {};
      // The parser's own message would quote the map, and so the source.
      const cause = error instanceof SyntaxError ? 'it is not JSON' : messageOf(error);
      return {
        problem: `The source map of ${path} cannot be read (${cause}), so its functions have the names and lines of the built code. Build it again.`,
      };
    }
  }

  #mapOf(script: string): FoundMap {
    return getOrAdd(this.#maps, script, () => this.#readMap(script));
  }

  /** Why the script's map is not followed, if it names one. */
  problemOf(script: string): string | undefined {
    return this.#mapOf(script).problem;
  }

  placeOf({ name, script, line, column = 1 }: ScriptPlace): FunctionPlace {
    const asRun = { name: name || 'anonymous', file: pathOf(script) || undefined, line };
    // V8 gives a module's own code with a line at some times, and without at others.
    if (line === undefined) return name === '' && script !== '' ? this.placeOf({ name, script, line: 1 }) : asRun;
    const { map } = this.#mapOf(script);
    const lines = this.held.has(script) ? undefined : this.#linesOf(pathOf(script));
    const text = lines?.at(line - 1) ?? '';
    // V8 gives the place of the parameters. A minifier's map has the old name at the new one, just before them.
    const before = nameBefore(text, column - 1);
    const nameAt = before && before.name === name.split(/[. ]/).at(-1) ? before.column : undefined;
    const original = map && attempt(() => originalPositionFor(map, { line, column: nameAt ?? column - 1 }));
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
