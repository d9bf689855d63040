// Chooses the adapter for a stream. Each patches the methods that the stream's implementers override.
import type { OutgoingMessage } from 'node:http';
import type { Duplex, Readable, Stream, Writable } from 'node:stream';
import { invalid, shown } from '../../base/checks.js';
import { addon } from '../addon/load.js';
import { followDuplex } from './adapters/duplex.js';
import { followOutgoingMessage } from './adapters/outgoing-message.js';
import { followSource } from './adapters/source.js';
import { followTransform } from './adapters/transform.js';
import { followWritable } from './adapters/writable.js';
import { followZlibPauses } from './adapters/zlib.js';
import { FollowedStream } from './followed-stream.js';
import { onClose } from './on-close.js';
import { hasMethod } from './patches.js';
import type { StageMember } from './stage-member.js';

/** streamx has these methods too, but holds data back in another way, which would look like work. */
export function isNodeStream(stream: unknown): stream is Readable | Writable {
  return (hasMethod(stream, '_write') || hasMethod(stream, '_read')) && !('_duplexState' in (stream as object));
}

function start<S extends Stream>(
  stream: S,
  member: StageMember,
  ...adapters: ((followed: FollowedStream<S>) => void)[]
): void {
  const followed = new FollowedStream(stream, member);
  for (const adapt of adapters) adapt(followed);
  followed.start();
}

export function followStream(stream: Readable | Writable, member: StageMember): void {
  const has = (name: string): boolean => hasMethod(stream, name);
  const isMessage = has('setHeader') && has('write') && !has('_write');
  if (!isMessage && !isNodeStream(stream)) {
    throw invalid(
      `stream() needs one of Node's own kinds of stream, not ${shown(stream)}. For an iterator or any other stream, use input() and output().`,
    );
  }
  if (!addon) return;
  const isDuplex = has('_write') && has('_read') && !has('_transform');
  if (isDuplex) {
    followDuplex(stream as Duplex, member).start();
    return;
  }
  onClose(stream, member.finish);
  if (isMessage) start(stream as OutgoingMessage, member, followOutgoingMessage);
  else if (!has('_write')) start(stream as Readable, member, followSource);
  else if (!has('_transform')) start(stream as Writable, member, followWritable);
  else if ('bytesWritten' in stream) start(stream as Writable, member, followTransform, followZlibPauses);
  else start(stream as Writable, member, followTransform);
}
