// Each stage's shares, and each gauge, as they changed during a run.
import type Plot from 'uplot';
import { formatCount, formatPercent, formatTime } from '../../base/numbers.js';
import type { OverTime } from '../page/data.js';
import { choice, controls, element, legend, note } from './dom.js';
import { addPlot, axis, color, stepped, verticalAxis, withGaps } from './plot.js';
import { tickLabels } from './ticks.js';

type Chart = OverTime['charts'][number];

const TIME: Plot.Series = { label: 'from', value: (_, ns: number | null) => formatTime(ns) };
const timeAxis = (): Plot.Axis => axis((ticks) => tickLabels(ticks, true));

function addShares(parent: HTMLElement, starts: Float64Array, { title, lines }: Chart): void {
  // Each area is drawn from 0 up to its own top, so the highest goes first.
  const stacked = lines
    .map(({ name, values }, index) => ({
      name,
      values,
      tops: values.map((_, bin) => lines.slice(0, index + 1).reduce((sum, line) => sum + line.values[bin], 0)),
    }))
    .reverse();
  const series = stacked.map(({ name, values }): Plot.Series => ({
    label: name,
    fill: color(name),
    stroke: color(name),
    paths: stepped(),
    points: { show: false },
    value: (_, top: number | null, __, bin) =>
      formatPercent(top === null || bin === null ? null : values[Math.min(bin, values.length - 1)]),
  }));
  // A step needs a point at which it ends.
  const ended = (values: Float64Array, last: number): Float64Array => Float64Array.of(...values, last);
  const [[before, last], axes] = [starts.slice(-2), [timeAxis(), verticalAxis((ticks) => ticks.map(formatPercent))]];
  addPlot(
    parent,
    `${title} over time`,
    { height: 130, axes, scales: { y: { range: [0, 1] } }, series: [TIME, ...series] },
    [ended(starts, 2 * last - before), ...stacked.map(({ tops }) => withGaps(ended(tops, tops[tops.length - 1])))],
  );
}

function addGauge(parent: HTMLElement, starts: Float64Array, { title, lines }: Chart): void {
  const series = lines.map(({ name }): Plot.Series => ({
    label: name,
    stroke: color('time'),
    spanGaps: true,
    points: { show: true, size: 3 },
    value: (_, value: number | null) => formatCount(value),
  }));
  const axes = [timeAxis(), verticalAxis((ticks) => tickLabels(ticks, false))];
  addPlot(parent, `${title} over time`, { height: 150, axes, series: [TIME, ...series] }, [
    starts,
    ...lines.map(({ values }) => withGaps(values)),
  ]);
}

export function showOverTime(holder: HTMLElement, runs: OverTime[]): void {
  const [{ isShares, lines }] = runs[0].charts;
  const charts = element('div', { className: isShares ? 'stages' : 'pair' });
  function show(index: number): void {
    const { starts, charts: own } = runs[index];
    charts.replaceChildren();
    for (const chart of own)
      (isShares ? addShares : addGauge)(
        charts.appendChild(element('div', {}, element('h4', {}, chart.title))),
        starts,
        chart,
      );
  }
  const key = isShares
    ? legend(lines.map(({ name }) => ({ name, color: name })))
    : note('Where a stretch has several samples, the two lines are its least and its greatest.');
  holder.append(
    controls(
      choice(
        'Run',
        runs.map(({ run }) => `run ${run}`),
        show,
      ),
      key,
    ),
    charts,
  );
  show(0);
}
