import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';
import { afterAll, expect, onTestFinished } from 'vitest';
import { needProgram } from './tools.js';

const FLAGS = [
  '--disable-gpu',
  '--disable-quic',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

// A file's tests share one browser, and each page has a context of its own.
let browser;
afterAll(() => browser?.close());

export async function newPage(skip, options) {
  browser ??= await chromium.launch({ executablePath: needProgram(skip, 'chromium'), args: FLAGS });
  const page = await browser.newPage(options);
  onTestFinished(() => page.close());
  return page;
}

// Text on a canvas is in no element, so it is noted as it is drawn.
const NOTE_TEXTS = `for (const name of ['fillText', 'clearRect']) {
  const draw = CanvasRenderingContext2D.prototype[name];
  CanvasRenderingContext2D.prototype[name] = function (...args) {
    this.canvas.texts = name === 'fillText' ? [...(this.canvas.texts ?? []), args[0]] : [];
    return draw.apply(this, args);
  };
}`;

/** Opens a file offline in Chromium. The test fails if the page has an error or asks for anything. */
export async function openPage(skip, path, options = {}) {
  const page = await newPage(skip, { offline: true, ...options });
  const problems = [];
  page.on('pageerror', (error) => problems.push(error.message));
  page.on('console', (message) => message.type() === 'error' && problems.push(message.text()));
  page.on('request', (request) => request.isNavigationRequest() || problems.push(request.url()));
  onTestFinished(() => expect(problems).toEqual([]));
  await page.addInitScript(NOTE_TEXTS);
  await page.goto(pathToFileURL(path).href);
  await page.waitForSelector('body[data-ready]', { timeout: 90_000 });
  return page;
}

export const scrollsSideways = (page) => page.evaluate('document.documentElement.scrollWidth > innerWidth');

/** The page of a report on CSV text, which is given as its header and its rows' cells. */
export async function openCsvReport({ project, skip }, header, rows, options, flags = []) {
  project.write('calls.csv', [header, ...rows].join('\n'));
  await project.cliOk('report', 'calls.csv', '--html', 'page.html', ...flags);
  return openPage(skip, project.path('page.html'), options);
}

export const frameInput = (page) => page.getByLabel('Frame', { exact: true });
export const pickedOf = (page) => frameInput(page).inputValue();
export const viewOf = async (page) =>
  (await page.locator('.timeline').getAttribute('data-view')).split(' ').map(Number);
export const pickedTime = (page) =>
  page.locator('.picked tr', { hasText: 'elapsed' }).locator('td').nth(1).textContent();
export const tipOf = (page) => page.getByRole('tooltip').textContent();
export const PHONE = { hasTouch: true, isMobile: true, viewport: { width: 390, height: 800 } };
export const rowsOf = (length, cellsOf) => Array.from({ length }, (_, row) => cellsOf(row));
export const textsOn = (canvas) => canvas.evaluate(({ texts }) => texts);

/** Where in the window a place on a chart is, given as shares of its width and height. */
export async function placeOn(chart, across, down = 0.5) {
  await chart.scrollIntoViewIfNeeded();
  const { x, y, width, height } = await chart.boundingBox();
  return [x + across * width, y + down * height];
}

/** How many of a canvas's pixels have one of the style sheet's colours. */
export const pixelsOf = (canvas, name) =>
  canvas.evaluate((element, variable) => {
    const color = element.computedStyleMap().get(variable).toString();
    const wanted = [1, 3, 5].map((at) => parseInt(color.slice(at, at + 2), 16));
    const { data } = element.getContext('2d').getImageData(0, 0, element.width, element.height);
    let count = 0;
    for (let at = 0; at < data.length; at += 4)
      if (data[at + 3] > 200 && wanted.every((value, channel) => Math.abs(data[at + channel] - value) < 4)) count++;
    return count;
  }, `--${name}`);

/** The page that `run` writes for a program. */
export async function reportPage({ project, skip }, source, options) {
  await project.cliOk('run', '-o', 'rec', '--', ...project.program(source));
  return openPage(skip, project.path('rec/report.html'), options);
}
