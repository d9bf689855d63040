// Flame graphs in the browser. Most are of made-up stacks, so that every share is known.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { Profile } from 'pprof-format';
import { expect, vi } from 'vitest';
import { hotFunctions } from '../../lib/analysis/stacks/stacks.ts';
import { formatBytes } from '../../lib/base/numbers.ts';
import { hottestTable } from '../../lib/output/function-tables.ts';
import { flamePanel, plainFlame } from '../../lib/output/page/flame-graph.ts';
import { toPage } from '../../lib/output/page/page.ts';
import { workBar } from '../../lib/output/page/work-bar.ts';
import { openPage, scrollsSideways } from '../support/browser.js';
import { test } from '../support/project.js';

// The sources lie deeper than the bundle, which is where the package's root is found from.
vi.mock('../../lib/base/package.ts', () => ({ packageRoot: () => join(import.meta.dirname, '../..') }));

const PHONE = { viewport: { width: 390, height: 700 }, hasTouch: true, isMobile: true };
/** A name's first word says whose function it is. */
function functionOf(name) {
  if (name.startsWith('v8')) return { name, language: 'engine', module: 'node' };
  if (name.startsWith('av')) return { name, language: 'native', path: '/usr/lib/libavcodec.so.61' };
  const file = { node: 'node:internal/timers', koa: '/app/node_modules/koa/index.js' }[name.split('_')[0]];
  return { name, language: 'script', file };
}

/** `samples` has a count for each stack, whose names are apart by spaces. */
function openStacks({ project, skip }, samples, options, components = {}, above = []) {
  const known = {};
  const stepOf = (name) => ({ function: (known[name] ??= functionOf(name)), component: components[name] });
  const stacks = new Map(
    Object.entries(samples).map(([names, count]) => [names.split(' ').map(stepOf), { samples: count, amount: count }]),
  );
  const panels = [...above, flamePanel(plainFlame('all', stacks)), hottestTable(hotFunctions(stacks), 12)];
  project.write('page.html', toPage('Stacks', [{ panels }]));
  return openPage(skip, project.path('page.html'), options);
}

const boxOf = (page, name) => page.locator(`g.frame[name="${name}"] rect`);
const namesOf = (boxes) => boxes.evaluateAll((all) => all.map((box) => box.closest('g').getAttribute('name')).sort());
const lit = (page) => page.locator('rect[fill="var(--found)"]');
const statusOf = (page) => page.locator('.flames output').textContent();
const keyColor = (page, name) =>
  page
    .locator('.flames .legend')
    .getByText(name, { exact: true })
    .locator('.swatch')
    .evaluate(({ style }) => style.getPropertyValue('--paint'));
const chain = (length) => Array.from({ length }, (_, depth) => `level${depth}`).join(' ');

/** It is wide enough for its name, and nothing covers it. */
const expectInSight = (box) =>
  expect
    .poll(() =>
      box.evaluate((rect) => {
        const { x, y, width, height } = rect.getBoundingClientRect();
        return width >= 35 && rect.ownerDocument.elementFromPoint(x + width / 2, y + height / 2) === rect;
      }),
    )
    .toBe(true);

test('the keys are explained, but not on a phone', async ({ project, skip }) => {
  const helpOn = async (options) => (await openStacks({ project, skip }, { main: 10 }, options)).textContent('.flames');
  expect(await helpOn()).toContain('widen it. Keys: ');
  expect(await helpOn(PHONE)).toMatch(/widen it\.$/);
});

test("a graph opens at the user's code, with Node's rows folded, in its components' colours", async ({
  project,
  skip,
}) => {
  const h264 = { name: 'h264', kind: 'codec' };
  const page = await openStacks(
    { project, skip },
    {
      'v8_start node_run koa_route handle node_emit <b>decode</b> av_send av_slice': 60,
      'v8_start node_tick handle node_read v8_call v8_copy': 10,
      'v8_start v8_task v8_scavenge': 130,
    },
    {},
    { av_slice: h264 },
  );
  const [all, read] = [page.locator('.graph rect'), 'node_read (timers)'];
  const folded = ['<b>decode</b>', 'all', 'av_send', 'av_slice', 'handle', read, 'v8_copy', 'v8_scavenge', 'v8_start'];
  expect(await namesOf(all)).toEqual(folded);
  expect(await boxOf(page, 'handle').evaluate((rect) => rect.parentNode.getAttribute('transform'))).toBe(
    'translate(0,20)',
  );
  expect(await boxOf(page, 'handle').getAttribute('fill')).toBe(await keyColor(page, 'your code'));
  expect(await boxOf(page, 'av_send').getAttribute('fill')).toBe(await keyColor(page, 'h264'));
  expect(await page.locator('.flames .legend > span').allTextContents()).toEqual(['Node.js', 'your code', 'h264']);
  // It is in every stack, though only one of its boxes is left.
  await page.getByRole('button', { name: 'v8_start' }).click();
  expect(await statusOf(page)).toMatch(/^100% of the whole graph/);
  await page.getByRole('checkbox').check();
  expect(await namesOf(all)).toEqual(expect.arrayContaining(['koa_route (index.js)', 'node_emit (timers)', 'v8_task']));
});

test("the CPU bar's components differ in hue, and a library has its hue in the flame graph too", async ({
  project,
  skip,
}) => {
  // The hashes of the last three ask for one hue.
  const work = ['sharp, jpeg', 'libx264', 'hevc', 'opus'].map((name) => ({
    name,
    kind: 'library',
    share: 0.25,
    cpuNs: 1e9,
    samples: 100,
  }));
  const components = { av_sharp: { name: 'sharp', kind: 'library' }, av_other: work[3] };
  const bar = workBar({ work, stacks: {} });
  const page = await openStacks({ project, skip }, { 'main av_other': 60, 'main av_sharp': 40 }, {}, components, [bar]);
  const inBar = await page
    .locator('.work-bar span')
    .evaluateAll((parts) => parts.map(({ style }) => style.getPropertyValue('--paint')));
  const hueOf = (color) => color.split(' ').at(-1);
  expect(new Set(inBar.map(hueOf)).size).toBe(4);
  expect(await boxOf(page, 'av_other').getAttribute('fill')).toBe(inBar[3]);
  expect(hueOf(await boxOf(page, 'av_sharp').getAttribute('fill'))).toBe(hueOf(inBar[0]));
});

test('a search in a zoomed graph shows its match, and gives its share of the whole', async ({ project, skip }) => {
  const page = await openStacks({ project, skip }, { [`main ${chain(60)} denoise`]: 96, 'main parse': 4 });
  await boxOf(page, 'parse').click();
  expect(await lit(page).count()).toBe(0);
  await page.getByRole('searchbox').fill('DENOISE');
  expect(await statusOf(page)).toBe('96% of the whole graph matches, 96 samples.');
  await expectInSight(lit(page));
  expect((await page.getByRole('searchbox').boundingBox()).y).toBeGreaterThanOrEqual(0);
});

test('a function in a table lights up itself alone, even if all its paths are tiny', async ({ project, skip }) => {
  const scattered = Array.from({ length: 40 }, (_, index) => [`main caller${index} clamp`, 5]);
  const page = await openStacks(
    { project, skip },
    { 'main scale': 2000, 'main scaleRows': 7800, ...Object.fromEntries(scattered) },
  );
  for (const [name, share] of Object.entries({ scale: '20%', clamp: '2%' })) {
    await page.getByRole('button', { name, exact: true }).click();
    expect(await namesOf(lit(page))).toEqual([name]);
    expect(await statusOf(page)).toMatch(new RegExp(`^${share} of the whole graph`));
    await expectInSight(lit(page));
  }
});

test('the keyboard stays in the graph, on a box that can be seen', async ({ project, skip }) => {
  const page = await openStacks({ project, skip }, { [`first ${chain(50)}`]: 700, second: 298, third: 2 });
  await page.locator('.graph').focus();
  for (const [keys, name] of [
    [['ArrowDown', 'Enter'], 'first'],
    [['ArrowRight'], 'second'],
    [['ArrowRight'], 'third'],
    [['Escape'], 'all'],
    [Array(51).fill('ArrowDown'), 'level49'],
  ]) {
    for (const key of keys) await page.keyboard.press(key);
    expect(await namesOf(page.locator('.graph:focus rect.current'))).toEqual([name]);
    await expectInSight(page.locator('rect.current'));
  }
});

test('on a phone, a tap picks the box under the finger and tells of it on the screen', async ({ project, skip }) => {
  const rows = chain(40);
  const page = await openStacks(
    { project, skip },
    { [`${rows} wide`]: 90, [`${rows} thin`]: 6, [`${rows} thinner`]: 4 },
    PHONE,
  );
  for (const [name, across] of [
    ['thin', 0.15],
    ['thin', 0.85],
    ['thinner', 0.15],
    ['wide', 0.99],
  ]) {
    await page.getByRole('button', { name: 'Reset' }).tap();
    await expect.poll(async () => (await boxOf(page, 'thin').boundingBox()).width).toBeGreaterThan(20);
    await expect.poll(async () => (await boxOf(page, 'thin').boundingBox()).width).toBeLessThan(25);
    await boxOf(page, name).scrollIntoViewIfNeeded();
    const { x, y, width, height } = await boxOf(page, name).boundingBox();
    await page.touchscreen.tap(x + across * width, y + 0.15 * height);
    await expect.poll(() => statusOf(page)).toMatch(new RegExp(`^${name}: `));
    expect((await page.locator('.flames output').boundingBox()).y).toBeGreaterThanOrEqual(0);
  }
  expect(await scrollsSideways(page)).toBe(false);
});

test('on a phone, a long name in a table wraps, since its end may be all that sets it apart', async ({
  project,
  skip,
}) => {
  const page = await openStacks({ project, skip }, { [`main av_${'long'.repeat(10)}_end`]: 10 }, PHONE);
  const isCut = (views) => views.some(({ scrollWidth, clientWidth }) => scrollWidth > clientWidth);
  expect(await page.locator('.scroll, td .name, td button').evaluateAll(isCut)).toBe(false);
});

test('the report, the flame graph and pprof give a holder the same bytes', async ({ project, skip }) => {
  // Pages that are never written are not resident, so the samples hold more than there is, and must be scaled.
  const { report, path } = await project.record(
    `const kept = [];
    function planted() { kept.push(Buffer.alloc(4e6, 1), Buffer.allocUnsafeSlow(4e6)); }
    for (let id = 0; id < 40; id++) { planted(); await delay(5); }
    await delay(600);`,
    '--stacks',
  );
  const { bytes } = report.memory.holders.find(
    (holder) => holder.function.name === 'planted' && holder.kind === 'blocks',
  );
  const inAll = report.memory.holders.reduce(
    (sum, holder) => sum + (holder.function.name === 'planted' ? holder.bytes : 0),
    0,
  );
  expect(bytes).toBeLessThan(250e6);

  await project.cliOk('export', path, '--format', 'heap', '-o', 'heap.pb.gz');
  const profile = Profile.decode(gunzipSync(readFileSync(project.path('heap.pb.gz'))));
  const { id } = profile.function.find(({ name }) => profile.stringTable.strings[name] === 'planted');
  const below = profile.sample.filter(({ locationId }) => locationId.includes(id));
  expect(below.reduce((sum, { value }) => sum + Number(value[0]), 0)).toBe(inAll);

  await project.cliOk('report', path, '--html', 'page.html');
  const section = (await openPage(skip, project.path('page.html')))
    .locator('section', { hasText: 'Memory at its peak' })
    .last();
  await section
    .locator('details')
    .first()
    .evaluate((fold) => (fold.open = true));
  await section
    .getByRole('button', { name: /^planted/ })
    .first()
    .click();
  expect(await statusOf(section)).toContain(`about ${formatBytes(inAll)}.`);
});
