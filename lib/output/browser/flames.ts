// A flame graph with a search box, a choice of views, and keys.
import flamegraph, { type Box, type Graph } from 'd3-flame-graph';
import { select } from 'd3-selection';
import { formatCount, formatPercent, formatTime } from '../../base/numbers.js';
import { counted } from '../../base/words.js';
import type { Flame, FlameNode } from '../page/data.js';
import { button, choice, controls, element, hideTip, legend, note, onKeys, onWidth, showTip } from './dom.js';

const HELP =
  'Callers are above their callees. Click a function to widen it. Keys: the arrows move, Enter widens, Escape shows all.';
const LANGUAGES = [
  { name: 'JavaScript', color: 'script' },
  { name: 'WebAssembly', color: 'wasm' },
  { name: 'native', color: 'native' },
  { name: 'V8 and Node', color: 'engine' },
];

const matches = ({ name }: FlameNode, term: string): boolean =>
  term !== '' && name.toLowerCase().includes(term.toLowerCase());
const holds = (node: FlameNode, term: string): boolean =>
  matches(node, term) || node.children.some((child) => holds(child, term));

function colorOf({ data: { language, value, other, isChanged }, highlight }: Box<FlameNode>): string {
  if (highlight) return 'var(--found)';
  if (other === undefined) return `var(--${language})`;
  const percent = isChanged ? 30 + (70 * Math.abs(value - other)) / Math.max(value, other) : 0;
  return `color-mix(in srgb, var(--${value > other ? 'more' : 'less'}) ${percent.toFixed(0)}%, var(--engine))`;
}

function describe({ name, value, other }: FlameNode, { root, isTime, against }: Flame): string {
  const amountOf = (amount: number): string =>
    isTime ? `about ${formatTime(amount)}` : `${formatCount(amount)} samples`;
  const beside = other === undefined ? '' : ` a call, against ${amountOf(other)} in ${against ?? ''}`;
  return `${name}: ${formatPercent(value / root.value)}, ${amountOf(value)}${beside}`;
}

function legendOf({ against }: Flame): HTMLElement {
  if (against === undefined) return legend(LANGUAGES);
  return legend([
    { name: `more than in ${against}`, color: 'more' },
    { name: 'less', color: 'less' },
    { name: 'the samples show no difference', color: 'engine' },
  ]);
}

export class FlameGraph {
  readonly #search = element('input', { type: 'search', placeholder: 'Find a function', ariaLabel: 'Find a function' });
  readonly #status = element('output');
  readonly #area = element('div', {
    className: 'graph',
    tabIndex: 0,
    role: 'group',
    ariaLabel: `Flame graph. ${HELP}`,
  });
  readonly #footing = element('div');
  readonly #choice: HTMLSelectElement;
  #shown!: { flame: Flame; graph: Graph<FlameNode>; root: Box<FlameNode>; current: Box<FlameNode> };

  constructor(
    holder: HTMLElement,
    readonly flames: Flame[],
  ) {
    this.#choice = choice(
      'View',
      flames.map(({ title }) => title),
      (index) => this.#show(index),
    );
    const showAll = (): void => this.#shown.graph.zoomTo(this.#shown.root);
    holder.append(
      controls(this.#choice, this.#search, button('Reset', showAll), this.#status),
      this.#area,
      this.#footing,
    );
    this.#search.addEventListener('input', () => this.#shown.graph.search(this.#search.value));
    const sibling = (by: number): Box<FlameNode> | undefined => {
      const { current } = this.#shown;
      return current.parent?.children?.[current.parent.children.indexOf(current) + by];
    };
    onKeys(this.#area, {
      ArrowUp: () => this.#moveTo(this.#shown.current.parent ?? undefined),
      ArrowDown: () => this.#moveTo(this.#shown.current.children?.[0]),
      ArrowLeft: () => this.#moveTo(sibling(-1)),
      ArrowRight: () => this.#moveTo(sibling(1)),
      Enter: () => this.#shown.graph.zoomTo(this.#shown.current),
      Escape: showAll,
    });
    this.#show(0);
    onWidth(this.#area, (width) => this.#shown.graph.width(width).update());
  }

  /** Turns to a view that has the function, if this one lacks it. */
  find(name: string): void {
    this.#search.value = name;
    const having = this.flames.findIndex(({ root }) => holds(root, name));
    this.#show(having < 0 || holds(this.#shown.flame.root, name) ? this.#choice.selectedIndex : having);
    this.#search.focus();
    this.#area.scrollIntoView({ block: 'nearest' });
  }

  #moveTo(box: Box<FlameNode> | undefined): void {
    if (!box) return;
    this.#shown.current = box;
    this.#status.value = describe(box.data, this.#shown.flame);
    select(this.#area)
      .selectAll('rect')
      .classed('current', (each) => each === box);
  }

  #show(index: number): void {
    const flame = this.flames[(this.#choice.selectedIndex = index)];
    const tooltip = Object.assign(() => undefined, {
      show: (event: MouseEvent, { data }: Box<FlameNode>) => showTip(event, describe(data, flame)),
      hide: hideTip,
    });
    const graph = flamegraph<FlameNode>()
      .width(this.#area.clientWidth || 300)
      .inverted(true)
      .minFrameSize(0.01)
      .resetHeightOnZoom(true)
      .transitionDuration(0)
      .tooltip(tooltip)
      .onClick((box) => this.#moveTo(box))
      .setColorMapper(colorOf)
      .setSearchMatch(({ data }, term) => matches(data, term))
      .setSearchHandler((found, value, total) => {
        const result =
          found.length > 0
            ? `${formatPercent(value / total)} of the graph matches.`
            : 'No function that is drawn matches.';
        this.#status.value = this.#search.value && result;
      });
    this.#area.replaceChildren();
    // The library notes its zoom in the data that it is given.
    const selection = select(this.#area).datum<unknown>(structuredClone(flame.root)).call(graph);
    const root = selection.datum() as Box<FlameNode>;
    this.#shown = { flame, graph, root, current: root };
    graph.search(this.#search.value);
    this.#footing.replaceChildren(
      legendOf(flame),
      note(`${counted(flame.samples, 'sample')}. ${flame.omitted ?? ''} ${HELP}`),
    );
  }
}
