// The script of every page that framescope writes.
import { showCharts } from './charts.js';
import { makeSortable } from './sortable.js';

async function start(): Promise<void> {
  for (const table of document.querySelectorAll('table')) makeSortable(table);
  for (const holder of document.querySelectorAll<HTMLElement>('.charts')) await showCharts(holder);
  document.body.dataset.ready = 'true';
}

void start();
