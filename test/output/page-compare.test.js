// A comparison's page: its order, and figures that agree with one another.
import { expect } from 'vitest';
import { findFewCalls } from '../../lib/analysis/stacks/few-calls.ts';
import { frameInput, openPage, scrollsSideways } from '../support/browser.js';
import { burner } from '../support/planted.js';
import { test } from '../support/project.js';

const PHONE = { viewport: { width: 390, height: 700 }, hasTouch: true, isMobile: true };

/** Frame 7 takes 443 ms on the new side, where all others take 1 ms. It also sleeps for 900 ms in one run. */
async function openStalled({ project, skip }, options) {
  const csvOf = (timesOf) => {
    const rows = [0, 1, 2].flatMap((run) =>
      Array.from({ length: 20 }, (_, frame) => [run, frame, ...timesOf(run, frame), 12345]),
    );
    return ['run,frame,elapsed_ms,cause:sleep,context-switches', ...rows].join('\n');
  };
  project.write(
    'base.csv',
    csvOf(() => [1, 0]),
  );
  project.write(
    'new.csv',
    csvOf((run, frame) => (frame !== 7 ? [1, 0] : run === 1 ? [1343, 9e8] : [443, 0])),
  );
  const { stdout } = await project.cliOk('compare', 'base.csv', 'new.csv', '--all', '--html', 'page.html');
  return { stdout, page: await openPage(skip, project.path('page.html'), options) };
}

test("a frame's causes add up to its time, and totals that differ from the verdict say why", async ({
  project,
  skip,
}) => {
  const { page, stdout } = await openStalled({ project, skip });
  expect(await frameInput(page).inputValue()).toBe('7');
  const causes = page.locator('.picked table', { hasText: 'cause' });
  expect((await causes.locator('tr').allInnerTexts()).slice(1)).toEqual([
    expect.stringMatching(/^unknown\s+1.00 ms\s+443 ms\s+442 ms/),
  ]);
  const why = /totals of elapsed give \+2,210%, and the verdict \+3,2\d\d%.*each frame's median/;
  expect(stdout.replaceAll(/\s+/g, ' ')).toMatch(why);
  expect(await page.locator('.note', { hasText: why }).count()).toBe(1);
});

test("on a phone, a frame's ratio is not cut", async ({ project, skip }) => {
  const { page } = await openStalled({ project, skip }, PHONE);
  const ratios = await page.locator('.explorer td', { hasText: '443×' }).all();
  expect(ratios.length).toBeGreaterThan(0);
  for (const ratio of ratios) {
    const { x, width } = await ratio.boundingBox();
    const frame = await ratio.locator('xpath=ancestor::div[1]').boundingBox();
    expect(x + width).toBeLessThanOrEqual(frame.x + frame.width + 1);
  }
  expect(await scrollsSideways(page)).toBe(false);
});

test('it leads with the whole run, then the function, then the frames that lose the time', async ({
  project,
  skip,
}) => {
  const command = project
    .program(
      `${burner('ordinary')} ${burner('planted')}
      const frame = domain('m').frames('f');
      for (let id = 0; id < 60; id++) frame.run(id, () => ordinary(1e6) + (id % 20 === 10 && !process.argv[2] && planted(3e8)));`,
    )
    .join(' ');
  const flags = ['--runs', '1', '--stacks', '--frequency', '500', '--html', 'page.html', '--json'];
  const { scopes } = await project.cliJson('compare', '--exec', `${command} base`, command, ...flags);
  expect(scopes[0].functions[0]).toMatchObject({
    name: 'planted',
    mostlyIn: { calls: 3, among: 60, frames: [10, 30, 50] },
  });

  const page = await openPage(skip, project.path('page.html'));
  expect(await page.locator('main').innerText()).toMatch(
    /the whole run was.*Functions whose own time changed.*planted.*The worst frames.*planted \S+ takes about \S+ m?s more in each of frames 10, 30, 50\./s,
  );
  const functions = page.locator('section', { hasText: 'Where they are called' });
  await functions.getByRole('button', { name: /^planted/ }).press('Enter');
  const box = functions.locator('.graph:focus g.frame[name^="planted"] rect').first();
  expect(await box.getAttribute('fill')).toBe('var(--found)');
  await functions.getByRole('searchbox').fill('');
  expect(await functions.getByLabel('View').inputValue()).toBe('the new side against the base');
  expect(await functions.locator('g.frame[name^="planted"] rect').first().getAttribute('fill')).toContain(
    'var(--more) 100%',
  );
});

test('a loss is put down to a few calls only if they hold most of it', () => {
  const weight = (ms) => new Map([['f', { samples: ms / 10, amount: ms }]]);
  /** Three runs of 100 calls, of which `kept` have their own samples, as [frame, run, ms]. */
  const fewCalls = (kept, spreadMs = 0, usualMs = 0) => {
    const byFrame = new Map();
    for (const [frame, run, ms] of kept)
      byFrame.set(frame, [...(byFrame.get(frame) ?? []), { run, times: weight(ms) }]);
    const keptMs = kept.reduce((sum, [, , ms]) => sum + ms, 0);
    const next = { calls: 300, runs: 3, all: weight(keptMs + spreadMs), byFrame };
    return findFewCalls(
      { base: { usualNs: () => usualMs }, new: next },
      'f',
      (keptMs + spreadMs - kept.length * usualMs) / 300,
    );
  };
  const inEachRun = [0, 1, 2].map((run) => [7, run, 160]);
  expect(fewCalls([...inEachRun, [9, 1, 60]])).toEqual({ calls: 3, among: 300, diff: 160, frames: [7] });
  expect(fewCalls([0, 1, 2].map((run) => [run, run, 160]))).toEqual({ calls: 3, among: 300, diff: 160 });
  expect(fewCalls(inEachRun, 3000)).toBeUndefined();
  // The frame is as large in the base.
  expect(fewCalls(inEachRun, 300, 160)).toBeUndefined();
});
