import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { codesOf, expectBetween, scopeNamed, test } from '../support/project.js';
import { root } from '../support/tools.js';

describe('the package', () => {
  test('import, require and the CommonJS build give the same names', async ({ project }) => {
    project.write(
      'a.cjs',
      `import('framescope').then((imported) => console.log(JSON.stringify(
      [imported, require('framescope'), require('./node_modules/framescope/dist/index.cjs')].map((each) => Object.keys(each).sort()))));`,
    );
    const [imported, ...others] = await project.json([process.execPath, 'a.cjs']);
    expect(imported).toContain('domain');
    expect(others).toEqual([imported, imported]);
  });

  test('its types accept right use and reject wrong use', async ({ project }) => {
    await project.succeed([
      process.execPath,
      join(root, 'node_modules/typescript/bin/tsc'),
      '-p',
      join(root, 'test/types'),
    ]);
  });
});

describe('calls', () => {
  test('every method records its keys, fields and nesting', async ({ project }) => {
    const { rows, report } = await project.record(`
      const [frame, part] = [domain('m').frames('frame', { fields: ['bytes'] }), domain().range('part')];
      frame.begin(10); frame.set('bytes', 1.5); part.run(() => part.run(-3, () => {})); frame.end();
      frame.next(11n); frame.set('bytes', 2n); frame.next(); frame.end();
      frame.wrap((packet) => frame.set('bytes', 4), (packet) => packet.pts)({ pts: 0.25 });
      await frame.runAsync(14, async () => { await delay(1); frame.set('bytes', 5); });
      await frame.wrapAsync(async (id) => id, (id) => id)(15);
      const span = frame.start(16); span.set('bytes', 7); span[Symbol.dispose]();
      frame.mark(1);`);
    const frames = rows.filter(({ scope }) => scope === 'm:frame');
    expect(frames.map(({ call, frame, bytes }) => [call, frame, bytes])).toEqual([
      [0, 10, 1.5],
      [1, 11, 2],
      [2, 2, null],
      [3, 0.25, 4],
      [4, 14, 5],
      [5, 15, null],
      [6, 16, 7],
    ]);
    const [outer, inner] = rows.filter(({ scope }) => scope === ':part');
    expect([outer.frame, inner.frame]).toEqual([0, -3]);
    for (const [parent, child] of [
      [frames[0], outer],
      [outer, inner],
    ]) {
      expectBetween(child.start, parent.start, parent.start + parent.elapsed - child.elapsed);
    }
    expect(scopeNamed(report, 'm:frame')).toMatchObject({ calls: 7, marks: 1, missing: { bytes: { calls: 2 } } });
    expect(report.warnings).toEqual([]);
  });

  test('ids beyond 2^53 keep every digit', async ({ project }) => {
    const ids = ['9007199254740993', '18446744073709551615', '-9223372036854775807'];
    const { scope } = await project.record(
      `for (const id of ${JSON.stringify(ids)}) domain().frames('f').run(BigInt(id), () => {});`,
    );
    expect(scope.slowest.map(({ frame }) => frame).sort()).toEqual(ids.toSorted());
  });

  test('overlapping spans keep their own times', async ({ project }) => {
    const { rows, stdout } = await project.record(`
      const job = domain().range('job');
      const timed = async (ms) => { const start = performance.now(); await job.runAsync(ms, () => delay(ms)); return performance.now() - start; };
      print(await Promise.all([timed(50), timed(400)]));`);
    expect(rows.map(({ frame }) => frame)).toEqual([50, 400]);
    rows.forEach(({ frame, elapsed }, index) =>
      expectBetween(elapsed / 1e6, frame - 10, JSON.parse(stdout)[index] + 0.1),
    );
  });

  test.for([
    ['idle', ''],
    ['recording', 'startCapture();'],
  ])('wrappers keep this, arguments, results and errors when %s', async ([, start], { project }) => {
    const result = await project.evaluate(`${start}
      const scope = domain().frames('f');
      const error = new Error('own');
      const object = { base: 1, add: scope.wrap(function add(a, b) { return this.base + a + b; }, () => { throw error; }),
        later: scope.wrapAsync(async function (a) { return this.base + a; }) };
      let thrown; try { scope.wrap(() => { throw error; })(); } catch (caught) { thrown = caught; }
      const promises = [scope.wrapAsync(async () => { throw error; })(), scope.runAsync(() => { throw error; })];
      const rejected = await Promise.all(promises.map((promise) => promise.catch((caught) => caught === error)));
      print([object.add(2, 3), object.add.name, object.add.length, await object.later(4), thrown === error, ...rejected]);`);
    expect(result).toEqual([6, 'add', 2, 5, true, true, true]);
  });

  test('misuse is counted and reported, and never thrown', async ({ project }) => {
    const { report } = await project.record(`
      const scope = domain().range('r', { fields: ['n'] });
      scope.end(); scope.end(); scope.set('n', 1);
      scope.run('text', () => scope.set('other', 1));
      scope.run(async () => {});
      scope.begin();`);
    expect(codesOf(report)).toEqual(['unfinished', ...Array(5).fill('misuse')]);
    expect(report.warnings.map(({ message }) => message).join('\n')).toMatch(
      /2 times, end\(\) without begin[^]*returned a promise/,
    );
  });

  test('a call that straddles the start or stop of a capture is left out, and spoils no other', async ({ project }) => {
    const files = await project.evaluate(`
      const scope = domain().range('r');
      scope.begin(1); startCapture({ outputPath: '.' }); scope.run(2, () => {}); scope.end();
      scope.begin(3); const first = stopCapture(); startCapture({ outputPath: '.' }); scope.run(4, () => {}); scope.end(); scope.run(5, () => {});
      print([first.files[0], stopCapture().files[0]]);`);
    const frames = async (file) => (await project.rows(file)).map(({ frame }) => frame);
    expect([await frames(files[0]), await frames(files[1])]).toEqual([[2], [4, 5]]);
  });

  test('the synchronous path allocates nothing on the JavaScript heap', async ({ project }) => {
    const grown = await project.json(
      project.program(
        `
      import v8 from 'node:v8';
      startCapture();
      const [range, frame] = [domain().range('r'), domain().frames('f', { fields: ['n'] })];
      const work = () => frame.set('n', 1);
      const loop = () => { for (let id = 0; id < 50000; id++) { range.begin(id); frame.run(id, work); range.next(id); range.mark(id); range.end(); } };
      for (let warm = 0; warm < 4; warm++) loop();
      gc();
      const before = v8.getHeapStatistics().used_heap_size;
      loop();
      print(v8.getHeapStatistics().used_heap_size - before);`,
        '--expose-gc',
        '--min-semi-space-size=64',
        '--single-threaded',
      ),
    );
    // The smallest object, once a turn, would be 800 kB.
    expect(grown).toBeLessThan(400_000);
  });
});

describe('wrong declarations throw at once', () => {
  test.for([
    [`domain().frames('f', { events: ['instrucions'] })`, 'unknown-event', 'Did you mean "instructions"?'],
    [`domain().range('')`, 'invalid-argument', 'non-empty string'],
    [`domain().range('r', { colour: 'red' })`, 'invalid-argument', 'Did you mean "color"?'],
    [`domain().range('r', { color: 'mauve' })`, 'invalid-argument', 'color must be'],
    [`domain().range('r', { fields: ['a', 'a'] })`, 'invalid-argument', 'twice'],
    [`domain().frames('f', { threads: 'all' })`, 'invalid-argument', 'self, process'],
    [`{ domain().range('r'); domain().frames('r'); }`, 'declaration-conflict', 'first declared with kind "range"'],
    [`{ for (let i = 0; ; i++) domain().range('r' + i); }`, 'limit-exceeded', '4096'],
  ])('%s', async ([call, code, text], { project }) => {
    expect(await project.evaluate(`print(failureOf(() => ${call}));`)).toEqual({
      name: 'FramescopeError',
      code,
      message: expect.stringContaining(text),
    });
  });
});

test('wrapAsync keeps what a promise carries, a subclass, and a thenable that must start only once', async ({
  project,
}) => {
  const { stdout, rows } = await project.record(`
    import { execFile } from 'node:child_process';
    import { promisify } from 'node:util';
    const wrap = (fn) => domain().range('r').wrapAsync(fn);
    const running = wrap(promisify(execFile))('sleep', ['0.03']);
    class Job extends Promise { #id = 7; get id() { return this.#id; } }
    const job = wrap(() => new Job((resolve) => setTimeout(resolve, 30, 'job')))();
    const query = { starts: 0, then(ok, fail) { return delay(30, ++this.starts).then(ok, fail); } };
    const refused = { then: (ok, fail) => delay(30).then(() => Promise.reject('no')).then(ok, fail) };
    print([typeof running.child.pid, (await running).stdout, job.id, await job, wrap(() => query)() === query, await query, query.starts,
      await wrap(() => refused)().then(() => 'yes').catch((error) => error)]);`);
  expect(JSON.parse(stdout)).toEqual(['number', '', 7, 'job', true, 1, 1, 'no']);
  expect(rows.map(({ elapsed }) => elapsed > 25e6)).toEqual([true, true, true, true]);
});

test('begin() calls that overlap across an await are misuse, and recursion is not', async ({ project }) => {
  const { report } = await project.record(`
    const [crossed, nested] = [domain().range('crossed'), domain().range('nested')];
    await Promise.all([1, 2].map(async (id) => { crossed.begin(id); await delay(id); crossed.end(); }));
    nested.begin();
    nested.run(() => nested.run(() => {}));
    await delay(1);
    nested.end();`);
  expect(report.warnings).toEqual([{ code: 'misuse', message: expect.stringMatching(/^:crossed: .*across an await/) }]);
});

test("the report says what overlapping calls' total means, and that children are not counted", async ({ project }) => {
  const { scope, report, path } = await project.record(`
    import { execFileSync } from 'node:child_process';
    await Promise.all([0, 1, 2].map((id) => domain().frames('f').runAsync(id, () => delay(100))));
    execFileSync(process.execPath, ['-e', 'while (process.cpuUsage().user < 100e3);']);`);
  expect(scope.notes.elapsed).toMatch(/^calls overlap, [23]\.\d at once/);
  expect(report.processes[0].childCpuNs).toBeGreaterThan(100e6);
  expect((await project.cliOk('report', path)).stdout).toContain('Child processes used');
});

test('a thenable may be waited for without end, and a subclass that starts at each then starts once', async ({
  project,
}) => {
  const { stdout, rows } = await project.record(`
    const ready = { then: (ok) => ok(1) };
    for (let i = 0; i < 30_000; i++) await domain().stage('s').wait(ready);
    let starts = 0;
    class Query extends Promise { then(ok, fail) { return delay(30, ++starts).then(ok, fail); } }
    print([await domain().range('r').wrapAsync(() => new Query((resolve) => resolve()))(), starts]);`);
  expect(JSON.parse(stdout)).toEqual([1, 1]);
  expect(rows.map(({ elapsed }) => elapsed > 25e6)).toEqual([true]);
});
