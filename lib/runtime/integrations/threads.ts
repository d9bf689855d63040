// Names the threads that a program has left unnamed. Any name that the program chooses wins.
import { every } from '../addon/clock.js';
import { addon } from '../addon/load.js';
import type { Addon } from '../addon/types.js';
import { toOsName } from '../instrument/os-name.js';
import { isListening } from '../stages/followed-stream.js';

// Later versions of libuv give its threads this name themselves.
const POOL_NAME = 'libuv-worker';
const NODES_WORKER_NAME = 'WorkerThread';
const LOOK_MS = 250;
// A visit holds the pool's free threads for this long at most. Busy ones are met by later, ever rarer visits.
const VISITS = { patienceUs: 300, rarer: 4, lastAsk: 4096 };

const pool = { met: new Set<number>(), asks: 0, nextVisit: 1 };

const isNamed = (tid: number): boolean => addon?.namedThreads().some((named) => named.tid === tid) ?? false;

function label(tid: number, name: string, index?: number): void {
  if (!isNamed(tid)) addon?.labelThread(tid, toOsName(name, index));
}

/**
 * Names libuv's threads. Call it only once the pool is starting anyway: until then the program may still set its size.
 */
export function labelPool(): void {
  if (!addon || ++pool.asks !== pool.nextVisit || pool.met.size >= addon.poolSize()) return;
  if (pool.nextVisit < VISITS.lastAsk) pool.nextVisit *= VISITS.rarer;
  for (const visit of addon.visitPool(addon.poolSize(), VISITS.patienceUs)) {
    void visit.then((tid) => {
      pool.met.add(tid);
      label(tid, POOL_NAME);
    });
  }
}

/** Node 24 gives a worker's `name` to its thread, and from 22.20 on it tells the worker. */
function nameWorker(native: Addon): void {
  const { threadId, threadName } = process.getBuiltinModule('node:worker_threads') as {
    threadId: number;
    threadName?: string;
  };
  const tid = native.currentTid();
  const name = threadName ?? (Number.parseInt(process.versions.node) >= 24 ? native.readOsName(tid) : '');
  if (name === '' || name === NODES_WORKER_NAME) label(tid, `worker${threadId}`);
  else if (!isNamed(tid)) native.nameThread(tid, name, toOsName(name, undefined));
}

export function labelOwnThreads(isMain: boolean): void {
  const native = addon;
  if (!native || !isListening()) return;
  if (isMain) label(native.currentTid(), 'main');
  else nameWorker(native);
  const look = (): void => {
    if (native.hasPool()) labelPool();
    if (pool.met.size >= native.poolSize() || pool.asks > VISITS.lastAsk) stopLooking();
  };
  const stopLooking = every(LOOK_MS, look, { waitsForWork: true });
}

const openings = new Set<{ isAlone: boolean }>();

/** Call it before a codec opens, and its result afterwards. The threads that came meanwhile are the codec's. */
export function labelCodecThreads(name: string): () => void {
  const known = new Set(addon?.listThreads());
  const opening = { isAlone: true };
  openings.add(opening);
  if (openings.size > 1) for (const each of openings) each.isAlone = false;
  return () => {
    openings.delete(opening);
    // Without /proc every thread would look new.
    const arrivals = known.size === 0 ? [] : (addon?.listThreads().filter((tid) => !known.has(tid)) ?? []);
    arrivals.forEach((tid, index) => label(tid, opening.isAlone ? name : 'codec', index));
  };
}
