// The run's CPU time by component. It adds up to what the kernel counted, and what nothing explains is `other`.
import { getOrAdd, groupBy, sumBy } from '../../base/collections.js';
import { programOf } from '../../base/secrets.js';
import type { ChildData, Recording, ThreadData } from '../../recording/model.js';
import { type Phase, PHASES } from '../../symbols/owners/owner.js';
import type { Component } from '../stacks/components.js';
import { namedEntries, ranOnce, type Samples } from '../stacks/samples.js';
import type { JobKinds } from './job-kinds.js';
import { isThread, lengthOf, type Slice } from './slices.js';
import { chiefOf, keyOf, merged, OTHER, type Part, scaled, totalOf, workOfThreads } from './thread-work.js';

const LEADING = { most: 4, leastShare: 0.02, leastNs: 500e6 };

export interface Work extends Pick<Component, 'name' | 'kind'> {
  /** The child's program, if it ran in one. */
  program?: string;
  /** In the mean run. */
  cpuNs: number;
  share: number;
  /** The parts of libvips's time, if most of it can be told. */
  phases?: Partial<Record<Phase, number>>;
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
  return Array.from(groupBy(parts, keyOf).values(), (alike): Work => {
    const { name, kind, program } = chiefOf(alike);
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

/** `threads` must list each run's threads once. */
export function workByThread(samples: Samples, kinds: JobKinds, threads: ThreadData[]): Map<ThreadData, Part[]> {
  const sampled = sampledParts(samples, kinds);
  const runs = groupBy(threads, ({ run }) => run).values();
  return new Map([...runs].flatMap((own) => [...workOfThreads(own, sampled, samples.recording)]));
}

/** Largest first. It is empty if no CPU time is known. */
export function reportWork(recording: Recording, ofThreads: Map<ThreadData, Part[]>): Work[] {
  const runs = groupBy(ofThreads, ([{ run }]) => run);
  const parts = [...runs].flatMap(([run, own]) => {
    const byThread = new Map(own);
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

/** Splits some of a thread's or a child's CPU time by component, assuming that it did the same work throughout. */
export function partsOfUser(user: ThreadData | ChildData, cpuNs: number, ofThreads: Map<ThreadData, Part[]>): Part[] {
  const own = isThread(user) ? ofThreads.get(user) : undefined;
  if (own && totalOf(own) > 0) return scaled(own, cpuNs / totalOf(own));
  const program = !isThread(user) && user.command ? programOf(user.command) : undefined;
  return [{ ...(program === undefined ? OTHER : { name: program, kind: 'program', program }), cpuNs }];
}

/** Estimates the work in some slices. Each thread is taken to have done there what it did throughout. */
export function workDuring(
  slices: Slice[],
  ofThreads: Map<ThreadData, Part[]>,
  counts: (user: ThreadData | ChildData) => boolean,
): Work[] {
  const usedNs = new Map<ThreadData | ChildData, number>();
  for (const slice of slices)
    for (const [user, cores] of slice.users)
      if (counts(user)) usedNs.set(user, (usedNs.get(user) ?? 0) + cores * lengthOf(slice));
  return toWork([...usedNs].flatMap(([user, cpuNs]) => partsOfUser(user, cpuNs, ofThreads)));
}

/** The few components that the first screen names. None without stacks, or with too few samples to trust a share. */
export function leadingWork(work: Work[], hasStacks: boolean): Work[] {
  if (!hasStacks || sumBy(work, ({ cpuNs }) => cpuNs) < LEADING.leastNs) return [];
  return work.filter(({ kind, share }) => kind !== 'other' && share >= LEADING.leastShare).slice(0, LEADING.most);
}

/** `nlmeans in ffmpeg` */
export function workTitle({ name, kind, program }: Work, all: Work[]): string {
  if (kind === 'program')
    return all.some((each) => each.program === name && each.name !== name) ? `the rest of ${name}` : name;
  const own = kind === 'thread' || kind === 'format' ? `${kind} ${name}` : name;
  return program === undefined ? own : `${own} in ${program}`;
}
