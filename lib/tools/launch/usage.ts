// What a command used, as the kernel counts it.
import type { ChildProcess } from 'node:child_process';
import type { Usage } from '../../protocol/notes.js';
import { addon } from '../../runtime/addon/load.js';

// Our memory grows a little from one fork to the next.
const GROWTH_BYTES = 4 << 20;

export type ChildUsage = Omit<Usage, 'elapsedNs'>;

/** Call it right after the child has started. It resolves once that has ended. */
export function usageOf(child: ChildProcess): Promise<ChildUsage | undefined> {
  const [native, { pid }] = [addon, child];
  if (!native || pid === undefined) return Promise.resolve(undefined);
  native.watchChild(pid);
  return new Promise((resolve) => child.once('exit', () => resolve(native.takeChildUsage(pid))));
}

/**
 * Keeps the peak only if it is the child's own, since a child begins as a copy of us. `idle` is that of an idle child.
 */
export function withOwnPeak({ cpuNs, peakBytes = 0 }: ChildUsage, idle: ChildUsage | undefined): ChildUsage {
  return peakBytes > (idle?.peakBytes ?? Infinity) + GROWTH_BYTES ? { cpuNs, peakBytes } : { cpuNs };
}
