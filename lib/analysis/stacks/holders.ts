// Who allocated the memory that is still held, from the sampled allocations.
import { getOrAdd, sumBy } from '../../base/collections.js';
import type { Holding, Holdings, ProcessMemory } from '../../recording/memory-history.js';
import { type FunctionPlace, type NamedFunction, packageOf } from '../../symbols/functions.js';
import type { ProcessNames } from './naming.js';
import { isNodeScript, isUsersOwn, nodeModuleOf } from './plumbing.js';
import type { Samples } from './samples.js';
import { leafOf, type Stack, toPlace } from './stacks.js';

export interface Holder {
  /** The innermost of the user's own functions, or else of a package's, or else a library by its name. */
  function: FunctionPlace;
  /** Estimated from the sampled allocations. */
  bytes: number;
  /** `objects` are on the JavaScript heap. `blocks` come from malloc, as Buffers and native memory do. */
  kind: 'objects' | 'blocks';
  /** The library or the package that allocated most of it for that function. */
  through?: string;
}

export interface HeldStack {
  stack: Stack;
  /** The library, package or Node module in which the memory was allocated, if that is known. */
  through?: string;
}

export type NamedHolding = Holding & { named: HeldStack };

// A block of holdings may be written a round after the look that it belongs to.
const LATE_NS = 150e6;

/** Names the Node module that allocated, since after an `await` inside Node the stack has none of the user's code. */
function allocatingModuleOf(names: ProcessNames, stack: number): string | undefined {
  const functions = names.process.tables.stepsOf(stack).steps.map(({ code }) => names.functionOf(code).function);
  const modules = functions.flatMap((named) => nodeModuleOf(named) ?? []);
  const module = modules.findLast((name) => name !== 'buffer' && name !== 'process');
  return module && `Node's ${module}`;
}

/**
 * A job's stack is put below the JavaScript that queued the job. A stack without the user's code gets its component as
 * the first row, since that component is then the holder. Undefined if no stack is known.
 */
export function holdingStackOf(names: ProcessNames, { stack, origin }: Holding): HeldStack | undefined {
  if (stack === 0) return undefined;
  const { stack: own, component } = names.stackOf(stack);
  const queuing = origin === 0 ? [] : names.stackOf(origin).stack;
  const scripts = queuing.slice(0, queuing.findLastIndex((step) => step.function.language === 'script') + 1);
  const isTelling = component !== undefined && component.kind !== 'own' && component.kind !== 'runtime';
  const isOnItsOwn = scripts.length === 0 && own.length === 1 && own[0].function.language === 'engine';
  const through = isTelling ? component.name : isOnItsOwn ? allocatingModuleOf(names, stack) : undefined;
  const steps = [...scripts, ...own];
  if (through === undefined || steps.some((step) => isUsersOwn(step.function) || step.function.name === through))
    return { stack: steps, through };
  const holder = names.namer.intern({ name: through, language: isTelling ? 'native' : 'engine' });
  return { stack: [{ function: holder }, ...steps], through };
}

/** The latest holdings that were known at that time. */
const holdingsAt = ({ holdings }: ProcessMemory, atNs: number): Holdings | undefined =>
  holdings.findLast((each) => each.atNs <= atNs + LATE_NS);

/** The sampled allocations that were alive at that time, apart from framescope's own. */
export function heldStacks(samples: Samples, memory: ProcessMemory, atNs: number): NamedHolding[] {
  const names = samples.names.get(memory.tables);
  return (holdingsAt(memory, atNs)?.held ?? []).flatMap((holding) => {
    const named = names && holdingStackOf(names, holding);
    return named && leafOf(named.stack).name !== '(framescope)' ? { ...holding, named } : [];
  });
}

function placeOfHolder({ stack, through }: HeldStack): FunctionPlace {
  const functions = stack.map((step) => step.function);
  const isOfPackage = (named: NamedFunction): boolean => !isNodeScript(named) && packageOf(named) !== undefined;
  const script =
    functions.findLast(isUsersOwn) ?? (through === undefined ? functions.findLast(isOfPackage) : undefined);
  return script ? toPlace(script) : through === undefined ? toPlace(leafOf(stack)) : { name: through };
}

/** Largest first. The `earlier` holdings are subtracted, which leaves what each holder has gained. */
export function holdersOf(held: NamedHolding[], earlier: NamedHolding[] = []): Holder[] {
  const found = new Map<string, Pick<Holder, 'function' | 'kind'> & { parts: Map<string | undefined, number> }>();
  const add = (holdings: NamedHolding[], sign: number): void => {
    for (const { named, isObjects, bytes } of holdings) {
      const [place, kind] = [placeOfHolder(named), isObjects ? 'objects' : 'blocks'] as const;
      const { parts } = getOrAdd(found, JSON.stringify([place, kind]), () => ({
        function: place,
        kind,
        parts: new Map(),
      }));
      parts.set(named.through, (parts.get(named.through) ?? 0) + sign * bytes);
    }
  };
  add(held, 1);
  add(earlier, -1);
  return Array.from(found.values(), ({ parts, ...holder }) => {
    const bytes = sumBy(parts.values(), (each) => each);
    const [through] = [...parts].find(([, own]) => 2 * own > bytes) ?? [];
    return { ...holder, bytes, through: through === holder.function.name ? undefined : through };
  })
    .filter(({ bytes }) => bytes > 0)
    .sort((a, b) => b.bytes - a.bytes);
}

/** Largest first. With `sinceNs`, each holder's bytes are what it has gained since then. */
export function holdersAt(samples: Samples, memory: ProcessMemory, atNs: number, sinceNs?: number): Holder[] {
  const earlier = sinceNs === undefined ? [] : heldStacks(samples, memory, sinceNs - LATE_NS);
  return holdersOf(heldStacks(samples, memory, atNs), earlier);
}
