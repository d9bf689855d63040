// The page's flame graphs, lanes, charts over time and tables, on real recordings.
import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import {
  openCsvReport,
  openPage,
  pickedOf,
  pixelsOf,
  placeOn,
  reportPage,
  scrollsSideways,
  tipOf,
} from '../support/browser.js';
import { burner } from '../support/planted.js';
import { test } from '../support/project.js';
import { needProgram } from '../support/tools.js';

const boxOf = (graph, name) => graph.locator(`g.frame[name^="${name}"] rect`).first();

const withPlanted = (name) => `${burner('ordinary')} ${burner(name)}
  const frame = domain('m').frames('f');
  for (let id = 0; id < 60; id++) frame.run(id, () => ordinary(5e6) + (id === 30 && !process.argv[2] && ${name}(3e8)));`;

test('a finding names the functions of a slow frame as code', async ({ project, skip }) => {
  // The frame sleeps, since on a busy machine one that computes would lose more to waiting for a CPU.
  const page = await reportPage(
    { project, skip },
    `function planted() { Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1000); }
    const frame = domain('m').frames('f');
    for (let id = 0; id < 60; id++) frame.run(id, () => id === 30 && planted());`,
  );
  expect(await page.locator('.findings li', { hasText: 'slept' }).locator('code').allTextContents()).toEqual([
    'Atomics.wait',
    'planted',
  ]);
});

test('a slow frame has its own flame graph, and the table leads into the differential one', async ({
  project,
  skip,
}) => {
  const page = await reportPage({ project, skip }, withPlanted('planted'));
  expect(await pickedOf(page)).toBe('30');
  const own = page.locator('.picked .flames');
  await boxOf(own, 'planted').hover();
  expect(await page.getByRole('tooltip').textContent()).toMatch(/^planted \(program0.mjs:\d+\): [\d.]+%, about/);
  await own.getByRole('searchbox').fill('PLANT');
  expect(parseFloat(await own.locator('output').textContent())).toBeGreaterThan(50);
  await own.locator('.graph').press('ArrowUp');
  expect(await own.locator('output').textContent()).toContain('%, about');

  const scope = page.locator('details[data-name="m:f"]');
  await scope
    .getByRole('group', { name: 'Hottest functions' })
    .getByRole('button', { name: /^planted/ })
    .click();
  expect(await scope.getByRole('searchbox').inputValue()).toMatch(/^planted/);
  expect(await scope.getByLabel('View').inputValue()).toBe('slow frames against ordinary frames');
  await expect.poll(() => boxOf(scope, 'planted').getAttribute('fill')).toBe('var(--found)');
  await scope.getByRole('searchbox').fill('');
  await expect.poll(() => boxOf(scope, 'planted').getAttribute('fill')).toContain('var(--more) 100%');
});

test('a name of 500 characters is shortened, and no two columns have one heading', async ({ project, skip }) => {
  const command = project.program(withPlanted('long'.repeat(125)));
  await project.cliOk('focus', '-o', 'out', '--frames', '30', '--tool', 'builtin', '--', ...command);
  const page = await openPage(skip, project.path('out/focus.html'));
  const tables = await page.locator('table', { hasText: 'longlong' }).all();
  expect(tables.length).toBeGreaterThan(1);
  for (const table of tables) {
    const { x, width } = await table.boundingBox();
    expect(x + width).toBeLessThan(page.viewportSize().width);
    const headings = await table.locator('th').allTextContents();
    expect(headings).toEqual([...new Set(headings)].filter((heading) => heading !== 'there'));
  }
  expect(await scrollsSideways(page)).toBe(false);
});

test('a picked frame shows its journey, and the calls, stalls and collections around it', async ({ project, skip }) => {
  const page = await reportPage(
    { project, skip },
    `const [read, filter] = ['read', 'filter'].map((name) => domain('m').frames(name));
    domain('m').journey('video', { steps: ['read', 'filter'], budgetMs: 300 });
    (await import('node:v8')).setFlagsFromString('--expose-gc');
    const collect = (await import('node:vm')).runInNewContext('gc');
    if (isMainThread) {
      const worker = startWorker();
      await once(worker, 'message');
      for (let id = 0; id < 30; id++) { read.run(id, () => worker.postMessage(id)); await once(worker, 'message'); }
      worker.unref();
    } else {
      nameThread('helper');
      parentPort.on('message', (id) => { filter.run(id, () => id === 20 && (collect(), sleep(600))); parentPort.postMessage(id); });
      parentPort.postMessage('ready');
    }`,
  );
  expect([await page.getByLabel('Scope').inputValue(), await pickedOf(page)]).toEqual(['Journey m:video', '20']);
  expect(await page.locator('.lane-name').allTextContents()).toEqual(
    expect.arrayContaining([
      'm:read',
      'm:filter',
      'main thread: m:read',
      'helper: m:filter',
      'helper: stall of the event loop',
      'helper: garbage collection',
    ]),
  );
  expect(await page.locator('.picked').innerText()).toMatch(
    /Its longest step, m:filter\s+Where its time went\s+cause\s+time\s+share\s+sleep/,
  );
  await page.getByRole('button', { name: 'Show its frames' }).first().click();
  expect(await page.locator('div.frame').textContent()).toMatch(/1 of \d+ selected/);
  const paints = await page
    .locator('.lanes button[aria-label^="on "], .lanes button[aria-label^="frame 20:"]')
    .evaluateAll((bars) => bars.map(({ style }) => style.getPropertyValue('--paint')));
  expect(paints).toEqual(Array(4).fill('var(--own-frame)'));
  await page.getByRole('group', { name: 'Journey m:video' }).getByRole('button', { name: 'on helper' }).press('Enter');
  expect([await page.getByLabel('Scope').inputValue(), await pickedOf(page)]).toEqual(['m:filter', '20']);
});

test("a stage's chart shows when it was busy, and when it starved", async ({ project, skip }) => {
  const page = await reportPage(
    { project, skip },
    `const stage = domain('m').stage('s');
    for (let item = 0; item < 4; item++) { stage.wait(() => item < 2 || sleep(400)); if (item < 2) sleep(400); }`,
  );
  const chart = page.getByRole('img', { name: 'm:s over time' });
  for (const [across, state] of [
    [0.1, 'busy'],
    [0.9, 'starved'],
  ]) {
    expect(await pixelsOf(chart.locator('canvas'), state)).toBeGreaterThan(1000);
    await page.mouse.move(...(await placeOn(chart.locator('.u-over'), across)));
    await expect.poll(() => tipOf(page)).toContain(`${state} 100%`);
  }
  // There are 60 steps. Both halves of one have its figures, and the keys lead to the same.
  const tips = [];
  for (const across of [2.1, 2.9, 3.1]) {
    await page.mouse.move(...(await placeOn(chart.locator('.u-over'), across / 60)));
    tips.push(await tipOf(page));
  }
  for (const key of ['Home', 'ArrowRight', 'ArrowRight']) await chart.press(key);
  expect([tips[1], await tipOf(page)]).toEqual([tips[0], tips[0]]);
  expect(tips[2]).not.toBe(tips[0]);
});

test('gauges are drawn over time, and take their children along when they are sorted', async ({ project, skip }) => {
  const page = await reportPage(
    { project, skip },
    `const gauge = (name, value, parent) => { const made = domain('m').gauge(name, { parent }); made.set(value); return made; };
    const [small, large] = [gauge('small', 2e9), gauge('large', 9e9)];
    gauge('in-small', 1e9, small); gauge('few', 3e9, large); gauge('many', 5e9, large);`,
  );
  const section = page.locator('details', { hasText: 'Gauges' });
  await section.locator('summary').click();
  await section.getByRole('img', { name: 'm:large over time' }).waitFor();
  for (let click = 0; click < 2; click++) await section.getByRole('button', { name: 'mean' }).click();
  const names = await section.getByRole('group').locator('td:first-child').allTextContents();
  expect(names.slice(0, 5).map((name) => name.split(':')[1])).toEqual(['large', 'many', 'few', 'small', 'in-small']);
});

test('a tall table says how many rows it has, and shows them on request', async ({ project, skip }) => {
  const rows = Array.from({ length: 40 }, (_, scope) => [`s${scope}`, 0, 10]);
  const page = await openCsvReport({ project, skip }, 'scope,frame,elapsed_ms', rows);
  const visible = () => page.locator('details[open] tbody tr:visible').count();
  expect(await visible()).toBe(12);
  await page.getByRole('button', { name: 'Show all 40 rows' }).click();
  expect(await visible()).toBe(40);
});

test('the results of profile link to its reports, list its events, and say why it has no time', async ({
  project,
  skip,
}) => {
  needProgram(skip, 'perf');
  await project.cliOk('profile', '-o', 'results', '--tool', 'perf', '--level', 'simple', '--', 'true');
  const page = await openPage(skip, project.path('results/index.html'));
  expect(await page.locator('tbody').innerText()).toMatch(/not timed\s+\w+ \w+/);
  expect(await page.locator('dt:text("Events") + dd').textContent()).toContain('task-clock');
  const report = await page.locator('dt:text("Reports") + dd a').first().getAttribute('href');
  expect(readFileSync(new URL(report, page.url()), 'utf8')).toContain('task-clock');
});
