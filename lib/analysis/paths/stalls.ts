// The stretches in which an event loop could not turn.
import { getOrAdd, groupBy, partitionPoint } from '../../base/collections.js';
import type { Stretch } from '../../base/stretches.js';
import type { Cause } from '../../protocol/causes.js';
import type { Recording, Stall } from '../../recording/model.js';
import type { ScopeData } from '../../recording/scope-data.js';
import type { CallTable } from '../../recording/tables.js';
import { threadLabel } from '../../recording/thread-data.js';
import { LOADING_NS } from '../findings/thresholds.js';
import { firstPassTest } from '../scopes/passes.js';
import type { Samples } from '../stacks/samples.js';
import { functionsIn } from '../stacks/stacks-report.js';
import type { HotFunction } from '../stacks/stacks.js';
import { isMostlyStartup, withoutStartup } from './starting.js';

export interface StallReport {
  thread: string;
  run: number;
  start: number;
  elapsed: number;
  /** The cause that took most of the stall. */
  cause: Cause;
  /** A timer, a socket, a port or a request was there to be served. */
  keptWaiting: boolean;
  /** It ended before its program's first frame began, or before its loop first turned, or it loaded or compiled code. */
  atStartup: boolean;
  /** Present if the stall's samples were kept. */
  functions?: HotFunction[];
}

export interface JudgedStall extends Stall {
  atStartup: boolean;
  /** How much of it was the code of frames, which is the program's work and has findings of its own. */
  inFramesNs: number;
  /** The frame scopes that had a call open on its thread. */
  scopes: Set<ScopeData>;
}

/** A batch program that never yields is one long stretch, and that is no stall. */
export const isStall = ({ isFirst, keptWaiting }: Stall): boolean => keptWaiting || !isFirst;

export const isMidRun = ({ keptWaiting, atStartup }: StallReport): boolean => keptWaiting && !atStartup;

function reachingInto(stalls: JudgedStall[], { start, elapsed }: Stretch): JudgedStall[] {
  return stalls.slice(
    partitionPoint(stalls.length, (index) => stalls[index].start + stalls[index].elapsed <= start),
    partitionPoint(stalls.length, (index) => stalls[index].start < start + elapsed),
  );
}

export class Stalls {
  readonly #byThread: Map<number, JudgedStall[]>;
  readonly #holdsByThread: Map<number, JudgedStall[]>;
  readonly #usualNs = new Map<number, number>();
  /** By run: when its first frame began. */
  readonly #firstFrameNs = new Map<number, number>();

  constructor(readonly recording: Recording) {
    const byThread = (stalls: Stall[]): Map<number, JudgedStall[]> => {
      const judged = stalls
        .filter(firstPassTest(recording.threads))
        .filter(isStall)
        .map((stall) => ({
          ...stall,
          atStartup: stall.isFirst,
          inFramesNs: stall.inSpansNs,
          scopes: new Set<ScopeData>(),
        }));
      return groupBy(judged, ({ thread }) => thread);
    };
    this.#byThread = byThread(recording.stalls);
    this.#holdsByThread = byThread(recording.holds);
  }

  #threadsOf(thread: Uint32Array): Set<number> {
    const threads = new Set<number>();
    for (let row = 0; row < thread.length; row++)
      if (row === 0 || thread[row] !== thread[row - 1]) threads.add(thread[row]);
    return threads;
  }

  /** Takes a frame scope's calls. */
  add(scope: ScopeData, { run, thread, start, elapsed, isSpan, length }: CallTable): void {
    if (scope.declared?.meaning?.isIncidental && !isSpan) return;
    this.#firstFrameNs.set(run, Math.min(start[0], this.#firstFrameNs.get(run) ?? Infinity));
    for (const own of this.#byThread.size > 0 ? this.#threadsOf(thread) : []) {
      const stalls = this.ofThread(own);
      let next = partitionPoint(stalls.length, (index) => stalls[index].start + stalls[index].elapsed <= start[0]);
      for (let row = 0; row < length && next < stalls.length; row++) {
        if (thread[row] !== own) continue;
        while (next < stalls.length && stalls[next].start + stalls[next].elapsed <= start[row]) next++;
        for (let hit = next; hit < stalls.length && stalls[hit].start < start[row] + elapsed[row]; hit++)
          stalls[hit].scopes.add(scope);
        if (!isSpan?.[row] && next < stalls.length && stalls[next].start <= start[row])
          stalls[next].inFramesNs = Math.min(stalls[next].elapsed, stalls[next].inFramesNs + elapsed[row]);
      }
    }
  }

  /** Longest first. */
  finish(samples: Samples): JudgedStall[] {
    const all = [...this.#byThread.values()].flat();
    // After a gap, the first frame that is left is not the program's first.
    const isNearStart = ({ run, start, elapsed }: Stall): boolean =>
      !this.recording.gaps.some((gap) => gap.run === run && gap.sinceNs <= start + elapsed);
    const isStartup = (stall: JudgedStall): boolean => isMostlyStartup(samples.ofStall(stall) ?? [], true);
    for (const stall of this.recording.window ? [] : all.filter(isNearStart))
      stall.atStartup ||=
        stall.start + stall.elapsed <= (this.#firstFrameNs.get(stall.run) ?? 0) ||
        (stall.start < LOADING_NS && isStartup(stall));
    // Each thread loads its own modules.
    for (const own of this.#byThread.values()) {
      const later = own.filter(({ atStartup }) => !atStartup);
      const kept = new Set(withoutStartup(later, isStartup));
      for (const stall of later) stall.atStartup = !kept.has(stall);
    }
    return all.sort((a, b) => b.elapsed - a.elapsed);
  }

  /** In the order of their starts. */
  ofThread(thread: number): JudgedStall[] {
    return this.#byThread.get(thread) ?? [];
  }

  /** The median of a thread's stalls, or 0 if it has under `least`. */
  usualNs(thread: number, least: number): number {
    return getOrAdd(this.#usualNs, thread, () => {
      const lengths = this.ofThread(thread).map(({ elapsed }) => elapsed);
      return lengths.length < least ? 0 : lengths.sort((a, b) => b - a)[lengths.length >> 1];
    });
  }

  /** The stalls of a thread that reach into a stretch. */
  during(thread: number, stretch: Stretch): JudgedStall[] {
    return reachingInto(this.ofThread(thread), stretch);
  }

  /** Like `during`, but with the holds too, which were too short to be stalls. */
  holding(thread: number, stretch: Stretch): JudgedStall[] {
    return [...this.during(thread, stretch), ...reachingInto(this.#holdsByThread.get(thread) ?? [], stretch)];
  }
}

export function reportStall(samples: Samples, stall: JudgedStall): StallReport {
  const { run, start, elapsed, cause, keptWaiting, atStartup } = stall;
  const [thread, profiles] = [threadLabel(samples.recording.threads[stall.thread]), samples.ofStall(stall)];
  return {
    thread,
    run,
    start,
    elapsed,
    cause,
    keptWaiting,
    atStartup,
    functions: profiles && functionsIn(profiles).functions,
  };
}
