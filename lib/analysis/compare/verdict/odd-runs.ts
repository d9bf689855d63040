// Finds the runs that lie far from the rest. One of them would widen an interval until it says nothing.
import { sumBy } from '../../../base/collections.js';
import { medianOf } from '../../../base/stats.js';
import { criticalT, type Sample, sampleOf, varianceOf } from './student.js';

// An odd value lies this many of the others' standard deviations from their mean.
const LEAST_DEVIATIONS = 6;
// Few runs give an uncertain standard deviation, so the limit rises until noise exceeds it only this often.
const BY_CHANCE = 0.002;

/** The indexes of the quarter of the values that lies farthest from the median. Fewer than four values give none. */
function suspectsIn(values: number[]): number[] {
  const median = medianOf(values);
  return [...values.keys()]
    .sort((a, b) => Math.abs(values[b] - median) - Math.abs(values[a] - median))
    .slice(0, values.length >> 2);
}

/**
 * For each group of two or more logarithms, the indexes of its odd ones. A value that would fit in
 * another group is not odd: it is evidence that the groups are alike.
 */
export function findOdd(groups: number[][], leastDistance: number): number[][] {
  const suspects = groups.map(suspectsIn);
  const others = groups.map((values, group) => sampleOf(values.filter((_, index) => !suspects[group].includes(index))));
  const freedom = sumBy(others, ({ count }) => count - 1);
  const pooled = sumBy(others, ({ squares }) => squares) / freedom;
  const deviations = Math.max(LEAST_DEVIATIONS, criticalT(BY_CHANCE, freedom));
  const spreadOf = (sample: Sample): number => deviations * Math.sqrt(Math.max(pooled, varianceOf(sample)));
  const isOdd = (value: number, group: number): boolean =>
    Math.abs(value - others[group].mean) > leastDistance &&
    others.every((sample) => Math.abs(value - sample.mean) > spreadOf(sample));
  return groups.map((values, group) => suspects[group].filter((index) => isOdd(values[index], group)));
}

/**
 * Without its odd values a sample would look steadier than it is. So, as in Yuen's test, each counts in the spread as
 * the nearest kept value.
 */
export function sampleWithout(kept: number[], odd: number[]): Sample {
  const [least, most] = [Math.min(...kept), Math.max(...kept)];
  const { squares } = sampleOf([...kept, ...odd.map((value) => Math.max(least, Math.min(most, value)))]);
  return { ...sampleOf(kept), squares };
}
