import type { Finish } from './finish.js';
import { whenSettled } from './settled-hook.js';
import { finishWhenAwaited } from './then-adapter.js';

export function isThenable(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as { then?: unknown } | null | undefined)?.then === 'function';
}

const [GENERATOR, ASYNC_GENERATOR] = [
  function* () {
    yield;
  },
  async function* () {
    yield await Promise.resolve(0);
  },
].map((made) => Object.getPrototypeOf(made.prototype) as object);

/** It reads none of the value's properties, which might be the program's getters. */
export const isGenerator = (value: unknown): boolean =>
  Object.prototype.isPrototypeOf.call(GENERATOR, value as object) ||
  Object.prototype.isPrototypeOf.call(ASYNC_GENERATOR, value as object);

/** A native promise from any realm. An instance of a subclass is not one. */
function isPlainPromise(value: object): boolean {
  const prototype = Object(Object.getPrototypeOf(value)) as object;
  return Object.getOwnPropertyDescriptor(prototype, Symbol.toStringTag)?.value === 'Promise';
}

/** Whether following it needs no patch. */
export function hasNativeThen(pending: PromiseLike<unknown>): boolean {
  return isPlainPromise(pending) || pending.then === Promise.prototype.then;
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

/** What following a native promise may do to it. */
export type Liberty =
  /** The program gets another promise in its place. */
  | 'replace'
  /**
   * The promise gets a handler. That is safe for a library's own promise, whose rejection the library handles anyway.
   */
  | 'handle'
  /** The promise is left alone. That needs a promise hook, which only Node has. */
  | 'none';

/**
 * Calls `finish` when `pending` settles, and returns what the program gets in its place.
 * A frozen thenable cannot be followed, so it finishes at once, after `onFrozen`.
 */
export function follow<T extends PromiseLike<unknown>>(
  pending: T,
  finish: Finish,
  may: Liberty,
  onFrozen?: () => void,
): T {
  const fail = (): void => finish(true);
  if (may === 'none' && process.getBuiltinModule('node:util').types.isPromise(pending)) {
    whenSettled(pending, finish);
  } else if (may === 'replace' && isPlainPromise(pending)) {
    // The program gets a new promise, so that a rejection which nobody handles still surfaces.
    const passedOn = pending.then(
      (value) => (finish(false, value), value),
      (error: unknown) => {
        fail();
        throw error;
      },
    );
    forwardProperties(pending, passedOn);
    return passedOn as T;
  } else if (may === 'handle' || (may === 'replace' && pending.then === Promise.prototype.then)) {
    void pending.then((value) => finish(false, value), fail);
  } else if (!finishWhenAwaited(pending, finish)) {
    onFrozen?.();
    finish(false);
  }
  return pending;
}

/** Calls `fn`, and then `finish` once its work is over: at once, or when its promise settles. */
export function finishAfter<T>(fn: () => T, finish: Finish, onFrozen?: () => void): T {
  let [hasThrown, isPending] = [true, false];
  try {
    const result = fn();
    hasThrown = false;
    if (!isThenable(result)) return result;
    isPending = true;
    return follow(result, finish, 'replace', onFrozen);
  } finally {
    if (!isPending) finish(hasThrown);
  }
}
