// The functions that a module calls once rewrite.ts has edited it.
import { getOrAdd } from '../../../base/collections.js';
import type { Method } from '../../instrument/intercept.js';
import { isClass, type Target } from './target.js';

export function moduleHook(targets: Target[]): object {
  // By getter, since the module may assign something else to the relay's name.
  const relays = new WeakMap<() => unknown, Method>();

  function handOver(index: number, value?: unknown, depth = 0): unknown {
    targets[index].tell('loaded');
    return targets[index].applyTo(value, depth);
  }

  /** Returns what the relay is to call. */
  function relay(index: number, front: Method, getter: () => unknown): Method {
    return getOrAdd(relays, getter, () => targets[index].applyBehind(front, getter() as Method));
  }

  /** Pools send a function's source to their workers, so the relay shows the one that was written. */
  function declare(index: number, front: Method, getter: () => unknown, text: () => string): void {
    relay(index, front, getter);
    const behind = Object.getPrototypeOf(front) as Method;
    Reflect.defineProperty(front, 'toString', { value: text, configurable: true, writable: true });
    if (Symbol.toStringTag in behind) front.prototype = behind.prototype as unknown;
  }

  /** Returns what the module is to export. */
  function passOn(index: number, front: Method, getter: () => unknown): unknown {
    const value = getter();
    if (typeof value !== 'function' || isClass(value)) return value;
    relay(index, front, getter);
    front.prototype = value.prototype as unknown;
    return front;
  }

  return { handOver, relay, declare, passOn, apply: Reflect.apply, construct: Reflect.construct };
}
