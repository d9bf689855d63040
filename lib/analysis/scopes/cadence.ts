// Calls that come at a steady period: the ticks that they missed, and how far they drifted from a declared one.
import { getOrAdd, sumBy } from '../../base/collections.js';
import { overlapNs, type Stretch } from '../../recording/critical-path.js';
import { CADENCE } from '../findings/thresholds.js';

export interface Cadence {
  /** The declared one, or else the one that was found. */
  periodNs: number;
  isDeclared: boolean;
  /** Whole periods that passed without their call. */
  missed: number;
  /** With a declared period: how far behind it the last call was, on the thread that was furthest off. Ahead is negative. */
  driftNs?: number;
}

/** When one thread's calls began, in order, without a stretch in between that the recording lacks. */
export interface Beat {
  thread: number;
  starts: Float64Array;
}

/** From when a call was due until it came. */
export interface MissedTicks extends Stretch {
  thread: number;
  ticks: number;
}

export interface MeasuredCadence extends Cadence {
  gaps: MissedTicks[];
  /** Of the beat that drifted most: its calls, their true period, and the drift that missed ticks do not explain. */
  pace?: { calls: number; periodNs: number; steadyDriftNs: number };
}

export const reportCadence = (measured: MeasuredCadence | undefined): Cadence | undefined =>
  measured && {
    periodNs: measured.periodNs,
    isDeclared: measured.isDeclared,
    missed: measured.missed,
    driftNs: measured.driftNs,
  };

const intervalsOf = ({ starts }: Beat): Float64Array => starts.subarray(1).map((start, index) => start - starts[index]);

/** The mean of the intervals near their median, if nearly all are. */
export function steadyPeriodOf(beats: Beat[], medianNs: number): number | undefined {
  let [all, near, totalNs] = [0, 0, 0];
  for (const intervals of beats.map(intervalsOf)) {
    all += intervals.length;
    for (const ns of intervals.filter((each) => Math.abs(each - medianNs) <= leewayOf(medianNs)))
      [near, totalNs] = [near + 1, totalNs + ns];
  }
  return near >= CADENCE.leastCalls && near >= CADENCE.steadyShare * all ? Math.round(totalNs / near) : undefined;
}

export const leewayOf = (periodNs: number): number => CADENCE.timerNs + CADENCE.jitter * periodNs;

/** A pacer that catches up sends late ones in a burst, and one that does not leaves them out. Either way the gap counts them. */
function gapsIn(beat: Beat, periodNs: number): MissedTicks[] {
  const gaps: MissedTicks[] = [];
  intervalsOf(beat).forEach((ns, index) => {
    const ticks = Math.floor(ns / periodNs + CADENCE.jitter) - 1;
    if (ticks > 0)
      gaps.push({ thread: beat.thread, start: beat.starts[index] + periodNs, elapsed: ns - periodNs, ticks });
  });
  return gaps;
}

function paceOf(beat: Beat, periodNs: number): NonNullable<MeasuredCadence['pace']> & { driftNs: number } {
  const [calls, gaps] = [beat.starts.length, gapsIn(beat, periodNs)];
  const driftNs = beat.starts[calls - 1] - beat.starts[0] - (calls - 1) * periodNs;
  // Where most intervals are gaps, that is the pace.
  const inGapsNs = 2 * gaps.length < calls - 1 ? sumBy(gaps, ({ elapsed }) => elapsed) : 0;
  const steadyDriftNs = driftNs > 0 ? Math.max(0, driftNs - inGapsNs) : driftNs;
  return { calls, driftNs, steadyDriftNs, periodNs: periodNs + steadyDriftNs / (calls - 1) };
}

export function declaredCadence(beats: Beat[], periodNs: number): MeasuredCadence {
  const gaps = beats.flatMap((beat) => gapsIn(beat, periodNs));
  const paces = beats.filter(({ starts }) => starts.length > 1).map((beat) => paceOf(beat, periodNs));
  const pace = paces.sort((a, b) => Math.abs(b.driftNs) - Math.abs(a.driftNs)).at(0);
  return { periodNs, isDeclared: true, missed: sumBy(gaps, ({ ticks }) => ticks), driftNs: pace?.driftNs, gaps, pace };
}

export const isCoveredBy = (gap: Stretch, stretches: Stretch[]): boolean =>
  2 * sumBy(stretches, (stretch) => overlapNs(gap, stretch)) >= gap.elapsed;

/** A long gap in which the loop was free is a pause, as between two sentences. */
export function foundCadence(beats: Beat[], periodNs: number, wasHeld: (gap: MissedTicks) => boolean): MeasuredCadence {
  const gaps = beats
    .flatMap((beat) => gapsIn(beat, periodNs))
    .filter((gap) => gap.ticks < CADENCE.pauseTicks || wasHeld(gap));
  return { periodNs, isDeclared: false, missed: sumBy(gaps, ({ ticks }) => ticks), gaps };
}

/** Gathers the starts of a scope's calls. */
export class Beats {
  readonly #starts = new Map<number, number[]>();

  add({ thread, start, length }: { thread: Uint32Array; start: Float64Array; length: number }): void {
    for (let row = 0; row < length; row++)
      if (!Number.isNaN(start[row])) getOrAdd(this.#starts, thread[row], () => []).push(start[row]);
  }

  /** `breaksOf` gives the times at which a thread's record breaks off. */
  finish(breaksOf: (thread: number) => number[]): Beat[] {
    return [...this.#starts].flatMap(([thread, own]) => {
      const all = Float64Array.from(own).sort();
      const edges = [0, ...breaksOf(thread).map((ns) => all.findLastIndex((start) => start <= ns) + 1), all.length];
      return edges
        .sort((a, b) => a - b)
        .slice(1)
        .map((end, index) => ({ thread, starts: all.subarray(edges[index], end) }));
    });
  }
}
