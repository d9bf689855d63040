/** Gathers the numbers of a block's payload. */
export class ByteWriter {
  readonly #bytes: number[] = [];

  varint(value: number | bigint): this {
    let rest = BigInt.asUintN(64, BigInt(value));
    for (; rest >= 0x80n; rest >>= 7n) this.#bytes.push(Number(rest & 0x7fn) | 0x80);
    this.#bytes.push(Number(rest));
    return this;
  }

  difference(value: number | bigint): this {
    const signed = BigInt.asIntN(64, BigInt(value));
    return this.varint((signed << 1n) ^ (signed >> 63n));
  }

  raw(bytes: Iterable<number>): this {
    for (const byte of bytes) this.#bytes.push(byte);
    return this;
  }

  /** With their length in front. */
  sized(bytes: Uint8Array): this {
    return this.varint(bytes.length).raw(bytes);
  }

  toBytes(): Buffer {
    return Buffer.from(this.#bytes);
  }
}
