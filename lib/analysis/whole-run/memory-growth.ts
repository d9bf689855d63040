// Whether a part of a process's memory keeps growing. Only its floor counts, since all above that may be garbage.
//
// Progress is measured in CPU time, so a server that has been idle for an hour has not thereby levelled off.
import { groupBy, mostOf } from '../../base/collections.js';
import type { MemoryPart } from '../../protocol/memory.js';
import type { MemoryLook } from '../../recording/memory-history.js';
import { MEMORY } from '../findings/thresholds.js';

export interface PartGrowth {
  part: Exclude<MemoryPart, 'allocator'>;
  /** The stretch over which it was measured, which leaves out the warm-up, and what the floor rose by in it. */
  fromNs: number;
  untilNs: number;
  bytes: number;
  /** The last floor is in the first half of the run, so later growth may be garbage. */
  isEarly: boolean;
}

interface Point {
  /** From 0 at the first look to 1 at the last. */
  progress: number;
  atNs: number;
  bytes: number;
}

const BINS = 12;
// The first third is warm-up. A cache that fills late shows in the last stretch.
const STRETCHES = [1 / 3, 2 / 3, 5 / 6, 1];

export const otherOf = ({ resident, heap = 0, buffers = 0, native = 0, allocator = 0 }: MemoryLook): number =>
  Math.max(0, resident - heap - buffers - native - allocator);

const bytesOf = (look: MemoryLook, part: MemoryPart): number | undefined =>
  part === 'other' ? (look.heap === undefined ? undefined : otherOf(look)) : look[part];

/** Interpolates linearly between the points, and stays level beyond them. */
function valueAt(xs: number[], ys: number[], x: number): number {
  const next = xs.findIndex((each) => each >= x);
  if (next <= 0) return ys.at(next) ?? NaN;
  return ys[next - 1] + ((ys[next] - ys[next - 1]) * (x - xs[next - 1])) / (xs[next] - xs[next - 1]);
}

/** What outlived each full collection, at the time of that collection, as far as it is resident. */
function keptPoints(looks: MemoryLook[], part: 'heap' | 'buffers', progress: number[]): Point[] {
  const [times, figure] = [looks.map(({ atNs }) => atNs), part === 'heap' ? 'keptHeap' : 'keptBuffers'] as const;
  const told = looks.filter((look) => look[figure] !== undefined && (look.collectedAt ?? NaN) >= times[0]);
  return Array.from(
    groupBy(told, ({ collectedAt = 0 }) => collectedAt),
    ([atNs, own]) => ({
      progress: valueAt(times, progress, atNs),
      atNs,
      bytes: Math.min(...own.flatMap((look) => [look[figure] ?? Infinity, look[part] ?? Infinity])),
    }),
  );
}

/** The lowest point of each bin. The last bin is left out, since a program may free everything as it ends. */
function floorsOf(points: Point[]): Point[] {
  const bins = groupBy(points, (point) => Math.floor(BINS * point.progress));
  return [...bins].flatMap(([bin, own]) => (bin < BINS - 1 ? (mostOf(own, ({ bytes }) => -bytes) ?? []) : []));
}

/**
 * Whether the floor rises in every stretch. After the last floor, some look must be high enough to continue the rise.
 */
function risesSteadily(floors: Point[], seen: Point[], slope: number): boolean {
  const [xs, ys] = [floors.map((point) => point.progress), floors.map(({ bytes }) => bytes)];
  const [ends, last] = [STRETCHES.map((share) => share * xs[xs.length - 1]), floors[floors.length - 1]];
  const isSteady = (rise: number, length: number): boolean => rise >= MEMORY.steadyShare * slope * length;
  return (
    seen.some((point) => point.atNs > last.atNs && isSteady(point.bytes - last.bytes, 1 - last.progress)) &&
    ends
      .slice(1)
      .every((end, index) => isSteady(valueAt(xs, ys, end) - valueAt(xs, ys, ends[index]), end - ends[index]))
  );
}

/** V8 cannot report a large Buffer while one call fills it, so until then its pages look like another part's growth. */
function hasMovedToBuffers(looks: MemoryLook[], part: MemoryPart, until: Point, bytes: number): boolean {
  const later = looks.filter(({ atNs }) => atNs >= until.atNs);
  const change = (look: MemoryLook, of: MemoryPart): number => (bytesOf(look, of) ?? 0) - (bytesOf(later[0], of) ?? 0);
  return later.some((look) => Math.min(change(look, 'buffers'), -change(look, part)) >= bytes / 2);
}

function growthOf(part: PartGrowth['part'], looks: MemoryLook[], progress: number[]): PartGrowth | undefined {
  const seen = looks.flatMap((look, index) => {
    // The heap's pages come in large steps, as V8 enlarges its young generation.
    const bytes = part === 'heap' ? look.usedHeap : bytesOf(look, part);
    return bytes === undefined ? [] : { progress: progress[index], atNs: look.atNs, bytes };
  });
  const isCollected = part === 'heap' || part === 'buffers';
  const floors = floorsOf(isCollected ? keptPoints(looks, part, progress) : seen);
  const [earlier, until] = [floors.slice(0, -1), floors.at(-1)];
  const from = earlier.findLast((point) => point.progress <= STRETCHES[0]) ?? earlier.at(0);
  if (!from || !until) return undefined;
  const bytes = until.bytes - from.bytes;
  // Where collections are rare, the looks between them must rise too.
  const judged = floors.filter((point) => point.progress > STRETCHES[1]).length > 1 ? floors : floorsOf(seen);
  const isGrowth =
    bytes >= MEMORY.leastGrowthBytes &&
    risesSteadily(judged, seen, bytes / (until.progress - from.progress)) &&
    !hasMovedToBuffers(looks, part, until, bytes);
  return isGrowth
    ? { part, fromNs: from.atNs, untilNs: until.atNs, bytes, isEarly: until.progress < 1 / 2 }
    : undefined;
}

export const bytesPerSecondOf = ({ bytes, fromNs, untilNs }: PartGrowth): number => (1e9 * bytes) / (untilNs - fromNs);

/**
 * A program that mostly rests may use half of its CPU time to start, and the memory that this takes would pass for
 * growth. A first frame that ends after the warm-up says nothing of the start.
 */
export function withoutStartUp(looks: MemoryLook[], firstEndNs: number): MemoryLook[] {
  const [fromNs, untilNs] = [looks[0].atNs, looks[looks.length - 1].atNs];
  return firstEndNs - fromNs < STRETCHES[0] * (untilNs - fromNs)
    ? looks.filter(({ atNs }) => atNs >= firstEndNs)
    : looks;
}

/** The part that grows fastest, if any does. */
export function findGrowth(looks: MemoryLook[]): PartGrowth | undefined {
  const times = looks.map(({ cpuTime = NaN }) => cpuTime);
  const length = (times.at(-1) ?? NaN) - times[0];
  if (looks.length < MEMORY.leastLooks || !(length > 0)) return undefined;
  const progress = times.map((ns) => (ns - times[0]) / length);
  const growing = (['heap', 'buffers', 'native', 'other'] as const).flatMap(
    (part) => growthOf(part, looks, progress) ?? [],
  );
  return mostOf(growing, bytesPerSecondOf);
}
