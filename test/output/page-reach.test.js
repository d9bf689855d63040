// What the page shows must be the very thing that it names, on a phone and by keyboard too.
import { expect } from 'vitest';
import {
  openCsvReport,
  PHONE,
  pickedOf,
  pickedTime,
  placeOn,
  rowsOf,
  scrollsSideways,
  textsOn,
  tipOf,
} from '../support/browser.js';
import { test } from '../support/project.js';

const CAUSES = 'elapsed,cause:cpu,cause:run-queue,cause:gc';
const causesOf = (queuedMs, gcMs = 0) => [10 + queuedMs + gcMs, 10, queuedMs, gcMs].map((ms) => 1e6 * ms);
const focusedOf = (page) => page.locator(':focus').getAttribute('aria-label');

test('in four runs, a finding leads to its very calls, and the runs are marked on the axis and in what-ifs', async ({
  project,
  skip,
}) => {
  // Frame 17 is slow in three runs, and in two of them for another reason than the finding's.
  const extra = { '0 17': [0, 157], '1 17': [211], '2 17': [0, 300], '3 40': [190], '3 41': [180] };
  const rows = rowsOf(240, (row) => {
    const [run, frame] = [Math.floor(row / 60), row % 60];
    return [run, frame, 1e9 * frame, ...causesOf(...(extra[`${run} ${frame}`] ?? [0]))];
  });
  const page = await openCsvReport({ project, skip }, `run,frame,start,${CAUSES}`, rows);
  const finding = page.locator('.findings li', { hasText: 'took 221 ms' });
  expect(await page.locator('.findings li').first().textContent()).toBe(await finding.textContent());
  expect(await pickedTime(page)).toBe('221 ms');
  await finding.getByRole('button').click();
  expect(await pickedTime(page)).toBe('221 ms');
  expect(await page.locator('.frame').textContent()).toContain('1 of 3 selected');
  expect(await textsOn(page.locator('.timeline canvas'))).toEqual(
    expect.arrayContaining(['run 0', 'run 1', 'run 2', 'run 3']),
  );

  const whatIf = page.getByRole('group', { name: /^What if.*median of 4 runs$/, includeHidden: true });
  expect([await whatIf.count(), await whatIf.isVisible()]).toEqual([1, false]);
});

test('on a phone, figures are whole, a tap picks the bar under it, and axes have several labels', async ({
  project,
  skip,
}) => {
  const rows = rowsOf(40, (frame) => [frame, 100 * frame, frame === 21 ? 30 : 10, frame === 21 ? 443e6 : 1e6]);
  const page = await openCsvReport(
    { project, skip },
    'frame,start_ms,elapsed_ms,a-counter-with-a-very-long-name',
    rows,
    PHONE,
  );
  const { x, width } = await page.locator('.picked td', { hasText: '443×' }).boundingBox();
  expect([x + width <= PHONE.viewport.width - 16, await scrollsSideways(page)]).toEqual([true, false]);
  await expect.poll(() => page.locator('.ticks span').count()).toBeGreaterThan(1);
  expect(
    (await textsOn(page.locator('.timeline canvas'))).filter((text) => /^[1-9]\d*$/.test(text)).length,
  ).toBeGreaterThan(2);

  await page.touchscreen.tap(...(await placeOn(page.locator('.timeline .u-over'), 20.5 / 40, 0.9)));
  expect([await pickedOf(page), await tipOf(page)]).toEqual(['20', 'Frame 20: 10.0 ms']);
});

test('a term explains itself at a tap, and when it has the focus', async ({ project, skip }) => {
  const rows = rowsOf(60, (frame) => [frame, ...causesOf(frame === 30 ? 90 : 0)]);
  const page = await openCsvReport({ project, skip }, `frame,${CAUSES}`, rows, PHONE);
  for (const place of ['.findings', '.chart .legend', '.picked table']) {
    await page.locator(`${place} .term`, { hasText: 'run-queue' }).first().tap();
    expect(await tipOf(page)).toContain('no CPU was free');
    await page.keyboard.press('Escape');
    expect(await page.getByRole('tooltip').count()).toBe(0);
  }
  await page.getByRole('button', { name: 'p99' }).first().focus();
  expect(await tipOf(page)).toBe('99 in 100 are below it.');
});

test('the keyboard reaches lanes and charts, and keeps its place', async ({ project, skip }) => {
  const rows = rowsOf(80, (row) => {
    const frame = row >> 1;
    return ['ab'[row % 2], 'ab'[row % 2], frame, 50 * frame + 20 * (row % 2), row === 40 ? 48 : 10, frame];
  });
  const page = await openCsvReport({ project, skip }, 'scope,thread,frame,start_ms,elapsed_ms,faults', rows);
  await page.getByRole('button', { name: 'Longer stretch' }).press('Enter');
  await page.keyboard.press('Shift+Tab');
  expect(await focusedOf(page)).toMatch(/^frame 20: 48.0 ms/);
  await page.keyboard.press('ArrowRight');
  expect(await tipOf(page)).toMatch(/^frame 21: 10.0 ms/);
  for (const key of ['ArrowDown', 'Enter']) await page.keyboard.press(key);
  expect([await page.getByLabel('Scope').inputValue(), await pickedOf(page)]).toEqual(['b', '21']);
  expect(await focusedOf(page)).toMatch(/^frame 21: /);

  await page.getByLabel('Scope').selectOption('a');
  await page.locator('.timeline').press('Home');
  await page.locator('.distributions summary').press('Enter');
  const scatter = page.getByRole('img', { name: 'A counter against time' });
  for (const key of ['ArrowDown', 'Enter']) await scatter.press(key);
  expect([await pickedOf(page), await page.locator('.frame :focus').isVisible()]).toEqual(['20', true]);
});

test("a lane's labels are whole or absent, and its colours have a key", async ({ project, skip }) => {
  const rows = rowsOf(200, (row) =>
    row === 0 ? ['long', 'a', 0, 500, 1000] : ['short', 'b', 1000 + row, (row * row) / 20, row / 11],
  );
  const page = await openCsvReport({ project, skip }, 'scope,thread,frame,start_ms,elapsed_ms', rows);
  await page.getByLabel('Scope').selectOption('long');
  const lanes = page.getByRole('group', { name: 'Threads' });
  await expect.poll(() => lanes.locator('[aria-current]').textContent()).toBe('frame 0, 1.00 s');
  const clipped = await lanes
    .locator('.bar')
    .evaluateAll((bars) => bars.filter((bar) => bar.textContent && bar.scrollWidth > bar.clientWidth).length);
  expect([clipped, await page.locator('.lanes + .legend > span').allTextContents()]).toEqual([
    0,
    ['this frame', 'other calls'],
  ]);
});
