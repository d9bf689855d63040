// Patches a thenable that is no native promise. Some start their work at every `then`, so we may not call it ourselves.
import { finishWithBluebird } from './bluebird.js';
import type { Finish } from './finish.js';

// The calls that end when each thenable is next awaited. The program may hand us the same thenable many times.
const finishersOf = new WeakMap<object, Finish[]>();

/** Stands in for `then` until the program's next call of it, and joins that call. False if the thenable is frozen. */
export function finishWhenAwaited(thenable: PromiseLike<unknown>, finish: Finish): boolean {
  if (finishWithBluebird(thenable, finish) || finishersOf.get(thenable)?.push(finish)) return true;
  const own = Reflect.getOwnPropertyDescriptor(thenable, 'then');
  const then = Reflect.get(thenable, 'then') as (...args: unknown[]) => unknown;
  const waiting = [finish];

  function restore(): void {
    if (finishersOf.get(thenable) === waiting) finishersOf.delete(thenable);
    if (Reflect.getOwnPropertyDescriptor(thenable, 'then')?.value !== value) return;
    if (own) Reflect.defineProperty(thenable, 'then', own);
    else Reflect.deleteProperty(thenable, 'then');
  }
  function value(this: unknown, onValue?: unknown, onError?: unknown, ...rest: unknown[]): unknown {
    const finishers = waiting.splice(0);
    restore();
    const finishOnce: Finish = (hasFailed) => {
      for (const each of finishers.splice(0)) each(hasFailed);
    };
    const passValue = (result: unknown): unknown => {
      finishOnce(false);
      return typeof onValue === 'function' ? Reflect.apply(onValue, undefined, [result]) : result;
    };
    const passError = (error: unknown): unknown => {
      finishOnce(true);
      if (typeof onError !== 'function') throw error;
      return Reflect.apply(onError, undefined, [error]);
    };
    return then.call(this, passValue, passError, ...rest);
  }
  if (!Reflect.defineProperty(thenable, 'then', { value, writable: true, configurable: true })) return false;
  finishersOf.set(thenable, waiting);
  return true;
}
