// Writes capture files from made-up records, following docs/file-format.md. A day then takes seconds to make.
import { closeSync, openSync, writeSync } from 'node:fs';
import { crc32 } from 'node:zlib';

const SEGMENT_BYTES = 1 << 20;

/**
 * A key that is no whole number is stored as a double. `counts` has one for each event that is counted.
 * @typedef {{ call: number, key: number, start: number, elapsed: number, counts?: number[], origins?: number[], fields?: number[] }} MadeRecord
 * @typedef {{ id: number, events: { source: string }[], origins: boolean }} MadeSeries
 */

class Bytes {
  buffer = Buffer.alloc(4096);
  length = 0;

  /** @type {(more: number) => void} */
  reserve(more) {
    if (this.length + more > this.buffer.length) this.buffer = Buffer.concat([this.buffer], 2 * (this.length + more));
  }

  /** @type {(value: number) => void} */
  varint(value) {
    this.reserve(10);
    for (; value >= 128; value = Math.floor(value / 128)) this.buffer[this.length++] = 128 | (value & 127);
    this.buffer[this.length++] = value;
  }

  /** @type {(value: number, base?: number) => void} */
  difference(value, base = 0) {
    this.varint(base + (value < 0 ? -2 * value - 1 : 2 * value));
  }

  /** @type {(value: number) => void} */
  double(value) {
    this.reserve(8);
    this.length = this.buffer.writeDoubleLE(value, this.length);
  }

  /** @type {(bytes: Buffer) => void} */
  append(bytes) {
    this.reserve(bytes.length);
    this.length += bytes.copy(this.buffer, this.length);
  }

  /** @returns {Buffer} valid until the next write */
  take() {
    const { length } = this;
    this.length = 0;
    return this.buffer.subarray(0, length);
  }
}

export class CaptureWriter {
  #fd;
  #file = new Bytes();
  #records = new Bytes();
  #payload = new Bytes();
  #offset = 12;
  #segment = { previous: 0, firstNs: Infinity, lastNs: 0, metadata: [] };

  /**
   * @param {string} path
   * @param {1 | 2} version
   * @param {{ originNs?: number, pid?: number, position?: object }} [capture]
   */
  constructor(path, version, { originNs = 1e9, pid = 100, position } = {}) {
    this.version = version;
    this.#fd = openSync(path, 'wx');
    this.#file.append(Buffer.from([...Buffer.from('FSCOPE\r\n'), version, 0, 0, 0]));
    const machine = { cpu: 'none', cores: 1, arch: 'x64', kernel: '0', node: 'v0', startedAt: '2026-01-01T00:00:00Z' };
    this.describe({
      type: 'capture',
      monotonicStartNs: String(originNs),
      process: { pid, command: ['made-up'], ...machine, position },
    });
  }

  /** @type {(type: number, payload: Buffer) => void} */
  block(type, payload) {
    const header = Buffer.allocUnsafe(16);
    header.writeUInt32LE(type, 0);
    header.writeUInt32LE(payload.length, 4);
    header.writeUInt32LE(crc32(payload), 8);
    header.writeUInt32LE(crc32(header.subarray(0, 12)), 12);
    this.#file.append(header);
    this.#file.append(payload);
    this.#offset += header.length + payload.length;
    if (this.#file.length > SEGMENT_BYTES) writeSync(this.#fd, this.#file.take());
  }

  /** @type {(...entries: object[]) => void} */
  describe(...entries) {
    this.#segment.metadata.push(this.#offset);
    this.block(1, Buffer.from(JSON.stringify(entries)));
  }

  /** @type {(type: number, numbers: number[]) => void} */
  varintBlock(type, numbers) {
    for (const number of numbers) this.#payload.varint(number);
    this.block(type, this.#payload.take());
  }

  /** @type {(series: MadeSeries, values: number[], store: (value: number, index: number) => void, blank: number) => void} */
  #perEvent(series, values, store, blank) {
    let index = 0;
    for (const { source } of series.events) {
      if (source !== 'none') store(values[index], index++);
      else if (this.version === 1) this.#records.varint(blank);
    }
  }

  /** @type {(series: MadeSeries, records: MadeRecord[]) => Buffer} */
  #encode(series, records) {
    const out = this.#records;
    const last = { call: -1, key: 0, start: records[0].start, origins: [] };
    for (const { call, key, start, elapsed, counts = [], origins = [], fields = [] } of records) {
      const [isWhole, jump] = [Number.isInteger(key), call - last.call - 1];
      out.varint((isWhole ? 1 : 4) | (jump ? 8 : 0));
      if (jump) out.difference(jump);
      out.difference(start - last.start);
      out.varint(elapsed);
      if (isWhole) out.difference(key - last.key);
      else out.double(key);
      this.#perEvent(series, counts, (count) => out.varint(2 * (count + 2)), 1);
      const storeOrigin = (origin, index) =>
        this.version === 1 ? out.varint(origin) : out.difference(origin - (last.origins[index] ?? 0));
      if (series.origins) this.#perEvent(series, origins, storeOrigin, 0);
      for (const field of fields) {
        if (this.version === 1) out.double(field);
        else out.difference(field, 2);
      }
      [last.call, last.key, last.start, last.origins] = [call, isWhole ? key : last.key, start, origins];
      this.#segment.firstNs = Math.min(this.#segment.firstNs, start);
      this.#segment.lastNs = Math.max(this.#segment.lastNs, start + elapsed);
    }
    return out.take();
  }

  /**
   * What one round of the drain writes. Fields are whole numbers.
   * @param {number} timeNs
   * @param {[MadeSeries, MadeRecord[]][]} parcels
   * @returns {void}
   */
  batch(timeNs, parcels) {
    const payload = this.#payload;
    if (this.version === 2) payload.varint(timeNs);
    for (const [series, records] of parcels.filter(([, { length }]) => length > 0)) {
      const encoded = this.#encode(series, records);
      payload.varint(series.id);
      payload.varint(records.length);
      if (this.version === 1) {
        payload.varint(records[0].start);
      } else {
        payload.difference(records[0].start - timeNs);
        payload.varint(encoded.length);
      }
      payload.append(encoded);
      if (this.version === 1) this.block(2, payload.take());
    }
    if (this.version === 1) return;
    this.block(4, payload.take());
    if (this.#offset - this.#segment.previous < SEGMENT_BYTES) return;
    const offset = this.#offset;
    this.block(5, Buffer.from(JSON.stringify({ offset, ...this.#segment })));
    this.#segment = { previous: offset, firstNs: timeNs, lastNs: timeNs, metadata: [] };
  }

  /** @type {(durationNs?: number) => void} without it, the file is cut off */
  close(durationNs) {
    if (durationNs !== undefined) this.block(3, Buffer.from(JSON.stringify({ durationNs })));
    writeSync(this.#fd, this.#file.take());
    closeSync(this.#fd);
  }
}

/** @type {(id: number, name: string) => object} */
export const threadEntry = (id, name) => ({
  type: 'thread',
  id,
  tid: 100 + id,
  name,
  named: true,
  cpuNs: 0,
  endedUnseen: false,
});

/** @type {(id: number, kind: string, name: string, fields?: string[]) => object} */
export const scopeEntry = (id, kind, name, fields) => ({
  type: 'scope',
  id,
  declaration: { kind, domain: 'm', name, fields },
});

/** @type {(id: number, scope: number, kind: string, more?: object) => MadeSeries} */
export const seriesEntry = (id, scope, kind, more) => ({
  type: 'series',
  id,
  scope,
  device: 0,
  thread: 0,
  kind,
  threads: 'self',
  origins: false,
  passes: 1,
  events: [],
  ...more,
});
