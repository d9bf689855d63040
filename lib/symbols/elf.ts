// Reads the symbols of a 64-bit little-endian ELF file. Any part of it may be damaged, which costs names.
import { closeSync, fstatSync, openSync, readSync, statSync } from 'node:fs';
import { partitionPoint } from '../base/collections.js';
import { preferred, SymbolTable, wordAt } from './symbol-table.js';

const MAGIC = '\x7fELF\x02\x01';
const Segment = { load: 1, note: 4, unwindHeader: 0x6474e550 };
const Section = { symbols: 2, note: 7, dynamicSymbols: 11 };
const MOST_TABLE_BYTES = 1 << 29;

interface Part {
  type: number;
  offset: number;
  size: number;
}

export interface ElfSection extends Part {
  /** Where its name lies among the sections' names. */
  nameAt: number;
  flags: number;
  address: number;
  link: number;
}

export interface Bounds {
  start: number;
  /** It lies between two functions that have unwind tables, and `start` is where the first of them ends. */
  isGap: boolean;
}

export class ElfFile {
  readonly buildId: string;
  readonly header: Buffer;
  readonly sections: ElfSection[];
  readonly #segments: (Part & { address: number })[];
  #tables: SymbolTable[] | undefined;
  #unwindHeader: Buffer | undefined;

  private constructor(readonly path: string) {
    const header = (this.header = this.read(0, 64));
    if (header.toString('latin1', 0, MAGIC.length) !== MAGIC) throw new RangeError('it is no ELF file');
    this.#segments = this.#rows(wordAt(header, 32), header.readUInt16LE(56), 56).map((row) => ({
      type: row.readUInt32LE(0),
      offset: wordAt(row, 8),
      address: wordAt(row, 16),
      size: wordAt(row, 32),
    }));
    this.sections = this.#rows(wordAt(header, 40), header.readUInt16LE(60), 64).map((row) => ({
      nameAt: row.readUInt32LE(0),
      type: row.readUInt32LE(4),
      flags: row.readUInt32LE(8),
      address: wordAt(row, 16),
      offset: wordAt(row, 24),
      size: wordAt(row, 32),
      link: row.readUInt32LE(40),
    }));
    const notes = [
      ...this.sections.filter(({ type }) => type === Section.note),
      ...this.#segments.filter(({ type }) => type === Segment.note),
    ];
    this.buildId = notes.slice(0, 16).map(this.#buildIdIn).find(Boolean) ?? '';
  }

  /** Undefined if there is no such ELF file. */
  static open(path: string): ElfFile | undefined {
    try {
      // The path comes from a recording, and opening a pipe would wait for ever.
      return statSync(path).isFile() ? new ElfFile(path) : undefined;
    } catch {
      return undefined;
    }
  }

  /** Empty unless all of it is there. */
  read(offset: number, size: number): Buffer {
    let fd: number | undefined;
    try {
      fd = openSync(this.path, 'r');
      const isThere = offset >= 0 && size <= MOST_TABLE_BYTES && offset + size <= fstatSync(fd).size;
      const bytes = Buffer.allocUnsafeSlow(isThere ? size : 0);
      return bytes.subarray(0, readSync(fd, bytes, 0, bytes.length, isThere ? offset : 0));
    } catch {
      return Buffer.alloc(0);
    } finally {
      if (fd !== undefined) closeSync(fd);
    }
  }

  #rows(offset: number, count: number, rowBytes: number): Buffer[] {
    const table = this.read(offset, count * rowBytes);
    return Array.from({ length: table.length / rowBytes }, (_, row) => table.subarray(row * rowBytes));
  }

  readonly #buildIdIn = ({ offset, size }: Part): string | undefined => {
    const notes = this.read(offset, Math.min(size, 4096));
    for (let at = 0; at + 16 <= notes.length;) {
      const [nameBytes, idBytes, type] = [0, 4, 8].map((field) => notes.readUInt32LE(at + field));
      if (type === 3 && notes.toString('latin1', at + 12, at + 16) === 'GNU\0')
        return notes.toString('hex', at + 16, at + 16 + idBytes);
      at += 12 + 4 * (Math.ceil(nameBytes / 4) + Math.ceil(idBytes / 4));
    }
    return undefined;
  };

  #tableOf(type: number): SymbolTable[] {
    const table = this.sections.find((section) => section.type === type);
    const strings = table && this.sections.at(table.link);
    if (!strings) return [];
    const [rows, names] = [table, strings].map(({ offset, size }) => this.read(offset, size));
    return [new SymbolTable(rows, names, type === Section.dynamicSymbols)];
  }

  /** The mangled name at an address. A symbol without a size counts only if it begins at `from` or later. */
  symbolAt(address: number, from = address): string | undefined {
    this.#tables ??= [Section.symbols, Section.dynamicSymbols].flatMap((type) => this.#tableOf(type));
    const nearest = this.#tables.flatMap((table) => table.lastUpTo(address));
    if (nearest.length === 0) return undefined;
    const { start, size, name } = nearest.reduce(preferred);
    const holdsIt = size > 0 ? address < start + size : start >= from;
    return (holdsIt && name.replace(/@.*/s, '')) || undefined;
  }

  /** perf gives offsets into the file, where the tables have addresses. */
  addressOf(fileOffset: number): number | undefined {
    const segment = this.#segments.find(
      ({ type, offset, size }) => type === Segment.load && fileOffset >= offset && fileOffset < offset + size,
    );
    return segment && fileOffset - segment.offset + segment.address;
  }

  /** From the unwind tables, which a stripped library still has. */
  boundsAt(address: number): Bounds | undefined {
    const segment = this.#segments.find(({ type }) => type === Segment.unwindHeader);
    if (!segment) return undefined;
    const header = (this.#unwindHeader ??= this.read(segment.offset, segment.size));
    // Version 1, and the encodings that every linker uses: the table has 32-bit offsets from the header.
    if (header.length < 12 || header.readUInt32LE(0) !== 0x3b031b01) return undefined;
    const rows = Math.min(header.readUInt32LE(8), (header.length - 12) >> 3);
    const before = partitionPoint(rows, (row) => segment.address + header.readInt32LE(12 + 8 * row) <= address);
    if (before === 0) return undefined;
    const [fromHeader, entry] = [4, 8].map((field) => header.readInt32LE(field + 8 * before));
    const length = this.read(segment.offset + entry + 12, 4);
    if (length.length === 0) return undefined;
    const start = segment.address + fromHeader;
    const end = start + length.readUInt32LE(0);
    return address < end ? { start, isGap: false } : { start: end, isGap: true };
  }
}
