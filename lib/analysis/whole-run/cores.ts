// How many cores a program had, and how much of them it used.
import { sumBy } from '../../base/collections.js';
import type { Recording } from '../../recording/model.js';
import { FULL_CORES } from '../findings/thresholds.js';

export const coresOf = ({ processes, threads }: Recording): number =>
  Math.min(processes[0].cores, threads[0].limits?.quotaCores ?? Infinity);

/** A child's time is not known by the moment, so all of it counts. */
export function usedNs({ threads, children }: Recording, run: number, [startNs, endNs]: [number, number]): number {
  const own = threads.filter((thread) => thread.run === run && thread.pass === 0 && !thread.inChild);
  const unrecorded = children.filter((child) => child.run === run && !own.some(({ pid }) => pid === child.pid));
  return (
    sumBy(own, (thread) => thread.usedDuring?.(startNs, endNs) ?? 0) + sumBy(unrecorded, ({ cpuNs }) => cpuNs ?? 0)
  );
}

/** Whether the program itself kept its cores busy during a stretch of a run. */
export function wereCoresFull(recording: Recording, run: number, [startNs, endNs]: [number, number]): boolean {
  return (
    endNs > startNs && usedNs(recording, run, [startNs, endNs]) >= FULL_CORES * coresOf(recording) * (endNs - startNs)
  );
}
