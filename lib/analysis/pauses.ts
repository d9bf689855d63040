// Which calls the garbage collector's pauses hit.
import { getOrAdd, partitionPoint } from '../base/collections.js';
import type { CallTable, Recording } from '../recording/model.js';

interface ThreadPauses {
  starts: number[];
  ends: number[];
  /** The length of all pauses before each, and lastly of all. */
  sums: number[];
  /** Every pause before this time is known. */
  knownUntil: number;
}

export interface GcReport {
  /** Calls during which their own thread's collector paused. */
  calls: number;
  pausedNs: number;
  /** Calls after their thread's event loop last turned, whose pauses Node had not told of. */
  unobserved: number;
}

function pausedBefore({ starts, ends, sums }: ThreadPauses, time: number): number {
  const begun = partitionPoint(starts.length, (index) => starts[index] < time);
  return begun === 0 ? 0 : sums[begun] - Math.max(0, ends[begun - 1] - time);
}

/** Returns a function that gives each of a table's calls its paused time, or NaN where that is unknown. */
export function pauseFinder({ pauses }: Recording): (table: CallTable) => Float64Array {
  const byThread = new Map<number, ThreadPauses>();
  const of = (thread: number): ThreadPauses =>
    getOrAdd(byThread, thread, () => ({ starts: [], ends: [], sums: [0], knownUntil: -Infinity }));
  for (const { start, elapsed, thread, length } of pauses.flatMap(({ tables }) => tables)) {
    for (let row = 0; row < length; row++) {
      const own = of(thread[row]);
      own.sums.push(own.sums[own.starts.length] + elapsed[row]);
      own.starts.push(start[row]);
      own.ends.push((own.knownUntil = start[row] + elapsed[row]));
    }
  }
  for (const { start, thread } of pauses.flatMap(({ marks }) => marks)) {
    start.forEach((time, row) => (of(thread[row]).knownUntil = Math.max(time, of(thread[row]).knownUntil)));
  }
  return ({ start, elapsed, thread }) =>
    start.map((time, row) => {
      const own = byThread.get(thread[row]);
      if (!own) return NaN;
      const paused = pausedBefore(own, time + elapsed[row]) - pausedBefore(own, time);
      return paused > 0 || time + elapsed[row] <= own.knownUntil ? paused : NaN;
    });
}

export function reportPauses(pausedByCall: Float64Array[]): GcReport {
  const report = { calls: 0, pausedNs: 0, unobserved: 0 };
  for (const paused of pausedByCall) {
    for (const ns of paused) {
      if (Number.isNaN(ns)) report.unobserved++;
      else if (ns > 0) [report.calls, report.pausedNs] = [report.calls + 1, report.pausedNs + ns];
    }
  }
  return report;
}
