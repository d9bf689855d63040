// The terminal's line about CPU time, as one bar.
import type { Report } from '../../analysis/results/report-shape.js';
import type { Panel } from '../document.js';
import { type WorkShare, workShares } from '../work-document.js';
import { type Html, markup } from './html.js';

const paintOf = ({ name, kind }: WorkShare): Html => markup`data-component="${JSON.stringify({ name, kind })}"`;

export function workBar(report: Report): Panel {
  const shares = workShares(report);
  const parts = shares.map((each) => markup`<span ${paintOf(each)} style="flex: ${each.share.toFixed(4)}"></span>`);
  const key = shares.map((each) => markup`<span><span class="swatch" ${paintOf(each)}></span>${each.words}</span>`);
  const bar = markup`<div class="work"><h2>CPU time</h2><div class="work-bar">${parts}</div><p class="legend">${key}</p></div>`;
  return { pageOnly: markup`${shares.length > 0 && bar}` };
}
