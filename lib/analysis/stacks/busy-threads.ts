// Finds the other threads that worked for some calls, from those calls' samples.
import { getOrAdd, groupBy, sumBy } from '../../base/collections.js';
import { poolNamer, type ThreadData, threadTitle } from '../../recording/thread-data.js';
import { BUSY_THREADS_SHARE } from '../findings/thresholds.js';
import { type NamedProfile, namedEntries, ranElsewhere } from './samples.js';

const MOST_NAMES = 3;

/** One thread, or one pool of threads. Its figures are estimated from samples. */
export interface BusyThreads {
  name: string;
  threads: number;
  /** How much of the time each of them ran, on average. */
  share: number;
}

/** Busiest first, or undefined if there are none. `elapsedNs` is the calls' time. */
export function busyThreadsIn(
  profiles: NamedProfile[],
  elapsedNs: number,
  threads: ThreadData[],
): BusyThreads[] | undefined {
  const used = new Map<ThreadData, number[]>();
  for (const [, { thread, amount }] of namedEntries(profiles, ranElsewhere))
    getOrAdd(used, threads[thread], () => []).push(amount);
  const poolOf = poolNamer([...used.keys()].map(threadTitle));
  const busy = [...groupBy(used, ([thread]) => poolOf(threadTitle(thread)))]
    .map(([pool, alike]) => {
      const count = Math.ceil(alike.length / new Set(alike.map(([{ run }]) => run)).size);
      const usedNs = sumBy(
        alike.flatMap(([, amounts]) => amounts),
        (ns) => ns,
      );
      return {
        name: count === 1 ? threadTitle(alike[0][0]) : pool,
        threads: count,
        share: Math.min(1, usedNs / elapsedNs / count),
      };
    })
    .filter((each) => each.threads * each.share >= BUSY_THREADS_SHARE)
    .sort((a, b) => b.threads * b.share - a.threads * a.share);
  return busy.length > 0 ? busy.slice(0, MOST_NAMES) : undefined;
}
