export function isThenable(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as { then?: unknown } | null | undefined)?.then === 'function';
}

/** Of any realm, and of no subclass. */
function isPlainPromise(value: object): boolean {
  const prototype = Object(Object.getPrototypeOf(value)) as object;
  return Object.getOwnPropertyDescriptor(prototype, Symbol.toStringTag)?.value === 'Promise';
}

// What waits for each thenable's next `then`. One may be handed to us again and again.
const finishersOf = new WeakMap<object, (() => void)[]>();

/** Some thenables start their work at every `then`, so this joins the program's own call and makes none. */
function finishWhenAwaited(thenable: PromiseLike<unknown>, finish: () => void): boolean {
  if (finishersOf.get(thenable)?.push(finish)) return true;
  const then = Reflect.get(thenable, 'then') as (...args: unknown[]) => unknown;
  const waiting = [finish];
  function value(this: unknown, onValue?: unknown, onError?: unknown, ...rest: unknown[]): unknown {
    const finishers = waiting.splice(0);
    const finishOnce = (): void => {
      for (const each of finishers.splice(0)) each();
    };
    const passValue = (result: unknown): unknown => {
      finishOnce();
      return typeof onValue === 'function' ? Reflect.apply(onValue, undefined, [result]) : result;
    };
    const passError = (error: unknown): unknown => {
      finishOnce();
      if (typeof onError !== 'function') throw error;
      return Reflect.apply(onError, undefined, [error]);
    };
    return then.call(this, passValue, passError, ...rest);
  }
  if (!Reflect.defineProperty(thenable, 'then', { value, writable: true, configurable: true })) return false;
  finishersOf.set(thenable, waiting);
  return true;
}

/** Returns what the program gets in place of `pending`. */
function followed(pending: PromiseLike<unknown>, finish: () => void): unknown {
  if (!isPlainPromise(pending)) {
    if (pending.then !== Promise.prototype.then && finishWhenAwaited(pending, finish)) return pending;
    void Promise.resolve(pending).then(finish, finish);
    return pending;
  }
  // A new one, so that a rejection which nobody handles still surfaces.
  const passedOn = Promise.resolve(pending).finally(finish);
  // Such as the `child` of a promisified execFile. The symbols are async_hooks' own.
  for (const name of Object.getOwnPropertyNames(pending))
    Reflect.defineProperty(passedOn, name, Object.getOwnPropertyDescriptor(pending, name) ?? {});
  return passedOn;
}

/** Calls `fn`, and then `finish` once its work is over: at once, or when its promise settles. */
export function finishAfter<T>(fn: () => T, finish: () => void): T {
  let isPending = false;
  try {
    const result = fn();
    if (!isThenable(result)) return result;
    isPending = true;
    return followed(result, finish) as T;
  } finally {
    if (!isPending) finish();
  }
}
