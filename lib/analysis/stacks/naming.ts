// Gives names to the stacks that a capture holds.
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { getOrAdd } from '../../base/collections.js';
import { messageOf } from '../../base/errors.js';
import { NAMES_FILE } from '../../protocol/file-names.js';
import type { SampledProcess } from '../../recording/model.js';
import type { StoredCode } from '../../recording/stack-tables.js';
import { fileNameOf, type NamedFunction } from '../../symbols/functions.js';
import { Namer } from '../../symbols/namer.js';
import { SourceMaps } from '../../symbols/source-maps.js';
import { Plumbing } from './plumbing.js';
import type { Stack } from './stacks.js';

export interface NamedStack {
  /** Without plumbing, unless it was imported. */
  stack: Stack;
  /** The innermost function of all. */
  leaf: NamedFunction;
  /** Its outer callers are unknown. */
  isCut: boolean;
  /** Node was loading a module, or running its top level. */
  isLoading: boolean;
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

/** One process's functions and stacks. Each is named when it is first asked for. */
export class ProcessNames {
  readonly #startedMs: number;
  readonly #maps: SourceMaps;
  readonly #plumbing: Plumbing;
  readonly #functions = new Map<StoredCode, NamedFunction>();
  readonly #stacks = new Map<number, NamedStack>();

  constructor(
    readonly process: Pick<SampledProcess, 'startedAt' | 'library' | 'tables' | 'isImported'>,
    readonly namer: Namer,
  ) {
    this.#startedMs = Date.parse(process.startedAt);
    this.#maps = new SourceMaps(this.#startedMs, process.tables.sourceMaps);
    this.#plumbing = new Plumbing(namer, process.library);
  }

  functionOf(code: StoredCode): NamedFunction {
    return getOrAdd(this.#functions, code, () => {
      if (code === null) return this.namer.unknown();
      if (typeof code === 'string') return this.namer.ofV8(code, this.#maps);
      if ('offset' in code) return this.namer.ofNative(code, this.#startedMs);
      if (code.symbol === undefined) return this.namer.unknown(code.path);
      return this.namer.intern({ name: code.symbol, module: fileNameOf(code.path), language: 'native' });
    });
  }

  stackOf(number: number): NamedStack {
    return getOrAdd(this.#stacks, number, () => {
      const { steps, isCut } = this.process.tables.stepsOf(number);
      const whole = steps.map(({ code, isGuessed }) => ({ function: this.functionOf(code), isGuessed }));
      const isLoading = whole.some((step) => step.function.file?.startsWith('node:internal/modules/'));
      // Whoever turns to perf or nsys wants the detail, down to the kernel's functions.
      const stack = this.process.isImported ? whole : this.#plumbing.fold(whole);
      return { stack, leaf: whole[whole.length - 1].function, isCut, isLoading };
    });
  }
}
