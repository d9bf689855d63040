const ONE_NUMBER = new Float64Array(1);

/**
 * Reads `count` varints into the start of `into`, and returns where they end. Most of a report's time is spent
 * here, so the first four bytes are spelled out: they fit an integer, and each length gets a branch of its own.
 */
export function readVarints(bytes: Uint8Array, position: number, into: Float64Array, count: number): number {
  let at = position;
  for (let index = 0; index < count; index++) {
    let byte = bytes[at++];
    let low = byte & 0x7f;
    if (byte >= 0x80) {
      low |= ((byte = bytes[at++]) & 0x7f) << 7;
      if (byte >= 0x80) {
        low |= ((byte = bytes[at++]) & 0x7f) << 14;
        if (byte >= 0x80) low |= ((byte = bytes[at++]) & 0x7f) << 21;
      }
    }
    into[index] = low;
    for (let scale = 2 ** 28; byte >= 0x80; scale *= 0x80) {
      if (scale > 2 ** 63) throw new RangeError('a number is too long');
      into[index] += ((byte = bytes[at++]) & 0x7f) * scale;
    }
  }
  return at;
}

/** Reads the numbers of a block's payload, which lies in `bytes` up to `end`. */
export class Cursor {
  position = 0;
  end = 0;

  #knownView: DataView | undefined;

  constructor(public bytes: Buffer = Buffer.alloc(0)) {}

  useBuffer(bytes: Buffer): void {
    this.bytes = bytes;
    this.#knownView = undefined;
  }

  /** Made on demand, since each span's links get a cursor that never needs it. */
  get #view(): DataView {
    return (this.#knownView ??= new DataView(this.bytes.buffer, this.bytes.byteOffset, this.bytes.length));
  }

  uint32At(position: number): number {
    return this.#view.getUint32(position, true);
  }

  /** For speed, a number may be read past the end. This notices it afterwards. */
  checkWithin(end: number): void {
    if (this.position > end) throw new RangeError('a block ends within a record');
  }

  get hasMore(): boolean {
    this.checkWithin(this.end);
    return this.position < this.end;
  }

  varint(): number {
    const byte = this.bytes[this.position];
    if (byte < 0x80) {
      this.position++;
      return byte;
    }
    this.position = readVarints(this.bytes, this.position, ONE_NUMBER, 1);
    return ONE_NUMBER[0];
  }

  /** Leaves the cursor where it is. */
  peekVarint(): number {
    readVarints(this.bytes, this.position, ONE_NUMBER, 1);
    return ONE_NUMBER[0];
  }

  difference(): number {
    return unzigzag(this.varint());
  }

  float(): number {
    return this.#view.getFloat32((this.position += 4) - 4, true);
  }

  double(): number {
    return this.#view.getFloat64((this.position += 8) - 8, true);
  }

  int64(isSigned: boolean): bigint {
    const at = (this.position += 8) - 8;
    return isSigned ? this.#view.getBigInt64(at, true) : this.#view.getBigUint64(at, true);
  }

  /** A key as a length and decimal text. One that a number cannot hold stays text. */
  keyText(): number | string {
    const key = this.sizedText();
    return /^-?\d+$/.test(key) && !Number.isSafeInteger(Number(key)) ? key : Number(key);
  }

  /** Passes over bytes with their length in front, and returns where they begin. */
  skipSized(): number {
    const length = this.varint();
    this.position += length;
    this.checkWithin(this.end);
    return this.position - length;
  }

  sizedText(): string {
    return this.bytes.toString('utf8', this.skipSized(), this.position);
  }

  /** The rest of the payload. */
  text(): string {
    return this.bytes.toString('utf8', this.position, this.end);
  }

  json(): unknown {
    return JSON.parse(this.text());
  }
}

export function unzigzag(value: number): number {
  const small = value | 0;
  if (small === value) return (small >> 1) ^ -(small & 1);
  return value % 2 === 0 ? value / 2 : -(value + 1) / 2;
}
