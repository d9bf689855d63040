// Each run's time, for the verdict. Runs can be set against each other only over frames that they all have.
import { gather } from '../base/order.js';
import { sum } from '../base/stats.js';
import { mapSides, type Pairing, type Sides } from './pairing.js';

// Of each side's time.
const LEAST_SHARED = 0.75;
// How far the shared frames' new ÷ base may be from that of all frames. A run that was cut short
// would otherwise hide a slowdown in the frames that it lacks.
const MOST_HIDDEN = 0.005;

/** `time` is the matched frames' folded time. The runs that lack most are left out until the rest share enough. */
export function runTotals(pairing: Pairing, time: Sides<Float64Array>): Sides<number[]> {
  const times = mapSides(pairing, ({ folded, rows }) => folded.runs.map((run) => gather(run, rows)));
  const lackedBy = new Int32Array(time.base.length);
  const countGaps = (run: Float64Array, step: number): number => {
    let lackedNs = 0;
    for (let row = 0; row < run.length; row++) {
      if (!Number.isNaN(run[row])) continue;
      lackedBy[row] += step;
      lackedNs += time.base[row] + time.new[row] || 0;
    }
    return lackedNs;
  };
  const sharedNs = (values: Float64Array): number => sum(values.map((ns, row) => (lackedBy[row] === 0 && ns) || 0));
  const sharesEnough = (): boolean => {
    const shared = mapSides(time, (values) => sharedNs(values) / sum(values.map((ns) => ns || 0)));
    // Written so that a side without any time, whose share is NaN, passes.
    return !(Math.min(shared.base, shared.new) < LEAST_SHARED || Math.abs(shared.new / shared.base - 1) > MOST_HIDDEN);
  };

  const kept = [...times.base, ...times.new]
    .map((run) => ({ run, lackedNs: countGaps(run, 1) }))
    .sort((a, b) => b.lackedNs - a.lackedNs);
  if (lackedBy.every((runs) => runs === 0)) return mapSides(times, (runs) => runs.map(sum));
  while (!sharesEnough()) countGaps(kept.splice(0, 1)[0].run, -1);
  return mapSides(times, (runs) => runs.filter((run) => kept.some((each) => each.run === run)).map(sharedNs));
}
