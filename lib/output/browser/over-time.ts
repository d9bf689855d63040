// Charts on one axis of time, with one cursor. They show the whole run, its stages or its gauges.
import type Plot from 'uplot';
import { sumBy } from '../../base/collections.js';
import { formatTime } from '../../base/numbers.js';
import type { OverTime, TimeChart } from '../page/data.js';
import { choice, controls, element, legend, onKeys, showTip } from './dom.js';
import { focusable } from './plot.js';
import { onGestures } from './pointer.js';
import { markTerms } from './terms.js';
import { addTimeChart, FORMATS } from './time-chart.js';

/** A chart's figures at one step, as the text of a tooltip. */
function figuresOf({ title, unit, isRange, lines, timecodes }: TimeChart, step: number): string {
  const [known, format] = [lines.filter(({ values }) => !Number.isNaN(values[step])), FORMATS[unit]];
  if (known.length === 0) return `${title}: not recorded`;
  if (isRange) return `${title}: ${[...new Set(known.map(({ values }) => format(values[step])))].join(' to ')}`;
  const total = unit === 'share' ? '' : `: ${format(sumBy(known, ({ values }) => values[step]))}`;
  const parts = lines.length > 1 ? known.map(({ name, values }) => `${name} ${format(values[step])}`) : [];
  const place = timecodes?.[step] ? `, from ${timecodes[step]}` : '';
  return [title + total + place, ...parts.map((part) => `\u2003${part}`)].join('\n');
}

class RunView {
  readonly #plots: Plot[];
  readonly #cursors: HTMLElement[];
  #step = -1;

  constructor(
    parent: HTMLElement,
    readonly run: OverTime,
  ) {
    const { charts, findings = [] } = run;
    parent.append(...findings.map((finding) => this.#stretchView(finding)));
    this.#plots = charts.map((chart, index) => {
      const key = chart.lines.length > 1 && !chart.isRange ? [legend(chart.lines)] : [];
      const place = chart.timecodes ? ', with timecodes' : '';
      parent.append(element('div', { className: 'controls' }, element('h4', {}, chart.title + place), ...key));
      const plot = addTimeChart(parent, run, chart, index === charts.length - 1 || charts.length > 3);
      this.#listen(plot, chart);
      return plot;
    });
    this.#cursors = this.#plots.map(({ over }) =>
      over.appendChild(element('div', { className: 'brush', hidden: true })),
    );
  }

  #place(view: HTMLElement, sinceNs: number, untilNs: number): HTMLElement {
    const [first, last] = [this.run.starts[0], this.run.ends[this.run.ends.length - 1]];
    const [left, right] = [sinceNs, untilNs].map((ns) => 100 * Math.max(0, Math.min(1, (ns - first) / (last - first))));
    Object.assign(view.style, { left: `${left}%`, width: `${right - left}%` });
    return view;
  }

  #stretchView({ number, during }: NonNullable<OverTime['findings']>[number]): HTMLElement {
    const [[sinceNs], [, untilNs]] = [during[0], during[during.length - 1]];
    const ariaLabel = `Finding ${number} holds ${during.length > 1 ? 'at times ' : ''}from ${formatTime(sinceNs)} to ${formatTime(untilNs)}`;
    const marks = during.map((stretch) => this.#place(element('span'), ...stretch));
    return element(
      'div',
      { className: 'stretches', role: 'img', ariaLabel },
      `Finding ${number}`,
      element('div', {}, ...marks),
    );
  }

  /** Moves the cursor to a step, and returns the tooltip's text. A negative step hides the cursor. */
  #moveTo(step: number, chart: TimeChart): string | undefined {
    const { starts, ends } = this.run;
    this.#step = step;
    for (const cursor of this.#cursors) {
      cursor.hidden = step < 0;
      if (step >= 0) this.#place(cursor, starts[step], ends[step]);
    }
    return step < 0 ? undefined : `${formatTime(starts[step])} to ${formatTime(ends[step])}\n${figuresOf(chart, step)}`;
  }

  #listen(plot: Plot, chart: TimeChart): void {
    const { starts, ends } = this.run;
    const describe = ({ x }: { x: number }): string | undefined => {
      const ns = plot.posToVal(x, 'x');
      return this.#moveTo(
        starts.findLastIndex((start, step) => start <= ns && ns <= ends[step]),
        chart,
      );
    };
    onGestures(plot.over, { describe });
    const go = (step: number): void => {
      const text = this.#moveTo(Math.max(0, Math.min(starts.length - 1, step)), chart) ?? '';
      const { left, bottom } = this.#cursors[this.#plots.indexOf(plot)].getBoundingClientRect();
      showTip({ clientX: left, clientY: bottom - 16 }, text);
    };
    const holder = focusable(plot);
    onKeys(holder, {
      ArrowLeft: () => go(this.#step - 1),
      ArrowRight: () => go(this.#step + 1),
      Home: () => go(0),
      End: () => go(Infinity),
    });
    holder.addEventListener('focus', () => holder.matches(':focus-visible') && go(this.#step));
    holder.addEventListener('mouseleave', () => this.#moveTo(-1, chart));
  }
}

/** Opens on the first run in which the first finding applies. */
export function showOverTime(holder: HTMLElement, runs: OverTime[]): void {
  const charts = element('div');
  function show(index: number): void {
    charts.replaceChildren();
    new RunView(charts, runs[index]);
    markTerms(charts);
  }
  const select = choice(
    'Run',
    runs.map(({ run }) => `run ${run}`),
    show,
  );
  select.selectedIndex = Math.max(
    0,
    runs.findIndex(({ findings }) => findings?.at(0)?.number === 1),
  );
  holder.append(...(runs.length > 1 ? [controls(select)] : []), charts);
  show(select.selectedIndex);
}
