export function isThenable(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as { then?: unknown } | null | undefined)?.then === 'function';
}

/** A native promise from any realm. An instance of a subclass is not one. */
function isPlainPromise(value: object): boolean {
  const prototype = Object(Object.getPrototypeOf(value)) as object;
  return Object.getOwnPropertyDescriptor(prototype, Symbol.toStringTag)?.value === 'Promise';
}

// The calls that end when each thenable is next awaited. The program may hand us the same thenable many times.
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

/**
 * Lets `to` offer the extra properties of `from`, such as the `child` of a promisified execFile.
 * The properties that `to` already has belong to async_hooks, and are left alone.
 */
function forwardProperties(from: object, to: object): void {
  for (const key of Reflect.ownKeys(from)) {
    if (Object.hasOwn(to, key)) continue;
    Object.defineProperty(to, key, {
      configurable: true,
      enumerable: Object.prototype.propertyIsEnumerable.call(from, key),
      get(): unknown {
        const value: unknown = Reflect.get(from, key);
        return typeof value === 'function' ? value.bind(from) : value;
      },
      set: (value: unknown) => void Reflect.set(from, key, value),
    });
  }
}

/** Returns what the program gets in place of `pending`. */
function followed(pending: PromiseLike<unknown>, finish: () => void): unknown {
  if (isPlainPromise(pending)) {
    // A new one, so that a rejection which nobody handles still surfaces.
    const passedOn = pending.then(
      (value) => (finish(), value),
      (error: unknown) => {
        finish();
        throw error;
      },
    );
    forwardProperties(pending, passedOn);
    return passedOn;
  }
  if (pending.then === Promise.prototype.then) {
    void pending.then(finish, finish);
    return pending;
  }
  if (finishWhenAwaited(pending, finish)) return pending;
  // A frozen thenable cannot get a new `then`, so the program gets an object that inherits from it.
  const then = { value: pending.then.bind(pending), configurable: true };
  return followed(Object.create(pending, { then }) as PromiseLike<unknown>, finish);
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
