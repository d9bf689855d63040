// The chart of time per frame, and in a comparison the chart of its difference. They share zoom and picked frame.
import { formatCount, formatTime } from '../../base/numbers.js';
import type { Track } from '../page/data.js';
import { button, controls, element, helpOf, legend, note, onKeys, onWidth } from './dom.js';
import { FrameChart, type Series, type View } from './frame-chart.js';
import { differenceOf, keyAt, worstOf } from './frames.js';
import { LabelControls, type Look } from './labels.js';
import { onGestures } from './pointer.js';
import { markTerms } from './terms.js';

const HELP = helpOf('Drag to zoom, and click to pick a frame.', '← and → pick, + and − zoom, 0 shows all.');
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
  readonly #key = element('div');
  readonly #labels: LabelControls;
  #look: Look;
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
    this.#look = { values: sides[0], parts };
    this.#labels = new LabelControls(track, (look) => this.#changeLook(look));
    parent.append(this.#holder, this.#key, controls(...this.#labels.views, ...buttons), this.#caption);
    this.#showKey();

    this.#add(
      'Time per frame',
      sides.map((values, side) => ({ name: sideNames[side], values, parts })),
      isPair ? 200 : 240,
    );
    if (isPair) this.#add('Difference per frame', [{ name: 'diff', values: differenceOf(sides) }], 140);
    onKeys(this.#holder, {
      ArrowLeft: () => this.#step(this.#view.picked ?? 1, -1),
      ArrowRight: () => this.#step(this.#view.picked ?? -1, 1),
      Home: () => this.#step(-1, 1),
      End: () => this.#step(this.#last + 1, -1),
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
    if (picked !== undefined && this.#isFiltered(picked)) this.#labels.showAll();
    this.#change({ picked });
    if (picked !== undefined && (picked < first || picked > last))
      this.#showRows(picked - (last - first) / 2, picked + (last - first) / 2);
  }

  select(selected: number[] | undefined): void {
    if (selected) this.#labels.showAll();
    this.#change({ selected, ...(selected && { rows: [0, this.#last] }) });
  }

  #isFiltered(row: number): boolean {
    return Number.isNaN(this.#look.values[row]) && this.#look.values !== this.track.metrics[0].sides[0];
  }

  /** Picks the next frame that the filter lets through. */
  #step(from: number, by: number): void {
    let row = from + by;
    while (this.#isFiltered(row)) row += by;
    if (row >= 0 && row <= this.#last) this.onPick(row);
  }

  #showKey(): void {
    const { sideNames, parts, steps } = this.track;
    const entries =
      sideNames.length === 2
        ? [...sideNames, 'diff'].map((color) => ({ color, name: color === 'diff' ? 'new − base' : color }))
        : this.#look.parts.map((part) => ({ ...part, isTerm: !steps && this.#look.parts === parts }));
    this.#key.replaceChildren(legend(entries));
    markTerms(this.#key);
  }

  #changeLook(look: Look): void {
    this.#look = look;
    this.#charts[0].replaceSeries([{ name: this.track.sideNames[0], ...look }]);
    this.#showKey();
    this.#change({});
    const { picked = -1 } = this.#view;
    const shown = [...look.values.keys()].filter((row) => !this.#isFiltered(row));
    if (this.#isFiltered(picked)) this.onPick(worstOf(this.track, shown) ?? picked);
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
