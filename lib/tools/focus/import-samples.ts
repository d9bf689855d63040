// Puts perf's and nsys's samples into a recording, as the profiles of calls that our own sampler would have written.
import { dirname } from 'node:path';
import type { BareCall } from '../../analysis/paths/call.js';
import type { ChosenCalls } from '../../analysis/stacks/focus.js';
import { getOrAdd, groupBy, partitionPoint } from '../../base/collections.js';
import { ProfileKind } from '../../protocol/format.js';
import type { Recording } from '../../recording/model.js';
import { type ProfileEntry, StackTables } from '../../recording/stack-tables.js';
import type { ThreadData } from '../../recording/thread-data.js';
import { codeFinder, type Place } from './stored-code.js';

/** The name of our own threads, whose samples are left out. */
export const OWN_THREAD = 'framescope';

export interface ToolSample {
  pid: number;
  tid: number;
  /** CLOCK_MONOTONIC. */
  timeNs: number;
  /** From the outside in. */
  stack: Place[];
}

/** Reads a tool's raw data of one run. */
export type SampleReader = (folder: string, run: number) => AsyncIterable<ToolSample> | Iterable<ToolSample>;

type CallFinder = (timeNs: number) => BareCall | undefined;
type OwnerFinder = (tid: number, timeNs: number) => BareCall | undefined;

/** Of the calls that are open at a time, it finds the one that ends last. */
function openCallFinder(calls: BareCall[]): CallFinder {
  const endOf = ({ start, elapsed }: BareCall): number => start + elapsed;
  const sorted = calls.toSorted((a, b) => a.start - b.start);
  let latest = sorted[0];
  const latestSoFar = sorted.map((call) => (latest = endOf(call) > endOf(latest) ? call : latest));
  return (timeNs) => {
    const begun = partitionPoint(sorted.length, (index) => sorted[index].start <= timeNs);
    return begun > 0 && timeNs <= endOf(latestSoFar[begun - 1]) ? latestSoFar[begun - 1] : undefined;
  };
}

/**
 * A sample belongs to its own thread's call. Otherwise any chosen call that is open gets it, since a codec's threads
 * work for that frame. A thread that was itself in another frame does not.
 */
function ownerFinder(threads: ThreadData[], chosen: BareCall[], others: BareCall[]): OwnerFinder {
  const inAny = openCallFinder(chosen);
  const [inOwn, inOther] = [chosen, others].map((calls) => {
    // A span does not have its thread to itself.
    const byTid = groupBy(calls, ({ thread, isSpan }) => (isSpan ? null : threads[thread].tid));
    return new Map([...byTid].map(([tid, own]) => [tid, openCallFinder(own)]));
  });
  return (tid, timeNs) => inOwn.get(tid)?.(timeNs) ?? (inOther.get(tid)?.(timeNs) ? undefined : inAny(timeNs));
}

/** The tool also sees processes that are not recorded, such as a spawned ffmpeg. */
function addThread(threads: ThreadData[], run: number, { pid, tid }: ToolSample): number {
  return threads.push({ run, pass: 0, pid, tid, name: '', named: false, cpuNs: null, cpuIsLowerBound: false }) - 1;
}

/** Adds the samples that fell into chosen calls. The raw data lies beside the capture at `path`. */
export async function importSamples(
  recording: Recording,
  path: string,
  calls: ChosenCalls,
  read: SampleReader,
): Promise<void> {
  const { threads, processes } = recording;
  const [codeAt, tables] = [codeFinder(recording), new StackTables()];
  const othersByRun = groupBy(calls.others, ({ run }) => run);
  for (const [run, chosen] of groupBy(calls.chosen, ({ run }) => run)) {
    const { originNs = NaN } = threads[chosen[0].thread];
    const ownerAt = ownerFinder(threads, chosen, othersByRun.get(run) ?? []);
    const indexOfTid = new Map(threads.flatMap((each, index) => (each.run === run ? [[each.tid, index]] : [])));
    const entriesOf = new Map<BareCall, ProfileEntry[]>();
    for await (const sample of read(dirname(path), run)) {
      const { pid, tid, timeNs, stack: places } = sample;
      const owner = ownerAt(tid, timeNs - originNs);
      if (!owner) continue;
      const thread = getOrAdd(indexOfTid, tid, () => addThread(threads, run, sample));
      const stack = tables.numberOf(places.length > 0 ? places.map((place) => codeAt(place, pid, timeNs)) : [null]);
      getOrAdd(entriesOf, owner, () => []).push({ thread, stack, flags: 0, samples: 1, amount: 1 });
    }
    const profiles = [...entriesOf].map(([call, entries]) => {
      return { kind: ProfileKind.call, scope: call.scope, thread: call.thread, calls: 1, call, entries };
    });
    const { startedAt } = processes[0];
    recording.sampled.push({ path, run, startedAt, library: undefined, tables, profiles, isImported: true });
  }
}
