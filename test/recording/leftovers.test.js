// Files that are left over from copying and from full disks.
import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { blocksOf } from '../support/blocks.js';
import { codesOf, test } from '../support/project.js';

async function recordTen(project) {
  const { path } = await project.record("for (let id = 0; id < 10; id++) domain('m').frames('f').run(id, () => {});");
  const whole = readFileSync(project.path(path, project.list(path)[0]));
  return { path, whole, start: whole.subarray(0, blocksOf(whole)[1].offset) };
}

test('a capture beside its copies counts once, from the longest', async ({ project }) => {
  const { path, whole, start } = await recordTen(project);
  project.write(`${path}/0-early.fscope`, start);
  project.write(`${path}/copy.fscope`, whole);
  const report = await project.report(path);
  expect([report.scopes[0].calls, codesOf(report)]).toEqual([10, ['duplicate', 'duplicate']]);
});

test('a capture that is cut off before its calls is not blamed on the program', async ({ project }) => {
  const { start } = await recordTen(project);
  expect(codesOf(await project.report(project.write('cut.fscope', start)))).toEqual(['truncated']);
});
