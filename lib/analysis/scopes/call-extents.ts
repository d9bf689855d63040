// Where and when calls ran: on which threads, and from when until when.
import { getOrAdd } from '../../base/collections.js';
import type { Recording } from '../../recording/model.js';
import type { ScopeData } from '../../recording/scope-data.js';
import type { CallTable } from '../../recording/tables.js';

type Extent = [startNs: number, endNs: number];

export class CallExtents {
  /** For each thread that is in an open call: the latest start of a call that ended. */
  readonly latestStarts: Map<number, number>;
  readonly #byRun = new Map<ScopeData, Map<number, Extent>>();
  readonly #spanThreads = new Map<ScopeData, Set<number>>();

  constructor({ openCalls }: Recording) {
    this.latestStarts = new Map(openCalls.filter(({ holdsThread }) => holdsThread).map(({ thread }) => [thread, -1]));
  }

  add(scope: ScopeData, { run, pass, thread, start, elapsed, isSpan, length }: CallTable): void {
    for (const [own, latestNs] of this.latestStarts)
      this.latestStarts.set(own, Math.max(latestNs, start[thread.lastIndexOf(own)] || -1));
    if (pass > 0) return;
    const extent = getOrAdd(this.byRunOf(scope), run, (): Extent => [start[0], 0]);
    extent[1] = Math.max(extent[1], start[length - 1] + elapsed[length - 1]);
    const threads = this.threadsOf(scope);
    for (let row = 0; isSpan && row < length; row++) if (thread[row] !== thread[row - 1]) threads.add(thread[row]);
  }

  /** From its first call's start to its last one's end. */
  byRunOf(scope: ScopeData): Map<number, Extent> {
    return getOrAdd(this.#byRun, scope, () => new Map<number, Extent>());
  }

  /** The threads that a scope's spans were on. */
  threadsOf(scope: ScopeData): Set<number> {
    return getOrAdd(this.#spanThreads, scope, () => new Set<number>());
  }
}
