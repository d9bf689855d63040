function compareCells(a: HTMLTableCellElement, b: HTMLTableCellElement, direction: number): number {
  const [first, second] = [a.dataset.value, b.dataset.value];
  if (first === undefined && second === undefined)
    return direction * a.textContent.localeCompare(b.textContent, 'en', { numeric: true });
  // Missing values come last either way.
  return first && second ? direction * (Number(first) - Number(second)) : Number(!first) - Number(!second);
}

export function makeSortable(table: HTMLTableElement): void {
  const headings = [...table.querySelectorAll('th')];
  headings.forEach((heading, column) => {
    heading.querySelector('button')?.addEventListener('click', () => {
      const isAscending = heading.ariaSort !== 'ascending';
      for (const other of headings) other.ariaSort = null;
      heading.ariaSort = isAscending ? 'ascending' : 'descending';
      const [body] = table.tBodies;
      body.append(
        ...[...body.rows].sort((a, b) => compareCells(a.cells[column], b.cells[column], isAscending ? 1 : -1)),
      );
    });
  });
}
