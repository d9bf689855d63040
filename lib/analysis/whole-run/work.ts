// The run's CPU time by component. The kernel counts each thread's time, and its samples say what that was for.
import { getOrAdd, groupBy, sumBy } from '../../base/collections.js';
import { programOf } from '../../base/secrets.js';
import { poolOf, type Recording, type ThreadData } from '../../recording/model.js';
import { type Phase, PHASES } from '../../symbols/owners/owner.js';
import { SOLE_COMPONENT_SHARE } from '../findings/thresholds.js';
import type { Component } from '../stacks/components.js';
import { namedEntries, ranOnce, type Samples } from '../stacks/samples.js';
import type { JobKinds } from './job-kinds.js';

export interface Work extends Omit<Component, 'phase'> {
  /** The child's program, if it ran in one. */
  program?: string;
  /** In the mean run. */
  cpuNs: number;
  share: number;
  /** The parts of libvips's time, if most of it can be told. */
  phases?: Partial<Record<Phase, number>>;
}

type Part = Component & Pick<Work, 'program' | 'cpuNs'>;

const POOL_THREAD = 'libuv-worker';
const OTHER: Component = { name: 'other', kind: 'other' };
// Node's threads, the preload's names for them, and its names for threads that it cannot place.
const PLAIN_THREADS =
  /^(node|main|MainThread|V8Worker|DelayedTaskSche|SignalInspector|WorkerThread|worker|libuv-worker|codec|)$/;

const totalOf = (parts: Part[]): number => sumBy(parts, ({ cpuNs }) => cpuNs);
const scaled = (parts: Part[], factor: number): Part[] =>
  parts.map((part) => ({ ...part, cpuNs: factor * part.cpuNs }));

/** Equal components become one, and the largest comes first. */
function merged(parts: Part[]): Part[] {
  const groups = groupBy(parts, ({ name, program, phase }) => JSON.stringify([name, program, phase]));
  return Array.from(groups.values(), (alike) => ({ ...alike[0], cpuNs: totalOf(alike) })).sort(
    (a, b) => b.cpuNs - a.cpuNs,
  );
}

/** What a thread's time is, as far as no sample tells. The preload names a codec's threads like `libx264-enc-3`. */
function componentByName(thread: ThreadData): Component {
  const [name, program] = [poolOf(thread), thread.inChild?.program];
  // A thread that nobody names has the first 15 letters of its program.
  if (program !== undefined)
    return program.startsWith(thread.name) ? { name: program, kind: 'program' } : { name, kind: 'thread' };
  const codec = /^(.+)-(enc|dec)$/.exec(name)?.[1];
  if (codec !== undefined && !thread.named) return { name: codec, kind: 'codec' };
  return thread.named || !(thread.isWatched || thread.tid === thread.pid || PLAIN_THREADS.test(name))
    ? { name, kind: 'thread' }
    : OTHER;
}

/** The one filter or codec that a helper thread works for. What it does between that one's functions is for it too. */
function soleOwnerOf(thread: ThreadData, parts: Part[]): Part | undefined {
  if (thread.isWatched || thread.tid === thread.pid || thread.name === POOL_THREAD) return undefined;
  const owned = parts.filter(({ kind }) => kind === 'filter' || kind === 'codec');
  const isSole = owned.length > 0 && owned[0].cpuNs >= SOLE_COMPONENT_SHARE * totalOf(owned);
  return isSole && 2 * totalOf(owned) >= totalOf(parts) ? owned[0] : undefined;
}

function workOfThread(thread: ThreadData, sampled: Part[], isKernelHidden: boolean): Part[] {
  const { inChild, cpuIsLowerBound } = thread;
  const [program, byName] = [inChild?.program, componentByName(thread)];
  const unknown: Component = program === undefined ? OTHER : { name: program, kind: 'program' };
  const parts = merged(
    sampled.map((part) => ({ ...part, ...((part.kind === 'other' || part.name === program) && unknown), program })),
  );
  const sampledNs = totalOf(parts);
  const cpuNs = Math.max(thread.cpuNs ?? 0, cpuIsLowerBound ? sampledNs : 0);
  const owner = soleOwnerOf(thread, parts) ?? (byName.kind === 'codec' || sampledNs === 0 ? byName : undefined);
  // A child's threads may have taken turns at being sampled, so their samples stand for all that they could have seen.
  const seenNs = inChild
    ? Math.max(sampledNs, cpuNs - (isKernelHidden ? inChild.kernelNs : 0))
    : Math.min(sampledNs, cpuNs);
  const seen = scaled(parts, seenNs / sampledNs).filter(({ kind }) => !owner || kind === 'filter' || kind === 'codec');
  return [...seen, { ...(owner ?? unknown), program, cpuNs: cpuNs - totalOf(seen) }];
}

/** What the children used beyond the threads that were looked at, such as all of a short one's time. */
function restOfChildren({ children, processes }: Recording, run: number, threads: Map<ThreadData, Part[]>): Part[] {
  const seen = groupBy(threads, ([{ inChild }]) => inChild?.child);
  const recorded = new Set(processes.flatMap(({ pid, parentPid }) => [pid, parentPid]));
  return children.flatMap(({ run: own, pid, command, cpuNs }): Part | [] => {
    if (own !== run || recorded.has(pid) || !command || cpuNs === null) return [];
    const parts = (seen.get(pid) ?? []).flatMap(([, each]) => each);
    const programs = new Set(parts.map(({ program }) => program));
    const name = (programs.size === 1 ? parts[0].program : undefined) ?? programOf(command);
    return { name, kind: 'program', program: name, cpuNs: Math.max(0, cpuNs - totalOf(parts)) };
  });
}

function sampledParts({ recording, profiles }: Samples, kinds: JobKinds): Map<ThreadData, Part[]> {
  const byThread = new Map<ThreadData, Part[]>();
  for (const profile of profiles) {
    for (const [{ component = OTHER }, { thread, amount }] of namedEntries([profile], ranOnce)) {
      for (const [kind, share] of kinds.sharesOf(profile, component.kind === 'library' ? component.name : '')) {
        const name = kind === '' ? component.name : `${component.name}, ${kind}`;
        getOrAdd(byThread, recording.threads[thread], () => []).push({ ...component, name, cpuNs: share * amount });
      }
    }
  }
  return byThread;
}

function toWork(parts: Part[]): Work[] {
  const totalNs = totalOf(parts);
  return Array.from(groupBy(parts, ({ name, program }) => JSON.stringify([name, program])).values(), (alike): Work => {
    const [{ name, kind, program }] = alike;
    const phases = PHASES.flatMap((phase) =>
      alike.filter((part) => part.phase === phase).map(({ cpuNs }) => [phase, cpuNs] as const),
    );
    const cpuNs = totalOf(alike);
    return {
      name,
      kind,
      program,
      cpuNs,
      share: cpuNs / totalNs,
      phases: 2 * sumBy(phases, ([, ns]) => ns) > cpuNs ? Object.fromEntries(phases) : undefined,
    };
  }).sort((a, b) => b.cpuNs - a.cpuNs);
}

/** Largest first. It is empty if no CPU time is known. `threads` has each of every run's once. */
export function reportWork(samples: Samples, kinds: JobKinds, threads: ThreadData[]): Work[] {
  const [{ recording }, sampled] = [samples, sampledParts(samples, kinds)];
  const isKernelHidden = recording.sampled.some(({ tables }) => tables.sampler?.isKernelHidden);
  const runs = groupBy(threads, ({ run }) => run);
  const parts = [...runs].flatMap(([run, own]) => {
    const byThread = new Map(
      own.map((thread) => [thread, workOfThread(thread, sampled.get(thread) ?? [], isKernelHidden)]),
    );
    const [inThreads, inChildren] = [[...byThread.values()].flat(), restOfChildren(recording, run, byThread)];
    const countedNs = recording.usage.get(run)?.cpuNs ?? totalOf(inThreads) + totalOf(inChildren);
    // A child that nobody waited for is not in the kernel's count.
    const leftNs = Math.max(0, countedNs - totalOf(inThreads));
    const rest = scaled(inChildren, Math.min(1, leftNs / (totalOf(inChildren) || 1)));
    return [...inThreads, ...rest, { ...OTHER, cpuNs: leftNs - totalOf(rest) }];
  });
  const means = merged(parts).map((part) => ({ ...part, cpuNs: Math.round(part.cpuNs / runs.size) }));
  return toWork(means.filter(({ cpuNs }) => cpuNs > 0));
}
