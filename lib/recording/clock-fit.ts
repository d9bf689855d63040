// Maps a device's clock onto the capture's, from sync points. Short stretches are each fitted with a
// line that ignores late points. The stretch's length is whichever best predicts points left out of the fit.
import { partitionPoint } from '../base/collections.js';

export interface SyncPoint {
  deviceNs: number;
  hostNs: number;
}

export interface ClockFit {
  toHostNs(deviceNs: number): number;
  syncPoints: number;
  /** Points that were left out as late. */
  outliers: number;
  /** How much faster than its nominal rate the device's clock runs. */
  driftPpm: number | null;
  /** The root mean square distance of the other points from the fit. It takes three points. */
  errorNs: number | null;
}

/** `offset` is the host's time minus the device's, at the device's time `at`. */
interface Knot {
  at: number;
  offset: number;
}

const SHORTEST_STRETCH = 8;
// Over less than this, jitter would pass for drift.
const SHORTEST_SPAN_NS = 20e6;
// In median distances: four standard deviations of normal jitter.
const OUTLIER_DISTANCE = 6;

const mean = (values: number[]): number => values.reduce((sum, value) => sum + value, 0) / values.length;

export function lowMedian(values: number[]): number {
  return Float64Array.from(values).sort()[(values.length - 1) >> 1];
}

/** Returns a test for distances that are not far beyond the median one. */
function usualAmong(distances: number[]): (distance: number) => boolean {
  const limit = OUTLIER_DISTANCE * Float64Array.from(distances, Math.abs).sort()[distances.length >> 1] + 1;
  return (distance) => Math.abs(distance) <= limit;
}

/** A line through medians finds the outliers, and least squares fits the rest. */
function fitLine(points: Knot[]): (at: number) => number {
  const slopeOf = (rise: number, run: number): number =>
    points[points.length - 1].at - points[0].at < SHORTEST_SPAN_NS || run === 0 ? 0 : rise / run;
  const half = points.length >> 1;
  const pairs = points.flatMap((a, index) =>
    (points.length <= SHORTEST_STRETCH ? points.slice(index + 1) : points.slice(index + half, index + half + 1)).map(
      (b) => [a, b],
    ),
  );
  const roughSlope = pairs.length > 0 ? lowMedian(pairs.map(([a, b]) => slopeOf(b.offset - a.offset, b.at - a.at))) : 0;
  const levels = points.map(({ at, offset }) => offset - roughSlope * (at - points[0].at));
  const level = lowMedian(levels);
  const isUsual = usualAmong(levels.map((each) => each - level));
  const kept = points.filter((_, index) => isUsual(levels[index] - level));
  const middle = { at: mean(kept.map(({ at }) => at)), offset: mean(kept.map(({ offset }) => offset)) };
  const slope = slopeOf(
    mean(kept.map(({ at, offset }) => (at - middle.at) * (offset - middle.offset))),
    mean(kept.map(({ at }) => (at - middle.at) ** 2)),
  );
  return (at) => middle.offset + slope * (at - middle.at);
}

/** Stretches overlap by half, and the curve runs straight from the middle of each to the next. */
function fitCurve(points: Knot[], stretch: number): (at: number) => number {
  if (points.length <= stretch) return fitLine(points);
  const count = Math.ceil((2 * (points.length - stretch)) / stretch) + 1;
  const pieces = Array.from({ length: count }, (_, index) => {
    const start = Math.round((index * (points.length - stretch)) / (count - 1));
    return { line: fitLine(points.slice(start, start + stretch)), at: points[start + (stretch >> 1)].at };
  });
  return (at) => {
    const passed = partitionPoint(count, (index) => pieces[index].at <= at);
    if (passed === 0 || passed === count) return pieces[Math.max(0, passed - 1)].line(at);
    const [before, after] = [pieces[passed - 1], pieces[passed]];
    const weight = (at - before.at) / (after.at - before.at);
    return (1 - weight) * before.line(before.at) + weight * after.line(after.at);
  };
}

function bestStretch(points: Knot[]): number {
  const [fitted, heldOut] = [0, 1].map((parity) => points.filter((_, index) => index % 2 === parity));
  const trials: { stretch: number; distances: number[] }[] = [];
  for (let stretch = SHORTEST_STRETCH; stretch < 2 * points.length; stretch *= 2) {
    const curve = fitCurve(fitted, stretch / 2);
    trials.push({ stretch, distances: heldOut.map(({ at, offset }) => Math.abs(offset - curve(at))) });
  }
  // All trials share one cap, so that a late point costs each the same, and a poor fit cannot hide behind a high cap.
  const cap = OUTLIER_DISTANCE * Math.min(...trials.map(({ distances }) => lowMedian(distances))) + 1;
  const errors = trials.map(({ distances }) => mean(distances.map((distance) => Math.min(distance, cap) ** 2)));
  return trials[errors.lastIndexOf(Math.min(...errors))].stretch;
}

/** It takes at least one point. */
export function fitClock(syncPoints: SyncPoint[]): ClockFit {
  const points = syncPoints
    .map(({ deviceNs, hostNs }) => ({ at: deviceNs, offset: hostNs - deviceNs }))
    .sort((a, b) => a.at - b.at);
  const curve = fitCurve(points, points.length <= SHORTEST_STRETCH ? SHORTEST_STRETCH : bestStretch(points));
  const distances = points.map(({ at, offset }) => offset - curve(at));
  const usual = distances.filter(usualAmong(distances));
  const [first, last] = [points[0].at, points[points.length - 1].at];
  return {
    toHostNs: (deviceNs) => deviceNs + curve(deviceNs),
    syncPoints: points.length,
    outliers: points.length - usual.length,
    driftPpm:
      last - first < SHORTEST_SPAN_NS ? null : 1e6 * (1 / (1 + (curve(last) - curve(first)) / (last - first)) - 1),
    errorNs: usual.length < 3 ? null : Math.sqrt(mean(usual.map((distance) => distance ** 2))),
  };
}
