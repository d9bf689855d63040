// Time per frame, and in a comparison its difference. They zoom together, and have one frame picked.
import { formatCount, formatTime } from '../../base/numbers.js';
import type { Track } from '../page/data.js';
import { button, controls, element, legend, note, onKeys, onWidth } from './dom.js';
import { FrameChart, type Series, type View } from './frame-chart.js';
import { differenceOf, keyAt } from './frames.js';
import { onGestures } from './pointer.js';

const HELP = 'Drag to zoom, and click to pick a frame. Keys: ← and → pick, + and − zoom, 0 shows all.';
const LEAST_ROWS = 8;

export class Timeline {
  readonly #charts: FrameChart[] = [];
  readonly #holder = element('div', {
    className: 'timeline',
    tabIndex: 0,
    role: 'group',
    ariaLabel: `Time per frame. ${HELP}`,
  });
  readonly #caption = note('');
  readonly #last: number;
  #view: View;

  constructor(
    parent: HTMLElement,
    readonly track: Track,
    readonly onPick: (row: number) => void,
  ) {
    const {
      metrics: [{ sides }],
      sideNames,
      parts,
    } = track;
    this.#last = track.frame.length - 1;
    this.#view = { rows: [0, this.#last] };
    const showAll = (): void => this.#showRows(0, this.#last);
    const buttons = [
      button('Zoom in', () => this.#zoom(0.25)),
      button('Zoom out', () => this.#zoom(4)),
      button('Show all', showAll),
    ];
    const isPair = sides.length === 2;
    const colours = isPair
      ? [...sideNames, 'diff'].map((color) => ({ color, name: color === 'diff' ? 'new − base' : color }))
      : parts;
    parent.append(this.#holder, legend(colours), controls(...buttons), this.#caption);

    this.#add(
      'Time per frame',
      sides.map((values, side) => ({ name: sideNames[side], values, parts })),
      isPair ? 200 : 280,
    );
    if (isPair) this.#add('Difference per frame', [{ name: 'diff', values: differenceOf(sides) }], 140);
    const step = (by: number): void => onPick(Math.max(0, Math.min(this.#last, (this.#view.picked ?? -1) + by)));
    onKeys(this.#holder, {
      ArrowLeft: () => step(-1),
      ArrowRight: () => step(1),
      Home: () => onPick(0),
      End: () => onPick(this.#last),
      '+': () => this.#zoom(0.5),
      '=': () => this.#zoom(0.5),
      '-': () => this.#zoom(2),
      '0': showAll,
    });
    onWidth(this.#holder, () => this.#change({}));
  }

  /** Moves the view if the frame is outside it. */
  mark(picked: number | undefined): void {
    const [first, last] = this.#view.rows;
    this.#change({ picked });
    if (picked !== undefined && (picked < first || picked > last))
      this.#showRows(picked - (last - first) / 2, picked + (last - first) / 2);
  }

  select(selected: number[] | undefined): void {
    this.#change({ selected, ...(selected && { rows: [0, this.#last] }) });
  }

  #add(description: string, series: Series[], height: number): void {
    const chart = new FrameChart(this.#holder, description, this.track, series, height);
    const timesOf = (row: number): string =>
      series
        .map(
          ({ name, values }) =>
            `${series.length > 1 ? `${name} ` : ''}${formatTime(Number.isNaN(values[row]) ? null : values[row])}`,
        )
        .join(', ');
    onGestures(chart.plot.over, {
      click: (point) => {
        const row = chart.rowAt(point);
        if (row !== undefined) this.onPick(row);
      },
      describe: (point) => {
        const row = chart.rowAt(point);
        return row === undefined ? undefined : `Frame ${keyAt(this.track, row)}: ${timesOf(row)}`;
      },
      drag: (from, to) => this.#showRows(chart.plot.posToVal(from, 'x'), chart.plot.posToVal(to, 'x')),
    });
    this.#charts.push(chart);
  }

  #change(changes: Partial<View>): void {
    this.#view = { ...this.#view, ...changes };
    for (const chart of this.#charts) chart.show(this.#view);
    const [{ stride }] = this.#charts;
    const { caption, outline } = this.track;
    const each = `${formatCount(stride)}${outline ? ' of those' : ''}`;
    const thinned = stride > 1 && `Until you zoom in, only the most extreme of each ${each} is drawn.`;
    this.#caption.textContent = [caption, outline?.sentence, thinned, HELP].filter(Boolean).join(' ');
    this.#holder.dataset.view = this.#view.rows.join(' ');
  }

  #showRows(from: number, to: number): void {
    const width = Math.min(this.#last, Math.max(Math.floor(to - from), LEAST_ROWS));
    const first = Math.round(Math.max(0, Math.min((from + to - width) / 2, this.#last - width)));
    this.#change({ rows: [first, first + width] });
  }

  #zoom(factor: number): void {
    const {
      rows: [first, last],
      picked = -1,
    } = this.#view;
    const middle = picked >= first && picked <= last ? picked : (first + last) / 2;
    this.#showRows(middle - ((last - first) * factor) / 2, middle + ((last - first) * factor) / 2);
  }
}
