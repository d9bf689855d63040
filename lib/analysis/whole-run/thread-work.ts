// What each thread's CPU time was for. The kernel counts that time, and the thread's samples or its name explain it.
import { groupBy, sumBy } from '../../base/collections.js';
import { poolNamer, type Recording, type ThreadData } from '../../recording/model.js';
import { SOLE_COMPONENT_SHARE } from '../findings/thresholds.js';
import type { Component } from '../stacks/components.js';

export interface Part extends Component {
  program?: string;
  cpuNs: number;
}

const POOL_THREAD = 'libuv-worker';
export const OTHER: Component = { name: 'other', kind: 'other' };
// Node's threads, the preload's names for them, and its names for threads that it cannot place.
const PLAIN_THREADS =
  /^(node|main|MainThread|V8Worker|DelayedTaskSche|SignalInspector|WorkerThread|worker|libuv-worker|codec|)\d*$/;

export const totalOf = (parts: Part[]): number => sumBy(parts, ({ cpuNs }) => cpuNs);
export const scaled = (parts: Part[], factor: number): Part[] =>
  parts.map((part) => ({ ...part, cpuNs: factor * part.cpuNs }));

/** A codec and a library of the same name count as one component. A format of that name is another. */
export const keyOf = ({ name, kind, program }: Part): string => JSON.stringify([name, kind === 'format', program]);

export const chiefOf = (alike: Part[]): Part => alike.find(({ kind }) => kind === 'codec') ?? alike[0];

/** Equal components become one, and the largest comes first. */
export function merged(parts: Part[]): Part[] {
  const groups = groupBy(parts, (part) => JSON.stringify([keyOf(part), part.phase, part.isHandover]));
  return Array.from(groups.values(), (alike) => ({ ...chiefOf(alike), cpuNs: totalOf(alike) })).sort(
    (a, b) => b.cpuNs - a.cpuNs,
  );
}

/** The component that a thread's name suggests. The preload names a codec's threads like `libx264-enc3`. */
function componentByName(thread: ThreadData, name: string, { codecs }: Recording): Component {
  const program = thread.inChild?.program;
  // A thread that nobody names has the first 15 letters of its program.
  if (program !== undefined)
    return program.startsWith(thread.name) ? { name: program, kind: 'program' } : { name, kind: 'thread' };
  const codec = codecs.find((each) => thread.name.replace(/-(enc|dec)-?\d*$/, '') === each.name);
  if (codec && !thread.named) return { name: codec.name, kind: 'codec' };
  return thread.named || !(thread.isWatched || thread.tid === thread.pid || PLAIN_THREADS.test(name))
    ? { name, kind: 'thread' }
    : OTHER;
}

/** The one filter or codec that a helper thread works for, if any. The rest of the thread's time counts for it too. */
function soleOwnerOf(thread: ThreadData, parts: Part[]): Part | undefined {
  if (thread.isWatched || thread.tid === thread.pid || thread.name === POOL_THREAD) return undefined;
  const owned = parts.filter(({ kind }) => kind === 'filter' || kind === 'codec');
  const isSole = owned.length > 0 && owned[0].cpuNs >= SOLE_COMPONENT_SHARE * totalOf(owned);
  const working = parts.filter(({ isHandover }) => !isHandover);
  return isSole && 2 * totalOf(owned) >= totalOf(working) ? owned[0] : undefined;
}

function workOfThread(thread: ThreadData, sampled: Part[], byName: Component, isKernelHidden: boolean): Part[] {
  const { inChild, cpuIsLowerBound } = thread;
  const program = inChild?.program;
  const unknown: Component = program === undefined ? OTHER : { name: program, kind: 'program' };
  const parts = merged(
    sampled.map((part) => ({ ...part, ...((part.kind === 'other' || part.name === program) && unknown), program })),
  );
  const sampledNs = totalOf(parts);
  const cpuNs = Math.max(thread.cpuNs ?? 0, cpuIsLowerBound ? sampledNs : 0);
  const owner = soleOwnerOf(thread, parts) ?? (byName.kind === 'codec' || sampledNs === 0 ? byName : undefined);
  // A child's threads may have taken turns at being sampled, so their samples are scaled up to their CPU time.
  const seenNs = inChild
    ? Math.max(sampledNs, cpuNs - (isKernelHidden ? inChild.kernelNs : 0))
    : Math.min(sampledNs, cpuNs);
  const seen = scaled(parts, seenNs / sampledNs).filter(({ kind }) => !owner || kind === 'filter' || kind === 'codec');
  return [...seen, { ...(owner ?? unknown), program, cpuNs: cpuNs - totalOf(seen) }];
}

export function workOfThreads(
  threads: ThreadData[],
  sampled: Map<ThreadData, Part[]>,
  recording: Recording,
): Map<ThreadData, Part[]> {
  const poolOf = poolNamer(threads.map(({ name }) => name));
  const isKernelHidden = recording.sampled.some(({ tables }) => tables.sampler?.isKernelHidden);
  return new Map(
    threads.map((thread) => {
      const byName = componentByName(thread, poolOf(thread.name), recording);
      return [thread, workOfThread(thread, sampled.get(thread) ?? [], byName, isKernelHidden)];
    }),
  );
}
