// The boxes of one flame graph: which is widened, which is current, and keeping that one in sight.
import flamegraph, { type Box, type Graph } from 'd3-flame-graph';
import { select } from 'd3-selection';
import type { FlameNode } from '../page/data.js';
import { element, hideTip, showTip } from './dom.js';
import { keepTapsInPlace } from './pointer.js';

// A finger needs a taller row than a mouse.
const ROW_PIXELS = matchMedia('(pointer: coarse)').matches ? 30 : 20;
// The library writes no name in a narrower box.
const LEAST_PIXELS = 36;

export type FlameBox = Box<FlameNode>;

interface Looks {
  colorOf: (node: FlameNode) => string;
  wordsOf: (node: FlameNode) => string;
  onClick: (box: FlameBox) => void;
}

export class FlameBoxes {
  readonly root: FlameBox;
  current: FlameBox;
  #widened: FlameBox;
  readonly #graph: Graph<FlameNode>;
  /** An invisible marker on the current row, to scroll to. The library moves its own boxes too late for that. */
  readonly #row = element('div', { className: 'row' });

  constructor(
    readonly area: HTMLElement,
    root: FlameNode,
    { colorOf, wordsOf, onClick }: Looks,
  ) {
    const tooltip = Object.assign(() => undefined, {
      show: (event: MouseEvent, { data }: FlameBox) => showTip(event, wordsOf(data)),
      hide: hideTip,
    });
    this.#graph = flamegraph<FlameNode>()
      .width(area.clientWidth)
      .cellHeight(ROW_PIXELS)
      .inverted(true)
      .minFrameSize(1)
      .resetHeightOnZoom(true)
      .transitionDuration(0)
      .tooltip(tooltip)
      .onClick((box) => (this.#widened = box))
      .setColorMapper(({ data }) => colorOf(data));
    area.replaceChildren(this.#row);
    area.style.setProperty('--row', `${ROW_PIXELS}px`);
    // The library stores its zoom state in the data, so it gets a copy.
    const selection = select(area).datum<unknown>(structuredClone(root)).call(this.#graph);
    this.root = this.current = this.#widened = selection.datum() as FlameBox;
    area.querySelectorAll('svg').forEach((svg) => keepTapsInPlace(svg, 'rect'));
    // The library's `onClick` also fires for zooms that no click made, so real clicks are caught here.
    area.onclick = ({ target }) => target instanceof SVGRectElement && onClick(this.#widened);
  }

  /** Call this when the width or the colours have changed. */
  redraw(): void {
    this.#graph.width(this.area.clientWidth).update();
    this.#markCurrent();
  }

  widen(box: FlameBox): void {
    // The library can zoom to a box in another branch only after it has zoomed out to the root.
    this.#graph.zoomTo(this.root);
    if (box !== this.root) this.#graph.zoomTo(box);
    this.#markCurrent();
  }

  /** Zooms in or out as far as the box needs to be legible, and scrolls to it. */
  moveTo(box: FlameBox): void {
    this.current = box;
    const callers = box.ancestors();
    const isLegibleIn = ({ data }: FlameBox): boolean =>
      box.data.value * this.area.clientWidth >= LEAST_PIXELS * data.value;
    const isInSight = callers.includes(this.#widened)
      ? isLegibleIn(this.#widened)
      : this.#widened.ancestors().includes(box);
    if (isInSight) this.#markCurrent();
    else this.widen(callers.findLast(isLegibleIn) ?? box);
    this.#row.style.top = `${box.depth * ROW_PIXELS}px`;
    this.#row.scrollIntoView({ block: 'nearest' });
  }

  #markCurrent(): void {
    select(this.area)
      .selectAll('rect')
      .classed('current', (each) => each === this.current);
  }
}
