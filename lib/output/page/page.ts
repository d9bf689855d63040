// One HTML file that needs nothing else.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { packageRoot } from '../../base/package.js';
import type { Warning, WarningCode } from '../../base/warnings.js';
import { counted } from '../../base/words.js';
import type { Cell, Panel, Point, Section, Table } from '../document.js';
import type { Link } from './data.js';
import { type Content, Html, markup } from './html.js';

const POLICY = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:";
// A page stays quick with this many rows in a table. The JSON has them all.
const MAX_ROWS = 1000;
// A longer text may be cut short by the style sheet.
const ALWAYS_FITS = 16;
// These warnings mean that the answer covers only part of the run, or something other than the user meant.
const CHANGE_THE_ANSWER = new Set<WarningCode>([
  'truncated',
  'running-clock',
  'dropped',
  'thinned',
  'thread-lost',
  'left-alone',
  'wrap-unmatched',
  'steps-out-of-order',
  'same-program',
  'incomplete-runs',
  'different-machines',
  'input-spent',
  'frames-never-ran',
  'not-slow-again',
]);
const MOST_ABOVE = 3;

function inlined(name: string): Html {
  return new Html(readFileSync(join(packageRoot(), 'dist', name), 'utf8'));
}

function linkMarkup(link: Link, text: string): Html {
  return markup`<button type="button" data-link="${JSON.stringify(link)}">${text}</button>`;
}

function cellMarkup(cell: Cell, isText: boolean): Html {
  const { text, value, link } = typeof cell === 'string' ? { text: cell, value: undefined, link: undefined } : cell;
  const content = link ? linkMarkup(link, text) : text;
  const isName = value === undefined && text.length > ALWAYS_FITS;
  return markup`<td${isText && markup` class="text"`}${value !== undefined && markup` data-value="${value ?? ''}"`}>${
    isName ? markup`<span class="name" title="${text}">${content}</span>` : content
  }</td>`;
}

/** A table that the page's script makes sortable. */
export function sortableTable(title: string | undefined, header: string[], textColumns: number, rows: Html[]): Html {
  const headings = header.map(
    (name, column) =>
      markup`<th scope="col"${column < textColumns && markup` class="text"`}><button type="button" class="name" title="${name}">${name || 'name'}</button></th>`,
  );
  return markup`${title && markup`<h3>${title}</h3>`}<div class="scroll" tabindex="0" role="group" aria-label="${title ?? 'Table'}"><table><thead><tr>${headings}</tr></thead><tbody>${rows}</tbody></table></div>`;
}

function tableMarkup({ title, header, rows, depths, textColumns = 1, isNeverCut }: Table): Content {
  const body = rows
    .slice(0, isNeverCut ? Infinity : MAX_ROWS)
    .map(
      (row, index) =>
        markup`<tr${depths && markup` data-depth="${depths[index]}"`}>${row.map((cell, column) => cellMarkup(cell, column < textColumns))}</tr>\n`,
    );
  return [
    rows.length > 0 && sortableTable(title, header, textColumns, body),
    rows.length > body.length &&
      markup`<p class="note">These are the first ${MAX_ROWS} rows of ${rows.length}. --json has them all.</p>`,
  ];
}

/** A line must not break after the dashes of a flag. */
function withFlags(text: string): Content {
  return text
    .split(/(?<= )(--[a-z][a-z-]*)/)
    .map((part, index) => (index % 2 === 1 ? markup`<span class="flag">${part}</span>` : part));
}

/** A finding puts its functions' names between backticks. */
function withCode(sentence: string): Content {
  return sentence
    .split(/`([^`]+)`/)
    .map((part, index) => (index % 2 === 1 ? markup`<code>${part}</code>` : withFlags(part)));
}

function rankedMarkup(items: Point[], links: (Link | undefined)[] = []): Content {
  const rows = items.map(({ headline, evidence, advice = '', command }, index) => {
    const [link, rest] = [links[index], [...evidence, advice].join(' ').trim()];
    const words = markup`<strong>${withCode(headline)}</strong>${rest && ' '}${withCode(rest)}`;
    return markup`<li><p>${words}${command !== undefined && markup` <code>${command}</code>`}</p>${link && linkMarkup(link, 'Show its frames')}</li>`;
  });
  return items.length > 0 && markup`<ol class="findings">${rows}</ol>`;
}

/** Gives no markup if the panels are empty. */
function foldMarkup(summary: Content, panels: Panel[], attributes?: Html): Content {
  const body = markup`${panels.map(panelMarkup)}`;
  return body.markup !== '' && markup`<details${attributes}><summary>${summary}</summary>${body}</details>`;
}

export function panelMarkup(panel: Panel): Content {
  if ('lead' in panel) return [panel.lead].flat().map((lead) => markup`<p class="lead">${withCode(lead)}</p>`);
  if ('ranked' in panel) return rankedMarkup(panel.ranked, panel.links);
  if ('notes' in panel) return panel.notes.map((note) => markup`<p class="note">${note}</p>`);
  if ('verbatim' in panel)
    return panel.verbatim.length > 0 && markup`<pre tabindex="0">${panel.verbatim.join('\n')}</pre>`;
  if ('folded' in panel) return foldMarkup(panel.summary, panel.folded);
  return 'pageOnly' in panel ? panel.pageOnly : tableMarkup(panel);
}

function sectionMarkup({ title, name, panels, isOpen }: Section): Content {
  const attributes = markup`${isOpen && ' open'}${name !== undefined && markup` data-name="${name}"`}`;
  const body = markup`${title === undefined ? panels.map(panelMarkup) : foldMarkup(markup`<h2>${title}</h2>`, panels, attributes)}`;
  return body.markup !== '' && markup`<section>${body}</section>\n`;
}

function warningLines(warnings: Warning[]): Html[] {
  return warnings.map(({ code, message }) => markup`<p>${message} <small>${code}</small></p>\n`);
}

/** Only a warning that changes the answer stands above it. The others are folded at the end. */
function splitWarnings(warnings: Warning[]): { above: Content; below: Content } {
  const [weighty, others] = [true, false].map((is) =>
    warnings.filter(({ code }) => CHANGE_THE_ANSWER.has(code) === is),
  );
  const [shown, rest] = [weighty.slice(0, MOST_ABOVE), [...weighty.slice(MOST_ABOVE), ...others]];
  const title = `${counted(rest.length, shown.length > 0 ? 'more warning' : 'warning')}: ${[...new Set(rest.map(({ code }) => code))].join(', ')}`;
  return {
    above: shown.length > 0 && markup`<div class="warnings" role="note">${warningLines(shown)}</div>`,
    below: sectionMarkup({ title, panels: [{ pageOnly: markup`${warningLines(rest)}` }] }),
  };
}

export function toPage(title: string, document: Section[], warnings: Warning[] = []): string {
  const { above, below } = splitWarnings(warnings);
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
${above}${document.map(sectionMarkup)}${below}</main>
<script>${inlined('page.js')}</script>
</body>
</html>
`.markup;
}
