// Each child's CPU time. libuv waits for a child without asking for that, so it comes from two sources:
//
// - The total of all children that were waited for. It grows by exactly a child's time when that child ends alone.
// - Looks at the child while it is there. The last is exact if it had already ended, and otherwise a lower bound.
import { sumBy } from '../../base/collections.js';
import { after, type Cancel, nowMs } from '../addon/clock.js';
import type { Addon } from '../addon/types.js';

// Waking the loop is costly, so looks get rarer as the youngest child ages. They miss at most a tenth of its life.
const LOOK = { leastMs: 50, mostMs: 1000, shareOfAge: 0.1 };
// With more children than this, looks get rarer, so that they cost the same.
const CHILDREN_AT_FULL_PACE = 8;
// The kernel tells the time of a child's own children in ticks.
const TICK_NS = 10e6;

export interface ChildTime {
  pid: number;
  /** Null until it has been seen. */
  cpuNs: number | null;
  isFinal: boolean;
  /** Called after each look. */
  onLook(): void;
}

export class ChildTimes {
  readonly #running = new Set<ChildTime>();
  #cancelLook: Cancel | undefined;
  #lookDueMs = Infinity;
  #addedAtMs = 0;

  constructor(readonly native: Addon) {
    native.takeChildrenCpuNs();
  }

  add(child: ChildTime): void {
    this.#running.add(child);
    this.#addedAtMs = nowMs();
    this.#lookSoon();
  }

  #lookSoon(): void {
    const gapMs = Math.min(LOOK.mostMs, Math.max(LOOK.leastMs, LOOK.shareOfAge * (nowMs() - this.#addedAtMs)));
    const waitMs = Math.ceil(gapMs) * Math.ceil(this.#running.size / CHILDREN_AT_FULL_PACE);
    if (this.#running.size === 0 || nowMs() + waitMs >= this.#lookDueMs) return;
    this.#cancelLook?.();
    this.#lookDueMs = nowMs() + waitMs;
    this.#cancelLook = after(waitMs, () => {
      this.#lookDueMs = Infinity;
      for (const child of this.#running) if (this.#look(child)) child.onLook();
      this.#lookSoon();
    });
  }

  /** Updates a child's time. Returns false if the child has already been waited for. */
  #look(child: ChildTime): boolean {
    const seen = this.native.lookAtChild(child.pid);
    if (seen) [child.cpuNs, child.isFinal] = [seen.cpuNs, seen.hasEnded];
    return seen !== undefined;
  }

  /** Settles the times of all children that have ended. libuv waits for them all before it reports the first. */
  settle(): void {
    const ended = [...this.#running].filter((child) => !this.#look(child));
    if (ended.length === 0) return;
    const unseenNs = this.native.takeChildrenCpuNs() - sumBy(ended, ({ cpuNs }) => cpuNs ?? 0);
    const unfinished = ended.filter(({ isFinal }) => !isFinal);
    const heirs = ended.length === 1 ? ended : unfinished;
    for (const child of ended) this.#running.delete(child);
    // Another thread may have taken a part of the total.
    if (unseenNs < -TICK_NS) return;
    if (heirs.length === 1) [heirs[0].cpuNs, heirs[0].isFinal] = [(heirs[0].cpuNs ?? 0) + unseenNs, true];
    else if (unseenNs < TICK_NS) for (const child of unfinished) child.isFinal = child.cpuNs !== null;
  }

  /** For a child that a synchronous call has just waited for. */
  takeNs(): number {
    return this.native.takeChildrenCpuNs();
  }
}
