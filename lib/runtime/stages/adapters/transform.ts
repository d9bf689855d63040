// A Transform. Beside its writes, patches `_transform`, `_flush`, `push`, and a `_final` of its own.
import type { Writable } from 'node:stream';
import type { FollowedStream } from '../followed-stream.js';
import { followWrites } from './writable.js';

/** Transform's usual `_final` must stay as it is. Node knows it by identity, and would flush a second time. */
function hasOwnFinal(stream: object): boolean {
  let usual: unknown;
  for (let owner: object | null = stream; owner; owner = Reflect.getPrototypeOf(owner))
    if (Object.hasOwn(owner, '_final')) usual = Reflect.get(owner, '_final');
  return Reflect.get(stream, '_final') !== usual;
}

export function followTransform(followed: FollowedStream<Writable>): void {
  const { stream, member } = followed;
  followWrites(followed);
  // A transform holds a write's callback back until its output has room.
  followed.wrapWork('_transform', () => member.turnTo('output'));

  // A transform with its own `_final`, as zlib has, flushes only after that. Either side may end first.
  const ended = { input: false, output: false };
  for (const name of hasOwnFinal(stream) ? ['_final', '_flush'] : ['_flush']) {
    followed.wrap(name, (proceed, args) => {
      ended.input = true;
      member.turnTo();
      return proceed(...args);
    });
  }
  stream.once('finish', () => ended.output && member.finish());
  followed.wrap('push', (proceed, args) => {
    ended.output ||= args[0] === null;
    if (ended.input && args[0] === null) member.finish();
    if (member.waitingOn) return proceed(...args);
    // A push may run the next stage's work at once.
    member.turnTo('output');
    try {
      return proceed(...args);
    } finally {
      member.turnTo();
    }
  });
}
