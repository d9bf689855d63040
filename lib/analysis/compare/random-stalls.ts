// Calls that were slow in one run, though their frame is not slow in the others. Folding by median hides them.
import { insertionSort, valuesAtRanks } from '../../base/select.js';
import { present } from '../../base/stats.js';
import { frameKey } from '../../recording/tables.js';
import type { Keys } from './match.js';
import { mapSides, SIDES, type Sides } from './pairing.js';

// A stalled call takes at least twice its frame's usual time, and at least a millisecond longer than usual.
const STALL = { ratio: 2, leastNs: 1e6 };
const MOST_LISTED = 10;
// This many frames are enough to estimate a run's pace.
const PACE_FRAMES = 1000;

export interface RandomStall {
  side: 'base' | 'new';
  run: number;
  frame: number | string;
  thread?: string;
  time: number;
  /** What the frame takes in that side's other runs. */
  usual: number;
}

/** `base` and `new` have the number of stalled calls and the time that they lost, in the mean run. */
export interface RandomStalls extends Sides<{ calls: number; lostNs: number }> {
  /** The ten longest of each side. */
  longest: RandomStall[];
}

/** Each frame's median time. It takes the lower middle value, so that a stall in one of two runs still stands out. */
function usualTimes(runs: Float64Array[]): Float64Array {
  const sample = new Float64Array(runs.length);
  return runs[0].map((_, row) => {
    let count = 0;
    for (const times of runs) if (!Number.isNaN(times[row])) sample[count++] = times[row];
    insertionSort(sample, 0, count - 1);
    return count === 0 ? NaN : sample[(count - 1) >> 1];
  });
}

/** The factor by which a whole run is slower than usual. A run that is slow throughout has not stalled. */
function paceOf(times: Float64Array, usual: Float64Array): number {
  const length = Math.min(PACE_FRAMES, times.length);
  const rows = Float64Array.from({ length }, (_, index) => Math.floor((index * times.length) / length));
  const ratios = present(rows.map((row) => times[row] / usual[row]));
  return ratios.length === 0 ? 1 : Math.max(1, ...valuesAtRanks(ratios, [(ratios.length - 1) >> 1]));
}

const lossOf = ({ time, usual }: RandomStall): number => time - usual;

export class StallFinder {
  readonly #found = mapSides({ base: 0, new: 0 }, () => ({ calls: 0, lostNs: 0, longest: [] as RandomStall[] }));

  /** `runs` are each side's runs, in the order of their columns. */
  constructor(readonly runs: Sides<number[]>) {}

  /** It takes two runs to tell a random stall from a slow frame. */
  get canTell(): boolean {
    return SIDES.every((side) => this.runs[side].length > 1);
  }

  /** Takes the matched frames' time in each run. */
  add(keys: Keys, bySide: Sides<Float64Array[]>): void {
    for (const side of SIDES) {
      const [found, usual] = [this.#found[side], usualTimes(bySide[side])];
      bySide[side].forEach((times, column) => {
        const pace = paceOf(times, usual);
        for (let row = 0; row < times.length; row++) {
          const [time, expected] = [times[row], pace * usual[row]];
          if (!(time >= STALL.ratio * expected && time - expected >= STALL.leastNs)) continue;
          found.calls++;
          found.lostNs += time - expected;
          const least = found.longest.at(MOST_LISTED - 1);
          if (least && time - usual[row] <= lossOf(least)) continue;
          const stall = {
            side,
            run: this.runs[side][column],
            frame: frameKey(keys.frame[row], keys.frameRest?.[row]),
            thread: keys.threadNames[keys.thread[row]] || undefined,
            time,
            usual: usual[row],
          };
          found.longest = [...found.longest, stall].sort((a, b) => lossOf(b) - lossOf(a)).slice(0, MOST_LISTED);
        }
      });
    }
  }

  finish(): RandomStalls | undefined {
    if (!this.canTell) return undefined;
    return {
      ...mapSides(this.#found, ({ calls, lostNs }, side) => {
        const { length } = this.runs[side];
        return { calls: calls / length, lostNs: lostNs / length };
      }),
      longest: SIDES.flatMap((side) => this.#found[side].longest).sort((a, b) => lossOf(b) - lossOf(a)),
    };
  }
}
