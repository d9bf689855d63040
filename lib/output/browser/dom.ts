import type { Paint } from '../page/data.js';
import { componentColor } from './component-colors.js';

/** Strings among the children become text, never markup. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function button(label: string, onclick: () => void): HTMLButtonElement {
  return element('button', { type: 'button', onclick }, label);
}

export const note = (text: string): HTMLElement => element('p', { className: 'note' }, text);

export const controls = (...children: (Node | string)[]): HTMLElement =>
  element('p', { className: 'controls' }, ...children);

/** A drop-down list, which is hidden if it has fewer than two names. */
export function choice(label: string, names: string[], onChoice: (index: number) => void): HTMLSelectElement {
  const select = element(
    'select',
    { ariaLabel: label, hidden: names.length < 2 },
    ...names.map((name) => new Option(name)),
  );
  select.addEventListener('change', () => onChoice(select.selectedIndex));
  return select;
}

export interface Coloured {
  color: Paint;
  isFaint?: boolean;
}

export function painted<Made extends HTMLElement>(made: Made, { color, isFaint = false }: Coloured): Made {
  made.style.setProperty('--paint', typeof color === 'string' ? `var(--${color})` : componentColor(color));
  made.classList.toggle('faint', isFaint);
  return made;
}

export const swatch = (coloured: Coloured): HTMLElement => painted(element('span', { className: 'swatch' }), coloured);

/** Only an entry with `isTerm` is looked up in the glossary, since a label's text may be any word. */
export function legend(entries: (Coloured & { name: string; isTerm?: boolean })[]): HTMLElement {
  return element(
    'p',
    { className: 'legend' },
    ...entries.map((entry) => element('span', { className: entry.isTerm ? 'ours' : '' }, swatch(entry), entry.name)),
  );
}

/** A key that has no action keeps its usual meaning. */
export function onKeys(target: HTMLElement, actions: Partial<Record<string, () => void>>): void {
  target.addEventListener('keydown', (event) => {
    const action = event.ctrlKey || event.metaKey || event.altKey ? undefined : actions[event.key];
    if (action) event.preventDefault();
    action?.();
  });
}

/** Calls back once the element has a width, and whenever that changes. In a closed `<details>` it has none. */
export function onWidth(target: HTMLElement, listener: (width: number) => void): void {
  let known = 0;
  const look = (): void => {
    if (target.clientWidth > 0 && target.clientWidth !== known) listener((known = target.clientWidth));
  };
  look();
  // The listener changes the height, which is not allowed inside a ResizeObserver's callback. So it runs later.
  new ResizeObserver(() => requestAnimationFrame(look)).observe(target);
}

const tip = element('div', { className: 'tip', role: 'tooltip', ariaLive: 'polite', hidden: true });
// Touch has no event for moving away, so the next touch hides the tooltip.
document.addEventListener('pointerdown', hideTip, { capture: true });
document.addEventListener('keydown', ({ key }) => key === 'Escape' && hideTip());

export function showTip({ clientX, clientY }: Pick<MouseEvent, 'clientX' | 'clientY'>, text: string): void {
  document.body.append(Object.assign(tip, { textContent: text, hidden: false }));
  tip.style.left = '0';
  tip.style.left = `${scrollX + Math.max(0, Math.min(clientX + 12, innerWidth - tip.offsetWidth - 16))}px`;
  tip.style.top = `${scrollY + (clientY + 40 + tip.offsetHeight > innerHeight ? clientY - 12 - tip.offsetHeight : clientY + 20)}px`;
}

export function showTipAt(target: Element, text: string): void {
  const { left, top, height } = target.getBoundingClientRect();
  showTip({ clientX: left - 12, clientY: top + height / 2 }, text);
}

export function hideTip(): void {
  tip.hidden = true;
}

/** A phone is not told about keys. */
export const helpOf = (pointer: string, keys: string): string =>
  matchMedia('(any-pointer: coarse) and (any-hover: none)').matches ? pointer : `${pointer} Keys: ${keys}`;
