// Takes the functions without a name out of a stack, and puts in what the user knows them by.
import { libraryNameOf, type NamedFunction, packageOf } from '../../symbols/functions.js';
import type { Namer } from '../../symbols/namer.js';
import type { Step } from './stacks.js';

export interface KnownAs {
  /** The step that stands for its filter or codec, which is among the steps already. */
  owner: NamedFunction | undefined;
  /** What JavaScript calls the native function that it entered last. */
  call: string | undefined;
}

/** Of code in no library nothing is known, so it stays as it is. */
const isPlaced = ({ isNameless, path, language }: NamedFunction): boolean =>
  isNameless === true && (language === 'wasm' || Boolean(path));

function libraryOf(named: NamedFunction, steps: Step[], namer: Namer): NamedFunction {
  if (named.path) return namer.intern({ name: libraryNameOf(named.path), language: 'native' });
  const script = steps.findLast((step) => step.function.language === 'script')?.function;
  const name = script && packageOf(script);
  return namer.intern({ name: name === undefined ? '(WebAssembly)' : `${name} (WebAssembly)`, language: 'wasm' });
}

/** Takes steps without plumbing. */
export function inUsersWords(steps: Step[], { owner, call }: KnownAs, namer: Namer): Step[] {
  const entry = steps.findLastIndex((step) => step.function.language !== 'native') + 1;
  const module = libraryNameOf(steps.at(entry)?.function.path ?? '');
  const called = call === undefined ? undefined : namer.intern({ name: call, module, language: 'native' });
  const named: Step[] = [];
  for (const [depth, step] of steps.entries()) {
    if (called && depth === entry) named.push({ function: called });
    if (!isPlaced(step.function)) named.push(step);
    // The step before is then a guessed caller of whatever follows.
    else if (step.isGuessed && named.length > 0) named[named.length - 1].isGuessed = true;
  }
  const leaf = steps.at(-1)?.function;
  if (!leaf || !isPlaced(leaf)) return named;
  const standIn = owner ?? called ?? libraryOf(leaf, steps, namer);
  if (named.at(-1)?.function !== standIn) named.push({ function: standIn });
  named[named.length - 1].address = leaf;
  return named;
}
