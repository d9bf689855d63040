// Time per frame and its difference, zoomed together, with one frame picked.
import type Plot from 'uplot';
import { formatTime } from '../../base/numbers.js';
import { button, element } from './dom.js';
import { differenceOf, type Frames, keyAt } from './frames.js';
import { addPlot, axis, color, withGaps } from './plot.js';

const HELP = 'Drag to zoom, and click to pick a frame. By keyboard: ← and → pick, + and − zoom, 0 shows all.';

export class Timeline {
  readonly #plots: Plot[] = [];
  readonly #last: number;
  readonly #holder: HTMLElement;
  #picked = 0;

  constructor(
    parent: HTMLElement,
    readonly frames: Frames,
    readonly onPick: (row: number) => void,
  ) {
    this.#last = frames.frame.length - 1;
    this.#holder = element('div', {
      className: 'timeline',
      tabIndex: 0,
      role: 'group',
      ariaLabel: `Time per frame. ${HELP}`,
      onkeydown: (event) => this.#onKey(event),
    });
    const controls = [
      button('Zoom in', () => this.#zoom(0.25)),
      button('Zoom out', () => this.#zoom(4)),
      button('Show all', () => this.#show(0, this.#last)),
    ];
    parent.append(
      element('h3', {}, 'Time per frame'),
      element('p', { className: 'controls' }, ...controls, element('span', { className: 'note' }, HELP)),
      this.#holder,
    );
    const { sides } = frames.metrics[0];
    this.#add('Time per frame', frames.sideNames, sides);
    if (sides.length === 2) {
      this.#holder.append(element('h3', {}, 'Difference, new − base'));
      this.#add('Difference per frame', ['diff'], [differenceOf(sides)]);
    }
  }

  pick(wanted: number): void {
    const row = (this.#picked = Math.max(0, Math.min(this.#last, wanted)));
    const [min, max] = this.#view();
    if (row < min || row > max) this.#show(row - (max - min) / 2, row + (max - min) / 2);
    else for (const plot of this.#plots) plot.redraw(false);
    this.onPick(row);
  }

  #add(description: string, labels: string[], columns: Float64Array[]): void {
    const value = (_: Plot, ns: number | null): string => formatTime(ns);
    const options: Omit<Plot.Options, 'width' | 'height'> = {
      series: [
        { label: 'frame', value: (_, row) => keyAt(this.frames, row) || '-' },
        ...labels.map((label) => ({ label, value, stroke: color(label), width: 1 })),
      ],
      axes: [axis((row) => keyAt(this.frames, row), { space: 90 }), axis(formatTime, { size: 72 })],
      cursor: { y: false },
      hooks: { draw: [(plot) => this.#markPicked(plot)], setScale: [(plot, scale) => this.#follow(plot, scale)] },
    };
    const plot = addPlot(this.#holder, description, options, [
      this.frames.frame.map((_, row) => row),
      ...columns.map(withGaps),
    ]);
    plot.over.addEventListener('click', () => this.pick(plot.cursor.idx ?? this.#picked));
    this.#plots.push(plot);
  }

  #view(): [number, number] {
    const { min, max } = this.#plots[0].scales.x;
    return [min ?? 0, max ?? this.#last];
  }

  #follow({ scales: { x } }: Plot, scale: string): void {
    if (scale !== 'x' || x.min === undefined || x.max === undefined) return;
    this.#holder.dataset.view = `${Math.ceil(x.min)} ${Math.floor(x.max)}`;
    for (const plot of this.#plots)
      if (plot.scales.x.min !== x.min || plot.scales.x.max !== x.max) plot.setScale('x', { min: x.min, max: x.max });
  }

  #show(from: number, to: number): void {
    const width = Math.min(this.#last, Math.max(to - from, 8));
    const min = Math.max(0, Math.min(from, this.#last - width));
    this.#plots[0].setScale('x', { min, max: min + width });
  }

  #zoom(factor: number): void {
    const [min, max] = this.#view();
    const middle = this.#picked >= min && this.#picked <= max ? this.#picked : (min + max) / 2;
    this.#show(middle - ((max - min) * factor) / 2, middle + ((max - min) * factor) / 2);
  }

  #markPicked(plot: Plot): void {
    const { ctx, bbox } = plot;
    const x = plot.valToPos(this.#picked, 'x', true);
    if (x < bbox.left || x > bbox.left + bbox.width) return;
    ctx.save();
    ctx.fillStyle = color('mark')();
    ctx.fillRect(x - 2, bbox.top, 4, bbox.height);
    ctx.restore();
  }

  #onKey(event: KeyboardEvent): void {
    const actions: Partial<Record<string, () => void>> = {
      ArrowLeft: () => this.pick(this.#picked - 1),
      ArrowRight: () => this.pick(this.#picked + 1),
      Home: () => this.pick(0),
      End: () => this.pick(this.#last),
      '+': () => this.#zoom(0.5),
      '=': () => this.#zoom(0.5),
      '-': () => this.#zoom(2),
      '0': () => this.#show(0, this.#last),
    };
    const action = event.ctrlKey || event.metaKey || event.altKey ? undefined : actions[event.key];
    if (action) event.preventDefault();
    action?.();
  }
}
