import { expect } from 'vitest';
import { syntheticCsv } from '../../bench/synthetic.mjs';
import { openPage, pickedOf, scrollsSideways, viewOf } from '../support/browser.js';
import { test } from '../support/project.js';

async function comparisonPage(project, frames) {
  const sides = [
    project.write('base.csv', syntheticCsv(frames, 1)),
    project.write('new.csv', syntheticCsv(frames, 2, 1.09)),
  ];
  return (await project.cliJson('compare', ...sides, '--json', '--html', 'page.html')).scopes[0];
}

test('a comparison can be zoomed, picked and sorted, by mouse and by keyboard', async ({ project, skip }) => {
  const { slowest } = await comparisonPage(project, 2000);
  const page = await openPage(skip, project.path('page.html'));
  expect(await page.locator('canvas').count()).toBe(2);
  expect(await pickedOf(page)).toBe(String(slowest[0].frame));

  await page.getByLabel('Frame', { exact: true }).fill('7');
  await page.keyboard.press('Enter');
  const instructions = Number(project.read('new.csv').split('\n')[8].split(',')[2]);
  expect(await page.locator('.picked tr', { hasText: 'instructions' }).locator('td').nth(2).textContent()).toBe(
    instructions.toLocaleString('en'),
  );

  await page.locator('.timeline').focus();
  for (const key of ['ArrowRight', '+', '+']) await page.keyboard.press(key);
  expect([await pickedOf(page), await viewOf(page)]).toEqual(['8', [0, 499]]);
  await page.keyboard.press('0');
  const plot = page.locator('.u-over').first();
  await plot.scrollIntoViewIfNeeded();
  const { x, y, width } = await plot.boundingBox();
  await page.mouse.move(x + width / 2, y + 50);
  await page.mouse.down();
  await page.mouse.move(x + 0.75 * width, y + 50, { steps: 3 });
  await page.mouse.up();
  expect((await viewOf(page)).map((row) => Math.round(row / 100))).toEqual([10, 15]);
  await plot.click();
  expect(Math.round((await pickedOf(page)) / 50)).toBe(25);

  const table = page.getByRole('group', { name: 'Slowest frames, by' });
  await table.getByRole('button', { name: 'frame' }).press('Enter');
  const frames = await table.locator('td:first-child').allTextContents();
  expect(frames.map(Number)).toEqual(slowest.map(({ frame }) => frame).sort((a, b) => a - b));
  await table.locator('td button').first().click();
  expect(await pickedOf(page)).toBe(frames[0]);
});

test('a report is dark on request, fits a narrow screen, and keeps names as text', async ({ project, skip }) => {
  const name = '</script><b>bold<!--';
  const { path } = await project.record(`nameThread(${JSON.stringify(name)});
    const frame = domain().frames(${JSON.stringify(name)}, { fields: [${JSON.stringify(name)}] });
    for (let id = 0; id < 20; id++) frame.run(() => frame.set(${JSON.stringify(name)}, id));`);
  await project.cliOk('report', path, '--html', 'page.html');
  const page = await openPage(skip, project.path('page.html'), {
    colorScheme: 'dark',
    viewport: { width: 360, height: 700 },
  });
  expect(await page.locator('.chart h2').textContent()).toContain(name);
  expect(await page.locator('.picked').textContent()).toContain(name);
  expect([
    await page.locator('b').count(),
    await page.locator('.chart canvas').count(),
    await scrollsSideways(page),
  ]).toEqual([0, 1, false]);
  expect(await page.evaluate('getComputedStyle(document.body).backgroundColor')).toBe('rgb(20, 23, 27)');
});

test('a million frames a side can be opened and zoomed', async ({ project, skip }) => {
  await comparisonPage(project, 1e6);
  const page = await openPage(skip, project.path('page.html'));
  await page.getByRole('button', { name: 'Zoom in' }).click();
  const [first, last] = await viewOf(page);
  expect(Math.round((last - first) / 1000)).toBe(250);
});

test('a page of thousands of scopes lists them all, and has the details of those that lost most', async ({
  project,
  skip,
}) => {
  const rows = Array.from(
    { length: 80_000 },
    (_, row) => `s${row % 4000},${row},${row === 40_007 ? 3e6 : 1e6 / 2 + (row % 4000)}`,
  );
  project.write('many.csv', `scope,frame,elapsed\n${rows.join('\n')}`);
  await project.cliOk('report', 'many.csv', '--html', 'page.html');
  expect(project.read('page.html').length).toBeLessThan(5e6);
  const page = await openPage(skip, project.path('page.html'));
  expect(await page.locator('details[open] tbody tr').count()).toBe(4000);
  expect((await page.locator('summary h2').allTextContents()).slice(0, 2)).toEqual([
    '4,000 scopes, by time lost',
    's7: 20 calls in 1 run',
  ]);
  expect(await page.locator('details[open]').count()).toBe(1);
  await page.getByRole('button', { name: 's7', exact: true }).click();
  expect(await page.locator('details[open] h2').allTextContents()).toContain('s7: 20 calls in 1 run');
});
