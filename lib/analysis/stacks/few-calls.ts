// Whether a function lost its time in a few calls. Slow calls keep their own samples, so the recording can tell.
import { groupBy, sumBy } from '../../base/collections.js';
import type { ScopeData } from '../../recording/scope-data.js';
import { countRuns } from '../../recording/tables.js';
import type { Sides } from '../compare/pairing.js';
import type { FrameKey } from './focus.js';
import { callsIn, countsInScope, type NamedProfile, type Samples, stacksIn } from './samples.js';
import { exceedsSampling } from './sampling-error.js';
import { type KeyOf, leafOf, weighBy, NO_WEIGHT, type Weight } from './stacks.js';

/** The few calls of the new side that hold most of what a function lost. */
export interface FewCalls {
  /** `calls` counts the few calls, and `among` all calls. Both are summed over the runs. */
  calls: number;
  among: number;
  /** The mean time that one of the few calls lost. */
  diff: number;
  /** Present if the same frames lose the time in most runs. They are in the order of their ids. */
  frames?: FrameKey[];
}

interface KeptCall {
  frame: FrameKey;
  run: number;
  /** Each function's own time, by its key. */
  times: Map<string, Weight>;
}

/** Each function's own time in one side's scope: in all calls, and in each call that kept its samples. */
export class OwnTimes {
  readonly calls: number;
  readonly runs: number;
  readonly all: Map<string, Weight>;
  readonly byFrame: Map<FrameKey, KeptCall[]>;

  constructor(samples: Samples, scope: ScopeData, keyOf: KeyOf) {
    const timesIn = (parts: NamedProfile[]): Map<string, Weight> =>
      weighBy(stacksIn(parts, countsInScope), (stack) => [keyOf(leafOf(stack))]);
    const profiles = samples.ofScope(scope);
    const kept = samples.calls.flatMap(({ scope: own, isOpen, frame, run, parts }) =>
      own === scope && !isOpen ? { frame, run, times: timesIn(parts) } : [],
    );
    this.calls = callsIn(profiles);
    this.runs = countRuns(profiles);
    this.all = timesIn(profiles);
    this.byFrame = groupBy(kept, ({ frame }) => frame);
  }

  /**
   * A function's time in this frame, or in the mean call if the frame kept no samples. The frame's own samples come
   * first, because a frame that is slow on both sides has lost nothing.
   */
  usualNs(key: string, frame: FrameKey): number {
    const kept = this.byFrame.get(frame);
    if (!kept) return (this.all.get(key) ?? NO_WEIGHT).amount / this.calls;
    return sumBy(kept, ({ times }) => (times.get(key) ?? NO_WEIGHT).amount) / kept.length;
  }
}

/** `meanDiff` is what the function with this key lost in the mean call. */
export function findFewCalls(
  { base, new: next }: Sides<OwnTimes>,
  key: string,
  meanDiff: number,
): FewCalls | undefined {
  const inAll = { ...(next.all.get(key) ?? NO_WEIGHT), calls: next.calls };
  const hit = [...next.byFrame].flatMap(([frame, kept]) => {
    const usualNs = base.usualNs(key, frame);
    const calls = kept.flatMap(({ run, times }) => {
      const own = times.get(key) ?? NO_WEIGHT;
      const diff = own.amount - usualNs;
      return diff > meanDiff && exceedsSampling({ ...own, calls: 1 }, inAll) ? { run, diff } : [];
    });
    const runs = countRuns(calls);
    return runs > 0 ? { frame, runs, calls: calls.length, lostNs: sumBy(calls, ({ diff }) => diff) } : [];
  });
  const summed = (frames: typeof hit): FewCalls | undefined => {
    const [calls, lostNs] = [sumBy(frames, (each) => each.calls), sumBy(frames, (each) => each.lostNs)];
    const holdsMost = meanDiff > 0 && 2 * lostNs > meanDiff * next.calls;
    return holdsMost && 2 * calls < next.calls
      ? { calls, among: next.calls, diff: Math.round(lostNs / calls) }
      : undefined;
  };
  const recurring = hit.filter(({ runs }) => 2 * runs > next.runs).sort((a, b) => Number(a.frame) - Number(b.frame));
  const inRecurring = summed(recurring);
  return inRecurring ? { ...inRecurring, frames: recurring.map(({ frame }) => frame) } : summed(hit);
}
