// Everything that is known of one frame.
import { formatTime, MISSING } from '../../base/numbers.js';
import { formatterOf } from '../format.js';
import type { Track } from '../page/data.js';
import { journeyViews, threadViews } from './around.js';
import { formatRough, formatShare } from './digits.js';
import { element, note, swatch } from './dom.js';
import { FlameGraph } from './flames.js';
import { longestStep, type Scene } from './scene.js';
import { markTerms } from './terms.js';
import { waterfallViews } from './waterfall.js';

const known = (value: number | undefined = NaN): number | null => (Number.isFinite(value) ? value : null);
const marked = ({ name, isEstimate }: { name: string; isEstimate?: boolean }): string =>
  isEstimate ? `${name} ~` : name;

function tableView(title: string, header: string[], rows: (Node | string)[][]): HTMLElement[] {
  const line = (tag: 'th' | 'td', cells: (Node | string)[]): HTMLElement =>
    element('tr', {}, ...cells.map((cell, column) => element(tag, { className: column === 0 ? 'text' : '' }, cell)));
  const table = element('table', {}, line('th', header), ...rows.map((row) => line('td', row)));
  return rows.length === 0
    ? []
    : [element('div', {}, element('h3', {}, title), element('div', { className: 'scroll' }, table))];
}

const nameView = (name: string, ...before: Node[]): HTMLElement => element('span', {}, ...before, name);

function partsView({ parts, metrics, sideNames, steps, runTimes }: Track, row: number): HTMLElement[] {
  const isPair = sideNames.length === 2;
  const weightOf = (times: number[]): number => (isPair ? times[1] - times[0] : times[0]);
  const rows = parts
    .map((part) => ({ part, times: part.sides.map((side) => side[row]) }))
    .filter(({ times }) => times.some((ns) => ns > 0))
    .sort((a, b) => (steps ? 0 : weightOf(b.times) - weightOf(a.times)))
    .map(({ part, times }) => [
      nameView(marked(part), swatch(part)),
      ...times.map((ns) => formatTime(known(ns))),
      isPair ? formatTime(known(weightOf(times))) : formatShare(known(times[0] / metrics[0].sides[0][row])),
    ]);
  const header = [steps ? 'where' : 'cause', ...sideNames, isPair ? 'diff' : 'share'];
  return tableView(`Where its time went${runTimes ? ', folded over the runs' : ''}`, header, rows);
}

function labelViews({ details, labels: columns = [] }: Track, row: number): HTMLElement[] {
  const coded = columns.flatMap(({ name, texts, codes }) => (codes[row] >= 0 ? [[name, texts[codes[row]]]] : []));
  const labels = details?.[row]?.labels ?? coded;
  const views = labels.map(([name, text]) => element('div', {}, element('dt', {}, name), element('dd', {}, text)));
  return labels.length === 0 ? [] : [element('dl', { className: 'labels', ariaLabel: 'Its labels' }, ...views)];
}

function countersView({ metrics, sideNames, runTimes }: Track, row: number): HTMLElement[] {
  const isPair = sideNames.length === 2;
  const rows = metrics.map((metric) => {
    const [values, format] = [metric.sides.map((side) => side[row]), formatterOf(metric.name)];
    const [before, after] = isPair ? values : [metric.median ?? NaN, values[0]];
    const figures = isPair ? [before, after, after - before] : [after, before];
    return [
      nameView(marked(metric)),
      ...figures.map((value) => format(known(value))),
      Number.isFinite(after / before) ? `${formatRough(after / before)}×` : MISSING,
    ];
  });
  const header = ['metric', ...(isPair ? [...sideNames, 'diff'] : ['this frame', 'median']), 'ratio'];
  return tableView(runTimes ? 'Counters, folded over the runs' : 'Counters', header, rows);
}

function runsView({ runTimes = [], sideNames, metrics }: Track, row: number): HTMLElement[] {
  const numbers = [...new Set(runTimes.flat().map(({ run }) => run))].sort((a, b) => a - b);
  const rows = numbers.map((run) => [
    String(run),
    ...runTimes.map((runs) => formatTime(known(runs.find((each) => each.run === run)?.times[row]))),
  ]);
  return tableView(`Its ${metrics[0].name} in each run`, ['run', ...sideNames], rows);
}

/** `on main thread, in run 2, from 1.20 s`, as far as that is known. */
export function whereabouts({ threads }: Scene, track: Track, row: number): string {
  const [{ title, run }, start] = [threads[track.thread[row]], known(track.start?.[row])];
  const hasRuns = threads.some((thread) => thread.run !== run);
  return [
    title && `${track.steps ? 'begun on' : 'on'} ${title}`,
    hasRuns && `in run ${run}`,
    start !== null && `from ${formatTime(start)}`,
  ]
    .filter(Boolean)
    .join(', ');
}

function figuresViews(scene: Scene, track: Track, row: number): HTMLElement[] {
  const tables = [partsView, countersView, runsView].flatMap((view) => view(track, row));
  return [
    ...labelViews(track, row),
    ...waterfallViews(scene, track, row),
    element('div', { className: 'side-by-side' }, ...tables),
  ];
}

function addFlame(holder: HTMLElement, { flames, whyNoFlame }: Track, row: number): void {
  if (whyNoFlame === undefined) return;
  const flame = flames?.[row];
  const graph = flame ? element('div', { className: 'flames' }) : note(whyNoFlame);
  holder.append(element('h3', {}, 'Its flame graph'), graph);
  if (flame) new FlameGraph(graph, [flame]);
}

export function showPicked(holder: HTMLElement, scene: Scene, track: Track, row: number): void {
  holder.replaceChildren(
    ...figuresViews(scene, track, row),
    ...journeyViews(scene, track, row),
    ...threadViews(scene, track, row),
  );
  // A journey has no causes or samples of its own, so it shows those of its longest step.
  const step = longestStep(scene, track, row);
  if (step)
    holder.append(
      element('h2', {}, `Its longest step, ${step.track.name}`),
      ...figuresViews(scene, step.track, step.row),
    );
  markTerms(holder);
  addFlame(holder, step?.track ?? track, step?.row ?? row);
}
