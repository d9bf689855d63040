// Sums each thread's samples by component, for the whole run and for each slice of it.
import { getOrAdd, groupBy, partitionPoint } from '../../base/collections.js';
import { between, overlapNs, type Stretch } from '../../base/stretches.js';
import type { ThreadData } from '../../recording/thread-data.js';
import type { Component } from '../stacks/components.js';
import { namedEntries, ranOnce, type Samples } from '../stacks/samples.js';
import type { JobKinds } from './job-kinds.js';
import { OTHER, type Part } from './parts.js';
import type { Slice } from './slices.js';

export interface SampledPart {
  whole: Part;
  nsBySlice: Map<Slice, number>;
}

/** The slices that a stretch reaches into, each with its share of the stretch. */
function sharesOfSlices(slices: Slice[], stretch: Stretch): [Slice, number][] {
  const first = partitionPoint(slices.length, (at) => slices[at].untilNs <= stretch.start);
  const end = partitionPoint(slices.length, (at) => slices[at].fromNs < stretch.start + stretch.elapsed);
  return slices
    .slice(first, end)
    .map((slice) => [slice, overlapNs(between(slice.fromNs, slice.untilNs), stretch) / (stretch.elapsed || 1)]);
}

/** A profile does not say when each of its samples was taken, so they are spread evenly over its time. */
export function sampledWork(samples: Samples, kinds: JobKinds, slices: Slice[]): Map<ThreadData, SampledPart[]> {
  const [byThread, slicesByRun] = [new Map<number, Map<string, SampledPart>>(), groupBy(slices, ({ run }) => run)];
  const keys = new Map<Component, string>();
  for (const [profile, stretch] of samples.inTime()) {
    if (profile.entries.length === 0) continue;
    const inSlices = stretch ? sharesOfSlices(slicesByRun.get(profile.run) ?? [], stretch) : [];
    for (const [{ component = OTHER }, { thread, amount }] of namedEntries([profile], ranOnce)) {
      const own = getOrAdd(byThread, thread, () => new Map<string, SampledPart>());
      const key = getOrAdd(keys, component, () => JSON.stringify(component));
      for (const [kind, share] of kinds.sharesOf(profile, component.kind === 'library' ? component.name : '')) {
        const { whole, nsBySlice } = getOrAdd(own, key + kind, () => ({
          whole: { ...component, name: kind === '' ? component.name : `${component.name}, ${kind}`, cpuNs: 0 },
          nsBySlice: new Map<Slice, number>(),
        }));
        whole.cpuNs += share * amount;
        for (const [slice, inSlice] of inSlices)
          nsBySlice.set(slice, (nsBySlice.get(slice) ?? 0) + inSlice * share * amount);
      }
    }
  }
  return new Map(Array.from(byThread, ([thread, own]) => [samples.recording.threads[thread], [...own.values()]]));
}
