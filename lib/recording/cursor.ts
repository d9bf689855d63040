/** Reads a block's numbers. Throws a RangeError past the end. */
export class Cursor {
  position = 0;

  constructor(readonly bytes: Buffer) {}

  byte(): number {
    if (this.position >= this.bytes.length) throw new RangeError('a block ends within a record');
    return this.bytes[this.position++];
  }

  varint(): number {
    let byte = this.byte();
    if (byte < 0x80) return byte;
    let value = byte & 0x7f;
    for (let scale = 0x80; scale <= 2 ** 63; scale *= 0x80) {
      byte = this.byte();
      value += (byte & 0x7f) * scale;
      if (byte < 0x80) return value;
    }
    throw new RangeError('a number is too long');
  }

  /** A zigzag varint. */
  difference(): number {
    const half = this.varint() / 2;
    const whole = Math.ceil(half);
    return whole === half ? whole : -whole;
  }

  double(): number {
    return this.bytes.readDoubleLE((this.position += 8) - 8);
  }

  int64(isSigned: boolean): bigint {
    const at = (this.position += 8) - 8;
    return isSigned ? this.bytes.readBigInt64LE(at) : this.bytes.readBigUInt64LE(at);
  }
}
