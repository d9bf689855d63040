// One HTML file that needs nothing else.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { packageRoot } from '../base/package.js';
import type { Warning } from '../base/warnings.js';
import type { Cell, Panel, Section, Table } from './document.js';
import { type Content, Html, markup } from './html.js';

const POLICY = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:";
// A page stays quick with this many, and the JSON has them all.
const MAX_ROWS = 1000;

function inlined(name: string): Html {
  return new Html(readFileSync(join(packageRoot(), 'dist', name), 'utf8'));
}

function cellMarkup(cell: Cell, isText: boolean): Html {
  if (typeof cell === 'string') return markup`<td${isText && markup` class="text"`}>${cell}</td>`;
  const content =
    cell.onThread === undefined
      ? cell.text
      : markup`<button type="button" data-thread="${cell.onThread}">${cell.text}</button>`;
  return markup`<td data-value="${cell.value ?? ''}">${content}</td>`;
}

/** A table that the page's script makes sortable. */
export function sortableTable(title: string | undefined, header: string[], textColumns: number, rows: Html[]): Html {
  const headings = header.map(
    (name, column) =>
      markup`<th scope="col"${column < textColumns && markup` class="text"`}><button type="button">${name || 'name'}</button></th>`,
  );
  return markup`${title && markup`<h3>${title}</h3>`}<div class="scroll" tabindex="0" role="group" aria-label="${title ?? 'Table'}"><table><thead><tr>${headings}</tr></thead><tbody>${rows}</tbody></table></div>`;
}

function tableMarkup({ title, header, rows, textColumns = 1, isNeverCut }: Table): Content {
  const body = rows
    .slice(0, isNeverCut ? Infinity : MAX_ROWS)
    .map((row) => markup`<tr>${row.map((cell, column) => cellMarkup(cell, column < textColumns))}</tr>\n`);
  return [
    rows.length > 0 && sortableTable(title, header, textColumns, body),
    rows.length > body.length &&
      markup`<p class="note">These are the first ${MAX_ROWS} rows of ${rows.length}. --json has them all.</p>`,
  ];
}

function panelMarkup(panel: Panel): Content {
  if ('lead' in panel) return markup`<p class="lead">${panel.lead}</p>`;
  if ('ranked' in panel) return markup`<ol class="lead">${panel.ranked.map((item) => markup`<li>${item}</li>`)}</ol>`;
  if ('notes' in panel) return panel.notes.map((note) => markup`<p class="note">${note}</p>`);
  if ('verbatim' in panel)
    return panel.verbatim.length > 0 && markup`<pre tabindex="0">${panel.verbatim.join('\n')}</pre>`;
  if ('folded' in panel)
    return markup`<details><summary>${panel.summary}</summary>${panel.folded.map(panelMarkup)}</details>`;
  return 'pageOnly' in panel ? panel.pageOnly : tableMarkup(panel);
}

function sectionMarkup({ title, panels }: Section): Content {
  const body = markup`${panels.map(panelMarkup)}`;
  return body.markup !== '' && markup`<section>${title !== undefined && markup`<h2>${title}</h2>`}${body}</section>\n`;
}

export function toPage(title: string, document: Section[], warnings: Warning[] = []): string {
  return markup`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<link rel="icon" href="data:,">
<title>${title}</title>
<style>${inlined('page.css')}</style>
</head>
<body>
<main>
<h1>${title}</h1>
${warnings.map(({ code, message }) => markup`<p class="warning"><strong>${code}</strong> ${message}</p>\n`)}${document.map(sectionMarkup)}</main>
<script>${inlined('page.js')}</script>
</body>
</html>
`.markup;
}
