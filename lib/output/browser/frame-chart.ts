// One chart with a mark for each frame. With more frames than fit, a mark shows the extremes of several frames.
import type Plot from 'uplot';
import { formatTime } from '../../base/numbers.js';
import { toTimecode } from '../../protocol/timecodes.js';
import type { Part, Track } from '../page/data.js';
import { keyAt } from './frames.js';
import { addCanvas, axis, color, LETTER_PX, type Pen, penOf, type Range, verticalAxis } from './plot.js';
import type { Point } from './pointer.js';
import { tickLabels, WHOLE_STEPS } from './ticks.js';

const MARK_PX = 2;
const REACH_PX = { mouse: 4, touch: 12 };
// Among thin marks, a click picks a nearby mark if that is this many times as tall as the nearest one.
const SPIKE = 1.25;
// A bar this wide is easy to hit, so a click on it never picks a neighbour.
const AIMED_PX = 4;
const FAINT = 0.45;
const UNSELECTED = 0.25;

export interface Series {
  name: string;
  values: Float64Array;
  /** The parts that are stacked to make each bar. */
  parts?: Part[];
}

/** The zoom, the picked frame and the selection, which all of a track's charts share. */
export interface View {
  rows: Range;
  picked?: number;
  selected?: number[];
}

/** The rows of a stretch's least and greatest value. */
interface Mark {
  least: number;
  most: number;
}

function marksOf(values: Float64Array, [first, last]: Range, stride: number): Mark[] {
  const marks: Mark[] = [];
  for (let from = first; from <= last; from += stride) {
    const until = Math.min(from + stride, last + 1);
    let least = from;
    while (least < until && Number.isNaN(values[least])) least++;
    let most = least;
    for (let row = least + 1; row < until; row++) {
      if (values[row] < values[least]) least = row;
      if (values[row] > values[most]) most = row;
    }
    if (least < until) marks.push({ least, most });
  }
  return marks;
}

/** A frame's timecode where it has one, and otherwise its id. */
function tickAt(track: Track, row: number): string {
  if (!track.mediaMs) return keyAt(track, row);
  return Number.isFinite(track.mediaMs[row]) ? toTimecode(track.mediaMs[row]).slice(0, -1) : '';
}

/** One series is drawn as bars, and two as dots. */
export class FrameChart {
  readonly plot: Plot;
  #view: View = { rows: [0, 0] };
  #marks: Mark[][] = [];
  #marked = '';
  #stride = 1;

  constructor(
    readonly parent: HTMLElement,
    description: string,
    readonly track: Track,
    private series: Series[],
    height: number,
  ) {
    const axes = [
      axis((rows) => rows.map((row) => tickAt(track, row)), {
        incrs: WHOLE_STEPS,
        grid: { show: false },
        space: ({ width }) =>
          Math.max(LETTER_PX * (tickAt(track, track.frame.length - 1).length + 2), Math.min(90, width / 9)),
      }),
      verticalAxis((ticks) => tickLabels(ticks, true), Math.min(30, height / 8)),
    ];
    this.plot = addCanvas(parent, description, { height, axes, draw: (pen) => this.#draw(pen) });
  }

  /** How many frames one mark stands for. */
  get stride(): number {
    return this.#stride;
  }

  /** The new series are drawn at the next call of `show`. */
  replaceSeries(series: Series[]): void {
    [this.series, this.#marked] = [series, ''];
  }

  show(view: View): void {
    this.#view = view;
    const [first, last] = view.rows;
    this.#stride = Math.ceil((MARK_PX * (last - first + 1)) / Math.max(100, this.parent.clientWidth - 90));
    const marked = [first, last, this.#stride].join();
    if (marked !== this.#marked)
      this.#marks = this.series.map(({ values }) => marksOf(values, view.rows, this.#stride));
    this.#marked = marked;
    const extremes = this.series.flatMap(({ values }, index) =>
      this.#marks[index].flatMap(({ least, most }) => [values[least], values[most]]),
    );
    const [bottom, top] = [Math.min(0, ...extremes), Math.max(0, this.track.budgetNs ?? 0, ...extremes)];
    this.plot.setData([
      [first - 0.5, last + 0.5],
      [1.05 * bottom, 1.05 * top || Number(bottom === 0)],
    ]);
  }

  #widthOf({ x }: Pen): number {
    const pitch = x(this.#stride) - x(0);
    return pitch < 4 ? Math.max(pitch, 1) : 0.8 * pitch;
  }

  /** A mark stands in the middle of its stretch. */
  #middleOf(row: number, { x }: Pen): number {
    const [first, last] = this.#view.rows;
    const from = row - ((row - first) % this.#stride);
    return x((from + Math.min(last, from + this.#stride - 1)) / 2);
  }

  #drawBars(pen: Pen, { name, values, parts = [] }: Series, rows: number[], alpha: number): void {
    const { context, y } = pen;
    const width = this.#widthOf(pen);
    const reached = new Float64Array(rows.length);
    for (const { color: paint, isFaint, sides } of parts.length > 0
      ? parts
      : [{ color: name, isFaint: false, sides: [values] }]) {
      [context.fillStyle, context.globalAlpha] = [color(paint)(), isFaint ? FAINT * alpha : alpha];
      rows.forEach((row, index) => {
        const [from, to] = [y(reached[index]), y((reached[index] += sides[0][row]))];
        // A bar's main part gets a minimum height, or ordinary frames would vanish beside a spike.
        const least = Math.abs(sides[0][row]) > Math.abs(values[row]) / 2 ? 1.5 : 0;
        const height = Math.max(least, Math.abs(from - to));
        context.fillRect(this.#middleOf(row, pen) - width / 2, to > from ? from : from - height, width, height);
      });
    }
  }

  #drawDots(pen: Pen, { name, values }: Series, marks: Mark[], alpha: number): void {
    const { context, y } = pen;
    const size = Math.min(6, Math.max(3, this.#widthOf(pen)));
    context.fillStyle = color(name)();
    for (const { least, most } of marks) {
      const [middle, top] = [this.#middleOf(most, pen), y(values[most])];
      context.globalAlpha = UNSELECTED * alpha;
      context.fillRect(middle - 1, top, 2, y(values[least]) - top);
      context.globalAlpha = alpha;
      context.fillRect(middle - size / 2, top - size / 2, size, size);
    }
  }

  #drawMarks(pen: Pen, series: Series, marks: Mark[], alpha: number): void {
    const { values } = series;
    const rows = marks.flatMap(({ least, most }) =>
      values[least] < 0 && values[most] > 0 ? [least, most] : values[least] < 0 ? least : most,
    );
    if (this.series.length === 1) this.#drawBars(pen, series, rows, alpha);
    else this.#drawDots(pen, series, marks, alpha);
  }

  #drawBudget({ context, width, y }: Pen, budgetNs: number): void {
    const label = `budget ${formatTime(budgetNs)}`;
    context.setLineDash([6, 4]);
    Object.assign(context, {
      strokeStyle: color('ink')(),
      fillStyle: color('ink')(),
      lineWidth: 1,
      font: '12px system-ui',
    });
    context.stroke(new Path2D(`M0 ${y(budgetNs)} H${width}`));
    context.setLineDash([]);
    Object.assign(context, { strokeStyle: color('paper')(), lineWidth: 3, textAlign: 'right', textBaseline: 'middle' });
    const top = y(budgetNs) + (y(budgetNs) < 20 ? 10 : -9);
    context.strokeText(label, width - 4, top);
    context.fillText(label, width - 4, top);
  }

  #drawRunStarts({ context, x, width, height }: Pen, starts: NonNullable<Track['runStarts']>): void {
    Object.assign(context, { font: '12px system-ui', textAlign: 'left', textBaseline: 'top', lineWidth: 3 });
    Object.assign(context, { strokeStyle: color('paper')(), fillStyle: color('ink')() });
    starts.forEach(({ run, row }, index) => {
      const [left, right] = [
        x(row - 0.5),
        Math.min(width, x((starts.at(index + 1)?.row ?? this.track.frame.length) - 0.5)),
      ];
      if (index > 0) context.fillRect(left, 0, 1, height);
      const [label, from] = [`run ${run}`, Math.max(0, left) + 4];
      if (from + context.measureText(label).width > right) return;
      context.strokeText(label, from, 2);
      context.fillText(label, from, 2);
    });
  }

  #draw(pen: Pen): void {
    const { picked, selected, rows } = this.#view;
    const isInView = (row: number): boolean => row >= rows[0] && row <= rows[1];
    if (picked !== undefined && isInView(picked)) {
      const width = this.#widthOf(pen) + 6;
      pen.context.fillStyle = color('mark')();
      pen.context.fillRect(this.#middleOf(picked, pen) - width / 2, 0, width, pen.height);
    }
    const chosen = selected?.filter(isInView).map((row) => ({ least: row, most: row })) ?? [];
    this.#marks.forEach((marks, index) => {
      this.#drawMarks(pen, this.series[index], marks, selected ? UNSELECTED : 1);
      this.#drawMarks(pen, this.series[index], chosen, 1);
    });
    pen.context.globalAlpha = 1;
    if (this.track.runStarts) this.#drawRunStarts(pen, this.track.runStarts);
    if (this.track.budgetNs !== undefined) this.#drawBudget(pen, this.track.budgetNs);
  }

  /** The row of the frame that a click at this point picks. */
  rowAt({ x, y, isTouch }: Point): number | undefined {
    const pen = penOf(this.plot);
    const [half, reach] = [this.#widthOf(pen) / 2, REACH_PX[isTouch ? 'touch' : 'mouse']];
    const isBelowZero = y > pen.y(0) && pen.y(0) < pen.height - 1;
    const drawn = this.series.flatMap(({ values }, index) =>
      this.#marks[index].map(({ least, most }) => {
        const row = isBelowZero ? least : most;
        return { row, size: Math.abs(values[row]), distance: Math.abs(this.#middleOf(row, pen) - x) };
      }),
    );
    const [nearest, ...others] = drawn.sort((a, b) => a.distance - b.distance || b.size - a.size);
    if (drawn.length === 0) return undefined;
    const isOnIt =
      2 * half >= AIMED_PX &&
      nearest.distance <= half + 1 &&
      Math.abs(y - pen.y(0)) <= Math.abs(pen.y(nearest.size) - pen.y(0)) + reach;
    const near = half < reach && !isOnIt ? others.filter(({ distance }) => distance <= half + reach) : [];
    return near.reduce((best, mark) => (mark.size > Math.max(best.size, SPIKE * nearest.size) ? mark : best), nearest)
      .row;
  }
}
