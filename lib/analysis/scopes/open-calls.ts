// The calls that had not ended where the recording does.
import type { Labels } from '../../protocol/labels.js';
import type { OpenCallData } from '../../recording/model.js';
import { threadLabel } from '../../recording/thread-data.js';
import type { Samples } from '../stacks/samples.js';
import { type CallFunctions, functionsIn } from '../stacks/stacks-report.js';

const MOST_OPEN_CALLS = 1000;
/** A shorter `openNs` says only that nothing else was recorded after the call began. */
export const TELLING_NS = 1e6;

export interface OpenCall extends CallFunctions {
  scope: string;
  frame: number | string;
  labels: Labels;
  thread: string;
  run: number;
  /** It was open for at least this long. */
  openNs: number;
  /** Whether its process still runs or died in it, or the capture or the thread ended first. */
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
      const { scope, frame, labels, thread, run, openNs, state } = call;
      const functions = functionsIn(samples.ofCall(call));
      return {
        scope: scope.name,
        frame,
        labels,
        thread: threadLabel(threads[thread]),
        run,
        openNs,
        state,
        ...functions,
      };
    });
}
