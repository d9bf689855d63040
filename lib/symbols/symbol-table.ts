// One of an ELF file's tables of symbols. Node's has 150,000 rows, so only those that are asked for become objects.
import { partitionPoint } from '../base/collections.js';
import { ascendingOrder, gather } from '../base/order.js';

const SymbolType = { none: 0, function: 2 };
const ROW_BYTES = 24;

export const wordAt = (bytes: Buffer, at: number): number =>
  bytes.readUInt32LE(at) + bytes.readUInt32LE(at + 4) * 2 ** 32;

interface ElfSymbol {
  start: number;
  size: number;
  isLocal: boolean;
  name: string;
}

/**
 * Prefers the later symbol. Of a function's several names, an exported one and then the shortest: `free`, not `cfree`.
 */
export function preferred(a: ElfSymbol, b: ElfSymbol): ElfSymbol {
  const lead =
    a.start - b.start ||
    Number(a.size !== 1) - Number(b.size !== 1) ||
    Number(b.isLocal) - Number(a.isLocal) ||
    b.name.length - a.name.length;
  return lead > 0 ? a : b;
}

export class SymbolTable {
  /** Of the rows that are code, by their addresses. */
  readonly #starts: Float64Array;
  readonly #offsets: Uint32Array;

  constructor(
    readonly rows: Buffer,
    readonly names: Buffer,
    readonly isExportsOnly: boolean,
  ) {
    const length = Math.floor(rows.length / ROW_BYTES);
    const [starts, offsets] = [new Float64Array(length), new Uint32Array(length)];
    let count = 0;
    for (let at = 0; at < length * ROW_BYTES; at += ROW_BYTES) {
      const type = rows[at + 4] & 15;
      // An assembler's functions often have no type. Nor have its labels, such as `put.loop` and arm64's `$x`.
      const isCode = type === SymbolType.function || (type === SymbolType.none && !/[.$]/.test(this.#nameOf(at)));
      if (!isCode || (rows[at + 6] | rows[at + 7]) === 0) continue;
      starts[count] = wordAt(rows, at + 8);
      offsets[count++] = at;
    }
    const order = ascendingOrder(starts.subarray(0, count));
    [this.#starts, this.#offsets] = [gather(starts, order), gather(offsets, order)];
  }

  #nameOf(offset: number): string {
    const at = this.rows.readUInt32LE(offset);
    return this.names.toString('utf8', at, Math.max(at, this.names.indexOf(0, at)));
  }

  /** All the symbols that begin last, at this address or before it. */
  lastUpTo(address: number): ElfSymbol[] {
    const end = partitionPoint(this.#starts.length, (index) => this.#starts[index] <= address);
    const start = this.#starts[end - 1];
    const first = partitionPoint(end, (index) => this.#starts[index] < start);
    return Array.from(this.#offsets.subarray(first, end), (at) => ({
      start,
      // Among exported names alone, what follows one without a size may be a hidden function.
      size: Math.max(wordAt(this.rows, at + 16), Number(this.isExportsOnly)),
      isLocal: this.rows[at + 4] >> 4 === 0,
      name: this.#nameOf(at),
    }));
  }
}
