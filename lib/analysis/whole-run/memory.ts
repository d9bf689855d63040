// Where the memory goes: `report.memory`.
import { groupBy, mostOf, sumBy } from '../../base/collections.js';
import { formatBytes } from '../../base/numbers.js';
import { programOf } from '../../base/secrets.js';
import { MEMORY_PARTS, type MemoryPart, type MemoryParts } from '../../protocol/memory.js';
import type { MemoryLook, ProcessMemory } from '../../recording/memory-history.js';
import type { Recording } from '../../recording/model.js';
import type { ScopeData } from '../../recording/scope-data.js';
import { heldStacks, type Holder, holdersOf, type NamedHolding } from '../stacks/holders.js';
import type { Samples } from '../stacks/samples.js';
import type { MemoryCourse, MemoryCourses } from './memory-frames.js';
import { bytesPerSecondOf, otherOf } from './memory-growth.js';

export interface MemoryGrowth {
  part: MemoryPart;
  bytesPerSecond: number;
  /** For each frame of `summary.scope`. */
  bytesPerFrame?: number;
  pid: number;
}

export interface ProcessPeak {
  pid: number;
  run: number;
  program: string;
  peakBytes: number;
  /** A child that is not Node has only `other`. */
  parts: MemoryParts;
}

/** Of the largest Node process. */
export interface MemoryReport {
  /** The parts at its peak, which add up to that peak. */
  parts: MemoryParts;
  /** What framescope's rings take. Those that it has touched are in `other`. */
  ownBytes?: number;
  /** The holders at the peak, largest first. */
  holders: Holder[];
  /** The growth of whichever process grows fastest. */
  growth?: MemoryGrowth;
  overTime: { atNs: number; parts: MemoryParts }[];
  /** With the children. Largest first, and at most 100. */
  processes: ProcessPeak[];
  /** What could not be told, and why. */
  notes: string[];
}

const MOST = { holders: 20, moments: 200, processes: 100 };
// Less than this is the kernel's own inexactness, or a page or two for each thread.
const NOTABLE_BYTES = 10e6;

export function partsOf(look: MemoryLook, unseenBytes = 0): MemoryParts {
  const { heap, buffers, native, allocator } = look;
  return { heap, buffers, native, allocator, other: otherOf(look) + unseenBytes };
}

/** Summed over the processes. */
export function latestParts({ memories }: Recording): MemoryParts {
  const sums: MemoryParts = {};
  for (const parts of memories.map(({ looks }) => partsOf(looks[looks.length - 1]))) {
    for (const part of MEMORY_PARTS) if (parts[part] !== undefined) sums[part] = (sums[part] ?? 0) + parts[part];
  }
  return sums;
}

/** How far the kernel's own peak lies above the highest look. */
const unseenBytesOf = ({ memory, peak }: MemoryCourse): number =>
  Math.max(0, ...memory.looks.map((look) => (look.peak ?? 0) - peak.resident));

function whyNoHolders({ tables: { sampler } }: ProcessMemory): string | false {
  if (!sampler) return 'To see who holds the memory, record with stacks, as `run` does.';
  if (!sampler.samplesAllocations) return 'Allocations were not sampled, so nothing says who holds the memory.';
  return (
    Boolean(sampler.allocationsProblem) &&
    `Only JavaScript objects were sampled, because ${sampler.allocationsProblem}.`
  );
}

function notesOn(course: MemoryCourse): string[] {
  const { memory, peak } = course;
  const whyUnread = {
    foreign: "the allocator is not glibc's malloc, or keeps its books in an unknown way",
    unreadable: "no file could be made in memory to copy the allocator's books through",
    read: 'the allocator had too many free pieces to count',
  }[memory.allocator?.state ?? 'read'];
  const unseenBytes = unseenBytesOf(course);
  return [
    peak.heap === undefined
      ? 'The runtime did not tell of its heaps, so all memory is in "other".'
      : peak.native === undefined && `Native memory is in "other", because ${whyUnread}.`,
    unseenBytes >= NOTABLE_BYTES && `${formatBytes(unseenBytes)} of "other" came and went between two looks.`,
    whyNoHolders(memory),
  ].filter((note) => note !== false);
}

function peaksOf({ processes, threads }: Recording, courses: MemoryCourse[]): ProcessPeak[] {
  const commands = new Map(processes.map(({ pid, command }) => [pid, command]));
  const own = courses.map((course) => {
    const [{ pid, run }, unseenBytes] = [course.memory, unseenBytesOf(course)];
    const command = commands.get(pid);
    const [program, peakBytes] = [command ? programOf(command) : 'node', course.peak.resident + unseenBytes];
    return { pid, run, program, peakBytes, parts: partsOf(course.peak, unseenBytes) };
  });
  const inChildren = threads.filter(({ inChild, pass }) => inChild?.peakBytes !== undefined && pass === 0);
  const children = Array.from(groupBy(inChildren, ({ run, pid }) => `${run} ${pid}`).values(), (alike) => {
    const { pid, run, inChild } = mostOf(alike, (thread) => thread.inChild?.peakBytes ?? 0) ?? alike[0];
    const { program = '', peakBytes = 0 } = inChild ?? {};
    return { pid: pid ?? 0, run, program, peakBytes, parts: { other: peakBytes } };
  });
  return [...own, ...children].sort((a, b) => b.peakBytes - a.peakBytes).slice(0, MOST.processes);
}

/** The highest of each stretch, so that no peak is lost. */
function momentsOf(looks: MemoryLook[]): MemoryReport['overTime'] {
  const step = Math.ceil(looks.length / MOST.moments);
  return Array.from({ length: Math.ceil(looks.length / step) }, (_, index) => {
    const look = mostOf(looks.slice(index * step, (index + 1) * step), ({ resident }) => resident) ?? looks[0];
    return { atNs: look.atNs, parts: partsOf(look) };
  });
}

export function reportGrowth(
  { growth, memory, endedInGrowth }: MemoryCourse,
  scope?: ScopeData,
): MemoryGrowth | undefined {
  const frames = scope && endedInGrowth.get(scope);
  return (
    growth && {
      part: growth.part,
      bytesPerSecond: Math.round(bytesPerSecondOf(growth)),
      bytesPerFrame: frames ? Math.round(growth.bytes / frames) : undefined,
      pid: memory.pid,
    }
  );
}

/**
 * What a process held at its peak, for the report, the flame graph and pprof. The samples are rough and may be a little
 * older than the look, so they are scaled down if they add up to more than their part of memory.
 */
export function heldAtPeak({ memory, peak }: MemoryCourse, samples: Samples): NamedHolding[] {
  const { heap = 0, buffers = 0, native = otherOf(peak) } = peak;
  return [...groupBy(heldStacks(samples, memory, peak.atNs), ({ isObjects }) => isObjects)].flatMap(
    ([isObjects, held]) => {
      const scale = Math.min(1, (isObjects ? heap : buffers + native) / (sumBy(held, ({ bytes }) => bytes) || 1));
      return held.map((holding) => ({ ...holding, bytes: Math.floor(scale * holding.bytes) }));
    },
  );
}

export function reportMemory({ all, recording }: MemoryCourses, samples: Samples, scope?: ScopeData): MemoryReport {
  const [largest, processes] = [all.at(0), peaksOf(recording, all)];
  if (!largest)
    return {
      parts: {},
      holders: [],
      overTime: [],
      processes,
      notes: ['What was read holds no look at the parts of memory.'],
    };
  const { memory, peak } = largest;
  const growths = all.flatMap((course) => reportGrowth(course, scope) ?? []);
  return {
    parts: partsOf(peak, unseenBytesOf(largest)),
    ownBytes: Math.max(...memory.looks.map(({ own = 0 }) => own)) || undefined,
    holders: holdersOf(heldAtPeak(largest, samples)).slice(0, MOST.holders),
    growth: mostOf(growths, ({ bytesPerSecond }) => bytesPerSecond),
    overTime: momentsOf(memory.looks),
    processes,
    notes: notesOn(largest),
  };
}
