// The child processes, and whether one of them or Node sets the pace of the pipes between them.
import { groupBy, sumBy } from '../../base/collections.js';
import { type MaskedCommand, maskStored } from '../../base/secrets.js';
import type { Recording } from '../../recording/model.js';
import { findBottlenecks, isChildStage, type StageReport } from './stages.js';

const MOST_CHILDREN = 1000;
// Less than this fits into a pipe, so neither side has to wait for the other.
const LEAST_PIPED_BYTES = 1 << 18;
const LEAST_ACTIVE_NS = 100e6;
// Whichever side is at work for this share of the time sets the pace.
const BUSY = 0.75;
const MOSTLY = 0.5;

/** What `bottleneck` says when it is the program's own side of a child's pipes. */
export const NODE = 'node';

export interface ChildReport {
  pid: number;
  command: MaskedCommand;
  /** Includes its own children's time. Null if the child was never seen, because it or its parent ended at once. */
  cpuNs: number | null;
  /** It was still running at the last look, and ended together with another child or not at all. */
  cpuIsLowerBound: boolean;
  /** How long it was seen to live. */
  elapsedNs: number;
  /** The stage that its pipes belong to. */
  stage?: string;
  /** The pipe in which it waited longest for room, by its own descriptor. */
  blocked?: { descriptor: number; ns: number };
  /** Media time over real time, as ffmpeg last printed it to the program. */
  speed?: number;
  run: number;
}

export const pipeName = (descriptor: number): string =>
  ['stdin', 'stdout', 'stderr'].at(descriptor) ?? `descriptor ${descriptor}`;

export function reportChildren({ children }: Recording): ChildReport[] {
  return children
    .toSorted((a, b) => (b.cpuNs ?? 0) - (a.cpuNs ?? 0))
    .slice(0, MOST_CHILDREN)
    .map(({ pid, command = maskStored([]), cpuNs, cpuIsLowerBound, elapsedNs, stage, blocked, speed, run }) => ({
      pid,
      command,
      cpuNs,
      cpuIsLowerBound,
      elapsedNs,
      stage,
      blocked: blocked.map(({ descriptor, ns }) => ({ descriptor, ns })).at(0),
      speed,
      run,
    }));
}

/** The stages that hold the program up, or Node. The program's own stages take priority over those of its children. */
export function findBusiest({ children }: Recording, stages: StageReport[]): string[] {
  const own = stages.filter(({ name }) => !isChildStage(name));
  if (own.length > 0) return findBottlenecks(own);
  if (children.length === 0) return findBottlenecks(stages);
  const byStage = groupBy(children, ({ stage }) => stage);
  const sumOf = ({ name }: StageReport, part: 'pipedBytes' | 'elapsedNs' | 'loopBusyNs'): number =>
    sumBy(byStage.get(name) ?? [], (child) => child[part]);
  const longestNs = Math.max(LEAST_ACTIVE_NS, ...stages.map(({ seenNs }) => MOSTLY * seenNs));
  const lasting = stages.filter(({ seenNs }) => seenNs >= longestNs);
  const piping = lasting.filter((stage) => sumOf(stage, 'pipedBytes') >= LEAST_PIPED_BYTES);
  const isLoopBusy = piping.some((stage) => sumOf(stage, 'loopBusyNs') >= BUSY * sumOf(stage, 'elapsedNs'));
  const busy = findBottlenecks(lasting.filter((stage) => stage.busy >= BUSY));
  if (busy.length > 0) return isLoopBusy ? [...busy, NODE] : busy;
  // A child may also be blocked because the child after it does not keep up.
  const read = lasting.filter((stage) => sumOf(stage, 'pipedBytes') > 0);
  const isHeldByNode = read.some(({ blocked }) => blocked >= MOSTLY) && lasting.every((stage) => stage.busy < MOSTLY);
  return isLoopBusy || isHeldByNode ? [NODE] : [];
}
