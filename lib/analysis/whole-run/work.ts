// The run's CPU time by component. It adds up to what the kernel counted, and what nothing explains is `other`.
import { getOrAdd, groupBy, sumBy } from '../../base/collections.js';
import { programOf } from '../../base/secrets.js';
import type { Recording, ThreadData } from '../../recording/model.js';
import { type Phase, PHASES } from '../../symbols/owners/owner.js';
import type { Component } from '../stacks/components.js';
import { namedEntries, ranOnce, type Samples } from '../stacks/samples.js';
import type { JobKinds } from './job-kinds.js';
import { chiefOf, keyOf, merged, OTHER, type Part, scaled, totalOf, workOfThreads } from './thread-work.js';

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

/** Largest first. It is empty if no CPU time is known. `threads` has each of every run's once. */
export function reportWork(samples: Samples, kinds: JobKinds, threads: ThreadData[]): Work[] {
  const [{ recording }, sampled] = [samples, sampledParts(samples, kinds)];
  const runs = groupBy(threads, ({ run }) => run);
  const parts = [...runs].flatMap(([run, own]) => {
    const byThread = workOfThreads(own, sampled, recording);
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
