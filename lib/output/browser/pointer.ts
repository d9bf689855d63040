// Clicks, drags and hovering in a chart, by mouse, pen and touch alike.
import { element, hideTip, showTip } from './dom.js';

// A pointer that moves less than this has clicked, and not dragged.
const LEAST_DRAG_PX = 8;

export interface Point {
  x: number;
  y: number;
  isTouch: boolean;
}

export interface Gestures {
  click?: (point: Point) => void;
  /** The tooltip's text for the point under the mouse, or for a point that was tapped. */
  describe: (point: Point) => string | undefined;
  drag?: (fromX: number, toX: number) => void;
}

export function onGestures(area: HTMLElement, { click, describe, drag }: Gestures): void {
  const brush = area.appendChild(element('div', { className: 'brush', hidden: true }));
  let pressed: Point | undefined;
  function pointOf({ clientX, clientY, pointerType }: PointerEvent): Point {
    const { left, top, width } = area.getBoundingClientRect();
    return { x: Math.max(0, Math.min(width, clientX - left)), y: clientY - top, isTouch: pointerType === 'touch' };
  }
  function release(): void {
    [pressed, brush.hidden] = [undefined, true];
    hideTip();
  }
  area.addEventListener('pointerdown', (event) => {
    if (event.button !== 0) return;
    pressed = pointOf(event);
    area.setPointerCapture(event.pointerId);
  });
  area.addEventListener('pointermove', (event) => {
    const point = pointOf(event);
    const text = (pressed ?? point.isTouch) ? undefined : describe(point);
    if (text === undefined) hideTip();
    else showTip(event, text);
    if (!pressed || !drag) return;
    const width = Math.abs(point.x - pressed.x);
    brush.hidden = width < LEAST_DRAG_PX;
    Object.assign(brush.style, { left: `${Math.min(point.x, pressed.x)}px`, width: `${width}px` });
  });
  area.addEventListener('pointerup', (event) => {
    const [from, { x }] = [pressed, pointOf(event)];
    release();
    if (!from) return;
    if (Math.abs(x - from.x) >= LEAST_DRAG_PX) return drag?.(Math.min(from.x, x), Math.max(from.x, x));
    // On a phone, what a tap changes may be off the screen, so a tooltip shows at the tap too.
    const text = from.isTouch ? describe(from) : undefined;
    if (text !== undefined) showTip(event, text);
    click?.(from);
  });
  area.addEventListener('pointercancel', release);
  area.addEventListener('pointerleave', ({ pointerType }) => pointerType !== 'touch' && hideTip());
}

/** A browser moves a tap to a small target nearby. If one of `targets` is under the finger, this gives the tap to that. */
export function keepTapsInPlace(area: GlobalEventHandlers, targets: string): void {
  let touched: Element | null = null;
  const noteTouch = ({ touches: [{ clientX, clientY }] }: TouchEvent): void => {
    touched = document.elementFromPoint(clientX, clientY)?.closest(targets) ?? null;
  };
  function redirect(click: MouseEvent): void {
    const meant = touched;
    touched = null;
    if (!meant || meant === click.target) return;
    click.stopPropagation();
    meant.dispatchEvent(new MouseEvent('click', click));
  }
  area.addEventListener('pointerdown', () => (touched = null));
  area.addEventListener('touchstart', noteTouch, { passive: true });
  area.addEventListener('click', redirect, { capture: true });
}
