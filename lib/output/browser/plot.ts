// What the page's uPlot charts share: colours, axes and size.
import Plot from 'uplot';
import type { Paint } from '../page/data.js';
import { componentColor } from './component-colors.js';
import { element, hideTip, onWidth } from './dom.js';

export const LETTER_PX = 7;
// opening.css indents the findings' stretches by the same width, so that they line up with the charts.
const LEAST_AXIS_PX = 72;

export type Range = [from: number, to: number];
export type PlotOptions = Omit<Plot.Options, 'width' | 'series'> & { series?: Plot.Series[] };

/** Returns a function, so that a redraw follows light or dark mode. */
export function color(paint: Paint): () => string {
  return () =>
    typeof paint === 'string' ? getComputedStyle(document.body).getPropertyValue(`--${paint}`) : componentColor(paint);
}

export function axis(labelsOf: (ticks: number[]) => string[], more: Plot.Axis = {}): Plot.Axis {
  const lines = { stroke: color('rule'), width: 1 };
  return {
    stroke: color('muted'),
    grid: lines,
    ticks: lines,
    size: 32,
    // Ticks can end up 2.5 times this far apart, so a narrow chart asks for less space to still get several.
    space: ({ width }) => Math.max(50, Math.min(90, width / 7)),
    values: (_, ticks) => labelsOf(ticks),
    ...more,
  };
}

/** The axis grows to fit its labels. Its minimum width makes charts above each other line up. */
export function verticalAxis(labelsOf: (ticks: number[]) => string[], space = 30): Plot.Axis {
  const size = (_: Plot, labels: string[] | null): number =>
    Math.max(LEAST_AXIS_PX, ...(labels ?? []).map(({ length }) => LETTER_PX * length + 14));
  return axis(labelsOf, { size, space });
}

export const stepped = (): Plot.Series.PathBuilder | undefined => Plot.paths.stepped?.({ align: 1 });

const plots = new Set<Plot>();
matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () =>
  plots.forEach((plot) => plot.redraw(false)),
);

/** uPlot listens to the window for each chart, so one that has left the page lives on until it is destroyed. */
function destroyRemoved(): void {
  for (const plot of plots) {
    if (plot.root.isConnected) continue;
    plot.destroy();
    plots.delete(plot);
  }
}

export function addPlot(parent: HTMLElement, description: string, options: PlotOptions, data: Plot.AlignedData): Plot {
  const holder = parent.appendChild(element('div', { className: 'plot', role: 'img', ariaLabel: description }));
  const plot = new Plot(
    {
      series: [],
      cursor: { show: false },
      legend: { show: false },
      ...options,
      width: holder.clientWidth || 300,
      scales: { ...options.scales, x: { time: false, ...options.scales?.x } },
    },
    data,
    holder,
  );
  onWidth(holder, (width) => width !== plot.width && plot.setSize({ width, height: options.height }));
  destroyRemoved();
  plots.add(plot);
  return plot;
}

/** Makes a chart a stop for the tab key, and gives the element that gets its keys. */
export function focusable({ root }: Plot): HTMLElement {
  return Object.assign(root.parentElement as HTMLElement, { tabIndex: 0, onblur: hideTip });
}

/** Draws in CSS pixels, from the top left corner of the plotted area. */
export interface Pen {
  context: CanvasRenderingContext2D;
  width: number;
  height: number;
  x: (value: number) => number;
  y: (value: number) => number;
}

export function penOf(plot: Plot): Pen {
  const [width, height] = [plot.bbox.width / Plot.pxRatio, plot.bbox.height / Plot.pxRatio];
  return {
    context: plot.ctx,
    width,
    height,
    x: (value) => plot.valToPos(value, 'x'),
    y: (value) => plot.valToPos(value, 'y'),
  };
}

/** Axes around an area that `draw` fills. The plot's data are just the x and y ranges, which `setData` changes. */
export function addCanvas(
  parent: HTMLElement,
  description: string,
  { draw, ...layout }: Pick<PlotOptions, 'height' | 'axes' | 'padding'> & { draw: (pen: Pen) => void },
): Plot {
  const exact = { range: (_: Plot, min: number, max: number): Range => [min, max] };
  function drawClipped(plot: Plot): void {
    const pen = penOf(plot);
    pen.context.save();
    pen.context.setTransform(Plot.pxRatio, 0, 0, Plot.pxRatio, plot.bbox.left, plot.bbox.top);
    pen.context.beginPath();
    pen.context.rect(0, 0, pen.width, pen.height);
    pen.context.clip();
    draw(pen);
    pen.context.restore();
  }
  const options: PlotOptions = {
    ...layout,
    scales: { x: exact, y: exact },
    series: [{}, { paths: () => null, points: { show: false } }],
    hooks: { draw: [drawClipped] },
  };
  return addPlot(parent, description, options, [
    [0, 1],
    [0, 1],
  ]);
}
