import { checkFunction, checkInteger, checkName, checkOptions, shown } from '../../base/checks.js';
import { emitWarning } from '../../base/warnings.js';
import { after, type Cancel, every, nowMs } from '../addon/clock.js';
import { addon } from '../addon/load.js';
import type { Addon } from '../addon/types.js';
import { toOsName } from './os-name.js';
import { finishAfter } from './settle.js';

export interface ThreadNameOptions {
  /** Appended to the name, and never cut off. */
  index?: number;
  /** Left out of the OS name, to make room for what tells threads apart. */
  stripPrefix?: string;
}

const MAX_INDEX = 999_999_999;

const VISIT_US = 5000;
const QUICK_ROUNDS = 4;
const POOL_PAUSE_MS = 50;
const POOL_TIMEOUT_MS = 2000;
const NEW_THREAD_POLL_MS = 20;

function assign(native: Addon, tid: number, name: string, { index, stripPrefix }: ThreadNameOptions): string {
  const full = `${name}${index ?? ''}`;
  const os = toOsName(name, index, stripPrefix);
  if (!native.nameThread(tid, full, os)) return os;
  const rival = native.namedThreads().find((other) => other.os === os && other.full !== full);
  if (rival) {
    emitWarning(
      'thread-name-collision',
      `The thread names ${shown(rival.full)} and ${shown(full)} collide: Linux keeps 15 bytes, so both are ${shown(os)} in ps and perf. Shorten them, or use stripPrefix.`,
    );
  }
  return os;
}

/** Names the calling thread for the OS, NVTX and recordings. Returns the OS name. */
export function nameThread(name: string, options: ThreadNameOptions = {}): string {
  checkName(name, "A thread's name");
  checkOptions(options, ['index', 'stripPrefix'], 'nameThread()');
  const { index, stripPrefix = '' } = options;
  if (index !== undefined) checkInteger(index, 0, MAX_INDEX, 'index');
  if (stripPrefix !== '') checkName(stripPrefix, 'stripPrefix');
  return addon ? assign(addon, addon.currentTid(), name, options) : toOsName(name, index, stripPrefix);
}

/** Names libuv's threads `prefix0` to `prefixN`. Returns their OS names. */
export async function nameThreadPool(prefix: string): Promise<string[]> {
  checkName(prefix, 'The prefix');
  if (!addon) return [];
  const native = addon;
  const size = native.poolSize();
  const tids = new Set<number>();
  const deadline = nowMs() + POOL_TIMEOUT_MS;
  // A visit holds up the free threads, so visits get rarer while a long job keeps one thread busy.
  for (let round = 0; tids.size < size && nowMs() < deadline; round++) {
    if (round >= QUICK_ROUNDS) await new Promise<void>((resume) => after(POOL_PAUSE_MS, resume, { keepsAlive: true }));
    for (const tid of await Promise.all(native.visitPool(size, VISIT_US))) tids.add(tid);
  }
  if (tids.size < size) {
    emitWarning(
      'thread-pool-busy',
      `Only ${tids.size} of libuv's ${size} threads were free to be named. Call nameThreadPool() before long jobs start.`,
    );
  }
  return [...tids].sort((a, b) => a - b).map((tid, index) => assign(native, tid, prefix, { index }));
}

/** Names the threads not in `known`, with the lowest indexes that no living thread has. */
function nameArrivals(native: Addon, prefix: string, known: Set<number>, isOnlyOurs: boolean): void {
  const arrivals = native.listThreads().filter((tid) => !known.has(tid));
  if (arrivals.length === 0) return;
  const named = native.namedThreads();
  const ownName = native.readOsName(native.currentTid());
  // A thread starts with its creator's name, which gives away those that other workers started.
  const foreignNames = new Set(
    named.filter((thread) => thread.chosenByItself && thread.os !== ownName).map((thread) => thread.os),
  );
  let index = 0;
  for (const tid of arrivals) {
    known.add(tid);
    if (named.some((thread) => thread.tid === tid)) continue;
    if (isOnlyOurs && foreignNames.has(native.readOsName(tid))) continue;
    const taken = new Set(native.namedThreads().map((thread) => thread.full));
    while (taken.has(`${prefix}${index}`)) index++;
    assign(native, tid, prefix, { index });
  }
}

/** Names the threads that appear while `fn` runs, such as a codec's. Returns what `fn` does. */
export function nameNewThreads<T>(prefix: string, fn: () => T): T {
  checkName(prefix, 'The prefix');
  checkFunction(fn, 'The last argument of nameNewThreads()');
  if (!addon) return fn();
  const native = addon;
  const known = new Set(native.listThreads());
  // Without /proc every thread would look new later.
  if (known.size === 0) return fn();
  let stopPolling: Cancel | undefined;
  let isOver = false as boolean;
  // Asynchronous work may start its threads from the pool, whose names say nothing of the owner.
  const sweep = (): void => {
    nameArrivals(native, prefix, known, stopPolling === undefined);
  };
  const result = finishAfter(fn, () => {
    isOver = true;
    stopPolling?.();
    sweep();
  });
  if (!isOver) stopPolling = every(NEW_THREAD_POLL_MS, sweep);
  return result;
}
