// A Bluebird promise is mostly consumed without its `then`: by `tap`, `finally` or `Bluebird.all`. A handler of ours
// would hide a rejection that the program ignores. So we watch the methods by which this one promise changes state.
import { getOrAdd } from '../../base/collections.js';
import type { Finish } from './finish.js';

const CHANGES = ['_setFulfilled', '_setRejected', '_setCancelled', '_setFollowee'] as const;

type Bluebird = Record<(typeof CHANGES)[number], (...args: unknown[]) => unknown> & {
  isPending(): boolean;
  isRejected(): boolean;
  /** The promise that it follows in the end, or itself. */
  _target(): Bluebird;
};

const finishersOf = new WeakMap<Bluebird, Finish[]>();

/** It reads none of the value's properties, since a proxy may answer to any name. */
function isBluebird(value: object): value is Bluebird {
  const prototype = Object(Object.getPrototypeOf(value)) as object;
  return [...CHANGES, '_target', 'isPending'].every((name) => Object.hasOwn(prototype, name));
}

function watch(promise: Bluebird): Finish[] {
  const finishers: Finish[] = [];
  for (const name of CHANGES) {
    const value = (...args: unknown[]): unknown => {
      for (const each of CHANGES) Reflect.deleteProperty(promise, each);
      finishersOf.delete(promise);
      const result = promise[name](...args);
      for (const finish of finishers) follow(promise, finish);
      return result;
    };
    Reflect.defineProperty(promise, name, { value, configurable: true });
  }
  return finishers;
}

function follow(promise: Bluebird, finish: Finish): void {
  const target = promise._target();
  if (target.isPending()) getOrAdd(finishersOf, target, () => watch(target)).push(finish);
  else finish(target.isRejected());
}

/** False if it is no Bluebird promise. */
export function finishWithBluebird(thenable: object, finish: Finish): boolean {
  if (!isBluebird(thenable)) return false;
  follow(thenable, finish);
  return true;
}
