// Which filter, codec or format each stack of one process works for.
//
// A library's tables give each function some possible owners, and the functions of one stack narrow them down. An owner
// is named only if it is known to have run. A stack without one may be a helper thread's, or lack its outer part. It
// gets the one owner under which its functions and its library were seen on other stacks.
import type { NamedFunction } from '../../symbols/functions.js';
import type { Owner, Ownership } from '../../symbols/owners/owner.js';
import { isSystem } from './plumbing.js';
import type { Step } from './stacks.js';

export interface OwnedStep extends Step {
  ownership?: Ownership;
}

/** `depth` is the step at which the owner's work begins. */
export interface StackOwner {
  owner: Owner;
  depth: number;
}

/** A stack that was sampled, and on which threads. */
export interface SeenStack {
  steps: OwnedStep[];
  threads: Set<number>;
  /** Its outer callers are unknown. */
  isCut: boolean;
}

// A stack with more possible owners than this gets none, because so long a list would say nothing.
const MOST_JOINT_OWNERS = 5;
// These FFmpeg functions query every format or codec in turn, which is not that format's or codec's own work.
const ASKS_ALL = /^av_(probe_input_format|codec_iterate)/;

const keyOf = ({ kind, name }: Owner): string => `${kind} ${name}`;
const isLibraryCode = ({ function: named }: OwnedStep): boolean => named.language === 'native' && !isSystem(named);

function narrow(steps: OwnedStep[]): (Ownership & { depth: number }) | undefined {
  let found: (Ownership & { depth: number }) | undefined;
  for (const [depth, step] of steps.entries()) {
    const [{ ownership }, caller] = [step, steps.at(depth - 1)];
    // A guessed caller in another library is mostly a stale frame, so the owners found so far are dropped.
    if (caller?.isGuessed && isLibraryCode(step) && caller.function.module !== step.function.module) found = undefined;
    if (ASKS_ALL.test(step.function.name)) break;
    if (ownership?.owners.length === 0) found = undefined;
    if (!ownership?.owners.length) continue;
    const outer = found;
    const common = ownership.owners.filter((owner) => outer?.owners.some((each) => keyOf(each) === keyOf(owner)));
    if (outer && common.length > 0) {
      found = { owners: common, isListed: outer.isListed || ownership.isListed, depth: outer.depth };
      continue;
    }
    // A demuxer may run a decoder. But a codec that uses another codec's functions still does its own work.
    const isOtherKind = !ownership.owners.some(({ kind }) => outer?.owners.some((each) => each.kind === kind));
    if (!outer?.isListed || (ownership.isListed && isOtherKind)) found = { ...ownership, depth };
  }
  return found;
}

export class StackOwners {
  readonly #ran = new Set<string>();
  /** The owner under which each function and library was seen. Null if it was seen under several. */
  readonly #seenUnder = new Map<NamedFunction | string, Owner | null>();
  /** The threads that call a filter, codec or format directly, and so are not helper threads. */
  readonly #callers = new Set<number>();

  /** `mentions` are names that the program used. */
  constructor(
    stacks: SeenStack[],
    readonly mentions: ReadonlySet<string>,
  ) {
    const narrowed = stacks.map(({ steps }) => narrow(steps));
    for (const found of narrowed)
      if (found?.isListed && found.owners.length === 1) this.#ran.add(keyOf(found.owners[0]));
    const listed = stacks.flatMap((stack, index) => {
      const owner = narrowed[index]?.isListed ? this.#fromTables(stack.steps)?.owner : undefined;
      return owner ? { owner, threads: stack.threads } : [];
    });
    for (const { owner, threads } of listed) {
      this.#ran.add(keyOf(owner));
      for (const thread of threads) this.#callers.add(thread);
    }
    for (const { steps } of stacks) this.#learn(steps);
  }

  #learn(steps: OwnedStep[]): void {
    const found = this.#fromTables(steps);
    if (!found) return;
    // One sample here may decide the owner of a whole thread's time, so the steps after a guess are not used.
    const firstGuess = steps.findIndex(({ isGuessed }, depth) => isGuessed && depth >= found.depth);
    for (const { function: named } of steps.slice(found.depth, firstGuess + 1 || undefined).filter(isLibraryCode)) {
      // The library with the tables contains many owners, so only its functions are noted, and not the library itself.
      for (const place of named.module === steps[found.depth].function.module ? [named] : [named, named.module ?? '']) {
        const known = this.#seenUnder.get(place);
        this.#seenUnder.set(
          place,
          known === undefined || (known && keyOf(known) === keyOf(found.owner)) ? found.owner : null,
        );
      }
    }
  }

  #fromTables(steps: OwnedStep[]): StackOwner | undefined {
    const found = narrow(steps);
    if (!found) return undefined;
    const { owners, isListed, depth } = found;
    const mentioned = owners.filter(({ name }) => this.mentions.has(name));
    const ran = owners.filter((owner) => this.#ran.has(keyOf(owner)));
    const known = [...new Set([...mentioned, ...ran])];
    if (known.length === 1) return { owner: known[0], depth };
    if (!isListed || known.length > MOST_JOINT_OWNERS) return undefined;
    const names = known.map(({ name }) => name).sort();
    if (known.length > 1) return { owner: { kind: known[0].kind, name: names.join(' or ') }, depth };
    // Variants such as `scale` and `scale2ref` share their code, so the name that all of them begin with is taken.
    const stem = owners.find(({ name }) => owners.every((each) => each.name.startsWith(name)));
    return stem && { owner: stem, depth };
  }

  of({ steps, threads, isCut }: SeenStack): StackOwner | undefined {
    const found = this.#fromTables(steps);
    const isOfScript = steps.some((step) => step.function.language !== 'native');
    const showsWholeWay = !isCut && [...threads].some((thread) => this.#callers.has(thread));
    if (found || isOfScript || showsWholeWay) return found;
    const code = steps.filter(isLibraryCode).map((step) => step.function);
    const owners = [...code, code.at(-1)?.module ?? ''].flatMap((place) => this.#seenUnder.get(place) ?? []);
    return new Set(owners.map(keyOf)).size === 1
      ? { owner: owners[0], depth: steps.findIndex(isLibraryCode) }
      : undefined;
  }
}
