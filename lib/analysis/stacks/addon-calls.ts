// The names by which JavaScript calls a stripped addon's functions.
//
// Under the preload, such a function's calls and jobs are the frames of a scope with its name. What was sampled in those
// frames names the same way into the addon wherever else it is seen.
import { getOrAdd } from '../../base/collections.js';
import type { ScopeData } from '../../recording/model.js';
import { libraryNameOf, type NamedFunction } from '../../symbols/functions.js';

// Bindings often enter all their functions through one or two of their own.
const TELLING_STEPS = 3;

/** Takes a stack without its plumbing. The result is the innermost way into a library, with the script that took it. */
function wayInOf(functions: NamedFunction[]): { key: string; library: string } | undefined {
  const first = functions.findLastIndex(({ language }) => language !== 'native') + 1;
  const path = functions.at(first)?.path;
  if (path === undefined) return undefined;
  const way = functions.slice(Math.max(0, first - 1), first + TELLING_STEPS);
  return { key: JSON.stringify(way.map(({ name, file, line }) => [name, file, line])), library: libraryNameOf(path) };
}

export class AddonCalls {
  /** By way in. */
  readonly #names = new Map<string, Set<string>>();

  /** Takes a stack that was sampled in a call of this scope, which is an addon's. */
  learn(functions: NamedFunction[], { name, declared }: ScopeData): void {
    const way = wayInOf(functions);
    // Further in than a callback, the function is another.
    const isInCallback = functions.some(
      (each, depth) => each.language !== 'native' && functions[depth - 1]?.language === 'native',
    );
    if (way && way.library === declared?.domain && !isInCallback)
      getOrAdd(this.#names, way.key, () => new Set()).add(name.slice(way.library.length + 1));
  }

  nameOf(functions: NamedFunction[]): string | undefined {
    const names = this.#names.size > 0 ? this.#names.get(wayInOf(functions)?.key ?? '') : undefined;
    return names?.size === 1 ? [...names][0] : undefined;
  }
}
