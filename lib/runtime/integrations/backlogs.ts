// Streams that are given more although they have said that they are full.
import type { Readable, Writable } from 'node:stream';
import { getOrAdd } from '../../base/collections.js';
import type { BacklogNote } from '../../protocol/notes.js';
import { observeMethod } from '../instrument/intercept.js';
import { ownCallers } from './callers.js';
import { isHeard, newNoteId, note } from './recording.js';

// A queue is noted when it reaches this size, and again whenever it has grown by this factor.
const NOTED = { leastBytes: 8e6, growth: 1.1 };

const names = new WeakMap<object, string>();
const backlogs = new WeakMap<object, Pick<BacklogNote, 'bytes' | 'ignored'> & Partial<BacklogNote>>();

export function nameStream(stream: object, name: string): void {
  names.set(stream, name);
}

/** A path or an address could be a secret, so a stream goes by what it is. */
function nameOf(stream: object): string {
  const { fd, path, constructor } = stream as { fd?: unknown; path?: unknown; constructor: { name: string } };
  if (fd === 1 || fd === 2) return fd === 1 ? 'stdout' : 'stderr';
  return names.get(stream) ?? (path === undefined ? `a stream of class ${constructor.name}` : "a file's stream");
}

/** A stream of objects counts them and not their bytes, so each is taken to be as large as this one. */
function bytesOfObject(chunk: unknown): number {
  if (ArrayBuffer.isView(chunk)) return chunk.byteLength;
  // A getter, or a proxy's trap, could change the program.
  if (process.getBuiltinModule('node:util').types.isProxy(chunk)) return 0;
  const values = Object.values(Object.getOwnPropertyDescriptors(Object(chunk))).map(({ value }) => value as unknown);
  return values.find((value) => ArrayBuffer.isView(value))?.byteLength ?? 0;
}

function noteIgnored(stream: object, method: BacklogNote['method'], bytes: number): void {
  const backlog = getOrAdd(backlogs, stream, () => ({ bytes: 0, ignored: 0 }));
  backlog.ignored++;
  if (bytes < Math.max(NOTED.leastBytes, NOTED.growth * backlog.bytes)) return;
  backlog.bytes = bytes;
  backlog.caller ??= ownCallers().at(0);
  note({ ...backlog, type: 'backlog', id: (backlog.id ??= newNoteId()), name: nameOf(stream), method });
}

function beforeWrite(stream: Writable, chunk: unknown): void {
  if (stream.writableNeedDrain && isHeard())
    noteIgnored(stream, 'write', stream.writableLength * (stream.writableObjectMode ? bytesOfObject(chunk) : 1));
}

function beforePush(stream: Readable, chunk: unknown): void {
  if (stream.readableLength > stream.readableHighWaterMark && isHeard())
    noteIgnored(stream, 'push', stream.readableLength * (stream.readableObjectMode ? bytesOfObject(chunk) : 1));
}

export function followBacklogs(): void {
  const { Duplex, Readable, Writable } = process.getBuiltinModule('node:stream');
  // Duplex has copies of Writable's methods.
  for (const { prototype } of [Writable, Duplex]) observeMethod(prototype, 'write', 'before', beforeWrite);
  observeMethod(Readable.prototype, 'push', 'before', beforePush);
}
