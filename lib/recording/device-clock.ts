// Places a device's work by its sync points, allowing for a clock that starts over, jumps or was seldom synced.
import { partitionPoint, sumBy } from '../base/collections.js';
import { type ClockFit, fitClock, lowMedian, type SyncPoint } from './clock-fit.js';

export interface Placement {
  startNs: number;
  elapsedNs: number;
}

export interface DeviceClock extends Omit<ClockFit, 'toHostNs'> {
  /** `recordedNs` is when the program told of the work. Without a sync point, the start is NaN. */
  place(deviceStartNs: number, lengthNs: number, recordedNs: number): Placement;
  /** What the user should know before trusting the places. */
  doubts: string[];
}

/** A stretch in which the clock did not start over. */
interface Lap extends DeviceClock {
  firstHostNs: number;
}

// Crystals stay well within this share of their nominal rate. More is believed only of enough points.
const CREDIBLE_DRIFT = 0.001;
const ENOUGH_POINTS = 8;
const NOTABLE_DRIFT = 0.01;
const NOTABLE_JUMP_NS = 1e6;

/** One point below an earlier one may only be late. Two in a row mean that the clock wrapped or was reset. */
function splitAtRestarts(points: SyncPoint[]): SyncPoint[][] {
  const laps: SyncPoint[][] = [[]];
  let highest = -Infinity;
  points.forEach((point, index) => {
    const isRestart = Math.max(point.deviceNs, points.at(index + 1)?.deviceNs ?? -Infinity) < highest;
    if (isRestart) laps.push([]);
    highest = isRestart ? point.deviceNs : Math.max(highest, point.deviceNs);
    laps[laps.length - 1].push(point);
  });
  return laps;
}

function atNominalRate(points: SyncPoint[], doubts: string[]): DeviceClock {
  // A point can be late but not early, so the least offset is the truest.
  const offset = points.reduce((least, { hostNs, deviceNs }) => Math.min(least, hostNs - deviceNs), Infinity);
  return {
    place: (start, length) => ({ startNs: points.length > 0 ? start + offset : NaN, elapsedNs: length }),
    syncPoints: points.length,
    outliers: 0,
    driftPpm: null,
    errorNs: null,
    doubts,
  };
}

function followLap(points: SyncPoint[]): DeviceClock {
  if (points.length === 0) return atNominalRate(points, []);
  const fit = fitClock(points);
  const steps = points
    .slice(1)
    .map(({ deviceNs }, index) => ({
      deviceNs: deviceNs - points[index].deviceNs,
      hostNs: fit.toHostNs(deviceNs) - fit.toHostNs(points[index].deviceNs),
    }))
    .filter(({ deviceNs }) => deviceNs > 0);
  const rate = fit.driftPpm === null || steps.length === 0 ? 1 : lowMedian(steps.map((s) => s.hostNs / s.deviceNs));
  if (Math.abs(rate - 1) > CREDIBLE_DRIFT && (points.length < ENOUGH_POINTS || rate <= 0)) {
    return atNominalRate(points, [
      'has too few sync points to tell a late one from a wrong rate, so its nominal rate is used. Check ticksPerSecond, and sync more often',
    ]);
  }

  const doubts: string[] = [];
  if (Math.abs(rate - 1) > NOTABLE_DRIFT)
    doubts.push(`runs at ${(1 / rate).toPrecision(3)} times its ticksPerSecond, and lengths are corrected for that`);
  if (
    steps.some(
      ({ hostNs, deviceNs }) => Math.abs(hostNs - rate * deviceNs) > NOTABLE_JUMP_NS + NOTABLE_DRIFT * deviceNs,
    )
  )
    doubts.push('jumped or stood still. Work near that moment has its length, but may be out of place');
  const place = (start: number, length: number): Placement => {
    const startNs = fit.toHostNs(start);
    const [fitted, steady] = [fit.toHostNs(start + length) - startNs, rate * length];
    return { startNs, elapsedNs: Math.abs(fitted - steady) <= CREDIBLE_DRIFT * steady ? fitted : steady };
  };
  return { ...fit, place, doubts };
}

/** Its drift is that of the lap with most points, and its error the largest of any. */
export function followClock(syncPoints: SyncPoint[]): DeviceClock {
  const laps = splitAtRestarts(syncPoints.toSorted((a, b) => a.hostNs - b.hostNs)).map((points): Lap => ({
    ...followLap(points),
    firstHostNs: points.at(0)?.hostNs ?? 0,
  }));
  if (laps.length === 1) return laps[0];
  const errors = laps.flatMap(({ errorNs }) => errorNs ?? []);
  return {
    // Work that is recorded near a restart may belong to either lap. It goes to the one in which it ends nearest to
    // then.
    place(start, length, recordedNs) {
      const begun = partitionPoint(laps.length, (index) => laps[index].firstHostNs <= recordedNs);
      const distance = ({ startNs, elapsedNs }: Placement): number => Math.abs(startNs + elapsedNs - recordedNs);
      return laps
        .slice(Math.max(0, begun - 2), begun + 1)
        .map((lap) => lap.place(start, length, recordedNs))
        .reduce((best, each) => (distance(each) < distance(best) ? each : best));
    },
    syncPoints: syncPoints.length,
    outliers: sumBy(laps, ({ outliers }) => outliers),
    driftPpm: laps.reduce((most, lap) => (lap.syncPoints > most.syncPoints ? lap : most)).driftPpm,
    errorNs: errors.length > 0 ? errors.reduce((a, b) => Math.max(a, b)) : null,
    doubts: [...new Set(laps.flatMap(({ doubts }) => doubts))],
  };
}
