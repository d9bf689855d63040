// Folds V8's and Node's plumbing out of a stack.
//
// Plumbing between two of the program's functions is dropped. Plumbing at the inner end is replaced by what the
// program asked for, such as `readFileSync` or `JSON.parse`, and by the collector, the compiler or a RegExp.
import type { NamedFunction } from '../../symbols/functions.js';
import { type Namer, REGEXP } from '../../symbols/namer.js';
import { ZLIB_WRAPPER, zlibCallOf } from '../../symbols/zlib-calls.js';
import type { Stack, Step } from './stacks.js';

const SYSTEM_MODULE = /^(lib(c|m|pthread|dl|stdc\+\+|gcc_s|uv|[at]san)[-.]|ld-|linux-vdso|node$)/;
const OWN_MODULE = /^framescope[.\w]*\.node$/;
const ENGINE_TASKS: [name: string, symbols: RegExp][] = [
  [
    '(garbage collector)',
    /^v8::internal::(Heap::CollectGarbage|Scavenger|MarkCompact|MinorMark|ConcurrentMarking|IncrementalMarking|Sweeper)/,
  ],
  ['(compiler)', /^v8::internal::(Compiler::|compiler::|maglev::|wasm::.*Compil)/],
  [REGEXP, /^(\(RegExp\)$|v8::internal::IrregexpInterpreter)/],
];
// These get no row, because the time belongs to the loop that keeps reading the clock.
const CLOCKS = new Set(['now', 'hrtime', 'hrtimeBigInt']);
const BUILTIN =
  /^(?:Builtin:|Builtins_|v8::internal::Builtin_)(Json|Atomics|(?:Array|TypedArray|String|RegExp)(?=Prototype))(Prototype)?([A-Z][a-zA-Z]*)$/;

export const isNodeScript = ({ file }: NamedFunction): boolean => file?.startsWith('node:') ?? false;
/** `zlib` for a function of Node's own scripts, and `undici` for one of a package that Node contains. */
export const nodeModuleOf = ({ file = '' }: NamedFunction): string | undefined =>
  /^node:(?:internal\/(?:deps\/)?)?(\w+)/.exec(file)?.[1];
export const isModuleLoader = ({ file }: NamedFunction): boolean => file?.startsWith('node:internal/modules/') ?? false;
export const isSystem = ({ module = '' }: NamedFunction): boolean => SYSTEM_MODULE.test(module);
export const isKernel = ({ module = '' }: NamedFunction): boolean => module.startsWith('[kernel');
const isOfNode = (named: NamedFunction): boolean =>
  named.language === 'engine' || isNodeScript(named) || isSystem(named);

/** Node's, V8's or the system's code. */
export const isRuntime = (named: NamedFunction): boolean => isOfNode(named) || isKernel(named);

/** JavaScript that is neither Node's nor a package's. */
export function isUsersOwn(named: NamedFunction): boolean {
  return named.language === 'script' && !isNodeScript(named) && !named.file?.includes('/node_modules/');
}

export class Plumbing {
  /** `library` is where framescope was installed. */
  constructor(
    readonly namer: Namer,
    readonly library: string | undefined,
    readonly startedMs: number,
  ) {}

  /** The folded stack is `kept`, and then `standIns` for the `plumbing` at its inner end. */
  fold(whole: Stack): { kept: Step[]; standIns: Step[]; plumbing: NamedFunction[] } {
    const kept: Step[] = [];
    let run: Step[] = [];
    for (const step of whole) {
      // Node may be built with shared libraries. A `.so` that Node itself calls is one of these, and is plumbing too.
      const isDependency =
        run.some((each) => each.function.language === 'engine') && /\.so\b/.test(step.function.module ?? '');
      if (isDependency || this.isPlumbing(step.function)) {
        run.push(step);
        continue;
      }
      if (run.some(({ isGuessed }) => isGuessed) && kept.length > 0) kept[kept.length - 1].isGuessed = true;
      kept.push({ function: step.function, isGuessed: step.isGuessed });
      run = [];
    }
    const plumbing = run.map((step) => step.function);
    // Our hooks leave stale frames on the stack, so a frame of ours is ignored if the unwinder only guessed it.
    const certain = plumbing.slice(run.findLastIndex(({ isGuessed }) => isGuessed) + 1);
    const isOwn = certain.some(({ module = '' }) => OWN_MODULE.test(module));
    const named = isOwn ? [this.#named('(framescope)')] : this.#standInsFor(plumbing, kept.at(-1)?.function);
    const standIns = named.map((each): Step => ({ function: each }));
    const last = standIns.at(-1) ?? kept[kept.length - 1];
    if (run.some(({ isGuessed }) => isGuessed)) last.isGuessed = true;
    return { kept, standIns, plumbing };
  }

  isPlumbing(named: NamedFunction): boolean {
    const isOwn =
      OWN_MODULE.test(named.module ?? '') ||
      // The program may have its own copy of framescope beside the preload's.
      named.file?.includes('/node_modules/framescope/dist/') === true ||
      (this.library !== undefined && named.file?.startsWith(`${this.library}/dist/`) === true);
    return isOwn || isOfNode(named);
  }

  #named(name: string): NamedFunction {
    return this.namer.intern({ name, language: 'engine' });
  }

  #standInsFor(run: NamedFunction[], caller: NamedFunction | undefined): NamedFunction[] {
    const task = ENGINE_TASKS.find(([, symbols]) => run.some(({ name }) => symbols.test(name)))?.[0];
    const tasks = task === undefined ? [] : [this.#named(task)];
    if (!caller) return task === undefined ? [this.#onItsOwn(run)] : tasks;
    const entry =
      caller.language === 'native' ? run.find(({ isNameless }) => !isNameless) : this.#calledByScript(run, caller);
    return entry ? [entry, ...tasks] : tasks;
  }

  #zlibCall(run: NamedFunction[], { file = '' }: NamedFunction): NamedFunction {
    const natives = run.map(({ name }) => name);
    const name = zlibCallOf(this.namer.zlibCallsIn(file, this.startedMs), natives);
    return this.namer.intern({ name, file: 'node:zlib', language: 'script' });
  }

  #calledByScript(run: NamedFunction[], caller: NamedFunction): NamedFunction | undefined {
    for (const named of run) {
      if (isNodeScript(named) && named.name === ZLIB_WRAPPER) return this.#zlibCall(run, caller);
      if (isNodeScript(named) && named.name !== 'anonymous') return CLOCKS.has(named.name) ? undefined : named;
      const [, owner = '', prototype = '', method = ''] = BUILTIN.exec(named.name) ?? [];
      const member = `${prototype && '.prototype'}.${method.slice(0, 1).toLowerCase()}${method.slice(1)}`;
      if (owner) return this.#named(owner.replace('Json', 'JSON') + member);
    }
    return undefined;
  }

  /** Names a stack without the program's code, as in libuv's pool, by the first C library function that Node calls. */
  #onItsOwn(run: NamedFunction[]): NamedFunction {
    const belowNode = run.slice(run.findIndex(({ language }) => language === 'engine'));
    const isLibrary = ({ name, language }: NamedFunction): boolean =>
      language !== 'script' && /^(?!uv_|napi_|Builtins_|(worker|main)$)[a-zA-Z]\w*$/.test(name);
    return belowNode.find(isLibrary) ?? this.#named('(Node.js)');
  }
}
