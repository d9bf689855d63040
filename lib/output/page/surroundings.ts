// The threads, stalls and collections that a page draws around a picked frame.
import { isStall } from '../../analysis/paths/stalls.js';
import { concatenated, getOrAdd } from '../../base/collections.js';
import type { Recording } from '../../recording/model.js';
import { threadLabel, threadTitle } from '../../recording/thread-data.js';
import type { PageThread, Spans, Surroundings } from './data.js';

/** On a page each thread belongs to one run. The recording's threads keep their indexes. */
export class PageThreads {
  readonly list: PageThread[];
  readonly #copies = new Map<string, number>();

  constructor({ threads }: Recording) {
    const firstRun = threads.filter(({ run, pass }) => run === threads[0].run && pass === 0);
    const isOneProcess = firstRun.every(({ pid }) => pid === threads[0].pid);
    this.list = threads.map((thread) => {
      const isPlain = thread.named || thread.tid === null || (thread.tid === thread.pid && isOneProcess);
      const title = `${threadTitle(thread)}${isPlain ? '' : ` ${thread.tid}`}`;
      return { label: threadLabel(thread), title, run: thread.run, pid: thread.pid, tid: thread.tid };
    });
  }

  /** A CSV file's thread spans its runs, so it gets a copy for each. */
  indexOf(thread: number, run: number): number {
    if (this.list[thread].run === run) return thread;
    return getOrAdd(this.#copies, `${thread} ${run}`, () => this.list.push({ ...this.list[thread], run }) - 1);
  }
}

export function surroundingsOf({ stalls, pauses }: Recording, { list }: PageThreads): Surroundings {
  // A later pass is another execution of the same run, with a clock of its own.
  const held = pauses.filter(({ pass }) => pass === 0);
  const stalled = stalls.filter((each) => each.pass === 0 && isStall(each));
  const spans = (of: (key: keyof Spans) => Float64Array): Spans => ({
    thread: of('thread'),
    start: of('start'),
    elapsed: of('elapsed'),
  });
  return {
    threads: list,
    holdups: [
      {
        name: 'stall of the event loop',
        color: 'event-loop',
        ...spans((key) => Float64Array.from(stalled, (stall) => stall[key])),
      },
      { name: 'garbage collection', color: 'gc', ...spans((key) => concatenated(held.map((table) => table[key]))) },
    ],
  };
}
