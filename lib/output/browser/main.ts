// The script of every page that framescope writes.
import { showCharts } from './charts.js';
import { makeZoomable } from './flames.js';
import { makeSortable } from './sortable.js';

async function start(): Promise<void> {
  for (const table of document.querySelectorAll('table')) makeSortable(table);
  for (const flames of document.querySelectorAll<HTMLElement>('.flames')) makeZoomable(flames);
  for (const holder of document.querySelectorAll<HTMLElement>('.charts')) await showCharts(holder);
  document.body.dataset.ready = 'true';
}

void start();
