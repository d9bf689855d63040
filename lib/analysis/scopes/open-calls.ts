// The calls that had not ended where the recording does.
import { type OpenCallData, type Recording, threadLabel } from '../../recording/model.js';
import type { CallTable } from '../../recording/tables.js';
import type { Samples } from '../stacks/samples.js';
import { type CallFunctions, functionsIn } from '../stacks/stacks-report.js';

const MOST_OPEN_CALLS = 1000;
/** A shorter `openNs` says only that nothing else was recorded after the call began. */
export const TELLING_NS = 1e6;

export interface OpenCall extends CallFunctions {
  scope: string;
  frame: number | string;
  thread: string;
  run: number;
  /** It was open for at least this long. */
  openNs: number;
  /** Its process still runs, or died in it. Or else the capture or the thread ended first. */
  state: OpenCallData['state'];
}

/** Longest first. */
export function reportOpenCalls(samples: Samples): OpenCall[] {
  const { openCalls, threads } = samples.recording;
  // Thousands of leaked calls must not crowd out the one that a thread is in.
  return openCalls
    .toSorted((a, b) => Number(b.holdsThread) - Number(a.holdsThread) || b.openNs - a.openNs)
    .slice(0, MOST_OPEN_CALLS)
    .sort((a, b) => b.openNs - a.openNs)
    .map((call) => {
      const { scope, frame, thread, run, openNs, state } = call;
      const functions = functionsIn(samples.ofCall(call));
      return { scope: scope.name, frame, thread: threadLabel(threads[thread]), run, openNs, state, ...functions };
    });
}

/** When each thread that has an open call last began one that ended. */
export class LatestStarts {
  readonly byThread: Map<number, number>;

  constructor({ openCalls }: Recording) {
    this.byThread = new Map(openCalls.filter(({ holdsThread }) => holdsThread).map(({ thread }) => [thread, -1]));
  }

  add({ thread, start }: CallTable): void {
    for (const [own, latestNs] of this.byThread)
      this.byThread.set(own, Math.max(latestNs, start[thread.lastIndexOf(own)] || -1));
  }
}
