// The stacks that a capture defines. They are not named yet: native code is only a module and an offset.
import { getOrAdd } from '../base/collections.js';
import type { Stretch } from '../base/stretches.js';
import type { EntryOf } from './metadata.js';

export type ModuleData = EntryOf<'stacks'>['modules'][number];

export interface NativeCode {
  module: ModuleData;
  /** Where its function begins. In code without unwind tables, it is near the instruction. */
  offset: number;
  /** Where the code without unwind tables begins, if this is such code. Otherwise 0. */
  gapOffset: number;
}

/** Native code of which perf or nsys gave the library, and perhaps the name. */
export interface ImportedCode {
  path: string;
  symbol?: string;
}

/** V8's code has a name. Of null, nothing is known. */
export type StoredCode = string | NativeCode | ImportedCode | null;

export const isNativeCode = (code: StoredCode): code is NativeCode =>
  typeof code === 'object' && code !== null && 'offset' in code;

export interface StoredStep {
  code: StoredCode;
  /** It is only a guess that this function called the next step's. */
  isGuessed: boolean;
}

/** The samples of one stack on one thread. */
export interface ProfileEntry {
  thread: number;
  stack: number;
  /** `SampleFlag` bits. */
  flags: number;
  samples: number;
  /** Nanoseconds. An imported sample may be of any event, so it weighs 1. */
  amount: number;
}

export interface StoredProfile {
  /** A `ProfileKind`. */
  kind: number;
  series: number | undefined;
  /** How many calls it sums. */
  calls: number;
  /** Of a profile that is one call's. For a call that was open, `elapsed` is how long it had been so far. */
  call?: { index: number; start: number; elapsed: number; frame: number | string };
  /** Of a profile that sums: the time from its first sample or call to its last. */
  during?: Stretch;
  entries: ProfileEntry[];
}

export class StackTables {
  /** The last that was known. Absent if nothing was sampled. */
  sampler: EntryOf<'sampler'> | undefined;
  readonly functions: StoredCode[] = [];
  /** By script. */
  readonly sourceMaps = new Map<string, unknown>();
  readonly #modules: ModuleData[] = [];
  // By stack. Stack 0 is the empty one.
  readonly #callers = [0];
  readonly #links = [0];
  /** For importers: by function, and then by the stack that calls it. */
  readonly #imported = new Map<StoredCode, Map<number, number>>();
  // Each part of a rolling capture numbers its entries from the start. These are the counts of the earlier parts.
  #earlier = { modules: 0, functions: 0, stacks: 0 };

  beginPart(): void {
    this.#earlier = {
      modules: this.#modules.length,
      functions: this.functions.length,
      stacks: this.#callers.length - 1,
    };
  }

  add(entry: EntryOf<'sampler' | 'stacks' | 'sourceMap'>): void {
    if (entry.type === 'sampler') this.sampler = entry;
    else if (entry.type === 'sourceMap') this.sourceMaps.set(entry.script, entry.map);
    else this.#define(entry);
  }

  #define({ modules, functions, stacks }: EntryOf<'stacks'>): void {
    for (const module of modules) this.#modules.push(module);
    for (const code of functions) this.functions.push(typeof code === 'string' ? code : this.#nativeCode(...code));
    for (let at = 0; at < stacks.length; at += 2) {
      const caller = stacks[at] === 0 ? 0 : stacks[at] + this.#earlier.stacks;
      const link = stacks[at + 1] + 2 * this.#earlier.functions;
      if (!(caller < this.#callers.length && link < 2 * this.functions.length))
        throw new RangeError('a stack refers to a caller or a function that was never described');
      this.#callers.push(caller);
      this.#links.push(link);
    }
  }

  #nativeCode(module: number, offset: number, gapOffset: number): NativeCode | null {
    const place = module + this.#earlier.modules;
    if (place > this.#modules.length) throw new RangeError(`it refers to module ${module}, which was never described`);
    return module === 0 ? null : { module: this.#modules[place - 1], offset, gapOffset };
  }

  /** The number of an imported stack, which is given from the outside in. A new one is added. */
  numberOf(codes: StoredCode[]): number {
    return codes.reduce<number>((caller, code) => {
      const byCaller = getOrAdd(this.#imported, code, () => new Map<number, number>());
      return getOrAdd(byCaller, caller, () => {
        this.#links.push(2 * (this.functions.push(code) - 1));
        return this.#callers.push(caller) - 1;
      });
    }, 0);
  }

  /** Turns a stack's number in the part being read into its number here. */
  stackOf(inPart: number): number {
    const stack = inPart + this.#earlier.stacks;
    if (inPart > 0 && stack < this.#callers.length) return stack;
    throw new RangeError(`it refers to stack ${inPart}, which was never described`);
  }

  /** From the outside in. It is cut if the walk did not reach the start of its thread. */
  stepsOf(stack: number): { steps: StoredStep[]; isCut: boolean } {
    const steps: StoredStep[] = [];
    let isGuessed = false;
    for (let node = stack; node !== 0; node = this.#callers[node]) {
      steps.push({ code: this.functions[this.#links[node] >> 1], isGuessed });
      isGuessed = (this.#links[node] & 1) === 1;
    }
    return { steps: steps.reverse(), isCut: isGuessed };
  }
}
