// A recording with more calls than a page has room for.
import { expect } from 'vitest';
import { CaptureWriter, scopeEntry, seriesEntry, threadEntry } from '../../bench/capture-writer.mjs';
import { frameInput, openCsvReport, openPage, pickedOf, pickedTime, rowsOf, textsOn } from '../support/browser.js';
import { CLI, test } from '../support/project.js';

const FRAMES = 400_000;
const usualMs = (frame) => 1 + ((frame * 7919) % 1000) / 10_000;
const captionOf = (page) => page.locator('.chart .note').textContent();
const remarkOf = (page) => page.locator('.frame output').first().textContent();

async function type(page, id) {
  await frameInput(page).fill(String(id));
  await page.keyboard.press('Enter');
}

test('an outline has every slow frame, and its figures are those of all frames', async ({ project, skip }) => {
  // Runs of three, so that two of them are not the slowest of their stretch.
  const msOf = (frame) => (frame % 500 >= 497 ? 20 + (frame % 500) - 497 + frame / 1e5 : usualMs(frame));
  const rows = rowsOf(FRAMES, (frame) => [frame, 30 * frame, msOf(frame).toFixed(4), frame % 9]);
  const page = await openCsvReport({ project, skip }, 'frame,start_ms,elapsed_ms,faults', rows);
  expect(await captionOf(page)).toContain('This is an outline of 400,000 frames: it has every slow one');
  for (const frame of [497, 498, 200_497]) {
    await type(page, frame);
    expect(await pickedTime(page)).toBe(`${msOf(frame).toFixed(1)} ms`);
  }
  await type(page, 1);
  expect(await remarkOf(page)).toContain('There is no such frame in the outline.');

  await page.getByRole('button', { name: 'Show its frames' }).first().click();
  expect(await page.locator('.frame').textContent()).toContain('of 1,000 selected');
  await page.locator('.distributions summary').click();
  await expect.poll(() => page.locator('.distributions output').textContent()).toContain('of 400,000 frames are drawn');
  // The bins of the ordinary frames hold more than the whole outline has.
  expect(await textsOn(page.locator('.distributions canvas').first())).toContainEqual(expect.stringMatching(/^200/));
});

test('where nearly all are late, it says how many of the slowest it has', async ({ project, skip }) => {
  const rows = rowsOf(FRAMES, (frame) => [frame, (5 + usualMs(frame) + frame / 1e6).toFixed(6)]);
  const page = await openCsvReport({ project, skip }, 'frame,elapsed_ms', rows, {}, ['--budget', '2']);
  expect(await captionOf(page)).toMatch(/it has the [\d,]+ slowest, and/);
  expect(project.read('page.html').length).toBeLessThan(5e6);
  // Without starts, the file's order stands.
  await page.locator('.timeline').press('Home');
  expect(await pickedOf(page)).toBe('0');
});

test('a small scope stays whole beside a large one', async ({ project, skip }) => {
  const rows = rowsOf(FRAMES, (row) =>
    row < 3000 ? ['small', row, row === 7 ? 900 : usualMs(row)] : ['large', row, usualMs(row)],
  );
  const page = await openCsvReport({ project, skip }, 'scope,frame,elapsed_ms', rows);
  expect(await pickedOf(page)).toBe('7');
  expect(await captionOf(page)).not.toContain('outline');
});

test("the slowest frame has its neighbours and a later pass's counts, and no lane counts the outline's calls", async ({
  project,
  skip,
}) => {
  const rows = rowsOf(2 * FRAMES, (row) => {
    const [pass, frame] = [Math.floor(row / FRAMES), row % FRAMES];
    const startMs = 2 * frame + (frame > 5003 ? 40 : 0);
    return [pass, frame, startMs, frame === 5003 ? 40 : 1, pass === 1 ? frame % 1000 : ''];
  });
  const page = await openCsvReport({ project, skip }, 'pass,frame,start_ms,elapsed_ms,faults', rows);
  expect(await captionOf(page)).toContain('outline of 400,000 frames');
  expect(await page.locator('.picked tr', { hasText: 'faults' }).locator('td').nth(1).textContent()).toBe('3');
  expect(await page.locator('.lane button').count()).toBeGreaterThanOrEqual(20);
  for (let step = 0; step < 5; step++) await page.getByRole('button', { name: 'Longer stretch' }).click();
  expect(await page.locator('.lanes [aria-label^="short ones"]').count()).toBeGreaterThan(0);
});

test("a journey's outline leads to the calls of its steps", async ({ project, skip }) => {
  const rows = rowsOf(FRAMES, (row) => {
    const [frame, step] = [row >> 1, row % 2];
    // One frame waits between two ordinary calls.
    const startMs = 100 * frame + (step === 0 ? 0 : frame === 77_777 ? 60 : 2);
    return [['read', 'write'][step], frame, startMs, usualMs(row)];
  });
  const flags = ['--journey', 'read,write'];
  const page = await openCsvReport({ project, skip }, 'scope,frame,start_ms,elapsed_ms', rows, {}, flags);
  await page.getByLabel('Scope').selectOption({ index: 2 });
  expect(await captionOf(page)).toContain('outline of 200,000 frames');
  expect(await pickedOf(page)).toBe('77777');
  expect(await page.locator('.picked h2').textContent()).toContain('Its longest step');
});

test('the page of three million calls is small, and needs little memory beyond the report', async ({
  project,
  skip,
}) => {
  const [writer, series] = [new CaptureWriter(project.path('long.fscope'), 2), seriesEntry(0, 1, 'sync')];
  writer.describe(threadEntry(0, 'main'), scopeEntry(1, 'frames', 'f', []), series);
  const recordOf = (id) => ({
    call: id,
    key: id,
    start: 1e8 * id,
    elapsed: id === 2_345_678 ? 9e7 : Math.round(1e6 * usualMs(id)),
    fields: [],
  });
  for (let first = 0; first < 3e6; first += 2000)
    writer.batch(1e8 * first, [[series, rowsOf(2000, (step) => recordOf(first + step))]]);
  writer.close(3e14);
  const printPeak = 'data:text/javascript,process.on("exit", () => console.error(process.resourceUsage().maxRSS))';
  const command = [process.execPath, '--import', printPeak, CLI, 'report', 'long.fscope', '--html', 'page.html'];
  expect(Number(/(\d+)\n$/.exec((await project.succeed(command)).stderr)[1])).toBeLessThan(300_000);
  expect(project.read('page.html').length).toBeLessThan(2e6);
  expect(await pickedOf(await openPage(skip, project.path('page.html')))).toBe('2345678');
});
