// The container of a capture file, read through one small buffer. docs/file-format.md defines it.
import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { crc32 } from 'node:zlib';
import { FramescopeError, messageOf } from '../base/errors.js';
import { BLOCK_HEADER_BYTES as HEADER_BYTES, FIRST_BLOCK, FORMAT_VERSION, MAGIC } from '../protocol/format.js';
import { Cursor } from './cursor.js';

const READ_BYTES = 1 << 18;
export const WRONG_CHECKSUM = "a block's checksum is wrong";

/** From a block's first byte to the byte after the last one. */
export interface ByteRange {
  from: number;
  to: number;
}

/** Where a capture's blocks lie. */
export interface Source {
  path: string;
  /** How much of it counts. By default, all. */
  size?: number;
  /** Of a file that is held open, because its capture may delete it. */
  fd?: number;
  /** In place of the file's. */
  bytes?: Buffer;
}

/** Gets the cursor at a block's payload, valid only during the call. Returning true ends the walk. */
export type BlockVisitor = (type: number, payload: Cursor, offset: number, endOffset: number) => unknown;

export function damaged(path: string, offset: number, cause: unknown): FramescopeError {
  return new FramescopeError(
    'recording-damaged',
    `${path} is damaged at byte ${offset}: ${messageOf(cause)}. Copy it again, or cut a copy off at that byte (head -c ${offset}) to read what comes before.`,
    cause instanceof Error ? { cause } : undefined,
  );
}

export class BlockFile {
  readonly path: string;
  readonly size: number;
  readonly #store: number | Buffer;
  readonly #cursor = new Cursor();
  #memory = new ArrayBuffer(0);
  // The part of the file that the cursor's buffer holds.
  #from = 0;
  #to = 0;

  private constructor({ path, size }: Source, store: number | Buffer) {
    this.path = path;
    this.#store = store;
    this.size = size ?? (typeof store === 'number' ? fstatSync(store).size : store.length);
  }

  /** Opens the file for the time of `use`, so that a folder of thousands needs one descriptor. */
  static use<T>(source: Source, use: (file: BlockFile) => T): T {
    const held = source.bytes ?? source.fd;
    if (held !== undefined) return use(new BlockFile(source, held));
    const fd = openSync(source.path, 'r');
    try {
      return use(new BlockFile(source, fd));
    } finally {
      closeSync(fd);
    }
  }

  /** Brings these bytes into the buffer, and more up to `aheadTo`. Returns their place, or -1 past the file's end. */
  #load(offset: number, length: number, aheadTo = 0): number {
    if (offset >= this.#from && offset + length <= this.#to) return offset - this.#from;
    if (offset + length > this.size) return -1;
    const wanted = Math.max(length, Math.min(READ_BYTES, Math.min(aheadTo, this.size) - offset));
    if (this.#cursor.bytes.length < wanted) this.#allocate(wanted);
    const [store, { bytes }] = [this.#store, this.#cursor];
    const read =
      typeof store === 'number'
        ? readSync(store, bytes, 0, wanted, offset)
        : store.copy(bytes, 0, offset, offset + wanted);
    [this.#from, this.#to] = [offset, offset + read];
    return offset + length <= this.#to ? 0 : -1;
  }

  #allocate(length: number): void {
    this.#memory = new ArrayBuffer(length);
    this.#cursor.useBuffer(Buffer.from(this.#memory));
  }

  #bytesAt(offset: number, length: number): Buffer {
    const at = this.#load(offset, length);
    return this.#cursor.bytes.subarray(at, at < 0 ? at : at + length);
  }

  /** Throws unless it is a capture file of a version that we read. */
  version(): number {
    const { path, size } = this;
    if (size === 0) throw new FramescopeError('recording-empty', `${path} is empty. Record it again.`);
    const header = this.#bytesAt(0, Math.min(size, FIRST_BLOCK));
    if (!MAGIC.startsWith(header.toString('latin1', 0, MAGIC.length))) {
      throw new FramescopeError(
        'recording-foreign',
        `${path} is not a framescope recording. Give a .fscope file, or the folder that \`framescope record -o\` wrote.`,
      );
    }
    const version = size < FIRST_BLOCK ? FORMAT_VERSION : header.readUInt32LE(MAGIC.length);
    if (version === 0) throw damaged(path, MAGIC.length, 'there is no format version 0');
    if (version <= FORMAT_VERSION) return version;
    throw new FramescopeError(
      'recording-too-new',
      `${path} has format version ${version}, and this framescope reads up to version ${FORMAT_VERSION}. Upgrade framescope.`,
    );
  }

  #isSound(at: number, length: number, checksumAt: number): boolean {
    return crc32(new Uint8Array(this.#memory, at, length)) === this.#cursor.uint32At(checksumAt);
  }

  /** A power cut can leave a file at its full length, with zeros for what was never written. */
  #isZeroFrom(offset: number): boolean {
    for (let from = offset; from < this.size; from += READ_BYTES)
      if (this.#bytesAt(from, Math.min(READ_BYTES, this.size - from)).some((byte) => byte !== 0)) return false;
    return true;
  }

  /**
   * Visits every whole block that starts in the range, and stops quietly where the file is cut off.
   * A range that has been walked before needs no check.
   */
  walk(range: ByteRange, isChecked: boolean, visit: BlockVisitor): void {
    const offset = this.walkUntilDamage(range, isChecked, visit);
    if (offset !== undefined) throw damaged(this.path, offset, WRONG_CHECKSUM);
  }

  /** Returns the offset of the block whose checksum stopped it, if one did. */
  walkUntilDamage({ from, to }: ByteRange, isChecked: boolean, visit: BlockVisitor): number | undefined {
    const cursor = this.#cursor;
    for (let offset = from; offset < to;) {
      let at = this.#load(offset, HEADER_BYTES, to);
      if (at < 0) break;
      const isHeaderSound = !isChecked || this.#isSound(at, HEADER_BYTES - 4, at + HEADER_BYTES - 4);
      const length = isHeaderSound ? cursor.uint32At(at + 4) : 0;
      const endOffset = offset + HEADER_BYTES + length;
      if ((at = this.#load(offset, HEADER_BYTES + length, to)) < 0) break;
      if (!isHeaderSound || (isChecked && !this.#isSound(at + HEADER_BYTES, length, at + 8))) {
        return this.#isZeroFrom(endOffset - 1) ? undefined : offset;
      }
      cursor.position = at + HEADER_BYTES;
      cursor.end = cursor.position + length;
      try {
        if (visit(cursor.uint32At(at), cursor, offset, endOffset) === true) break;
      } catch (error) {
        throw error instanceof FramescopeError ? error : damaged(this.path, offset, error);
      }
      offset = endOffset;
    }
    return undefined;
  }

  /** Where blocks of this type may start, going by their headers alone. It searches from the file's end backwards. */
  *headersFromEnd(type: number): Generator<number> {
    const pattern = Buffer.alloc(4);
    pattern.writeUInt32LE(type);
    for (let to = this.size - HEADER_BYTES + 1; to > FIRST_BLOCK; to -= READ_BYTES) {
      const from = Math.max(FIRST_BLOCK, to - READ_BYTES);
      const bytes = this.#bytesAt(from, to - from + HEADER_BYTES - 1);
      const found: number[] = [];
      for (let at = bytes.indexOf(pattern); at >= 0 && from + at < to; at = bytes.indexOf(pattern, at + 1)) {
        const inBuffer = from + at - this.#from;
        if (this.#isSound(inBuffer, HEADER_BYTES - 4, inBuffer + HEADER_BYTES - 4)) found.unshift(from + at);
      }
      yield* found;
    }
  }
}
