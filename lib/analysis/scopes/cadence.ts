// Calls that come at a steady period: the ticks that they missed, and how far they drifted from a declared one.
import { concatenated, sumBy } from '../../base/collections.js';
import { isAscending } from '../../base/order.js';
import { overlapNs, type Stretch } from '../../base/stretches.js';
import { CADENCE } from '../findings/thresholds.js';
import { HELD_BACK } from './intervals.js';

// Beyond these, missed ticks are only counted.
const MOST_GAPS = 2000;

export interface Cadence {
  /** The declared one, or else the one that was found. */
  periodNs: number;
  isDeclared: boolean;
  /** Whole periods that passed without their call. */
  missed: number;
  /** With a declared period: how far behind it the last call was, on the thread that was furthest off. Ahead is negative. */
  driftNs?: number;
}

/** From when a call was due until it came. */
export interface MissedTicks extends Stretch {
  thread: number;
  ticks: number;
}

export interface MeasuredCadence extends Cadence {
  /** Empty if most calls came that late, since that is then their normal pace. */
  gaps: MissedTicks[];
  /** Of the thread that drifted most: its calls, their true period, and the drift that missed ticks do not explain. */
  pace?: { calls: number; periodNs: number; steadyDriftNs: number };
}

export const reportCadence = ({ periodNs, isDeclared, missed, driftNs }: Cadence): Cadence => ({
  periodNs,
  isDeclared,
  missed,
  driftNs,
});

/** Whether a scope keeps its pace: it may miss a tick now and then, but does not fall behind. */
export const isKept = ({ isDeclared, pace, periodNs }: MeasuredCadence): boolean =>
  !isDeclared || (pace?.periodNs ?? periodNs) - periodNs <= leewayOf(periodNs);

export const leewayOf = (periodNs: number): number => CADENCE.timerNs + CADENCE.jitter * periodNs;

export const isCoveredBy = (gap: Stretch, stretches: Stretch[]): boolean =>
  2 * sumBy(stretches, (stretch) => overlapNs(gap, stretch)) >= gap.elapsed;

function hasBreakBetween(breaksNs: number[], fromNs: number, untilNs: number): boolean {
  for (const ns of breaksNs) if (ns >= fromNs && ns < untilNs) return true;
  return false;
}

/** The intervals between one thread's calls, held against a period. */
export class Beat {
  readonly gaps: MissedTicks[] = [];
  readonly all = { count: 0, ns: 0 };
  readonly near = { count: 0, ns: 0 };
  readonly missed = { count: 0, ns: 0, ticks: 0 };
  readonly extent: [startNs: number, endNs: number] = [NaN, NaN];
  #pending: Float64Array = new Float64Array();

  /** `counts` says whether a gap is a missed tick. An interval across a break in the recording is ignored. */
  constructor(
    readonly thread: number,
    readonly periodNs: number,
    readonly counts: (gap: MissedTicks, hasKeptTimeBefore: boolean) => boolean = () => true,
    readonly breaksNs: number[] = [],
  ) {}

  add(starts: ArrayLike<number>): this {
    this.#pending = concatenated([this.#pending, starts]);
    if (!isAscending(this.#pending)) this.#pending.sort();
    this.#take(this.#pending.length - HELD_BACK);
    return this;
  }

  finish(): this {
    this.#take(this.#pending.length);
    return this;
  }

  #take(count: number): void {
    if (count <= 0) return;
    const { breaksNs, extent } = this;
    const starts = this.#pending;
    const isFirst = Number.isNaN(extent[0]);
    if (isFirst) extent.fill(starts[0]);
    for (let row = isFirst ? 1 : 0; row < count; row++) {
      const last = extent[1];
      const start = starts[row];
      if (start < last) continue;
      if (!hasBreakBetween(breaksNs, last, start)) this.#addInterval(last, start - last);
      extent[1] = start;
    }
    this.#pending = starts.slice(count);
  }

  /** A pacer that catches up sends late calls in a burst, and one that does not leaves them out. The gap is the same. */
  #addInterval(fromNs: number, ns: number): void {
    const { thread, periodNs, all, near, missed } = this;
    all.count++;
    all.ns += ns;
    if (Math.abs(ns - periodNs) <= leewayOf(periodNs)) {
      near.count++;
      near.ns += ns;
    }
    const ticks = Math.floor(ns / periodNs + CADENCE.jitter) - 1;
    const gap = ticks > 0 && { thread, start: fromNs + periodNs, elapsed: ns - periodNs, ticks };
    if (!gap || !this.counts(gap, near.count > 0)) return;
    Object.assign(missed, { count: missed.count + 1, ns: missed.ns + gap.elapsed, ticks: missed.ticks + ticks });
    if (this.gaps.length < MOST_GAPS) this.gaps.push(gap);
  }
}

const isMostlyGaps = ({ missed, all }: Beat): boolean => 2 * missed.count >= all.count;

const missedIn = (beats: Beat[]): Pick<MeasuredCadence, 'missed' | 'gaps'> => ({
  missed: sumBy(beats, ({ missed }) => missed.ticks),
  gaps: beats.flatMap((beat) => (isMostlyGaps(beat) ? [] : beat.gaps)),
});

/** The cadence against a declared period. Undefined unless some thread has two calls. */
export function declaredCadence(beats: Beat[]): MeasuredCadence | undefined {
  const driftOf = ({ all, periodNs }: Beat): number => all.ns - all.count * periodNs;
  const furthest = beats
    .filter(({ all }) => all.count > 0)
    .sort((a, b) => Math.abs(driftOf(b)) - Math.abs(driftOf(a)))
    .at(0);
  if (!furthest) return undefined;
  const [{ periodNs, all, missed }, driftNs] = [furthest, driftOf(furthest)];
  const steadyDriftNs = driftNs > 0 && !isMostlyGaps(furthest) ? Math.max(0, driftNs - missed.ns) : driftNs;
  const pace = { calls: all.count + 1, steadyDriftNs, periodNs: periodNs + steadyDriftNs / all.count };
  return { periodNs, isDeclared: true, ...missedIn(beats), driftNs, pace };
}

/** The cadence of beats measured against the median interval. Undefined unless most intervals are near that. */
export function foundCadence(beats: Beat[]): MeasuredCadence | undefined {
  const near = sumBy(beats, (beat) => beat.near.count);
  if (near < Math.max(CADENCE.leastCalls, CADENCE.steadyShare * sumBy(beats, ({ all }) => all.count))) return undefined;
  return { periodNs: Math.round(sumBy(beats, (beat) => beat.near.ns) / near), isDeclared: false, ...missedIn(beats) };
}
