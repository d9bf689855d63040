// Replaces a stack's nameless functions with something that the user knows, such as their codec or library.
import { libraryNameOf, type NamedFunction, packageOf } from '../../symbols/functions.js';
import type { Namer } from '../../symbols/namer.js';
import type { Step } from './stacks.js';

export interface KnownAs {
  /** The function that stands for the stack's filter or codec. It is already among the steps. */
  owner: NamedFunction | undefined;
  /** The JavaScript name of the innermost native function that was entered. */
  call: string | undefined;
}

/** Whether a nameless function is in a known library or in WebAssembly. Other nameless code stays in the stack. */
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
    // The dropped step was a guess, so the step before it becomes a guessed caller of the next.
    else if (step.isGuessed && named.length > 0) named[named.length - 1].isGuessed = true;
  }
  const leaf = steps.at(-1)?.function;
  if (!leaf || !isPlaced(leaf)) return named;
  const standIn = owner ?? called ?? libraryOf(leaf, steps, namer);
  if (named.at(-1)?.function !== standIn) named.push({ function: standIn });
  named[named.length - 1].address = leaf;
  return named;
}
