// A click, a drag or a typed id must lead to the very call that the user means.
import { expect } from 'vitest';
import {
  frameInput,
  openCsvReport,
  PHONE,
  pickedOf,
  pickedTime,
  pixelsOf,
  placeOn,
  rowsOf,
  textsOn,
  tipOf,
  viewOf,
} from '../support/browser.js';
import { test } from '../support/project.js';

const chartOf = (page) => page.locator('.timeline .u-over');
const slowestLinks = (page) => page.getByRole('group', { name: 'Slowest frames' }).locator('td:first-child button');

async function type(page, id) {
  await frameInput(page).fill(id);
  await page.keyboard.press('Enter');
}

test('the slowest row of three runs leads to that very call', async ({ project, skip }) => {
  const rows = rowsOf(60, (row) => [row % 3, Math.floor(row / 3), { 21: 74.7, 22: 98.4, 23: 60 }[row] ?? 10]);
  const page = await openCsvReport({ project, skip }, 'run,frame,elapsed_ms', rows);
  for (const [rank, run, time] of [
    [1, 0, '74.7 ms'],
    [0, 1, '98.4 ms'],
  ]) {
    await slowestLinks(page).nth(rank).click();
    expect([await pickedOf(page), await pickedTime(page)]).toEqual(['7', time]);
    expect(await page.locator('.frame output').first().textContent()).toContain(`in run ${run}`);
  }
});

test("a click on the scatter's highest dot picks its frame, though others have the same count", async ({
  project,
  skip,
}) => {
  const rows = rowsOf(300, (frame) => [frame, frame === 151 ? 90 : 10 + (frame % 7), 100 * (frame % 3)]);
  const page = await openCsvReport({ project, skip }, 'frame,elapsed_ms,faults', rows);
  await type(page, '0');
  await page.locator('.distributions summary').click();
  await page.mouse.click(...(await placeOn(page.locator('.distributions .u-over').nth(1), 0.5, 0.04)));
  expect(await pickedOf(page)).toBe('151');
});

test.for([
  ['one thread', () => 'a'],
  ['two threads', (row) => 'ab'[Math.floor(row / 20)]],
])(
  'an id that repeats on %s leads to the call that was clicked, and on to the other',
  async ([, threadOf], { project, skip }) => {
    const rows = rowsOf(40, (row) => [threadOf(row), row % 20, 100 * row, row === 25 ? 80 : 10]);
    const page = await openCsvReport({ project, skip }, 'thread,frame,start_ms,elapsed_ms', rows);
    const clickBar = async (row) => page.mouse.click(...(await placeOn(chartOf(page), (row + 0.5) / 40, 0.95)));
    for (const pick of [() => clickBar(25), () => type(page, '5'), () => slowestLinks(page).first().click()]) {
      await clickBar(0);
      await pick();
      expect([await pickedOf(page), await pickedTime(page)]).toEqual(['5', '80.0 ms']);
    }
    await page.getByRole('button', { name: 'Next with this id' }).click();
    expect([await pickedOf(page), await pickedTime(page)]).toEqual(['5', '10.0 ms']);
  },
);

test('a click on a spike among 18,000 frames picks the spike', async ({ project, skip }) => {
  const rows = rowsOf(18_000, (frame) => [frame, { 4321: 70, 12_345: 90 }[frame] ?? 10 + (frame % 5) / 10]);
  const page = await openCsvReport({ project, skip }, 'frame,elapsed_ms', rows);
  for (const [frame, slip] of [
    [4321, -2],
    [12_345, 0],
    [4321, 2],
  ]) {
    const [x, y] = await placeOn(chartOf(page), frame / 18_000);
    await page.mouse.click(x + slip, y);
    expect(await pickedOf(page)).toBe(String(frame));
  }
});

test('a click that slips by a pixel picks, and does not zoom', async ({ project, skip }) => {
  const page = await openCsvReport(
    { project, skip },
    'frame,elapsed_ms',
    rowsOf(50, (frame) => [frame, 10]),
  );
  const [x, y] = await placeOn(chartOf(page), 30.5 / 50);
  await page.mouse.move(x, y);
  await page.mouse.down();
  await page.mouse.move(x + 1, y);
  await page.mouse.up();
  expect([await pickedOf(page), await viewOf(page)]).toEqual(['30', [0, 49]]);
});

test('a frame that does not exist has no numbers', async ({ project, skip }) => {
  const page = await openCsvReport(
    { project, skip },
    'frame,elapsed_ms',
    rowsOf(50, (frame) => [frame, 10]),
  );
  for (const id of ['999', 'x', '']) {
    await type(page, '3');
    expect(await pickedTime(page)).toBe('10.0 ms');
    await type(page, id);
    expect([
      await page.locator('.picked').textContent(),
      await page.locator('.frame output').first().textContent(),
    ]).toEqual(['', 'There is no such frame.']);
  }
});

test('times between missing ones are drawn, and steady times have ticks that differ', async ({ project, skip }) => {
  const rows = rowsOf(200, (frame) => [frame, frame % 2 ? '' : 16.667 + frame / 1e5, frame]);
  const page = await openCsvReport({ project, skip }, 'frame,elapsed_ms,bytes', rows);
  expect(await pixelsOf(page.locator('.timeline canvas'), 'time')).toBeGreaterThan(10_000);
  await page.locator('.distributions summary').click();
  for (const index of [0, 1, 2]) {
    const times = async () =>
      (await textsOn(page.locator('canvas').nth(index)))?.filter((text) => text.endsWith(' ms'));
    await expect.poll(async () => (await times())?.length).toBeGreaterThan(2);
    expect(await times()).toEqual([...new Set(await times())]);
  }
});

test('a finger zooms by a drag, and picks by a tap', async ({ project, skip }) => {
  const page = await openCsvReport(
    { project, skip },
    'frame,elapsed_ms',
    rowsOf(100, (frame) => [frame, 10]),
    PHONE,
  );
  const session = await page.context().newCDPSession(page);
  for (const [type, across] of [['touchStart', 0.2], ['touchMove', 0.3], ['touchMove', 0.4], ['touchEnd']]) {
    const touchPoints = across ? [await placeOn(chartOf(page), across)].map(([x, y]) => ({ x, y })) : [];
    await session.send('Input.dispatchTouchEvent', { type, touchPoints });
  }
  await expect.poll(async () => (await viewOf(page)).map((row) => Math.round(row / 10))).toEqual([2, 4]);
  await page.touchscreen.tap(...(await placeOn(chartOf(page), 0.5)));
  await expect.poll(async () => Math.round((await pickedOf(page)) / 5)).toBe(6);
});

test('a finding selects its frames, in a chart of causes with the budget', async ({ project, skip }) => {
  const extra = (frame) => [[20, 60].includes(frame) ? 50 : 0, frame === 40 ? 70 : 0];
  const rows = rowsOf(100, (frame) => [frame, 10 + extra(frame)[0] + extra(frame)[1], 10, ...extra(frame)]);
  const inNs = rows.map(([frame, ...times]) => [frame, ...times.map((ms) => ms * 1e6)]);
  const page = await openCsvReport({ project, skip }, 'frame,elapsed,cause:cpu,cause:sleep,cause:gc', inNs, {}, [
    '--budget',
    '30',
  ]);
  const canvas = page.locator('.timeline canvas');
  const { y, height } = await canvas.boundingBox();
  expect(y + height).toBeLessThan(page.viewportSize().height);
  expect(await textsOn(canvas)).toContain('budget 30.0 ms');
  const drawn = async () => [(await pixelsOf(canvas, 'sleep')) > 100, (await pixelsOf(canvas, 'gc')) > 100];
  expect(await drawn()).toEqual([true, true]);

  await page.locator('.findings li', { hasText: 'slept' }).getByRole('button').press('Enter');
  await expect.poll(drawn).toEqual([true, false]);
  expect(await pickedOf(page)).toBe('20');
  await page.getByRole('button', { name: 'Next selected' }).click();
  expect(await pickedOf(page)).toBe('60');
  expect(await page.locator('.picked table').first().innerText()).toMatch(/sleep\s+50.0 ms\s+83%/);
});

test('a chart follows dark mode, and one that was replaced is freed', async ({ project, skip }) => {
  const rows = rowsOf(40, (row) => ['ab'[row % 2], row, 10]);
  const page = await openCsvReport({ project, skip }, 'scope,frame,elapsed_ms', rows);
  await page.evaluate("void (window.first = new WeakRef(document.querySelector('.timeline canvas')))");
  await page.getByLabel('Scope').selectOption({ index: 1 });
  await expect.poll(() => page.requestGC().then(() => page.evaluate('first.deref() === undefined'))).toBe(true);
  await page.emulateMedia({ colorScheme: 'dark' });
  await expect.poll(() => pixelsOf(page.locator('.timeline canvas'), 'time')).toBeGreaterThan(10_000);
});

test('on a phone, a tap on a lane picks the call under the finger, and not a small one beside it', async ({
  project,
  skip,
}) => {
  const calls = [
    [0, 10],
    [10, 3],
    [13, 7],
    [20, 40],
    [60, 3],
    [63, 3],
    [66, 14],
  ];
  const rows = calls.map(([start, elapsed], frame) => [frame, start, elapsed]);
  const page = await openCsvReport({ project, skip }, 'frame,start_ms,elapsed_ms', rows, PHONE);
  const tap = async (frame, across) => {
    await type(page, '3');
    const bar = page.locator(`.lanes [aria-label^="frame ${frame}:"]`);
    await page.touchscreen.tap(...(await placeOn(bar, across, 0.2)));
    await expect.poll(() => pickedOf(page)).toBe(String(frame));
  };
  for (const frame of [0, 1, 2, 4, 5, 6]) for (const across of [0.1, 0.9]) await tap(frame, across);
});

test('the histogram has round ticks, and tells how many frames a bin has', async ({ project, skip }) => {
  const rows = rowsOf(50, (frame) => [frame, frame < 47 ? 0.27 : 92]);
  const page = await openCsvReport({ project, skip }, 'frame,elapsed_ms', rows);
  await page.locator('.distributions summary').click();
  const chart = page.getByRole('img', { name: 'Distribution of time per frame' });
  await expect.poll(() => textsOn(chart.locator('canvas'))).toEqual(expect.arrayContaining(['1 ms', '10 ms']));
  await chart.press('ArrowRight');
  expect(await tipOf(page)).toBe('270 µs to 298 µs: 47 frames');
  await page.mouse.move(...(await placeOn(chart.locator('.u-over'), 0.995)));
  expect(await tipOf(page)).toBe('83.6 ms to 92.1 ms: 3 frames');
});
