// Sorting, and the rows that a tall table folds away.
import { formatCount } from '../../base/numbers.js';
import { button } from './dom.js';

// page.css hides the rows after these.
const SHOWN_ROWS = 12;

type Order = (a: HTMLTableRowElement, b: HTMLTableRowElement) => number;

function compareCells(a: HTMLTableCellElement, b: HTMLTableCellElement, direction: number): number {
  const [first, second] = [a.dataset.value, b.dataset.value];
  if (first === undefined && second === undefined)
    return direction * a.textContent.localeCompare(b.textContent, 'en', { numeric: true });
  // Missing values come last either way.
  return first && second ? direction * (Number(first) - Number(second)) : Number(!first) - Number(!second);
}

/** Rows are sorted among their siblings, and take their children along. */
function sorted(rows: HTMLTableRowElement[], order: Order): HTMLTableRowElement[] {
  const families: HTMLTableRowElement[][] = [];
  for (const row of rows) {
    if (row.dataset.depth === rows[0].dataset.depth) families.push([row]);
    else families[families.length - 1].push(row);
  }
  return families.sort(([a], [b]) => order(a, b)).flatMap(([parent, ...below]) => [parent, ...sorted(below, order)]);
}

function makeFoldable(table: HTMLTableElement): void {
  const { length } = table.tBodies[0].rows;
  if (length <= SHOWN_ROWS) return;
  const toggle = button('', () => {
    const isShort = table.classList.toggle('short');
    toggle.textContent = isShort ? `Show all ${formatCount(length)} rows` : `Show only ${SHOWN_ROWS} rows`;
    if (isShort && toggle.isConnected) toggle.scrollIntoView({ block: 'nearest' });
  });
  toggle.click();
  table.parentElement?.after(toggle);
}

export function enhanceTable(table: HTMLTableElement): void {
  const headings = [...table.querySelectorAll('th')];
  headings.forEach((heading, column) => {
    heading.querySelector('button')?.addEventListener('click', () => {
      const isAscending = heading.ariaSort !== 'ascending';
      for (const other of headings) other.ariaSort = null;
      heading.ariaSort = isAscending ? 'ascending' : 'descending';
      const [body] = table.tBodies;
      body.append(
        ...sorted([...body.rows], (a, b) => compareCells(a.cells[column], b.cells[column], isAscending ? 1 : -1)),
      );
    });
  });
  makeFoldable(table);
}
