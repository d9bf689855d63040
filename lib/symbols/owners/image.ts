// A library as the loader would lay it out: its pointers, its texts, and where its functions begin and end.
// Whatever does not fit together throws a RangeError.
import { partitionPoint } from '../../base/collections.js';
import { ascendingOrder, gather } from '../../base/order.js';
import type { ElfFile, ElfSection } from '../elf.js';
import { wordAt } from '../symbol-table.js';

const Type = { bits: 1, relocations: 4, exports: 11, initialisers: 14, packedRelocations: 19 };
const Flag = { loaded: 2, code: 4 };
const FIXED_PROGRAM = 2;
const MACHINES = new Map([
  [62, { name: 'x64', relativeRelocation: 8 }],
  [183, { name: 'arm64', relativeRelocation: 1027 }],
] as const);
const WORD = 8;
const ROW_BYTES = 24;
// Addresses are held in 32 bits, and one bit is the sign.
const MOST_ADDRESS = 2 ** 31;

/** In the order of their addresses. */
export type Functions = [starts: Float64Array, ends: Float64Array];

const holds = ({ address, size }: ElfSection, wanted: number): boolean => wanted >= address && wanted < address + size;

/** Two columns, in the order of the first. */
function sortedPairs(first: number[], second: number[]): [Float64Array, Float64Array] {
  const [keys, values] = [first, second].map((column) => Float64Array.from(column));
  const order = ascendingOrder(keys);
  return [gather(keys, order), gather(values, order)];
}

export class Image {
  readonly machine: 'x64' | 'arm64';
  /** It is a program that always lies at the same address, so its code and data hold addresses as they are. */
  readonly isFixed: boolean;
  readonly code: ElfSection[];
  readonly data: ElfSection[];
  /** Each word of its data that points into it, by address, and where that points. */
  readonly slots: Float64Array;
  readonly targets: Float64Array;
  readonly #loaded: ElfSection[];
  readonly #contents = new Map<ElfSection, Buffer>();

  constructor(readonly file: ElfFile) {
    const machine = MACHINES.get(file.header.readUInt16LE(18) as 62);
    this.#loaded = file.sections.filter(({ flags, size }) => flags & Flag.loaded && size > 0);
    if (!machine || this.#loaded.some(({ address, size }) => address + size >= MOST_ADDRESS))
      throw new RangeError('its machine or its size is unknown');
    this.machine = machine.name;
    this.isFixed = file.header.readUInt16LE(16) === FIXED_PROGRAM;
    this.code = this.#loaded.filter(({ flags }) => flags & Flag.code);
    this.data = this.#loaded.filter(
      ({ type, flags }) => !(flags & Flag.code) && (type === Type.bits || type === Type.initialisers),
    );
    const [slots, targets]: number[][] = [[], []];
    const add = (slot: number, target: number): void => void (slots.push(slot), targets.push(target));
    if (this.isFixed) this.#findPlainPointers(add);
    else this.#findRelocated(machine.relativeRelocation, add);
    [this.slots, this.targets] = sortedPairs(slots, targets);
  }

  contentsOf(section: ElfSection): Buffer {
    const bytes = this.#contents.get(section) ?? this.file.read(section.offset, section.size);
    if (bytes.length < section.size) throw new RangeError('a section is cut off');
    this.#contents.set(section, bytes);
    return bytes;
  }

  #ofType(type: number): ElfSection[] {
    return this.#loaded.filter((section) => section.type === type);
  }

  #findPlainPointers(add: (slot: number, target: number) => void): void {
    const [first, end] = this.extentOf([...this.code, ...this.data]);
    for (const section of this.data) {
      const bytes = this.contentsOf(section);
      for (let at = -section.address & (WORD - 1); at + WORD <= bytes.length; at += WORD) {
        const word = wordAt(bytes, at);
        if (word >= first && word < end) add(section.address + at, word);
      }
    }
  }

  #findRelocated(relative: number, add: (slot: number, target: number) => void): void {
    for (const rows of this.#ofType(Type.relocations).map((section) => this.contentsOf(section))) {
      for (let at = 0; at + ROW_BYTES <= rows.length; at += ROW_BYTES) {
        if (rows.readUInt32LE(at + 8) !== relative) continue;
        // Linkers put relative relocations first. A lost one would cut a list short, and give its rest to other owners.
        if (at > 0 && rows.readUInt32LE(at + 8 - ROW_BYTES) !== relative) throw new RangeError('a relocation is lost');
        const [slot, target] = [wordAt(rows, at), wordAt(rows, at + 16)];
        // A linker leaves either nothing in the slot, or the same address.
        if (![0, target].includes(this.#storedAt(slot))) throw new RangeError('a relocation is damaged');
        add(slot, target);
      }
    }
    // An even word is a slot's address. An odd one has a bit for each of the next 63 slots.
    for (const words of this.#ofType(Type.packedRelocations).map((section) => this.contentsOf(section))) {
      for (let [at, next] = [0, 0]; at + WORD <= words.length; at += WORD) {
        const isBitmap = words[at] % 2 === 1;
        if (!isBitmap) next = wordAt(words, at);
        for (let bit = Number(isBitmap); bit < (isBitmap ? 64 : 1); bit++, next += WORD)
          if (!isBitmap || (words[at + (bit >> 3)] >> (bit & 7)) & 1) add(next, this.#storedAt(next));
      }
    }
  }

  #storedAt(slot: number): number {
    // Thread-local data may share its addresses with the section after it.
    const section = this.#loaded.findLast((each) => holds(each, slot));
    if (!section) throw new RangeError('a relocation lies outside the library');
    return wordAt(this.contentsOf(section), slot - section.address);
  }

  /** From the first address of these sections to their end. */
  extentOf(sections: ElfSection[]): [number, number] {
    return [
      Math.min(...sections.map(({ address }) => address)),
      Math.max(...sections.map(({ address, size }) => address + size)),
    ];
  }

  pointerAt(slot: number): number | undefined {
    const index = partitionPoint(this.slots.length, (each) => this.slots[each] < slot);
    return this.slots[index] === slot ? this.targets[index] : undefined;
  }

  /** Up to so many bytes of data. Its texts may lie among 60 MB of other constants, so only these are read. */
  bytesAt(address: number, most: number): Buffer {
    const section = this.data.find((each) => holds(each, address));
    const offset = address - (section?.address ?? 0);
    return section ? this.file.read(section.offset + offset, Math.min(most, section.size - offset)) : Buffer.alloc(0);
  }

  /** The addresses at which outside code can enter the library: its start, its initialisers and its exports. */
  entrances(): number[] {
    const exported = this.#ofType(Type.exports).flatMap((section) => {
      const rows = this.contentsOf(section);
      return Array.from({ length: rows.length / ROW_BYTES }, (_, row) => wordAt(rows, ROW_BYTES * row + 8));
    });
    return [
      wordAt(this.file.header, 24),
      ...this.#ofType(Type.initialisers).map(({ address }) => address),
      ...exported,
    ];
  }

  /** The functions that have unwind tables. They are read from .eh_frame, since a static program has no index. */
  functions(): Functions {
    const names = this.file.sections.at(this.file.header.readUInt16LE(62));
    const text = names ? this.contentsOf(names) : Buffer.alloc(0);
    const section = this.#loaded.find(({ nameAt }) => text.toString('latin1', nameAt, nameAt + 10) === '.eh_frame\0');
    const entries = section ? this.contentsOf(section) : Buffer.alloc(0);
    const [starts, ends]: number[][] = [[], []];
    for (let at = 0; section && at + 16 <= entries.length && entries.readUInt32LE(at) > 0;) {
      // Compilers give a function's start as 32 bits from this place, and then its length.
      const start = section.address + at + 8 + entries.readInt32LE(at + 8);
      const end = start + entries.readUInt32LE(at + 12);
      const isFunction = entries.readUInt32LE(at + 4) !== 0;
      if (isFunction && this.code.some((each) => holds(each, start) && holds(each, end - 1))) {
        starts.push(start);
        ends.push(end);
      }
      at += 4 + entries.readUInt32LE(at);
    }
    return sortedPairs(starts, ends);
  }
}
