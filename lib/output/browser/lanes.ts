// Bars in lanes on one time axis.
import { formatTime } from '../../base/numbers.js';
import { counted } from '../../base/words.js';
import { type Coloured, element, painted } from './dom.js';
import type { Range } from './plot.js';
import { roundStep, tickLabels } from './ticks.js';

// Bars that are narrower than this share of the axis, and as close, become one.
const LEAST_SHARE = 1 / 300;
const MOST_LEVELS = 8;
const TICKS = 5;

export interface Bar extends Coloured {
  start: number;
  elapsed: number;
  label: string;
  isPicked?: boolean;
  onClick?: () => void;
}

export interface Lane {
  title: string;
  /** In the order of their starts. */
  bars: Bar[];
  /** It is of an outline, so its bars' number is not that of the calls. */
  isPartial?: boolean;
}

const endOf = ({ start, elapsed }: Bar): number => start + elapsed;

function merged({ bars, isPartial }: Lane, leastNs: number): Bar[] {
  const groups: Bar[][] = [];
  const isSmall = ({ elapsed, isPicked }: Bar): boolean => elapsed < leastNs && !isPicked;
  for (const bar of bars) {
    const before = groups.at(-1)?.at(-1);
    if (before && isSmall(before) && isSmall(bar) && bar.start - endOf(before) < leastNs)
      groups[groups.length - 1].push(bar);
    else groups.push([bar]);
  }
  return groups.map(([first, ...rest]) =>
    rest.length === 0
      ? first
      : {
          start: first.start,
          elapsed: endOf(rest[rest.length - 1]) - first.start,
          color: 'unknown',
          label: isPartial ? 'short ones' : counted(rest.length + 1, 'short one'),
        },
  );
}

/** Bars that overlap go below each other. */
function levelled(bars: Bar[]): { levels: Bar[][]; hidden: number } {
  const levels: Bar[][] = [];
  let hidden = 0;
  for (const bar of bars) {
    const free = levels.find((level) => endOf(level[level.length - 1]) <= bar.start);
    if (free) free.push(bar);
    else if (levels.length < MOST_LEVELS || bar.isPicked) levels.push([bar]);
    else hidden++;
  }
  return { levels, hidden };
}

/** Times are told from `zeroNs`. */
export function lanesView(lanes: Lane[], [from, to]: Range, zeroNs: number): HTMLElement {
  const percentOf = (ns: number): number => (100 * (Math.max(from, Math.min(to, ns)) - from)) / (to - from);
  function barView(bar: Bar): HTMLElement {
    const { start, elapsed, label, isPicked, onClick } = bar;
    const title = `${label}: ${formatTime(elapsed)}, from ${formatTime(start - zeroNs)}`;
    // A lane can hold hundreds, which would each be a stop for the tab key.
    const view = onClick ? element('button', { type: 'button', tabIndex: -1, onclick: onClick }) : element('span');
    Object.assign(view, {
      className: 'bar',
      title,
      textContent: `${label}, ${formatTime(elapsed)}`,
      ariaCurrent: isPicked ? 'true' : null,
    });
    Object.assign(view.style, {
      left: `${percentOf(start)}%`,
      width: `${percentOf(start + elapsed) - percentOf(start)}%`,
    });
    return painted(view, bar);
  }
  const rows = lanes.flatMap((lane) => {
    const { levels, hidden } = levelled(merged(lane, LEAST_SHARE * (to - from)));
    const name = `${lane.title}${hidden > 0 ? ` (${lane.isPartial ? '' : `${hidden} `}more overlap)` : ''}`;
    return [
      element('div', { className: 'lane-name', title: name }, name),
      element('div', { className: 'lane' }, ...levels.map((level) => element('div', {}, ...level.map(barView)))),
    ];
  });
  const step = roundStep((to - from) / TICKS);
  const first = Math.ceil((from - zeroNs) / step);
  const ticks = Array.from(
    { length: Math.ceil((to - zeroNs) / step - 0.5) - first },
    (_, index) => (first + index) * step,
  );
  const labels = tickLabels(ticks, true).map((label, index) => {
    const tick = element('span', {}, ticks[index] === 0 ? '0' : label);
    tick.style.left = `${percentOf(zeroNs + ticks[index])}%`;
    return tick;
  });
  return element(
    'div',
    { className: 'lanes' },
    ...rows,
    element('div'),
    element('div', { className: 'ticks' }, ...labels),
  );
}
