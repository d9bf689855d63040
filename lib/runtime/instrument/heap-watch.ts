// What only JavaScript can see of a thread: its heap, and the collector's pauses.
import type { PerformanceEntry } from 'node:perf_hooks';
import { requireLazily } from '../../base/package.js';
import { ID_TYPES } from '../../protocol/mailbox.js';
import { after, type Cancel, nowMs } from '../addon/clock.js';
import { addon } from '../addon/load.js';
import type { Addon, RuntimeWatch } from '../addon/types.js';
import { type Declaration, register } from './declaration.js';
import { sendNumber, sendTimedCall } from './post.js';

const DOMAIN = 'framescope';
const PERIOD_MS = 250;

// In the order of native/sources/memory.h.
const MEMORY_GAUGES: [name: string, info: string, parent?: string][] = [
  ['resident', "The process's resident memory"],
  ['virtual', 'Address space that is reserved, and mostly not in use'],
  ['heap', 'The JavaScript heaps of the threads that import framescope'],
  ['heap-used', 'What objects take of those heaps', 'heap'],
  ['external', 'Memory outside the heaps that JavaScript objects hold'],
  ['buffers', 'ArrayBuffers and Buffers', 'external'],
];

/** Undefined if the program has used up all scopes. */
export function declareOwn(declaration: Omit<Declaration, 'domain'>): number | undefined {
  try {
    return register({ ...declaration, domain: DOMAIN }).id;
  } catch {
    return undefined;
  }
}

/** The scopes of the built-in gauges, for the addon to sample. */
export function declareMemoryGauges(): number[] {
  const ids = new Map<string, number>();
  for (const [name, info, parent] of MEMORY_GAUGES) {
    const id = declareOwn({
      kind: 'gauge',
      name,
      info,
      units: 'MiB',
      group: 'memory',
      ...(parent && { parent: `${DOMAIN}:${parent}`, parentId: ids.get(parent) }),
    });
    if (id === undefined) return [];
    ids.set(name, id);
  }
  return [...ids.values()];
}

function startWatch(native: Addon): RuntimeWatch {
  const { PerformanceObserver } = requireLazily('node:perf_hooks') as typeof import('node:perf_hooks');
  const address =
    ID_TYPES *
    (declareOwn({ kind: 'pauses', name: 'gc', info: "The garbage collector's pauses", group: 'memory' }) ?? 0);
  const sendPauses = (entries: PerformanceEntry[]): void => {
    for (const { startTime, duration } of entries)
      sendTimedCall(address, 0, undefined, 1e6 * (startTime - nowMs()), Math.round(1e6 * duration));
  };
  const observer = new PerformanceObserver((list) => sendPauses(list.getEntries()));
  const reportsPauses = (Reflect.get(PerformanceObserver, 'supportedEntryTypes') as string[]).includes('gc');
  if (reportsPauses) observer.observe({ entryTypes: ['gc'] });

  const flush = (): void => {
    const { heapTotal, heapUsed, external, arrayBuffers } = process.memoryUsage();
    native.publishHeap(heapTotal, heapUsed, external, arrayBuffers);
    sendPauses(observer.takeRecords());
  };
  // Node tells of pauses only when the event loop turns. A mark says that all before it are known.
  let hasTurned = false;
  const noteTurn = (): void => {
    hasTurned = true;
    if (!flushRuntime()) return;
    if (reportsPauses) sendNumber(address, 0);
    watchRuntime();
  };
  // Node passes pauses on between two timers, so the mark waits for a second one.
  let cancelTurn: Cancel;
  const awaitTurn = (ms: number, keepsAlive = false): void => {
    const turn = (): void => {
      awaitTurn(PERIOD_MS);
      noteTurn();
    };
    cancelTurn = after(ms, () => (cancelTurn = after(1, turn, { keepsAlive })), { keepsAlive });
  };
  // A turn lets overdue unref'd timers fire, so only `framescope record` forces one on a wholly synchronous program.
  awaitTurn(0, native.captureNumber('command') > 0);
  const noteLastTurn = (): void => {
    if (hasTurned) noteTurn();
  };
  process.on('beforeExit', noteLastTurn).on('exit', flushRuntime);
  return {
    flush,
    stop() {
      cancelTurn();
      observer.disconnect();
      process.off('beforeExit', noteLastTurn).off('exit', flushRuntime);
    },
  };
}

/** Passes on what is known so far. False if that failed, as it does without file descriptors. */
export function flushRuntime(): boolean {
  try {
    addon?.watch?.flush();
    return true;
  } catch {
    return false;
  }
}

/** Watches this thread while any capture runs. Call it when that may have changed. Never throws. */
export function watchRuntime(): void {
  if (!addon || addon.isCapturing() === (addon.watch !== undefined)) return;
  try {
    addon.watch?.stop();
    addon.watch = addon.watch ? undefined : startWatch(addon);
    flushRuntime();
  } catch {
    // Another runtime may lack these modules. Its calls then count as not watched.
  }
}
