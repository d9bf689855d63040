// Gives names to the stacks that a capture holds.
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { getOrAdd } from '../../base/collections.js';
import { messageOf } from '../../base/errors.js';
import { NAMES_FILE } from '../../protocol/file-names.js';
import type { Profile, SampledProcess } from '../../recording/model.js';
import { isNativeCode, type StoredCode } from '../../recording/stack-tables.js';
import { fileNameOf, type NamedFunction } from '../../symbols/functions.js';
import { Namer } from '../../symbols/namer.js';
import { SourceMaps } from '../../symbols/source-maps.js';
import { AddonCalls } from './addon-calls.js';
import { type Component, componentOf, componentOfOwner } from './components.js';
import { inUsersWords } from './nameless.js';
import { isModuleLoader, isUsersOwn, Plumbing } from './plumbing.js';
import { type OwnedStep, type SeenStack, StackOwners } from './stack-owners.js';
import { leafOf, type Stack } from './stacks.js';

export interface NamedStack {
  /** Plumbing and nameless functions are folded away, unless the stack was imported from perf or nsys. */
  stack: Stack;
  component: Component | undefined;
  /** The innermost function of all. */
  leaf: NamedFunction;
  /** Its outer callers are unknown. */
  isCut: boolean;
  /** Node was loading a module, or running its top level. */
  isLoading: boolean;
  /** Like `isLoading`, but false in the top level of the user's own modules, which may be the whole program. */
  isImporting: boolean;
}

/** A namer with the names that were saved beside these captures. */
export function namerFor(sampled: SampledProcess[]): Namer {
  const namer = new Namer();
  for (const path of new Set(sampled.map((process) => join(dirname(process.path), NAMES_FILE)))) {
    try {
      if (existsSync(path)) namer.load(path);
    } catch (error) {
      const message = `${path} is not the list of names that \`framescope record\` wrote (${messageOf(error)}). Only this machine's files give names.`;
      namer.warnings.push({ code: 'no-symbols', message });
    }
  }
  return namer;
}

type Sampled = Pick<SampledProcess, 'startedAt' | 'library' | 'tables' | 'isImported' | 'mentions'> & {
  profiles: Pick<Profile, 'scope' | 'entries'>[];
};

/** One process's functions and stacks. Each is named when it is first asked for. */
export class ProcessNames {
  readonly #startedMs: number;
  readonly #maps: SourceMaps;
  readonly #plumbing: Plumbing;
  readonly #functions = new Map<StoredCode, OwnedStep>();
  readonly #wholeStacks = new Map<number, SeenStack>();
  readonly #stacks = new Map<number, NamedStack>();
  #learned: { owners: StackOwners; calls: AddonCalls } | undefined;

  constructor(
    readonly process: Sampled,
    readonly namer: Namer,
  ) {
    this.#startedMs = Date.parse(process.startedAt);
    this.#maps = new SourceMaps(this.#startedMs, process.tables.sourceMaps);
    this.#plumbing = new Plumbing(namer, process.library, this.#startedMs);
  }

  #nameOf(code: StoredCode): NamedFunction {
    if (code === null) return this.namer.unknown();
    if (typeof code === 'string') return this.namer.ofV8(code, this.#maps);
    if (isNativeCode(code)) return this.namer.ofNative(code, this.#startedMs);
    if (code.symbol === undefined) return this.namer.unknown(code.path);
    return this.namer.intern({ name: code.symbol, module: fileNameOf(code.path), language: 'native' });
  }

  functionOf(code: StoredCode): OwnedStep {
    return getOrAdd(this.#functions, code, () => {
      const named = this.#nameOf(code);
      const mayBeOwned = isNativeCode(code) && !this.process.isImported && !this.#plumbing.isPlumbing(named);
      return { function: named, ownership: mayBeOwned ? this.namer.ownershipOf(code, this.#startedMs) : undefined };
    });
  }

  #wholeStackOf(number: number): SeenStack {
    return getOrAdd(this.#wholeStacks, number, () => {
      const { steps, isCut } = this.process.tables.stepsOf(number);
      const named = steps.map(({ code, isGuessed }) => ({ ...this.functionOf(code), isGuessed }));
      return { steps: named, isCut, threads: new Set() };
    });
  }

  #withoutPlumbing({ steps }: SeenStack): NamedFunction[] {
    return this.#plumbing.fold(steps).kept.map((step) => step.function);
  }

  /** Naming one stack can depend on the others, so this reads them all first. */
  #learn(): { owners: StackOwners; calls: AddonCalls } {
    const calls = new AddonCalls();
    for (const { scope, entries } of this.process.profiles) {
      for (const { stack, thread } of entries) {
        const whole = this.#wholeStackOf(stack);
        whole.threads.add(thread);
        if (scope?.declared?.meaning?.isIncidental) calls.learn(this.#withoutPlumbing(whole), scope);
      }
    }
    return { owners: new StackOwners([...this.#wholeStacks.values()], this.process.mentions ?? new Set()), calls };
  }

  #fold(whole: SeenStack): Pick<NamedStack, 'stack' | 'component'> {
    const { owners, calls } = (this.#learned ??= this.#learn());
    const found = owners.of(whole);
    const paths = whole.steps.slice(0, (found?.depth ?? 0) + 1).map((step) => step.function.path ?? '');
    const owned = found && componentOfOwner(found.owner, paths);
    const ownerStep = owned && {
      function: this.namer.intern({ name: [owned.name, owned.phase ?? []].flat().join(', '), language: 'native' }),
    };
    const steps: Stack = found && ownerStep ? (whole.steps as Stack).toSpliced(found.depth, 0, ownerStep) : whole.steps;
    const { kept, standIns, plumbing } = this.#plumbing.fold(steps);
    const functions = kept.map((step) => step.function);
    const call = owned ? undefined : calls.nameOf(functions);
    const stack = [...inUsersWords(kept, { owner: ownerStep?.function, call }, this.namer), ...standIns];
    const component = componentOf({
      inner: functions.at(-1),
      plumbing,
      script: functions.findLast(({ language }) => language === 'script'),
      leaf: leafOf(stack),
      owned,
      call,
    });
    stack[stack.length - 1].component = component;
    return { stack, component };
  }

  stackOf(number: number): NamedStack {
    return getOrAdd(this.#stacks, number, () => {
      const whole = this.#wholeStackOf(number);
      const { steps, isCut } = whole;
      const loader = steps.findLastIndex((step) => isModuleLoader(step.function));
      const isImporting = loader >= 0 && !steps.slice(loader).some((step) => isUsersOwn(step.function));
      // Whoever turns to perf or nsys wants the detail, down to the kernel's functions.
      const folded = this.process.isImported ? { stack: steps, component: undefined } : this.#fold(whole);
      return { ...folded, leaf: leafOf(steps), isCut, isLoading: loader >= 0, isImporting };
    });
  }
}
