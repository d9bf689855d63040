// Watches a thread itself while a capture runs: its heap, its collector and its event loop.
import { attempt } from '../../base/errors.js';
import { every } from '../addon/clock.js';
import { addon } from '../addon/load.js';
import type { Addon, RuntimeWatch } from '../addon/types.js';
import { links } from '../links/links.js';
import { type Declaration, register } from './declaration.js';
import { passSourceMaps } from './script-names.js';

const DOMAIN = 'framescope';
const PERIOD_MS = 250;

// In the order of native/sources/memory.cc.
const MEMORY_GAUGES: [name: string, info: string, parent?: string][] = [
  ['resident', "The process's resident memory"],
  ['virtual', 'Address space that is reserved, and mostly not in use'],
  ['heap', 'The JavaScript heaps of the threads that import framescope'],
  ['heap-used', 'What objects take of those heaps', 'heap'],
  ['external', 'Memory outside the heaps that JavaScript objects hold'],
  ['buffers', 'ArrayBuffers and Buffers', 'external'],
  ['resident-heap', 'The pages of the JavaScript heaps', 'resident'],
  ['resident-buffers', 'The pages of Buffers and ArrayBuffers', 'resident'],
  ['resident-native', 'The pages that native code has in use', 'resident'],
  ['resident-allocator', 'The pages that are freed, and kept by the allocator', 'resident'],
  ['resident-other', 'Code, stacks, mapped files, and what cannot be told', 'resident'],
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
  native.watchThread(
    declareOwn({ kind: 'pauses', name: 'gc', info: "The garbage collector's pauses", group: 'memory' }) ?? 0,
    declareOwn({ kind: 'stalls', name: 'stall', info: 'Stretches of 50 ms or more without a turn of an event loop' }) ??
      0,
  );
  links?.watch();
  const flush = (): void => {
    attempt(() => passSourceMaps(native));
    native.publishHeap(process.memoryUsage().arrayBuffers);
  };
  const catchUp = (): void => {
    flushRuntime();
    watchRuntime();
  };
  const timers = [every(PERIOD_MS, catchUp, { waitsForWork: true })];
  // These turns show that the main thread's loop is not stuck.
  if (native.currentTid() === process.pid) timers.push(every(PERIOD_MS, () => undefined));
  const onExit = (): void => {
    finishRuntime();
    attempt(() => native.freezeMemory());
  };
  // The program's own code may run when a listener is added.
  attempt(() => process.on('exit', onExit));
  return {
    flush,
    stop() {
      for (const cancel of timers) cancel();
      links?.unwatch();
      native.unwatchThread();
      attempt(() => process.off('exit', onExit));
    },
  };
}

/** Passes on source maps, and the heap's figures, which Node cannot measure without a free file descriptor. */
export function flushRuntime(): void {
  attempt(() => addon?.watch?.flush());
}

/** Passes on all that is known, before a capture or the thread ends. */
export function finishRuntime(): void {
  flushRuntime();
  if (addon?.watch) addon.endStretch();
}

/** Tells the samplers of this thread's code, if any have come or gone. */
export function followCode(): void {
  attempt(() => addon?.followCode());
}

/** Watches this thread while any capture runs. Call it when that may have changed. */
export function watchRuntime(): void {
  followCode();
  if (!addon || addon.isCapturing() === (addon.watch !== undefined)) return;
  addon.watch?.stop();
  addon.watch = addon.watch ? undefined : startWatch(addon);
  flushRuntime();
}
