import type { Stream } from 'node:stream';
import { getOrAdd } from '../../base/collections.js';

const callbacksOf = new WeakMap<Stream, (() => void)[]>();

/** All stages share one listener on a stream, because `pipeline` adds many, and Node warns above ten. */
export function onClose(stream: Stream, callback: () => void): void {
  getOrAdd(callbacksOf, stream, () => {
    const callbacks: (() => void)[] = [];
    stream.once('close', () => {
      callbacksOf.delete(stream);
      for (const each of callbacks) each();
    });
    return callbacks;
  }).push(callback);
}
