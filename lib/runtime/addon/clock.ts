// Timers and clocks that a program cannot replace, as its tests do with Node's.
import { requireLazily } from '../../base/package.js';
import { addon } from './load.js';

export type Cancel = () => void;

// Bun and Deno have no libuv.
const loop = process.versions.bun === undefined && process.versions.deno === undefined ? addon : undefined;

/** Calls `callback` once, when the event loop turns. */
export function after(ms: number, callback: () => void, { keepsAlive = false, waitsForWork = false } = {}): Cancel {
  if (loop) {
    const timer = loop.setTimer(callback, Math.ceil(ms), keepsAlive, waitsForWork);
    return () => loop.clearTimer(timer);
  }
  const timer = setTimeout(callback, ms);
  if (!keepsAlive) timer.unref();
  return () => clearTimeout(timer);
}

/**
 * Repeats `callback`, and never keeps the program alive. In a capture, `waitsForWork` pauses it while its thread idles.
 */
export function every(ms: number, callback: () => void, { waitsForWork = false } = {}): Cancel {
  const tick = (): void => {
    cancel = after(ms, tick, { waitsForWork });
    callback();
  };
  let cancel = after(ms, tick);
  return () => cancel();
}

export function today(): Date {
  return addon ? new Date(addon.wallClockMs()) : new Date();
}

type Performance = typeof import('node:perf_hooks').performance;
let ownPerformance: Performance | undefined;
const performanceOfNode = (): Performance =>
  (ownPerformance ??= (requireLazily('node:perf_hooks') as typeof import('node:perf_hooks')).performance);

/** `performance.now()`, from the prototype, because a spy may stand on the object. Bun has it only on the object. */
export function nowMs(): number {
  const performance = performanceOfNode();
  return (Reflect.getPrototypeOf(performance) as Partial<Performance>).now?.call(performance) ?? performance.now();
}

/** Since Node began to set this thread up. */
export const threadAgeMs = (): number => nowMs() - performanceOfNode().nodeTiming.environment;

/** How long this thread's event loop has waited for something to do. */
export function idleMs(): number {
  return performanceOfNode().nodeTiming.idleTime;
}
