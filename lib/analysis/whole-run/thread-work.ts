// What each thread's CPU time was for. The kernel counts that time, and the thread's samples or its name explain it.
import { groupBy } from '../../base/collections.js';
import { programOf } from '../../base/secrets.js';
import type { ChildData, Recording } from '../../recording/model.js';
import { poolNamer, type ThreadData } from '../../recording/thread-data.js';
import { SOLE_COMPONENT_SHARE } from '../findings/thresholds.js';
import type { Component } from '../stacks/components.js';
import type { Samples } from '../stacks/samples.js';
import type { JobKinds } from './job-kinds.js';
import { merged, OTHER, type Part, scaled, totalOf } from './parts.js';
import { type SampledPart, sampledWork } from './sampled-work.js';
import { isThread, lengthOf, type Slice } from './slices.js';

const POOL_THREAD = 'libuv-worker';
// Node's threads, the preload's names for them, and its names for threads that it cannot place.
const PLAIN_THREADS =
  /^(node|main|MainThread|V8Worker|DelayedTaskSche|SignalInspector|WorkerThread|worker|libuv-worker|codec|)\d*$/;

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

export class ThreadWork {
  /** What each thread did in the whole run. */
  readonly whole = new Map<ThreadData, Part[]>();
  readonly #sampled: Map<ThreadData, SampledPart[]>;
  readonly #byName = new Map<ThreadData, Component>();
  readonly #isKernelHidden: boolean;

  /** `threads` must list each run's threads once. */
  constructor(samples: Samples, kinds: JobKinds, threads: ThreadData[], slices: Slice[]) {
    const { recording } = samples;
    this.#sampled = sampledWork(samples, kinds, slices);
    this.#isKernelHidden = recording.sampled.some(({ tables }) => tables.sampler?.isKernelHidden);
    for (const own of groupBy(threads, ({ run }) => run).values()) {
      const poolOf = poolNamer(own.map(({ name }) => name));
      for (const thread of own) {
        this.#byName.set(thread, componentByName(thread, poolOf(thread.name), recording));
        this.whole.set(thread, this.#explain(thread, this.#sampled.get(thread)?.map(({ whole }) => whole) ?? []));
      }
    }
  }

  #explain(thread: ThreadData, sampled: Part[]): Part[] {
    return workOfThread(thread, sampled, this.#byName.get(thread) ?? OTHER, this.#isKernelHidden);
  }

  /** The thread's whole work, if all of it had been like that in the slice. Without a sample there, it is as it was. */
  #likeIn(slice: Slice, thread: ThreadData): Part[] {
    const sampled = this.#sampled.get(thread) ?? [];
    const there = sampled.flatMap(({ whole, nsBySlice }) =>
      nsBySlice.has(slice) ? { ...whole, cpuNs: nsBySlice.get(slice) ?? 0 } : [],
    );
    if (!(totalOf(there) > 0)) return this.whole.get(thread) ?? [];
    return this.#explain(thread, scaled(there, totalOf(sampled.map(({ whole }) => whole)) / totalOf(there)));
  }

  /** Splits the CPU time that a thread or a child used in a slice by component. */
  during(slice: Slice, user: ThreadData | ChildData): Part[] {
    const cpuNs = (slice.users.get(user) ?? 0) * lengthOf(slice);
    const own = isThread(user) ? this.#likeIn(slice, user) : [];
    if (totalOf(own) > 0) return scaled(own, cpuNs / totalOf(own));
    const program = !isThread(user) && user.command ? programOf(user.command) : undefined;
    return [{ ...(program === undefined ? OTHER : { name: program, kind: 'program', program }), cpuNs }];
  }
}
