// The names by which JavaScript calls a stripped addon's functions.
//
// Under the preload, such a function's calls and jobs are the frames of a scope with its name. Their samples show
// by which way that function enters the addon. Any other stack that enters by the same way then gets that name.
import { getOrAdd } from '../../base/collections.js';
import type { ScopeData } from '../../recording/scope-data.js';
import { libraryNameOf, type NamedFunction } from '../../symbols/functions.js';

// Bindings often route all their functions through one or two shared ones, so it takes three to tell them apart.
const TELLING_STEPS = 3;

/** Takes a stack without plumbing. Identifies its innermost entry into a library, by the script and the next steps. */
function wayInOf(functions: NamedFunction[]): { key: string; library: string } | undefined {
  const first = functions.findLastIndex(({ language }) => language !== 'native') + 1;
  const path = functions.at(first)?.path;
  if (path === undefined) return undefined;
  const way = functions.slice(Math.max(0, first - 1), first + TELLING_STEPS);
  return { key: JSON.stringify(way.map(({ name, file, line }) => [name, file, line])), library: libraryNameOf(path) };
}

export class AddonCalls {
  /** The JavaScript names that were seen for each key of `wayInOf`. */
  readonly #names = new Map<string, Set<string>>();

  /** Takes a stack that was sampled in a call of an addon's scope. */
  learn(functions: NamedFunction[], { name, declared }: ScopeData): void {
    const way = wayInOf(functions);
    // Native code that a JavaScript callback calls is not the function that the scope is named after.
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
