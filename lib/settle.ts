export function isThenable(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as { then?: unknown } | null | undefined)?.then === 'function';
}

/**
 * Calls `fn`, and then `finish` once its work is over: at once, or when its promise settles.
 * A promise is passed on as a new one, so that a rejection which nobody handles still surfaces.
 */
export function finishAfter<T>(fn: () => T, finish: () => void): T {
  let isPending = false;
  try {
    const result = fn();
    if (!isThenable(result)) return result;
    isPending = true;
    return Promise.resolve(result).finally(finish) as T;
  } finally {
    if (!isPending) finish();
  }
}
