// What the sampler, the library and the readers must agree on.
import { checkInteger, checkOptions, invalid, shown } from '../base/checks.js';

/** The default is not a round number, so that it does not keep step with a program's timers. */
export const FREQUENCY = { least: 1, usual: 99, most: 2000 };

export interface StackOptions {
  /** Samples a second of each thread's CPU time, from 1 to 2,000. 99 by default. */
  frequency?: number;
  /** Also sample allocations, to say who holds the memory. True by default. */
  allocations?: boolean;
}

export interface StackRequest {
  frequency: number;
  allocations?: boolean;
  /** Every call keeps its samples, and not only the slow ones. */
  keepsAll?: boolean;
}

export function toStackRequest(stacks: unknown): StackRequest | undefined {
  if (stacks === undefined || stacks === false) return undefined;
  if (stacks === true) return { frequency: FREQUENCY.usual, allocations: true };
  if (typeof stacks !== 'object')
    throw invalid(`stacks must be true, false or { frequency, allocations }, not ${shown(stacks)}.`);
  checkOptions(stacks, ['frequency', 'allocations'], 'stacks');
  const { frequency = FREQUENCY.usual, allocations = true } = stacks as StackOptions;
  checkInteger(frequency, FREQUENCY.least, FREQUENCY.most, 'frequency');
  if (typeof allocations !== 'boolean') throw invalid(`allocations must be true or false, not ${shown(allocations)}.`);
  return { frequency, allocations };
}

/** Where a function begins in the code that V8 ran. Lines and columns count from 1. */
export interface ScriptPlace {
  /** Empty for an anonymous function. */
  name: string;
  /** A path or a URL. Empty for evaluated code. */
  script: string;
  line?: number;
  column?: number;
}

/**
 * Reads a name such as `JS:*decode /app/main.js:12:3`. The sign says which compiler made the code, and an `o` before
 * it marks a loop that was replaced while it ran. WebAssembly has no script. Undefined for V8's own routines.
 */
export function parseV8Name(symbol: string): ScriptPlace | { name: string; script?: undefined } | undefined {
  const compiled = /^(?:JS|LazyCompile|Function|InterpretedFunction|Script|Eval):(?:o(?=[+*]))?[~^+*']*(.*)$/s.exec(
    symbol,
  )?.[1];
  if (compiled === undefined) return undefined;
  const wasm = /^(.*)-\d+-(?:liftoff|turbofan)$/.exec(compiled);
  if (wasm) return { name: wasm[1] };
  const [, name = compiled, script = '', line = '', column = ''] =
    /^((?:[gs]et )?\S*) (.*?)(?::(\d+)(?::(\d+))?)?$/s.exec(compiled) ?? [];
  return { name, script, line: Number(line) || undefined, column: Number(column) || undefined };
}
