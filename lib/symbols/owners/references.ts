// What refers to what in a library. Its parts are its functions and its pieces of data, each known by its address.
// A piece of data begins wherever something points, and reaches to the next such place. Code without unwind tables
// is left out: nothing says where its functions begin, and guessing that gives them their neighbours' owners.
import { partitionPoint } from '../../base/collections.js';
import type { Functions, Image } from './image.js';
import { scannerFor } from './instructions.js';

const BUCKETS = 1 << 18;
const FIELDS = 3;
const WORD = 8;
const CHUNK_BYTES = 1 << 20;
// A function with more roots, or with more ways to it, is common code.
const MOST = { roots: 64, parts: 2000 };

const bucketOf = (target: number): number => (target >> 3) & (BUCKETS - 1);

export class References {
  // Millions of rows of: the target, the part that refers to it, and the row before it in its bucket.
  #rows = new Int32Array(FIELDS << 16);
  #used = FIELDS;
  readonly #lastRows = new Int32Array(BUCKETS);
  readonly #starts: Float64Array;
  readonly #entrances: Set<number>;

  /** `sizes` has upper bounds for the sizes of some pieces of data, by their addresses. */
  constructor(
    readonly image: Image,
    sizes = new Map<number, number>(),
  ) {
    const functions = image.functions();
    [this.#starts, this.#entrances] = [functions[0], new Set(image.entrances())];
    this.#scanCode(functions);
    this.#addPointers(sizes);
  }

  #add(target: number, referrer: number): void {
    if (this.#used === this.#rows.length) {
      const grown = new Int32Array(2 * this.#used);
      grown.set(this.#rows);
      this.#rows = grown;
    }
    const [rows, row, bucket] = [this.#rows, this.#used, bucketOf(target)];
    rows[row] = target;
    rows[row + 1] = referrer;
    rows[row + 2] = this.#lastRows[bucket];
    this.#lastRows[bucket] = row;
    this.#used += FIELDS;
  }

  #scanCode([starts, ends]: Functions): void {
    const { image } = this;
    const [scan, [first, last]] = [scannerFor(image), image.extentOf([...image.code, ...image.data])];
    let [start, end] = [0, 0];
    const found = (target: number): void => {
      if (target >= first && target < last && (target < start || target >= end)) this.#add(target, start);
    };
    for (const { address: from, size, offset } of image.code) {
      let [address, code]: [number, Buffer] = [0, Buffer.alloc(0)];
      for (
        let index = partitionPoint(starts.length, (each) => starts[each] < from);
        starts[index] < from + size;
        index++
      ) {
        start = starts[index];
        // Damaged tables may give every function the whole library.
        end = Math.min(ends[index], starts.at(index + 1) ?? Infinity);
        if (end > address + code.length) {
          const bytes = Math.max(end - start, Math.min(CHUNK_BYTES, from + size - start));
          [address, code] = [start, image.file.read(offset + start - from, bytes)];
          if (code.length < bytes) throw new RangeError('its code is cut off');
        }
        scan(code, address, start - address, end - address, found);
      }
    }
  }

  #addPointers(sizes: Map<number, number>): void {
    const { slots, targets, data } = this.image;
    const [first, last] = [slots[0], slots[slots.length - 1]];
    const found = [...data.map(({ address }) => address), ...this.#entrances];
    for (const target of targets) if (target >= first && target <= last) found.push(target);
    const insides = new Set<number>();
    for (const [start, size] of sizes) {
      found.push(start + size);
      for (let field = start + WORD; field < start + size; field += WORD) insides.add(field);
    }
    for (let row = FIELDS; row < this.#used; row += FIELDS) {
      const target = this.#rows[row];
      if (target >= first && target <= last && target % WORD === 0 && !insides.has(target)) found.push(target);
    }
    const pieces = Float64Array.from(found).sort();
    for (let [index, piece] = [0, 0]; index < slots.length; index++) {
      while (pieces[piece + 1] <= slots[index]) piece++;
      this.#add(targets[index], pieces[piece]);
    }
  }

  isFunction(address: number): boolean {
    return this.#starts[partitionPoint(this.#starts.length, (index) => this.#starts[index] < address)] === address;
  }

  referrersOf(target: number): number[] {
    const referrers: number[] = [];
    for (let row = this.#lastRows[bucketOf(target)]; row !== 0; row = this.#rows[row + 2])
      if (this.#rows[row] === target) referrers.push(this.#rows[row + 1]);
    return referrers;
  }

  /** Follows the references to `start` backwards, as far as `roots`. Undefined if a way leaves the library, or it is common code. */
  rootsOf<Root>(
    start: number,
    roots: Map<number, Root>,
    mayPass: (part: number) => boolean = () => true,
  ): Root[] | undefined {
    const [found, parts] = [new Set<Root>(), new Set([start])];
    for (const part of parts) {
      const root = roots.get(part);
      if (root !== undefined) found.add(root);
      else if (this.#entrances.has(part)) return undefined;
      else {
        const referrers = this.referrersOf(part);
        // A function that nothing refers to is dead. Data may be reached in a way that we do not see.
        if (referrers.length === 0 && !this.isFunction(part)) return undefined;
        for (const referrer of referrers) if (mayPass(referrer)) parts.add(referrer);
      }
      if (found.size > MOST.roots || parts.size > MOST.parts) return undefined;
    }
    return [...found];
  }
}
