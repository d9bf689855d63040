// The component that a stack's time belongs to: something that the user knows, and can change.
import { libraryNameOf, type NamedFunction, packageOf } from '../../symbols/functions.js';
import { isLibvips } from '../../symbols/owners/libvips.js';
import type { Owner } from '../../symbols/owners/owner.js';
import { isKernel, isModuleLoader, isNodeScript, isRuntime, nodeModuleOf } from './plumbing.js';
import type { Component } from './stacks.js';

export type { Component };

const runtime = (name: string): Component => ({ name, kind: 'runtime' });
const OWN_CODE: Component = { name: 'your code', kind: 'own' };
const NODE = runtime('Node.js');
const LOADING = runtime('loading modules');
const COMPILER = runtime('compiler');
/** The components of the stand-ins that can end a folded stack, by the stand-in's name. */
const TASKS = new Map([
  ['(garbage collector)', runtime('garbage collector')],
  ['(framescope)', runtime('framescope')],
]);
const POOL_JOBS: [Component, RegExp][] = [
  [runtime('zlib'), /^node::.*\b(Compression\w*|Zlib|Brotli|Zstd)\w*/],
  [runtime('crypto'), /^node::crypto::/],
  [runtime('fs'), /^uv__fs_work/],
];

export const isStartupWork = ({ name, kind }: Pick<Component, 'name' | 'kind'>): boolean =>
  kind === 'runtime' && (name === LOADING.name || name === COMPILER.name);

/** `paths` has the library path of each step, from the outermost down to the owner. */
export function componentOfOwner({ kind, name }: Owner, paths: string[]): Component {
  if (kind === 'filter' || kind === 'codec' || kind === 'format') return { name, kind };
  return { name: libraryNameOf(paths.find(isLibvips) ?? paths[paths.length - 1]), kind: 'library', phase: kind };
}

export interface StackParts {
  /** The innermost function that is no plumbing, and the plumbing inside it. */
  inner: NamedFunction | undefined;
  plumbing: NamedFunction[];
  /** The innermost script that is no plumbing. */
  script: NamedFunction | undefined;
  /** The last function of the folded stack. */
  leaf: NamedFunction;
  owned: Component | undefined;
  /** The JavaScript name of the native function that was entered. */
  call: string | undefined;
}

function componentOfScript({ script, leaf }: StackParts): Component | undefined {
  if (!script) return undefined;
  const name = packageOf(script);
  if (name !== undefined) return { name, kind: 'package' };
  if (!isNodeScript(leaf)) return OWN_CODE;
  // `readFileSync` says more than `fs`, and `crypto` more than `update`.
  return runtime(leaf.name.endsWith('Sync') ? leaf.name : (nodeModuleOf(leaf) ?? NODE.name));
}

/** Undefined if nothing on the stack identifies a component. */
export function componentOf(parts: StackParts): Component | undefined {
  const { inner, plumbing, leaf, owned, call } = parts;
  const known = TASKS.get(leaf.name) ?? owned;
  if (known) return known;
  if (inner?.language === 'native') {
    const name = inner.path && libraryNameOf(inner.path);
    const isHandover = plumbing.some((each) => /pthread_(cond|mutex)_/.test(each.name));
    return name ? { name: call === undefined ? name : `${name}, ${call}`, kind: 'library', isHandover } : undefined;
  }
  if (plumbing.some(isModuleLoader)) return LOADING;
  if (leaf.name === '(compiler)') return COMPILER;
  if (inner) return componentOfScript(parts);
  if (!plumbing.some(({ language }) => language !== 'native')) return undefined;
  return POOL_JOBS.find(([, symbols]) => plumbing.some(({ name }) => symbols.test(name)))?.[0] ?? NODE;
}

/** Whose code a function is, whatever it calls. WebAssembly has no file, so it belongs to its caller. */
export function componentOfFunction(named: NamedFunction, caller?: Component): Component {
  if (isKernel(named)) return runtime('kernel');
  if (isRuntime(named)) return TASKS.get(named.name) ?? (named.name === '(compiler)' ? COMPILER : NODE);
  const name = packageOf(named);
  if (name !== undefined) return { name, kind: 'package' };
  if (named.language === 'script') return OWN_CODE;
  if (named.language === 'wasm')
    return caller?.kind === 'package' || caller?.kind === 'own' ? caller : { name: 'WebAssembly', kind: 'package' };
  const library = named.path ?? named.module;
  return { name: library ? libraryNameOf(library) : named.name, kind: 'library' };
}
