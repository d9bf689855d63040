// What one process's memory did, with the frames that ended while it grew and those that were open at its peak.
import { getOrAdd, mostOf } from '../../base/collections.js';
import type { MemoryLook, ProcessMemory } from '../../recording/memory-history.js';
import type { Portion, Recording } from '../../recording/model.js';
import type { ScopeData } from '../../recording/scope-data.js';
import type { CallTable } from '../../recording/tables.js';
import { MEMORY } from '../findings/thresholds.js';
import { type Call, type ExactCall, exactCallAt } from '../paths/call.js';
import { findGrowth, type PartGrowth, withoutStartUp } from './memory-growth.js';

export type OpenFrame = ExactCall & Pick<Call, 'scope' | 'labels'>;

const MOST_OPEN_FRAMES = 100_000;
// Garbage can keep memory at its height long after the frames that raised it have ended.
const CREST_SHARE = 0.9;

export const inUseOf = ({ resident, allocator = 0 }: MemoryLook): number => resident - allocator;

export class MemoryCourse {
  growth: PartGrowth | undefined;
  readonly peak: MemoryLook;
  /** The first look with nearly the most in use, if that is far above the least. */
  readonly crest: MemoryLook | undefined;
  /** By scope: how many frames ended while memory grew, and which were open at the crest. */
  readonly endedInGrowth = new Map<ScopeData, number>();
  readonly openAtCrest = new Map<ScopeData, OpenFrame[]>();
  #hasFrames = false;

  constructor(readonly memory: ProcessMemory) {
    const { looks } = memory;
    this.growth = findGrowth(looks);
    this.peak = mostOf(looks, ({ resident }) => resident) ?? looks[0];
    const [least, most] = [Math.min(...looks.map(inUseOf)), Math.max(...looks.map(inUseOf))];
    if (most - least >= MEMORY.leastPeakRiseBytes)
      this.crest = looks.find((look) => inUseOf(look) - least >= CREST_SHARE * (most - least));
  }

  /** A process has started up once its first frame has ended. Call this with each portion's frames, before `add`. */
  leaveOutStartUp(tables: CallTable[], { threads }: Recording): void {
    if (!this.growth || this.#hasFrames) return;
    const { looks, run, pid } = this.memory;
    let firstEndNs = Infinity;
    for (const { thread, start, elapsed, length } of tables.filter((table) => table.run === run && table.pass === 0)) {
      for (let row = 0; row < length; row++)
        if (threads[thread[row]].pid === pid) firstEndNs = Math.min(firstEndNs, start[row] + elapsed[row]);
    }
    this.#hasFrames = firstEndNs < Infinity;
    if (this.#hasFrames) this.growth = findGrowth(withoutStartUp(looks, firstEndNs));
  }

  add(scope: ScopeData, table: CallTable, { threads }: Recording): void {
    const { growth, crest, memory } = this;
    if ((!growth && !crest) || table.run !== memory.run || table.pass > 0) return;
    let ended = 0;
    for (let row = 0; row < table.length; row++) {
      if (threads[table.thread[row]].pid !== memory.pid) continue;
      const [start, elapsed] = [table.start[row], table.elapsed[row]];
      if (growth && start + elapsed > growth.fromNs && start + elapsed <= growth.untilNs) ended++;
      if (!crest || start > crest.atNs || start + elapsed < crest.atNs) continue;
      const open = getOrAdd(this.openAtCrest, scope, () => []);
      if (open.length < MOST_OPEN_FRAMES)
        open.push({ ...exactCallAt(table, row), scope, labels: table.labels?.[row] ?? {} });
    }
    this.endedInGrowth.set(scope, (this.endedInGrowth.get(scope) ?? 0) + ended);
  }
}

export class MemoryCourses {
  /** The one with the highest peak comes first. */
  readonly all: MemoryCourse[];

  constructor(readonly recording: Recording) {
    this.all = recording.memories
      .map((memory) => new MemoryCourse(memory))
      .sort((a, b) => b.peak.resident - a.peak.resident);
  }

  add({ calls }: Portion): void {
    const frames = [...calls].filter(([{ kind, device }]) => kind === 'frames' && device === undefined);
    const tables = frames.map(([, table]) => table);
    for (const course of this.all) {
      course.leaveOutStartUp(tables, this.recording);
      for (const [scope, table] of frames) course.add(scope, table, this.recording);
    }
  }
}
