// Gives each of our terms a tooltip, which shows on hover, on a tap, and on focus.
import { element, hideTip, showTipAt } from './dom.js';
import { ESTIMATE, type Glossary, OF_CAUSES, OF_HEADINGS, OF_LEGENDS, OF_METRICS, OF_PROSE } from './glossary.js';

// A plain word such as "sleep" is a term only before a figure. Nothing inside a name or a path is a term.
const IN_PROSE =
  /(?<![\w/.:-])(run-queue|thread-pool|event-loop|starved|throttled|(?:cpu|gc|sleep|awaited|unknown|busy|blocked)(?=:? (?:~ |about )?\d[\d.,]*(?:%| [mµn]?s\b))|~(?= |\d))(?![a-z/:-]\w|\.\w)/;
// The mark of an estimate stands before a figure, or after a name.
const ESTIMATE_MARK = /(^~(?=-?\d)|(?<= )~$)/;
// The glossary for a column's cells, by the column's heading.
const OF_COLUMNS = new Map([
  ['cause', OF_CAUSES],
  ['metric', OF_METRICS],
  ['name', OF_METRICS],
]);

/** Marks the terms of one table, legend or paragraph. Only a term's first occurrence is a stop for the tab key. */
class Marker {
  readonly #seen = new Set<string>();

  #termView(text: string, meaning: string | undefined): Node | string {
    if (meaning === undefined) return text;
    const tabIndex = this.#seen.has(meaning) ? -1 : 0;
    this.#seen.add(meaning);
    return element('span', { className: 'term', tabIndex, ariaDescription: meaning }, text);
  }

  /** `pattern` captures the terms in one group. The text between its matches is looked up only as a whole. */
  mark(holder: Element, glossary: Glossary | undefined, pattern = ESTIMATE_MARK): void {
    const walker = document.createTreeWalker(holder, NodeFilter.SHOW_TEXT);
    const texts: Text[] = [];
    while (walker.nextNode()) texts.push(walker.currentNode as Text);
    const meaningOf = (part: string): string | undefined => (part === '~' ? ESTIMATE : glossary?.get(part));
    for (const text of texts.filter(({ parentElement }) => !parentElement?.closest('code, .term'))) {
      const parts = text.data.split(pattern).flatMap((part) => part.split(/( $)/));
      const meanings = parts.flatMap((part) => meaningOf(part) ?? []);
      if (meanings.length === 0) continue;
      // A button may not contain a focusable element, so the whole button becomes the term.
      const button = text.parentElement?.closest('button');
      if (button) Object.assign(button, { ariaDescription: meanings.join(' '), title: '' }).classList.add('term');
      else text.replaceWith(...parts.map((part) => this.#termView(part, meaningOf(part))));
    }
  }
}

function markTable({ rows }: HTMLTableElement): void {
  const [marker, [header, ...body]] = [new Marker(), rows];
  const glossaries = Array.from(header.cells, ({ textContent }) => OF_COLUMNS.get(textContent));
  // The first heading gets no tooltip, because "cause" there only heads a list of causes.
  for (const cell of header.cells) marker.mark(cell, cell.cellIndex === 0 ? undefined : OF_HEADINGS);
  for (const { cells } of body)
    glossaries.forEach((glossary, column) => {
      const cell = cells.item(column);
      if (cell && (glossary ?? cell.textContent.includes('~'))) marker.mark(cell, glossary);
    });
}

export function markTerms(root: Element): void {
  for (const table of root.querySelectorAll<HTMLTableElement>('.scroll table')) markTable(table);
  for (const entry of root.querySelectorAll('.legend .ours')) new Marker().mark(entry, OF_LEGENDS);
  for (const words of root.querySelectorAll('.lead, .findings p, .note')) new Marker().mark(words, OF_PROSE, IN_PROSE);
}

export function explainTerms(): void {
  const termOf = ({ target }: Event): Element | null => (target instanceof Element ? target.closest('.term') : null);
  for (const type of ['mouseover', 'focusin', 'click'])
    document.addEventListener(type, (event) => {
      const term = termOf(event);
      if (term?.ariaDescription) showTipAt(term, term.ariaDescription);
    });
  for (const type of ['mouseout', 'focusout']) document.addEventListener(type, (event) => termOf(event) && hideTip());
}
