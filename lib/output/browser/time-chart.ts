// One chart of a run over time. Charts that share a time axis have the same left edge.
import type Plot from 'uplot';
import { sumBy } from '../../base/collections.js';
import { formatBytes } from '../../base/numbers.js';
import type { OverTime, TimeChart } from '../page/data.js';
import { formatRough, formatShare } from './digits.js';
import { addCanvas, axis, color, type Pen, verticalAxis } from './plot.js';
import { tickLabels } from './ticks.js';

const PLOT_PX = 92;
const AXIS_PX = 26;
const TIMECODE_PX = 76;

export const FORMATS: Record<TimeChart['unit'], (value: number) => string> = {
  share: formatShare,
  bytes: (bytes) => formatBytes(bytes < 10e6 ? bytes : Math.round(bytes / 1e6) * 1e6),
  count: formatRough,
};

function drawStack({ context, x, y }: Pen, { starts, ends }: OverTime, { lines }: TimeChart): void {
  const reached = new Float64Array(starts.length);
  for (const { color: paint, values } of lines) {
    context.fillStyle = color(paint)();
    values.forEach((value, step) => {
      if (!(value > 0)) return;
      // Whole pixels leave no seams between the steps.
      const [left, right] = [starts[step], ends[step]].map((ns) => Math.round(x(ns)));
      const [bottom, top] = [y(reached[step]), y((reached[step] += value))];
      context.fillRect(left, top, right - left, bottom - top);
    });
  }
}

function drawRange({ context, x, y }: Pen, { starts, ends }: OverTime, { lines: [least, most] }: TimeChart): void {
  context.fillStyle = context.strokeStyle = color(least.color)();
  context.beginPath();
  least.values.forEach((value, step) => {
    if (Number.isNaN(value)) return;
    const [middle, top, bottom] = [x((starts[step] + ends[step]) / 2), y(most.values[step]), y(value)];
    context.fillRect(middle - 1.5, top - 1.5, 3, bottom - top + 3);
    context.lineTo(middle, (top + bottom) / 2);
  });
  context.lineWidth = 1;
  context.stroke();
}

function heightsOf({ starts }: OverTime, { lines, isRange, unit, top = 0 }: TimeChart): [number, number] {
  if (unit === 'share') return [0, 1];
  const values = isRange
    ? lines.flatMap((line) => [...line.values].filter(Number.isFinite))
    : Array.from(starts, (_, step) => sumBy(lines, (line) => line.values[step] || 0));
  const [least, most] = [Math.min(0, ...values), Math.max(top, ...values)];
  return [1.05 * least, 1.05 * most || Number(least === 0)];
}

/** The ticks stand where steps begin, since the timecode is known only there. */
function timecodeAxis({ starts }: OverTime, timecodes: (string | null)[]): Plot.Axis {
  function splits(plot: Plot): number[] {
    const [ticks, right] = [[] as number[], plot.valToPos(plot.scales.x.max ?? 0, 'x') - TIMECODE_PX / 3];
    starts.forEach((ns, step) => {
      const [at, last] = [plot.valToPos(ns, 'x'), ticks.at(-1)];
      const isFree = last === undefined || at - plot.valToPos(last, 'x') >= TIMECODE_PX;
      if (timecodes[step] !== null && isFree && at < right) ticks.push(ns);
    });
    return ticks;
  }
  const labelOf = (ns: number): string => timecodes[starts.indexOf(ns)]?.replace(/(\.\d)\d+$/, '$1') ?? '';

  const above = axis((ticks) => ticks.map(labelOf), {
    splits,
    scale: 'x',
    size: AXIS_PX,
    gap: 1,
    grid: { show: false },
  });
  // Side 0 is the top. uPlot exports no constant for it that a bundle could import.
  return Object.assign(above, { side: 0 });
}

/** `hasLabels` says whether the time axis is labelled, since charts above each other can share one set of labels. */
export function addTimeChart(parent: HTMLElement, run: OverTime, chart: TimeChart, hasLabels: boolean): Plot {
  const { title, unit, isRange, timecodes } = chart;
  const axes = [
    axis((ticks) => (hasLabels ? tickLabels(ticks, true) : []), { size: hasLabels ? AXIS_PX + 4 : 8 }),
    verticalAxis((ticks) => (unit === 'count' ? tickLabels(ticks, false) : ticks.map(FORMATS[unit])), 18),
    ...(timecodes ? [timecodeAxis(run, timecodes)] : []),
  ];
  const plot = addCanvas(parent, `${title} over time`, {
    height: PLOT_PX + AXIS_PX * (Number(hasLabels) + Number(timecodes !== undefined)),
    axes,
    padding: [timecodes ? 0 : 8, 16, 0, 0],
    draw: (pen) => (isRange ? drawRange : drawStack)(pen, run, chart),
  });
  plot.setData([[run.starts[0], run.ends[run.ends.length - 1]], heightsOf(run, chart)]);
  return plot;
}
