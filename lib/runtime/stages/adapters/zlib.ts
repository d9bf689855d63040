// zlib pauses in the middle of a chunk when its output is full, by swapping `_read` until that is called.
// Patches `_read` with a setter that sees this.
import type { FollowedStream } from '../followed-stream.js';

export function followZlibPauses(followed: FollowedStream): void {
  const { stream, member } = followed;
  const usualRead: unknown = Reflect.get(Reflect.getPrototypeOf(stream) ?? stream, '_read');
  let read: unknown;
  const get = (): unknown => read;
  const set = (next: unknown): void => {
    read = next;
    member.turnTo(next === usualRead ? undefined : 'output');
  };
  followed.add({
    apply() {
      read = Reflect.get(stream, '_read');
      Reflect.defineProperty(stream, '_read', { configurable: true, get, set });
    },
    remove() {
      if (Reflect.getOwnPropertyDescriptor(stream, '_read')?.get !== get) return;
      Reflect.deleteProperty(stream, '_read');
      if (read !== usualRead) Reflect.set(stream, '_read', read);
    },
  });
}
