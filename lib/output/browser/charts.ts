// One scope's charts, and the counters of the frame that is picked in them.
import type { ChartData } from '../chart-data.js';
import { formatRatio, formatterOf } from '../format.js';
import { addHistogram, addScatter } from './distributions.js';
import { dataIn, element } from './dom.js';
import { differenceOf, findFrame, type Frames, keyAt, unpackFrames } from './frames.js';
import { Timeline } from './timeline.js';

function countersTable({ metrics, sideNames }: Frames, row: number): HTMLElement {
  const known = (value: number): number | null => (Number.isFinite(value) ? value : null);
  const line = (tag: 'th' | 'td', cells: string[]): HTMLElement =>
    element('tr', {}, ...cells.map((cell, column) => element(tag, { className: column === 0 ? 'text' : '' }, cell)));
  const isPair = sideNames.length === 2;
  const rows = metrics.map(({ name, sides, isEstimate }) => {
    const [values, format] = [sides.map((side) => side[row]), formatterOf(name)];
    const compared = isPair ? [format(known(values[1] - values[0])), formatRatio(known(values[1] / values[0]))] : [];
    return line('td', [isEstimate ? `${name} ~` : name, ...values.map((value) => format(known(value))), ...compared]);
  });
  return element(
    'table',
    {},
    line('th', isPair ? ['metric', ...sideNames, 'diff', 'ratio'] : ['metric', 'value']),
    ...rows,
  );
}

export async function showCharts(holder: HTMLElement): Promise<void> {
  const frames = await unpackFrames(dataIn(holder) as ChartData);
  const input = element('input', { size: 12, inputMode: 'numeric' });
  const remark = element('output');
  const counters = element('div', { className: 'scroll picked', ariaLive: 'polite' });
  const timeline = new Timeline(holder, frames, (row) => {
    input.value = keyAt(frames, row);
    remark.value = frames.threadNames[frames.thread[row]];
    counters.replaceChildren(countersTable(frames, row));
  });
  const pickByKey = (key: string, thread?: string): void => {
    const row = key === '' ? -1 : findFrame(frames, key, thread);
    if (row >= 0) timeline.pick(row);
    else remark.value = 'There is no such frame.';
  };
  input.addEventListener('change', () => pickByKey(input.value.trim()));
  for (const link of holder.closest('section')?.querySelectorAll<HTMLElement>('button[data-thread]') ?? []) {
    link.addEventListener('click', () => {
      pickByKey(link.textContent, link.dataset.thread);
      input.focus();
    });
  }

  const [left, right] = [element('div'), element('div')];
  holder.append(
    element('h3', {}, 'The picked frame'),
    element('p', { className: 'controls' }, element('label', {}, 'Frame ', input), remark),
    counters,
    element('div', { className: 'pair' }, left, right),
  );
  addHistogram(left, frames);
  addScatter(right, frames, (row) => timeline.pick(row));
  const times = differenceOf(frames.metrics[0].sides);
  timeline.pick(
    times.reduce((worst, time, row) => (time > times[worst] || Number.isNaN(times[worst]) ? row : worst), 0),
  );
}
