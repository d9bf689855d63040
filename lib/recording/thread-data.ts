// What a recording knows of one thread, and what that thread is called.
import { groupBy } from '../base/collections.js';
import type { Execution } from './tables.js';

export interface Limits {
  quotaCores?: number;
  /** Known once libuv's pool has been full. */
  poolThreads?: number;
}

export interface ThreadData extends Execution {
  pid: number | null;
  tid: number | null;
  name: string;
  /** Whether the program chose the name. */
  named: boolean;
  cpuNs: number | null;
  /** It ended between two looks, the file is cut off, or a window cuts between two looks. So it may have used more. */
  cpuIsLowerBound: boolean;
  /** CLOCK_MONOTONIC where its calls' `start` is 0. */
  originNs?: number;
  /** Whether it runs JavaScript that imports framescope. */
  isWatched?: boolean;
  /** Its CPU time during a slow call, as an estimate. */
  usedDuring?: (startNs: number, endNs: number) => number;
  /** Its CPU time in a stretch of several looks. */
  usedBetween?: (fromNs: number, untilNs: number) => number;
  /** The limits of its process. */
  limits?: Limits;
  /** Present if its process is a native child, or descends from one. `child` is that child's pid. */
  inChild?: { child: number; program: string; kernelNs: number; peakBytes?: number };
}

export const isMainThread = ({ tid, pid, inChild }: ThreadData): boolean => tid === pid && !inChild;
export const runsScript = (thread: ThreadData): boolean => thread.isWatched === true || isMainThread(thread);

/** What stands for a thread in a table: the name that the program gave it, or else its id. */
export function threadLabel(thread: ThreadData): string {
  return thread.named ? thread.name : String(thread.tid ?? thread.name);
}

/** What people would call it. Node leaves most of its threads the name of the program, as it does the main one. */
export function threadTitle({ name, named, tid, pid, isWatched, inChild }: ThreadData): string {
  if (named || pid === null || inChild) return name;
  return tid === pid ? 'main thread' : isWatched ? 'worker thread' : name;
}

/** A pool's threads are numbered, and count as one. A name such as `libx264`, which has no siblings, keeps its number. */
export function poolNamer(names: string[]): (name: string) => string {
  const stemOf = (name: string): string => name.replace(/(?<=\D)[-_ #:]?\d+$/, '');
  const siblings = groupBy(new Set(names), stemOf);
  return (name) => ((siblings.get(stemOf(name))?.length ?? 0) > 1 ? stemOf(name) : name);
}
