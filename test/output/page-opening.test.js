// The top of a report's page: the answer, the run over time, and a picked frame's steps.
import { expect } from 'vitest';
import {
  frameInput,
  openCsvReport,
  openPage,
  PHONE,
  pickedOf,
  pixelsOf,
  placeOn,
  reportPage,
  rowsOf,
  scrollsSideways,
  textsOn,
  tipOf,
} from '../support/browser.js';
import { test } from '../support/project.js';
import { call, job, own, ref, reportOfTimeline, span, timer, writeTimeline } from '../support/timelines.js';

async function openDrawn({ project, skip }, records, more) {
  const report = await project.cliJson(
    'report',
    writeTimeline(project, records, more),
    '--json',
    '--html',
    'page.html',
  );
  return { report, page: await openPage(skip, project.path('page.html')) };
}

const SPIN =
  'const spinFor = (ms) => { for (const from = process.cpuUsage(); process.cpuUsage(from).user < 1000 * ms; ) for (let n = 0; n < 1e6; n++); };';

test('a run without frames opens with its command, its answer, its CPU time and its course', async ({
  project,
  skip,
}) => {
  const page = await reportPage(
    { project, skip },
    `${SPIN} spinFor(900); await new Promise((done) => setTimeout(done, 900));`,
    PHONE,
  );
  const { work, overTime } = await project.report('rec');
  expect(await page.title()).toMatch(/^node .*program0\.mjs$/);
  expect(await page.locator('h1 + section .lead').first().textContent()).toMatch(/^It ran for/);
  const yours = work.find(({ kind }) => kind === 'own');
  expect(await page.locator('.work .legend').textContent()).toContain(`your code ${Math.round(100 * yours.share)}%`);
  expect(await page.locator('.course h4').allTextContents()).toEqual(['Cores in use', 'Memory']);
  expect(await page.locator('.course .note').textContent()).toContain('Their split is an estimate');

  const [{ steps }] = overTime.runs;
  for (const { cores, coresByComponent } of steps)
    expect(coresByComponent.reduce((a, b) => a + b)).toBeLessThan(cores + 0.01);
  await page.touchscreen.tap(...(await placeOn(page.locator('.course .u-over').first(), 0.1)));
  expect(await tipOf(page)).toMatch(/Cores in use: [\d.]+\n.*your code/s);
  expect(await scrollsSideways(page)).toBe(false);
});

test("a video's frames add up over time, under their timecodes, and a finding shows its stretch", async ({
  project,
  skip,
}) => {
  const records = rowsOf(30, (id) =>
    call('f', id, 100 * id + (id > 20 ? 900 : 0), id === 20 ? { cpu: 50, gc: 900 } : { cpu: 50 }, {
      label: `00:${10 + id}.000`,
    }),
  );
  const { page, report } = await openDrawn({ project, skip }, records, {
    declarations: { f: { labels: ['time'], meaning: { roles: { time: 'time' } } } },
    phases: [{ ms: 4000, main: 0.5, cpus: 2 }],
  });
  const counts = report.overTime.runs[0].steps.map(
    ({ perSecond, sinceNs, untilNs }) => (perSecond * (untilNs - sinceNs)) / 1e9,
  );
  expect(counts.reduce((a, b) => a + b)).toBeCloseTo(30, 1);
  expect(report.findings[0].during).toEqual([{ run: 0, sinceNs: 2000e6, untilNs: 2950e6 }]);
  const mark = await page
    .getByRole('img', { name: 'Finding 1 holds from 2.00 s to 2.95 s' })
    .locator('span')
    .boundingBox();
  const [middle] = await placeOn(page.locator('.course .u-over').last(), 0.5);
  expect(Math.abs(mark.x - middle)).toBeLessThan(2);
  expect(await textsOn(page.locator('.course canvas').last())).toContain('00:10.0');
  expect(await textsOn(page.locator('.timeline canvas'))).toContain('00:30.00');
});

test('tasks that queue count as they get done', async ({ project }) => {
  const records = rowsOf(20, (id) => span('f', id, 0, [job('zlib', 100, { queued: 100 * id })]));
  const { overTime } = await reportOfTimeline(project, records, {}, { phases: [{ ms: 2000, main: 0.1, cpus: 2 }] });
  expect(overTime.runs[0].steps.map(({ perSecond }) => perSecond)).toEqual(Array(8).fill(10));
});

test('a frame has a waterfall with its critical path, and leads to the one that it queued behind', async ({
  project,
  skip,
}) => {
  const ahead = { queued: 300, behind: ref('f', 0), at: 1 };
  const { page } = await openDrawn({ project, skip }, [
    span('f', 0, 0, [own(1), job('zlib', 300), own(1)], { label: '<b>0' }),
    span('f', 1, 2, [own(1), timer(100), job('zlib', 98, ahead), own(1)], { label: '<b>1' }),
  ]);
  expect(await page.locator('.labels').textContent()).toBe('file<b>1');
  const steps = page.getByRole('group', { name: 'Its steps' });
  expect(await steps.locator('.lane-name').allTextContents()).toEqual(['own code2.00 ms', 'timer100 ms', 'zlib398 ms']);
  expect(await steps.locator('.critical').allTextContents()).toEqual(['own code', 'zlib']);
  expect(await steps.getByRole('img', { name: 'awaited: 98.0 ms, from 301 ms' }).count()).toBe(1);
  expect(await page.locator('.behind').textContent()).toBe(
    'Its step “zlib” queued for 300 ms behind frame 0 of m:f (<b>0).',
  );
  await page.locator('.behind button').press('Enter');
  expect(await pickedOf(page)).toBe('0');
  expect(await page.locator('.frame :focus').count()).toBe(1);
});

test("a synchronous frame's steps are totals, and claim no place in time", async ({ project, skip }) => {
  const page = await reportPage(
    { project, skip },
    `const [frame, read, write] = ['f', 'read', 'write'].map((name) => domain('m').frames(name));
    for (let id = 0; id < 30; id++) frame.run(id, () => [read, write].map((step) => step.run(id, () => sleep(id === 20 ? 300 : 1))));`,
  );
  await page.getByLabel('Scope').selectOption('m:f');
  const steps = page.getByRole('group', { name: 'Its steps' });
  expect(await steps.getByRole('img', { name: /^sleep: \d+ ms$/ }).count()).toBe(2);
  expect(await steps.locator('.ticks').count()).toBe(0);
  expect(await page.locator('.picked h3 + .note').first().textContent()).toContain('does not show when it ran');
});

test('a call leads to its journey and back, though each step has its own ids', async ({ project, skip }) => {
  // The encoder's ids are those that the decoder gives to other frames.
  const records = rowsOf(20, (id) => [
    call('decode', id, 100 * id, { cpu: 5 }, { label: `00:${10 + id}.000` }),
    call('encode', 19 - id, 100 * id + 10, { cpu: id === 4 ? 80 : 5 }, { label: `00:${10 + id}.000` }),
  ]).flat();
  const timed = { labels: ['time'], meaning: { roles: { time: 'time' } } };
  const path = writeTimeline(project, records, { declarations: { decode: timed, encode: timed } });
  await project.cliOk('report', path, '--journey', 'decode,encode', '--html', 'page.html');
  const page = await openPage(skip, project.path('page.html'));
  await page.getByLabel('Scope').selectOption('m:encode');
  expect(await pickedOf(page)).toBe('15');
  const steps = page.getByRole('group', { name: /^Journey/ }).getByRole('button');
  await steps.first().click();
  expect([await page.getByLabel('Scope').inputValue(), await pickedOf(page)]).toEqual(['m:decode', '4']);
  await steps.last().click();
  expect([await page.getByLabel('Scope').inputValue(), await pickedOf(page)]).toEqual(['m:encode', '15']);
});

test('frames are coloured and filtered by a label, whose texts stay text', async ({ project, skip }) => {
  const rows = rowsOf(60, (frame) => [
    frame,
    frame === 5 ? 90 : 10 + frame / 10,
    frame % 20 === 7 ? '<b>avif' : 'sleep',
  ]);
  const page = await openCsvReport({ project, skip }, 'frame,elapsed_ms,label:to', rows);
  const drawn = () =>
    Promise.all([0, 1].map(async (code) => (await pixelsOf(page.locator('.timeline canvas'), `label-${code}`)) > 0));
  await page.getByLabel('Colour by').selectOption('to');
  await expect.poll(drawn).toEqual([true, true]);
  expect(await page.locator('.chart .legend > span').allTextContents()).toEqual(['sleep', '<b>avif']);
  expect(await page.locator('b, .chart .term').count()).toBe(0);

  await page.getByLabel('Show', { exact: true }).selectOption('to: <b>avif');
  await expect.poll(drawn).toEqual([false, true]);
  expect(await pickedOf(page)).toBe('47');
  await page.locator('.timeline').press('ArrowLeft');
  expect(await pickedOf(page)).toBe('27');
  await frameInput(page).fill('5');
  await page.keyboard.press('Enter');
  expect(await page.getByLabel('Show', { exact: true }).inputValue()).toBe('all frames');
});

test('only a warning that changes the answer stands above it', async ({ project, skip }) => {
  const rows = rowsOf(300, (frame) => [frame, 1000 + 40 * frame, 'text']);
  const page = await openCsvReport({ project, skip }, 'frame,elapsed_ms,remark', rows);
  expect(await page.locator('h1 + .warnings small').allTextContents()).toEqual(['running-clock']);
  expect(await page.locator('section:last-child summary').textContent()).toBe('1 more warning: column-skipped');
});
