// The run's CPU time by component. It adds up to what the kernel counted, and what nothing explains is `other`.
import { groupBy, sumBy } from '../../base/collections.js';
import { programOf } from '../../base/secrets.js';
import type { ChildData, Recording } from '../../recording/model.js';
import type { ThreadData } from '../../recording/thread-data.js';
import { type Phase, PHASES } from '../../symbols/owners/owner.js';
import type { Component } from '../stacks/components.js';
import { chiefOf, keyOf, merged, OTHER, type Part, scaled, totalOf } from './parts.js';
import type { Slice } from './slices.js';
import type { ThreadWork } from './thread-work.js';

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

/** Largest first. It is empty if no CPU time is known. */
export function reportWork(recording: Recording, ofThreads: ThreadWork): Work[] {
  const runs = groupBy(ofThreads.whole, ([{ run }]) => run);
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

/** The work of some threads or children in some slices. */
export function workDuring(
  slices: Slice[],
  ofThreads: ThreadWork,
  counts: (user: ThreadData | ChildData) => boolean,
): Work[] {
  const parts = slices.flatMap((slice) =>
    [...slice.users.keys()].filter(counts).flatMap((user) => ofThreads.during(slice, user)),
  );
  return toWork(merged(parts));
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
