// Learns when a promise settles without handling it. So the program keeps the very promise, its callbacks keep their
// order, and a rejection that it ignores is still reported.
import { getOrAdd } from '../../base/collections.js';
import { addon } from '../addon/load.js';
import type { Finish } from './finish.js';

const RESOLVED = Promise.resolve();

const waiting = new WeakMap<Promise<unknown>, Finish[]>();
let waitingCount = 0;
// The hook slows every promise a little, so it is on only while one of ours is pending.
let stopHook: (() => void) | undefined;

function check(promise: Promise<unknown>): void {
  const state = addon?.stateOf?.(promise);
  const finishers = state === 'pending' ? undefined : waiting.get(promise);
  if (!finishers) return;
  waiting.delete(promise);
  for (const finish of finishers) finish(state === 'rejected');
  if ((waitingCount -= finishers.length) > 0) return;
  stopHook?.();
  stopHook = undefined;
}

/** V8 calls this just before it settles a promise, and also when it makes one follow another. */
function onSettling(promise: Promise<unknown>): void {
  if (waiting.has(promise)) void RESOLVED.then(() => check(promise));
}

export function whenSettled(promise: Promise<unknown>, finish: Finish): void {
  const state = addon?.stateOf?.(promise);
  if (state !== 'pending') {
    finish(state === 'rejected');
    return;
  }
  getOrAdd(waiting, promise, () => []).push(finish);
  waitingCount++;
  stopHook ??= process.getBuiltinModule('node:v8').promiseHooks.onSettled(onSettling) as () => void;
}
