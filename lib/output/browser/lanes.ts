// Bars in lanes on one time axis.
import { mostOf } from '../../base/collections.js';
import { formatTime } from '../../base/numbers.js';
import { counted } from '../../base/words.js';
import { type Coloured, element, hideTip, onKeys, onWidth, painted, showTipAt } from './dom.js';
import type { Range } from './plot.js';
import { keepTapsInPlace } from './pointer.js';
import { roundStep, tickLabels } from './ticks.js';

// Bars are merged if they, and the gaps between them, are narrower than this share of the axis.
const LEAST_SHARE = 1 / 300;
const MOST_LEVELS = 8;
const TICKS = { most: 10, px: 56 };
const LABEL = { font: 'bold 12px system-ui', marginPx: 8 };

export interface Bar extends Coloured {
  color: string;
  start: number;
  elapsed: number;
  label: string;
  /** Shown where `label` does not fit. */
  shortLabel?: string;
  isPicked?: boolean;
  onClick?: () => void;
}

export interface Lane {
  title: string;
  /** In the order of their starts. */
  bars: Bar[];
  /** The lane comes from an outline, so it has fewer bars than there were calls. */
  isPartial?: boolean;
  /** These three are set only for a step of a waterfall. */
  depth?: number;
  isCritical?: boolean;
  elapsed?: number;
}

const endOf = ({ start, elapsed }: Bar): number => start + elapsed;

function merged({ bars, isPartial }: Lane, leastNs: number): Bar[] {
  const groups: Bar[][] = [];
  const isSmall = ({ elapsed, isPicked }: Bar): boolean => elapsed < leastNs && !isPicked;
  for (const bar of bars) {
    const before = groups.at(-1)?.at(-1);
    if (before?.color === bar.color && isSmall(before) && isSmall(bar) && bar.start - endOf(before) < leastNs)
      groups[groups.length - 1].push(bar);
    else groups.push([bar]);
  }
  return groups.map(([first, ...rest]) =>
    rest.length === 0
      ? first
      : {
          start: first.start,
          elapsed: endOf(rest[rest.length - 1]) - first.start,
          color: first.color,
          isFaint: first.isFaint,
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

const ruler = element('canvas').getContext('2d');

/** The first text that fits whole, or none, since a cut-off word says nothing. */
function fitting(texts: string[], px: number): string {
  if (!ruler) return '';
  ruler.font = LABEL.font;
  return texts.find((text) => px > LABEL.marginPx && ruler.measureText(text).width + LABEL.marginPx <= px) ?? '';
}

/** Lanes can hold hundreds of bars, so they are one stop for the tab key, and the arrows move among them. */
function addKeys(view: HTMLElement): void {
  const barsIn = (holder: Element): HTMLElement[] => [...holder.querySelectorAll<HTMLElement>('.bar')];
  const levels = [...view.querySelectorAll('.lane > div')].map(barsIn);
  let current = view.querySelector<HTMLElement>('[aria-current]') ?? barsIn(view).at(0);
  if (current) current.tabIndex = 0;
  view.addEventListener('focusin', ({ target }) => {
    if (current) current.tabIndex = -1;
    current = Object.assign(target as HTMLElement, { tabIndex: 0 });
    showTipAt(current, current.ariaLabel ?? '');
  });
  view.addEventListener('focusout', hideTip);
  function move(across: number, down: number): void {
    const [from, level] = [current as HTMLElement, levels.findIndex((bars) => bars.includes(current as HTMLElement))];
    const distanceOf = ({ offsetLeft }: HTMLElement): number => Math.abs(offsetLeft - from.offsetLeft);
    const bars = level + down < 0 ? [] : (levels.at(level + down) ?? []);
    const next =
      down === 0 ? bars.at(Math.max(0, bars.indexOf(from) + across)) : mostOf(bars, (bar) => -distanceOf(bar));
    next?.focus();
  }
  onKeys(view, {
    ArrowLeft: () => move(-1, 0),
    ArrowRight: () => move(1, 0),
    ArrowUp: () => move(0, -1),
    ArrowDown: () => move(0, 1),
  });
}

function nameView({ title, isPartial, depth = 0, isCritical, elapsed }: Lane, hidden: number): HTMLElement {
  const name = `${title}${hidden > 0 ? ` (${isPartial ? '' : `${hidden} `}more overlap)` : ''}`;
  const view = element(
    'div',
    { className: 'lane-name' },
    element('span', { className: isCritical ? 'critical' : '' }, name),
  );
  if (elapsed !== undefined) view.append(element('span', {}, formatTime(elapsed)));
  view.style.paddingLeft = `${depth}rem`;
  return view;
}

/** Times are shown relative to `zeroNs`. Without it the bars are only lengths, and have no start and no axis. */
export function lanesView(title: string, lanes: Lane[], [from, to]: Range, zeroNs?: number): HTMLElement {
  const shareOf = (ns: number): number => (Math.max(from, Math.min(to, ns)) - from) / (to - from);
  const labelled: { view: HTMLElement; share: number; texts: string[] }[] = [];
  function barView(bar: Bar): HTMLElement {
    const { start, elapsed, label, shortLabel = label, isPicked, onClick } = bar;
    const words = `${label}: ${formatTime(elapsed)}${zeroNs === undefined ? '' : `, from ${formatTime(start - zeroNs)}`}`;
    const view = onClick ? element('button', { type: 'button', onclick: onClick }) : element('span', { role: 'img' });
    Object.assign(view, {
      className: 'bar',
      tabIndex: -1,
      title: words,
      ariaLabel: words,
      ariaCurrent: isPicked ? 'true' : null,
    });
    const share = shareOf(start + elapsed) - shareOf(start);
    Object.assign(view.style, { left: `min(${100 * shareOf(start)}%, 100% - 2px)`, width: `${100 * share}%` });
    labelled.push({ view, share, texts: [`${label}, ${formatTime(elapsed)}`, label, shortLabel] });
    return painted(view, bar);
  }
  const rows = lanes.flatMap((lane) => {
    const { levels, hidden } = levelled(merged(lane, LEAST_SHARE * (to - from)));
    const bars = levels.map((level) => element('div', {}, ...level.map(barView)));
    return [nameView(lane, hidden), element('div', { className: 'lane' }, ...bars)];
  });
  const axis = element('div', { className: zeroNs === undefined ? '' : 'ticks' });
  onWidth(axis, (px) => {
    for (const { view, share, texts } of labelled) view.textContent = fitting(texts, share * px);
    if (zeroNs === undefined) return;
    const step = roundStep((to - from) / Math.min(TICKS.most, px / TICKS.px));
    const [first, roomNs] = [Math.ceil((from - zeroNs) / step), ((to - from) * TICKS.px) / px];
    const ticks = Array.from(
      { length: Math.ceil((to - roomNs - zeroNs) / step) - first },
      (_, at) => (first + at) * step,
    );
    axis.replaceChildren(
      ...tickLabels(ticks, true).map((label, at) => {
        const tick = element('span', {}, label);
        tick.style.left = `${100 * shareOf(zeroNs + ticks[at])}%`;
        return tick;
      }),
    );
  });
  const view = element('div', { className: 'lanes', role: 'group', ariaLabel: title }, ...rows, element('div'), axis);
  addKeys(view);
  keepTapsInPlace(view, '.bar');
  return view;
}
