// A flame graph with a search box, a choice of views, and keyboard control.
import { mostOf } from '../../base/collections.js';
import type { Flame, FlameNode, FlameTree } from '../page/data.js';
import { button, choice, controls, element, helpOf, note, onKeys, onWidth } from './dom.js';
import { type FlameBox, FlameBoxes } from './flame-boxes.js';
import { boxWords, colorOf, legendOf, matchWords, type NameTest } from './flame-words.js';

const HELP = helpOf(
  'Callers are above their callees. Click a function to widen it.',
  'the arrows move, Enter widens, Escape shows all.',
);

const holds = ({ children }: FlameNode, matches: NameTest): boolean =>
  children.some((child) => matches(child.name) || holds(child, matches));

const hasChanges = ({ isChanged, children }: FlameNode): boolean => isChanged === true || children.some(hasChanges);

export class FlameGraph {
  readonly #search = element('input', { type: 'search', placeholder: 'Find a function', ariaLabel: 'Find a function' });
  readonly #unfold = element('input', { type: 'checkbox' });
  readonly #unfoldLabel = element('label', {}, this.#unfold, " Show Node's rows and all callers");
  readonly #status = element('output');
  readonly #area = element('div', {
    className: 'graph',
    tabIndex: 0,
    role: 'application',
    ariaLabel: `Flame graph. ${HELP}`,
  });
  readonly #key = element('div');
  readonly #footing = note('');
  readonly #choice: HTMLSelectElement;
  #matches: NameTest | undefined;
  /** A graph that is folded away is drawn only once it is opened. */
  #boxes: FlameBoxes | undefined;

  constructor(
    readonly holder: HTMLElement,
    readonly flames: Flame[],
  ) {
    this.#choice = choice(
      'View',
      flames.map(({ title }) => title),
      () => this.#draw(),
    );
    // A differential view without changes is all grey, so the graph opens on the first view that shows something.
    const telling = flames.findIndex(({ against, folded }) => !against || hasChanges(folded.root));
    this.#choice.selectedIndex = Math.max(0, telling);
    const showAll = (): void => {
      this.#boxes?.widen(this.#boxes.root);
      this.#moveTo(this.#boxes?.root);
    };
    holder.append(
      controls(this.#choice, this.#unfoldLabel),
      this.#key,
      element('div', { className: 'finder' }, controls(this.#search, button('Reset', showAll)), this.#status),
      this.#area,
      this.#footing,
    );
    this.#unfold.addEventListener('change', () => this.#draw());
    this.#search.addEventListener('input', () => {
      const term = this.#search.value.toLowerCase();
      this.#lookFor(term === '' ? undefined : (name) => name.toLowerCase().includes(term));
    });
    const move = (next: (box: FlameBox) => FlameBox | null | undefined) => (): void =>
      this.#moveTo(this.#boxes && next(this.#boxes.current));
    const sibling = (box: FlameBox, by: number): FlameBox | undefined =>
      box.parent?.children?.[box.parent.children.indexOf(box) + by];
    onKeys(this.#area, {
      ArrowUp: move((box) => box.parent),
      ArrowDown: move((box) => box.children?.[0]),
      ArrowLeft: move((box) => sibling(box, -1)),
      ArrowRight: move((box) => sibling(box, 1)),
      Enter: () => this.#boxes?.widen(this.#boxes.current),
      Escape: showAll,
    });
    onWidth(this.#area, () => (this.#boxes ? this.#boxes.redraw() : this.#draw()));
  }

  /** Highlights the function with exactly this name, and moves the keyboard's focus to its widest box. */
  find(name: string): void {
    const fold = this.holder.closest('details');
    if (fold) fold.open = true;
    this.#search.value = name;
    this.#area.focus({ preventScroll: true });
    this.#lookFor((other) => other === name);
  }

  get #flame(): Flame {
    return this.flames[this.#choice.selectedIndex];
  }

  get #tree(): FlameTree {
    return (this.#unfold.checked ? this.#flame.unfolded : undefined) ?? this.#flame.folded;
  }

  /** Turns to a view that has a match, if this one has none. */
  #lookFor(matches: NameTest | undefined): void {
    this.#matches = matches;
    const has = (tree: FlameTree | undefined): boolean => Boolean(tree && matches && holds(tree.root, matches));
    const having = has(this.#tree)
      ? undefined
      : [this.#flame, ...this.flames].find((each) => has(each.folded) || has(each.unfolded));
    if (having) [this.#choice.selectedIndex, this.#unfold.checked] = [this.flames.indexOf(having), !has(having.folded)];
    if (having || !this.#boxes) this.#draw();
    else this.#showMatches(this.#boxes);
  }

  #showMatches(boxes: FlameBoxes): void {
    const matches = this.#matches;
    const found = boxes.root.descendants().filter(({ data, parent }) => parent && matches?.(data.name));
    this.#status.value = matches
      ? matchWords(this.#tree, new Set(found.map(({ data }) => data.name)), matches, this.#flame)
      : '';
    const widest = mostOf(found, ({ data }) => data.value);
    if (widest) {
      boxes.widen(boxes.root);
      boxes.moveTo(widest);
    } else {
      boxes.redraw();
    }
  }

  #moveTo(box: FlameBox | null | undefined): void {
    if (!box) return;
    this.#status.value = boxWords(box.data, this.#flame);
    this.#boxes?.moveTo(box);
  }

  #draw(): void {
    const [flame, tree] = [this.#flame, this.#tree];
    this.#unfoldLabel.hidden = !flame.unfolded;
    this.#key.replaceChildren(legendOf(tree, flame));
    this.#footing.textContent = `${flame.source} ${tree.omitted ?? ''} ${HELP}`;
    this.#boxes = new FlameBoxes(this.#area, tree.root, {
      colorOf: (node) =>
        node.name !== tree.root.name && this.#matches?.(node.name) ? 'var(--found)' : colorOf(node, flame),
      wordsOf: (node) => boxWords(node, flame),
      onClick: (box) => this.#moveTo(box),
    });
    this.#showMatches(this.#boxes);
  }
}
