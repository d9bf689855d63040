// A program's first calls compile its code and fill its caches, so they are slow without any fault.
import { groupBy, sumBy } from '../../base/collections.js';
import { inChunks } from '../../base/chunks.js';
import type { CallTable } from '../../recording/tables.js';
import type { Call } from './call.js';

// Only this many of a thread's first calls are checked for warm-up.
const EARLY_CALLS = 64;

export class WarmUp {
  /** By thread: the earliest end of any of its calls. */
  readonly #firstEnds = new Map<number, { run: number; ns: number }>();
  /** A window or a rolling capture may begin after a thread's first call. */
  readonly #seenFromStart = new Set<number>();

  add({ run, thread, call, start, elapsed, length }: CallTable): void {
    inChunks(length, (from, to) => {
      for (let row = from; row < to; row++) {
        if (call[row] >= EARLY_CALLS) continue;
        if (call[row] === 0) this.#seenFromStart.add(thread[row]);
        const ns = start[row] + elapsed[row];
        if (ns < (this.#firstEnds.get(thread[row])?.ns ?? Infinity)) this.#firstEnds.set(thread[row], { run, ns });
      }
    });
  }

  /**
   * Returns a test for warm-up. It holds for calls that began before any of their run had ended, and for a later
   * thread's first calls if most threads began slowly. It also holds for each next call while that takes under half as
   * long as the one before.
   */
  testGiven(slow: Call[]): (call: Call) => boolean {
    const isEarly = ({ thread, start }: Call): boolean =>
      this.#seenFromStart.has(thread) && start < (this.#firstEnds.get(thread)?.ns ?? 0);
    const slowThreads = new Set(slow.filter(isEarly).map(({ thread }) => thread));
    const byRun = new Map(
      [...groupBy(this.#firstEnds, ([, { run }]) => run)].map(([run, threads]) => [
        run,
        {
          endNs: threads.reduce((least, [, { ns }]) => Math.min(least, ns), Infinity),
          isUsual: 2 * sumBy(threads, ([thread]) => Number(slowThreads.has(thread))) >= threads.length,
        },
      ]),
    );
    const isFirst = (call: Call): boolean => {
      const first = byRun.get(call.run);
      return first !== undefined && isEarly(call) && (first.isUsual || call.start < first.endNs);
    };
    const early = new Map(
      slow.filter(({ index }) => index < EARLY_CALLS).map((call) => [`${call.thread} ${call.index}`, call]),
    );
    const isWarmUp = (call: Call): boolean => {
      const before = early.get(`${call.thread} ${call.index - 1}`);
      return isFirst(call) || (before !== undefined && 2 * call.elapsed < before.elapsed && isWarmUp(before));
    };
    return isWarmUp;
  }
}
