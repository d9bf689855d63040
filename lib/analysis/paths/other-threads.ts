// What the other threads of its process did while a call slept or awaited.

import { groupBy, sumBy } from '../../base/collections.js';
import { type Recording, type ThreadData, threadTitle } from '../../recording/model.js';
import type { Pauses } from '../scopes/pauses.js';
import { type Call, partOf } from './call.js';

// Threads that ran for less than this share of the wait, all together, are not named.
const LEAST_SHARE = 0.2;
const MOST_NAMES = 3;
// The capture looks at threads ten times a second, which says nothing of a wait shorter than this.
const LEAST_WAIT_NS = 2e6;

/** An estimate. */
export interface BusyThreads {
  name: string;
  threads: number;
  /** How much of the time each of them ran, on average. */
  share: number;
}

export type ThreadStretch = Pick<Call, 'thread' | 'start' | 'elapsed'>;

export const waitedNs = ({ parts }: Pick<Call, 'parts'>): number => partOf(parts, 'sleep') + partOf(parts, 'awaited');

export function describeBusy(all: BusyThreads[]): string {
  return all
    .map(
      ({ name, threads, share }) =>
        `${name}${threads > 1 ? ` × ${threads}` : ''} ran about ${Math.round(100 * share)}%`,
    )
    .join(' and ');
}

export class OtherThreads {
  readonly #byProcess: Map<string, number[]>;

  constructor(
    readonly recording: Recording,
    readonly pauses: Pauses,
  ) {
    this.#byProcess = groupBy(recording.threads.keys(), (thread) => this.#processOf(thread));
  }

  #processOf(thread: number): string {
    const { run, pass, pid } = this.recording.threads[thread];
    return `${run} ${pass} ${pid}`;
  }

  /** The other threads of its process. */
  beside(thread: number): number[] {
    const { threads } = this.recording;
    return (
      this.#byProcess.get(this.#processOf(thread))?.filter((other) => threads[other].tid !== threads[thread].tid) ?? []
    );
  }

  /** The threads that ran during these calls, by name, busiest first. Only calls that mostly waited count. */
  busyDuring(calls: Call[]): BusyThreads[] {
    const waiting = calls.filter((call) => waitedNs(call) >= Math.max(LEAST_WAIT_NS, call.elapsed / 2));
    return this.busyThroughout(waiting);
  }

  busyThroughout(waiting: ThreadStretch[]): BusyThreads[] {
    const usedNs = new Map<ThreadData, number>();
    for (const { thread, start, elapsed } of waiting) {
      for (const other of this.beside(thread).map((index) => this.recording.threads[index]))
        usedNs.set(other, (usedNs.get(other) ?? 0) + (other.usedDuring?.(start, start + elapsed) ?? 0));
    }
    const totalNs = sumBy(waiting, ({ elapsed }) => elapsed);
    return [...groupBy(usedNs, ([thread]) => threadGroupOf(thread))]
      .map(([pool, alike]) => {
        const mostNs = Math.max(...alike.map(([, ns]) => ns));
        // Node's helpers share one name, so those that did next to nothing are not counted among them.
        const active = alike.filter(([, ns]) => ns > mostNs / 10);
        const threads = Math.ceil(active.length / new Set(active.map(([{ run }]) => run)).size);
        const name = threads === 1 && active.length > 0 ? threadTitle(active[0][0]) : pool;
        return { name, threads, share: sumBy(active, ([, ns]) => ns) / totalNs / threads };
      })
      .filter(({ threads, share }) => threads * share >= LEAST_SHARE)
      .sort((a, b) => b.threads * b.share - a.threads * a.share)
      .slice(0, MOST_NAMES);
  }

  /** The other thread whose collector paused longest during a call that waited. */
  longestPauseDuring(call: Call): { thread: number; ns: number } | undefined {
    let longest: { thread: number; ns: number } | undefined;
    for (const thread of waitedNs(call) >= call.elapsed / 2 ? this.beside(call.thread) : []) {
      const ns = this.pauses.ofThread(thread)?.pausedDuring(call.start, call.start + call.elapsed) ?? 0;
      if (ns > (longest?.ns ?? 0)) longest = { thread, ns };
    }
    return longest;
  }
}

/** A pool's threads are numbered, and count as one. */
function threadGroupOf(thread: ThreadData): string {
  return threadTitle(thread).replace(/(?<=\D)[-_ #:]?\d+$/, '');
}
