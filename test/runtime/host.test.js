// framescope cannot hurt its host.
import { expect } from 'vitest';
import { testHostCases } from '../support/host-cases.js';
import { codesOf, test } from '../support/project.js';

testHostCases();

test('calls that are never ended meet a limit, and are reported', async ({ project }) => {
  const { stdout, report } = await project.record(
    project.program(
      `
    const range = domain().range('r');
    const residentAfter = (calls) => { for (let id = 0; id < calls; id++) { range.start(id); range.begin(id); } gc(); return process.memoryUsage.rss() / 2 ** 20; };
    print([residentAfter(500000), residentAfter(1500000)]);`,
      '--expose-gc',
    ),
  );
  const [early, late] = JSON.parse(stdout);
  expect(late - early).toBeLessThan(15);
  const counts = report.warnings
    .slice(0, 2)
    .map(({ message }) => Number(/[\d,]+/.exec(message)[0].replaceAll(',', '')));
  expect([codesOf(report).slice(0, 2), counts[0] + counts[1]]).toEqual([['unfinished', 'unfinished'], 4e6]);
  // Open calls of begin() may also be reported as misuse.
  expect(report.warnings.slice(2).filter(({ code }) => code !== 'misuse')).toEqual([]);
});

test('a program that refuses listeners on process runs, and its collections are seen', async ({ project }) => {
  const { stdout, report } = await project.record(
    project.program(
      `
    process.on('newListener', () => { throw new Error('refused'); });
    domain().frames('f').run(0, () => gc());
    print('ran');`,
      '--expose-gc',
    ),
  );
  expect([JSON.parse(stdout), report.scopes[0].causes.gc > 0]).toEqual(['ran', true]);
});
