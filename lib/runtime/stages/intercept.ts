// Wraps a stream's methods, on that one object.
import type { StageMember } from './stage-member.js';

type Method = (...args: unknown[]) => unknown;

export function intercept(
  stream: object,
  name: string | symbol,
  around: (proceed: Method, args: unknown[]) => unknown,
): void {
  const original: unknown = Reflect.get(stream, name);
  if (typeof original !== 'function') return;
  const value: Method = (...args) => around((...passed) => original.apply(stream, passed), args);
  Object.defineProperty(stream, name, { value, writable: true, configurable: true });
}

/** The method starts work, and `then` runs just before the callback that ends it. */
export function interceptWork(stream: object, name: string, member: StageMember, then: () => void): void {
  intercept(stream, name, (proceed, args) => {
    const callback = args.at(-1) as Method;
    member.turnTo();
    return proceed(...args.slice(0, -1), (...results: unknown[]) => {
      then();
      return callback(...results);
    });
  });
}

export function hasMethod(object: unknown, name: string | symbol): boolean {
  return typeof Reflect.get(Object(object) as object, name) === 'function';
}
