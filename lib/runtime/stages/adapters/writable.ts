// A Writable, or the writing side of a Duplex. Patches `_write`, `_writev` and `_final`.
import type { Writable } from 'node:stream';
import type { FollowedStream } from '../followed-stream.js';
import { type Buffered, isFull } from './source.js';

/** `onInput` runs whenever the stream is known to have input. */
export function followWrites(followed: FollowedStream<Writable>, onInput?: () => void): void {
  const { stream, member } = followed;
  const awaitInput = (): void => {
    onInput?.();
    member.turnTo('input');
  };
  stream.once('pipe', awaitInput);
  for (const name of ['_write', '_writev']) followed.wrapWork(name, awaitInput);
  followed.guessState = () => {
    if (stream.writableLength === 0 && !stream.writableEnded) member.turnTo('input');
    else member.turnTo(isFull(stream as Buffered) ? 'output' : undefined);
  };
}

export function followWritable(followed: FollowedStream<Writable>): void {
  followWrites(followed);
  followed.stream.once('finish', followed.member.finish);
  followed.wrapWork('_final', followed.member.finish);
}
