// Totals stay true where calls nest, are thinned out, or go over a limit.
import fc from 'fast-check';
import { expect } from 'vitest';
import { nestedTotals } from '../../lib/analysis/scopes/recursion.ts';
import { codesOf, expectBetween, parseCsv, scopeNamed, test } from '../support/project.js';

test('a recursive scope counts its time once: live, in the report and in the CSV summary', async ({ project }) => {
  const { stdout, path, report, scope, rows } = await project.record(`
    startCapture();
    const [walk, between] = [domain().frames('walk'), domain().range('between')];
    const descend = (depth) => walk.run(depth, () => (depth ? between.run(() => (descend(depth - 1), descend(depth - 1))) : spin(5)));
    descend(3); walk.start().end(); descend(3);
    const { metrics } = createReader().read();
    print([':walk', 'task-clock'].map((wanted) => metrics.find(({ name }) => name === wanted).total));`);
  const outermost = rows.filter(({ scope: name, frame }) => name === ':walk' && (frame === 3 || frame === 15));
  const truth = ['elapsed', 'task-clock'].map((name) => outermost.reduce((sum, row) => sum + row[name], 0));
  expect([outermost.length, scope.metrics.elapsed.total, scope.metrics['task-clock'].total]).toEqual([3, ...truth]);
  expect([scope.notes.elapsed, scope.whatIf, report.warnings]).toEqual([expect.stringContaining('recurse'), [], []]);
  JSON.parse(stdout).forEach((live, index) => expectBetween(live / truth[index], 0.8, 1.05));
  await project.cliOk('export', path, '--format', 'csv', '-o', 'm');
  const summary = project.list().find((name) => name.includes('summary'));
  expect(parseCsv(project.read(summary)).find(({ name }) => name === ':walk').total).toBe(truth[0]);
  expect(codesOf(await project.cliJson('compare', path, path, '--json'))).toContain('recursive');
});

test('an outer call is found although it ends many blocks after its inner one', async ({ project }) => {
  await project.succeed(
    project.program(`
    startCapture({ outputPath: '.' });
    const [walk, other] = [domain().range('walk'), domain().range('other')];
    walk.run(() => { walk.run(() => spin(50)); for (let turn = 0; turn < 15; turn++) { for (let i = 0; i < 1e5; i++) other.run(() => {}); sleep(30); } });`),
  );
  const { elapsed } = scopeNamed(await project.report('.'), ':walk').metrics;
  expect([elapsed.count, elapsed.total]).toEqual([2, elapsed.max]);
});

test('the outermost calls are found, wherever the tables are cut', () => {
  const { tree } = fc.letrec((self) => ({
    tree: fc.array(fc.oneof({ maxDepth: 4 }, fc.constant([]), self('tree')), { maxLength: 4 }),
  }));
  fc.assert(
    fc.property(tree, fc.integer({ min: 1, max: 6 }), (forest, perTable) => {
      const ended = [];
      let [now, calls] = [0, 0];
      const visit = (children, depth) => {
        const [call, start] = [calls++, now++];
        for (const child of children) visit(child, depth + 1);
        ended.push({ call, start, elapsed: now++ - start, depth });
      };
      for (const root of forest) visit(root, 0);
      const scope = { metrics: new Map(), executions: [{ run: 0, pass: 0, calls, metrics: new Set() }] };
      const portions = Array.from({ length: Math.ceil(calls / perTable) }, (_, index) => {
        const rows = ended.slice(index * perTable, (index + 1) * perTable).sort((a, b) => a.start - b.start);
        const columns = ['call', 'start', 'elapsed'].map((name) => [name, rows.map((row) => row[name])]);
        const table = {
          run: 0,
          pass: 0,
          length: rows.length,
          thread: rows.map(() => 0),
          ...Object.fromEntries(columns),
        };
        return { calls: new Map([[scope, table]]) };
      });
      const inner = ended.filter(({ depth }) => depth > 0).reduce((sum, { elapsed }) => sum + elapsed, 0);
      expect(nestedTotals({ read: () => portions }, scope).get('elapsed')).toBe(inner);
    }),
  );
});

test('under maxOverhead, live totals cover every call, and say how many are estimates', async ({ project }) => {
  const [whole, bytes, faults] = await project.evaluate(`
    startCapture({ maxOverhead: 0.002 });
    const frame = domain().frames('f', { fields: ['bytes'] });
    for (let id = 0; id < 500_000; id++) { frame.begin(id); frame.set('bytes', 3); frame.end(); }
    const { metrics } = createReader().read();
    print([':f', 'bytes', 'page-faults'].map((wanted) => ({ ...metrics.find(({ name }) => name === wanted), values: [] })));`);
  expect([whole.count, bytes.total, bytes.estimates]).toEqual([500_000, 1_500_000, 500_000 - bytes.count]);
  expect([whole.estimates > 0, whole.estimates, faults.estimates]).toEqual([
    true,
    bytes.estimates,
    500_000 - faults.count,
  ]);
});

test('a recursive scope that is thinned has no live total of its time', async ({ project }) => {
  const totals = await project.evaluate(`
    startCapture({ maxOverhead: 0.002 });
    const frame = domain().frames('f');
    const descend = (depth) => frame.run(() => depth && descend(depth - 1));
    for (let turn = 0; turn < 50_000; turn++) descend(9);
    print(createReader().read().metrics.filter(({ name }) => name === ':f' || name === 'task-clock').map(({ total }) => total));`);
  expect(totals).toEqual([null, null]);
});

test('spans over the limit, which all end later, are reported as over the limit', async ({ project }) => {
  const { report, scope } = await project.record(
    `const range = domain().range('r'); for (const span of Array.from({ length: 70_000 }, () => range.start())) span.end();`,
  );
  expect([scope.calls, report.warnings]).toEqual([
    65_536,
    [{ code: 'unfinished', message: expect.stringContaining('4,464 calls went over the limit of 65,536 open spans') }],
  ]);
});
