// Pairs the calls of two tables by their frames' keys.
import { ascendingOrder, gather } from '../../base/order.js';
import type { Recording } from '../../recording/model.js';

export interface Keys {
  frame: Float64Array;
  frameRest?: Float64Array;
  /** Indexes into `threadNames`. */
  thread: Uint32Array;
  threadNames: readonly string[];
}

export const UNMATCHED = -1;

/** A thread that the program did not name gets '', because its default name would not identify it in another run. */
export function threadNamesOf({ threads }: Recording): string[] {
  return threads.map(({ name, named }) => (named ? name : ''));
}

export function keyOrder({ frame, frameRest }: Pick<Keys, 'frame' | 'frameRest'>): Uint32Array {
  if (!frameRest) return ascendingOrder(frame);
  const byRest = ascendingOrder(frameRest);
  return gather(byRest, ascendingOrder(gather(frame, byRest)));
}

function compareKeys(a: Keys, rowA: number, b: Keys, rowB: number): number {
  return a.frame[rowA] - b.frame[rowB] || (a.frameRest?.[rowA] ?? 0) - (b.frameRest?.[rowB] ?? 0);
}

function namesInUse({ thread, threadNames }: Keys): string[] {
  const isUsed = new Uint8Array(threadNames.length);
  for (let row = 0; row < thread.length; row++) isUsed[thread[row]] = 1;
  return [...new Set(threadNames.filter((_, index) => isUsed[index]))].sort();
}

/** Pairs the calls of a key that occurs more than once. */
class RepeatMatcher {
  readonly #isByName: boolean;
  readonly #nameOf: [Uint32Array, Uint32Array];
  readonly #isTaken: Uint8Array;
  // For each thread name, the position in `orderA` at which the search for its next call resumes.
  readonly #cursors: Uint32Array;

  constructor(
    readonly a: Keys,
    readonly orderA: Uint32Array,
    readonly b: Keys,
    readonly orderB: Uint32Array,
    readonly partners: Int32Array,
  ) {
    const names = namesInUse(a);
    const numbers = new Map(names.map((name, index) => [name, index]));
    const numbered = ({ threadNames }: Keys): Uint32Array =>
      Uint32Array.from(threadNames, (name) => numbers.get(name) ?? 0);
    this.#isByName = names.length > 1 && names.join('\0') === namesInUse(b).join('\0');
    this.#nameOf = [numbered(a), numbered(b)];
    this.#isTaken = new Uint8Array(orderA.length);
    this.#cursors = new Uint32Array(names.length);
  }

  match(startA: number, endA: number, startB: number, endB: number): void {
    const { a, b, orderA, orderB, partners } = this;
    const [nameOfA, nameOfB] = this.#nameOf;
    for (let atB = startB; this.#isByName && atB < endB; atB++) {
      const name = nameOfB[b.thread[orderB[atB]]];
      let atA = Math.max(this.#cursors[name], startA);
      while (atA < endA && nameOfA[a.thread[orderA[atA]]] !== name) atA++;
      this.#cursors[name] = Math.min(atA + 1, endA);
      if (atA === endA) continue;
      partners[orderB[atB]] = orderA[atA];
      this.#isTaken[atA] = 1;
    }
    for (let atA = startA, atB = startB; atA < endA && atB < endB;) {
      if (this.#isTaken[atA]) atA++;
      else if (partners[orderB[atB]] !== UNMATCHED) atB++;
      else partners[orderB[atB++]] = orderA[atA++];
    }
  }
}

/**
 * For each row of `b`, its row in `a`, or UNMATCHED. A key that repeats is matched by thread name
 * where both have the same names, and then in order.
 */
export function matchRows(a: Keys, b: Keys): Int32Array {
  const [orderA, orderB] = [keyOrder(a), keyOrder(b)];
  const partners = new Int32Array(orderB.length).fill(UNMATCHED);
  let repeats: RepeatMatcher | undefined;
  for (let atA = 0, atB = 0; atA < orderA.length && atB < orderB.length;) {
    const rowA = orderA[atA];
    const difference = compareKeys(a, rowA, b, orderB[atB]);
    if (difference < 0) {
      atA++;
    } else if (difference > 0) {
      atB++;
    } else {
      const startA = atA++;
      const startB = atB++;
      while (atA < orderA.length && compareKeys(a, rowA, a, orderA[atA]) === 0) atA++;
      while (atB < orderB.length && compareKeys(a, rowA, b, orderB[atB]) === 0) atB++;
      if (atA - startA === 1 && atB - startB === 1) partners[orderB[startB]] = rowA;
      else (repeats ??= new RepeatMatcher(a, orderA, b, orderB, partners)).match(startA, atA, startB, atB);
    }
  }
  return partners;
}

export function countUnmatched(partners: Int32Array): number {
  let count = 0;
  for (let row = 0; row < partners.length; row++) if (partners[row] === UNMATCHED) count++;
  return count;
}

/** Moves each value to its partner's row, in a new column of this length. The other rows are NaN. */
export function scatter(values: Float64Array, partners: Int32Array, length: number): Float64Array {
  const moved = new Float64Array(length).fill(NaN);
  for (let row = 0; row < partners.length; row++) if (partners[row] !== UNMATCHED) moved[partners[row]] = values[row];
  return moved;
}
