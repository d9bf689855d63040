// The histogram of times, and the scatter of a counter against time.
import type Plot from 'uplot';
import { formatCount, formatTime } from '../../base/numbers.js';
import { counted } from '../../base/words.js';
import { isTime } from '../../protocol/generic-events.js';
import { formatR, formatterOf } from '../format.js';
import type { Histogram, Track } from '../page/data.js';
import { countTimes, newHistogram } from '../page/histogram.js';
import { choice, controls, element, legend, note, onKeys, showTip } from './dom.js';
import { differenceOf, keyAt } from './frames.js';
import {
  addCanvas,
  addPlot,
  axis,
  color,
  focusable,
  type Pen,
  penOf,
  type Range,
  stepped,
  verticalAxis,
} from './plot.js';
import { onGestures, type Point } from './pointer.js';
import { growingTicks, tickLabels, WHOLE_STEPS } from './ticks.js';

const HEIGHT = 240;
const TICK_PX = 56;
const MOST_DOTS = 4000;

function histogramOf(sides: Float64Array[]): Histogram | undefined {
  let [least, most] = [Infinity, 0];
  for (const side of sides)
    for (const ns of side) if (ns > 0) [least, most] = [Math.min(least, ns), Math.max(most, ns)];
  if (most === 0) return undefined;
  const histogram = newHistogram(least, most, sides.length);
  sides.forEach((times, side) => countTimes(histogram, side, times));
  return histogram;
}

/** The values are logarithms of times, and the ticks stand at round times. */
function logarithmicAxis(): Plot.Axis {
  // Rounding undoes the logarithm's error, which would turn 1 ms into 1,000 µs.
  const timeAt = (at: number): number => Number((10 ** at).toPrecision(12));
  return axis((ticks) => tickLabels(ticks.map(timeAt), true), {
    splits: (plot, _, min, max) =>
      growingTicks(10 ** min, 10 ** max, 10 ** (((max - min) * TICK_PX) / penOf(plot).width)).map(Math.log10),
  });
}

export function addHistogram(parent: HTMLElement, { metrics: [{ sides }], sideNames, outline }: Track): void {
  const histogram = outline?.histogram ?? histogramOf(sides);
  if (!histogram) return;
  const { start, step, sides: counts } = histogram;
  const which = outline
    ? ` It counts all${outline.hasFailures ? ' that did not fail' : ''}, not only the outline's.`
    : '';
  parent.append(
    element('h3', {}, 'Distribution of time'),
    controls(note(`Frames in each bin, on a logarithmic axis.${which}`)),
  );
  const lines = sideNames.map((name) => ({ stroke: color(name), width: 2, paths: stepped(), points: { show: false } }));
  const plot = addPlot(
    parent,
    'Distribution of time per frame',
    {
      height: HEIGHT,
      series: [{}, ...lines],
      axes: [logarithmicAxis(), { ...verticalAxis((ticks) => tickLabels(ticks, false)), incrs: WHOLE_STEPS }],
    },
    [counts[0].map((_, bin) => start + bin * step), ...counts],
  );
  const isPair = sideNames.length === 2;
  if (isPair) parent.append(legend(sideNames.map((name) => ({ name, color: name }))));

  let bin = -1;
  function moveTo(wanted: number): string {
    // The last value only closes the last bin.
    bin = Math.max(0, Math.min(counts[0].length - 2, wanted));
    const edges = [bin, bin + 1].map((edge) => 10 ** (start + edge * step));
    const figures = counts.map((side, at) => `${isPair ? `${sideNames[at]} ` : ''}${counted(side[bin], 'frame')}`);
    return `${tickLabels(edges, true).join(' to ')}: ${figures.join(', ')}`;
  }
  onGestures(plot.over, { describe: ({ x }) => moveTo(Math.floor((plot.posToVal(x, 'x') - start) / step)) });
  function move(by: number): void {
    const [text, { left, top }] = [moveTo(bin + by), plot.over.getBoundingClientRect()];
    showTip({ clientX: left + plot.valToPos(start + bin * step, 'x'), clientY: top }, text);
  }
  onKeys(focusable(plot), { ArrowLeft: () => move(-1), ArrowRight: () => move(1) });
}

/** Thins the frames to the first and the slowest of each stretch, so that no outlier is lost. */
function rowsToDraw(counts: Float64Array, times: Float64Array): number[] {
  const stride = Math.ceil((2 * times.length) / MOST_DOTS);
  const rows = new Set<number>();
  for (let first = 0; first < times.length; first += stride) {
    let [earliest, slowest] = [-1, -1];
    for (let row = first; row < Math.min(first + stride, times.length); row++) {
      if (Number.isNaN(counts[row] + times[row])) continue;
      if (earliest < 0) earliest = slowest = row;
      if (times[row] > times[slowest]) slowest = row;
    }
    if (earliest >= 0) rows.add(earliest).add(slowest);
  }
  return [...rows];
}

/** The range has a margin, so that no dot lies on the edge. */
function rangeOf(values: number[]): Range {
  const [least, most] = values.length > 0 ? [Math.min(...values), Math.max(...values)] : [0, 0];
  const margin = 0.04 * (most - least || Math.abs(most) || 1);
  return [least - margin, most + margin];
}

export function addScatter(parent: HTMLElement, track: Track, onPick: (row: number) => void): void {
  const [elapsed, ...counters] = track.metrics;
  if (counters.length === 0) return;
  const ranked = counters.toSorted((a, b) => Math.abs(b.r ?? 0) - Math.abs(a.r ?? 0));
  const isDifference = track.sideNames.length === 2;
  let [metric, dots] = [ranked[0], [] as { row: number; count: number; time: number }[]];
  const remark = element('output');
  const select = Object.assign(
    choice(
      'Counter',
      ranked.map(({ name }) => name),
      show,
    ),
    { hidden: false },
  );
  parent.append(
    element('h3', {}, isDifference ? "A counter's difference against the time's" : 'A counter against time'),
    controls(select, remark),
  );

  function draw({ context, x, y }: Pen): void {
    context.fillStyle = color(isDifference ? 'diff' : 'time')();
    for (const { count, time } of dots) context.fillRect(x(count) - 2, y(time) - 2, 4, 4);
  }
  const axes = [
    axis((ticks) => tickLabels(ticks, isTime(metric.name))),
    verticalAxis((ticks) => tickLabels(ticks, true)),
  ];
  const plot = addCanvas(parent, 'A counter against time', { height: HEIGHT, axes, draw });
  parent.append(note('Each dot is a frame. Its counter runs across, and its time upwards.'));

  function nearestTo(point: Point): (typeof dots)[number] | undefined {
    const { x, y } = penOf(plot);
    const distanceOf = ({ count, time }: (typeof dots)[number]): number =>
      Math.hypot(x(count) - point.x, y(time) - point.y);
    return dots.length === 0
      ? undefined
      : dots.reduce((best, dot) => (distanceOf(dot) < distanceOf(best) ? dot : best));
  }
  const wordsOf = ({ row, time, count }: (typeof dots)[number]): string =>
    `Frame ${keyAt(track, row)}: ${formatTime(time)}, ${metric.name} ${formatterOf(metric.name)(count)}`;
  onGestures(plot.over, {
    click(point) {
      const dot = nearestTo(point);
      if (dot) onPick(dot.row);
    },
    describe(point) {
      const dot = nearestTo(point);
      return dot && wordsOf(dot);
    },
  });
  // The arrow keys step through the dots, from the slowest down.
  let rank = -1;
  function move(by: number): void {
    rank = Math.max(0, Math.min(dots.length - 1, rank + by));
    const [dot, { x, y }, { left, top }] = [dots.at(rank), penOf(plot), plot.over.getBoundingClientRect()];
    if (dot) showTip({ clientX: left + x(dot.count), clientY: top + y(dot.time) }, wordsOf(dot));
  }
  const keys = { ArrowUp: () => move(-1), ArrowDown: () => move(1), Enter: () => rank >= 0 && onPick(dots[rank].row) };
  onKeys(focusable(plot), keys);

  function show(index: number): void {
    metric = ranked[index];
    const [counts, times] = [differenceOf(metric.sides), differenceOf(metric.ownElapsed ?? elapsed.sides)];
    dots = rowsToDraw(counts, times)
      .map((row) => ({ row, count: counts[row], time: times[row] }))
      .sort((a, b) => b.time - a.time);
    rank = -1;
    const all = track.outline?.calls ?? times.length;
    const thinned = dots.length < all ? `; ${formatCount(dots.length)} of ${formatCount(all)} frames are drawn` : '';
    remark.value = `${metric.r === null ? 'no r: one of the two is constant' : `r = ${formatR(metric.r)}`}${thinned}`;
    plot.setData([rangeOf(dots.map(({ count }) => count)), rangeOf(dots.map(({ time }) => time))]);
  }
  show(0);
}
