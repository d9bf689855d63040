// What the page's uPlot charts share: colours, axes and size.
import Plot from 'uplot';
import { element } from './dom.js';

const HEIGHT = 240;

/** A function, so that a redraw follows a change between light and dark. */
export function color(name: string): () => string {
  return () => getComputedStyle(document.body).getPropertyValue(`--${name}`);
}

export function axis(format: (value: number) => string, more: Plot.Axis = {}): Plot.Axis {
  const lines = { stroke: color('rule'), width: 1 };
  return { stroke: color('muted'), grid: lines, ticks: lines, values: (_, ticks) => ticks.map(format), ...more };
}

export const stepped = (): Plot.Series.PathBuilder | undefined => Plot.paths.stepped?.({ align: 1 });

/** uPlot draws a gap for null, and cannot place NaN. */
export function withGaps(values: Float64Array): Float64Array | (number | null)[] {
  return values.includes(NaN) ? Array.from(values, (value) => (Number.isNaN(value) ? null : value)) : values;
}

export function addPlot(
  parent: HTMLElement,
  description: string,
  options: Omit<Plot.Options, 'width' | 'height'>,
  data: Plot.AlignedData,
): Plot {
  const holder = parent.appendChild(element('div', { className: 'plot', role: 'img', ariaLabel: description }));
  const plot = new Plot(
    {
      ...options,
      width: holder.clientWidth,
      height: HEIGHT,
      scales: { ...options.scales, x: { time: false, ...options.scales?.x } },
    },
    data,
    holder,
  );
  new ResizeObserver(() => {
    if (holder.clientWidth > 0 && holder.clientWidth !== plot.width)
      plot.setSize({ width: holder.clientWidth, height: HEIGHT });
  }).observe(holder);
  matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => plot.redraw(false));
  return plot;
}
