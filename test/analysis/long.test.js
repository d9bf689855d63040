// Recordings on either side of five million calls, through the real command line.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { CaptureWriter, scopeEntry, seriesEntry, threadEntry } from '../../bench/capture-writer.mjs';
import { CLI, codesOf, Project } from '../support/project.js';

const project = new Project();
afterAll(project.remove);

const FRAMES = 6_000_000;
// 7,919 is coprime to the count, so the times are 1,000 to 6,000,999 ns, each once and in no order.
const timeOf = (id) => 1000 + ((id * 7919) % FRAMES);

/** One frame starts every 10 ms. */
function write(name, elapsedOf) {
  const [writer, series] = [new CaptureWriter(project.path(name), 2), seriesEntry(0, 1, 'sync')];
  writer.describe(threadEntry(0, 'main'), scopeEntry(1, 'frames', 'f', ['bytes']), series);
  const recordOf = (id) => ({
    call: id,
    key: id,
    start: 1e7 * id,
    elapsed: elapsedOf(id),
    fields: [2 * elapsedOf(id)],
  });
  for (let first = 0; first < FRAMES; first += 2000)
    writer.batch(1e7 * first, [[series, Array.from({ length: 2000 }, (_, step) => recordOf(first + step))]]);
  writer.close(1e7 * FRAMES);
}

/** The JSON, and the most memory that the command took. */
async function measured(...args) {
  const printPeak = 'process.on("exit", () => console.error("peak", process.resourceUsage().maxRSS >> 10))';
  const { stdout, stderr } = await project.succeed([
    process.execPath,
    '--import',
    `data:text/javascript,${printPeak}`,
    CLI,
    ...args,
    '--json',
  ]);
  return { ...JSON.parse(stdout), peakMiB: Number(/^peak (\d+)/m.exec(stderr)[1]) };
}

beforeAll(() => write('base.fscope', timeOf));

test('past five million calls, percentiles are within 0.1% and marked, and the rest is exact', async () => {
  const report = await measured('report', 'base.fscope');
  const [{ calls, metrics, slowest, whatIf, correlations }] = report.scopes;
  expect([calls, codesOf(report), slowest[9].elapsed]).toEqual([FRAMES, ['approximate'], FRAMES + 990]);
  expect(metrics.elapsed).toMatchObject({ approximate: true, min: 1000, max: FRAMES + 999, mean: 999.5 + FRAMES / 2 });
  for (const percent of [25, 50, 75, 90, 95, 99])
    expect(Math.abs(metrics.elapsed[`p${percent}`] / (1000 + (FRAMES * percent) / 100) - 1)).toBeLessThan(0.001);
  // The slower half has a mean of three quarters of the range, and 1% of that is saved.
  expect(whatIf[0]).toMatchObject({ frames: FRAMES / 2, approximate: true });
  expect(whatIf[0].savedNs / (0.01 * (FRAMES / 2) * (0.75 * FRAMES + 1000))).toBeCloseTo(1, 4);
  for (const { r } of correlations) expect(r).toBeCloseTo(1, 6);
  expect(report.peakMiB).toBeLessThan(300);
  expect((await project.cliOk('report', 'base.fscope')).stdout).toMatch(/elapsed .* 1\.00 µs +~3\.00 ms/);
});

test('a window of five million of them is exact', async () => {
  const report = await project.cliJson('report', 'base.fscope', '--until', '50000s', '--json');
  const times = Float64Array.from({ length: 5e6 }, (_, id) => timeOf(id)).sort();
  expect([report.scopes[0].calls, report.warnings]).toEqual([5e6, []]);
  expect(report.scopes[0].metrics.elapsed.p50).toBe((times[2.5e6 - 1] + times[2.5e6]) / 2);
});

test('such sides are compared a bucket of frames at a time, and every frame meets its partner', async () => {
  write('new.fscope', (id) => timeOf(id) + (id % 1e6 === 137 ? 1e6 + id : 7));
  const comparison = await measured('compare', 'base.fscope', 'new.fscope');
  const [{ frames, unmatched, metrics, slowest }] = comparison.scopes;
  expect([frames, unmatched, slowest.length, codesOf(comparison)]).toEqual([
    FRAMES,
    { base: 0, new: 0 },
    60_000,
    ['approximate'],
  ]);
  expect(slowest.slice(0, 6).map(({ frame }) => frame)).toEqual(
    [5, 4, 3, 2, 1, 0].map((million) => 1e6 * million + 137),
  );
  expect(metrics.elapsed.diff).toMatchObject({ min: 7, p99: 7, total: 7 * (FRAMES - 6) + 21e6 + 6 * 137 });
  expect(comparison.peakMiB).toBeLessThan(700);
});

test.for(['SIGINT', 'SIGKILL'])('an export that %s ends leaves no file under its name', async (signal) => {
  project.write(`${signal}/.keep`, '');
  const { child, result } = project.start([
    process.execPath,
    CLI,
    'export',
    'base.fscope',
    '--format',
    'frames',
    '-o',
    `${signal}/out.csv`,
  ]);
  await expect.poll(() => project.list(signal).length, { timeout: 60_000, interval: 10 }).toBe(2);
  child.kill(signal);
  expect((await result).signal).toBe(signal);
  expect(project.list(signal)).toEqual(
    signal === 'SIGINT' ? ['.keep'] : [expect.stringMatching(/^\..*\.partial$/), '.keep'],
  );
});

test('long work shows a bar on a terminal, and none in a log', async () => {
  // A fast machine is done before a bar is due, so the clock runs ten times as fast.
  const fastClock = project.write(
    'clock.cjs',
    'const now = performance.now.bind(performance); performance.now = () => 10 * now();',
  );
  const command = `'${process.execPath}' -r './${fastClock}' '${CLI}' export base.fscope --format frames --until 20000s -o shown.csv`;
  expect((await project.succeed(['script', '-qec', command, '/dev/null'])).stdout).toMatch(
    /█.* \d+% .*(reading|checking)/,
  );
  expect((await project.succeed(['sh', '-c', command.replace('shown', 'logged')])).stderr).toBe('');
});
