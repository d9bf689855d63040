// The histogram of times, and the scatter of a counter against time.
import { formatCount, formatTime } from '../../base/numbers.js';
import { formatR, formatterOf } from '../format.js';
import { element } from './dom.js';
import { differenceOf, type Frames } from './frames.js';
import { addPlot, axis, color, stepped } from './plot.js';

const BINS = 60;
const MAX_POINTS = 4000;

export function addHistogram(parent: HTMLElement, { metrics: [{ sides }], sideNames }: Frames): void {
  // Times spread over decades, so the bins grow by a constant factor.
  let [least, most] = [Infinity, 0];
  for (const side of sides)
    for (const ns of side) if (ns > 0) [least, most] = [Math.min(least, ns), Math.max(most, ns)];
  if (most === 0) return;
  const [start, step] = [Math.log10(least), Math.log10((1.001 * most) / least) / BINS];
  const counts = sides.map((side) => {
    const bins = new Float64Array(BINS + 1);
    for (const ns of side) if (ns >= 0) bins[Math.max(0, Math.floor((Math.log10(ns) - start) / step))]++;
    return bins;
  });
  const time = (logarithm: number | null): string => formatTime(logarithm === null ? null : 10 ** logarithm);
  parent.append(
    element('h3', {}, 'Distribution of time'),
    element('p', { className: 'controls note' }, 'Frames in each bin, on a logarithmic axis.'),
  );
  addPlot(
    parent,
    'Distribution of time per frame',
    {
      series: [
        { label: 'from', value: (_, at) => time(at) },
        ...sideNames.map((label) => ({
          label,
          stroke: color(label),
          width: 2,
          paths: stepped(),
          points: { show: false },
        })),
      ],
      axes: [axis(time, { space: 80 }), axis(formatCount, { size: 72 })],
    },
    [counts[0].map((_, bin) => start + bin * step), ...counts],
  );
}

/** Of each stretch of frames, the slowest and the first, so that no outlier is lost. */
function rowsToDraw(counts: Float64Array, times: Float64Array): number[] {
  const stride = Math.ceil((2 * times.length) / MAX_POINTS);
  const rows = new Set<number>();
  for (let first = 0; first < times.length; first += stride) {
    let slowest = first;
    for (let row = first; row < Math.min(first + stride, times.length); row++)
      if (times[row] > times[slowest]) slowest = row;
    rows.add(first).add(slowest);
  }
  return [...rows].filter((row) => !Number.isNaN(counts[row] + times[row])).sort((a, b) => counts[a] - counts[b]);
}

export function addScatter(
  parent: HTMLElement,
  { metrics: [elapsed, ...counters], sideNames }: Frames,
  onPick: (row: number) => void,
): void {
  if (counters.length === 0) return;
  const ranked = counters.toSorted((a, b) => Math.abs(b.r ?? 0) - Math.abs(a.r ?? 0));
  const choice = element('select', { ariaLabel: 'Counter' }, ...ranked.map(({ name }) => element('option', {}, name)));
  const remark = element('output');
  const isDifference = sideNames.length === 2;
  parent.append(
    element('h3', {}, isDifference ? "A counter's difference against the time's" : 'A counter against time'),
    element('p', { className: 'controls' }, choice, remark),
  );
  let rows: number[] = [];
  const format = (value: number | null): string => formatterOf(ranked[choice.selectedIndex].name)(value);
  const dots = color(isDifference ? 'diff' : 'time');
  const plot = addPlot(
    parent,
    'A counter against time',
    {
      series: [
        { label: 'counter', value: (_, value) => format(value) },
        {
          label: 'time',
          value: (_, ns) => formatTime(ns),
          stroke: dots,
          paths: () => null,
          points: { show: true, size: 4, width: 0, fill: dots },
        },
      ],
      axes: [axis(format, { space: 90 }), axis(formatTime, { size: 72 })],
    },
    [[], []],
  );
  plot.over.addEventListener('click', () => {
    if (typeof plot.cursor.idx === 'number') onPick(rows[plot.cursor.idx]);
  });
  const show = (): void => {
    const { sides, ownElapsed, r } = ranked[choice.selectedIndex];
    const [counts, times] = [differenceOf(sides), differenceOf(ownElapsed ?? elapsed.sides)];
    rows = rowsToDraw(counts, times);
    const thinned =
      2 * times.length > MAX_POINTS
        ? `; ${formatCount(rows.length)} of ${formatCount(times.length)} frames are drawn`
        : '';
    remark.value = `${r === null ? 'no r: it is constant' : `r = ${formatR(r)}`}${thinned}`;
    plot.setData([rows.map((row) => counts[row]), rows.map((row) => times[row])]);
  };
  choice.addEventListener('change', show);
  show();
}
