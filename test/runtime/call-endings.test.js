// Calls end when their work does, also where that is hard to see.
import { expect } from 'vitest';
import { codesOf, test } from '../support/project.js';
import { nodeOf } from '../support/tools.js';
import { callCounts, linkLibraries, unchanged, underRun, underRunAlike } from '../support/unchanged.js';

test("a Bluebird promise's call ends when it settles, however it is consumed", async ({ project }) => {
  linkLibraries(project, 'bluebird');
  const program = `
    import Bluebird from 'bluebird';
    Bluebird.config({ cancellation: true });
    const [made, unhandled] = [[], []];
    process.on('unhandledRejection', (error, promise) => unhandled.push([error.message, made.indexOf(promise)]));
    function transcode(make) { return made[made.push(make()) - 1]; }
    const done = () => Bluebird.delay(25, 'done');
    const failed = () => done().throw(new Error('mine'));
    const results = [
      await transcode(done),
      await transcode(done).tap(() => {}),
      await Bluebird.all([transcode(done)]),
      await transcode(() => Bluebird.delay(1).then(done)).finally(() => {}),
      await transcode(failed).catchReturn('caught'),
    ];
    transcode(done);
    transcode(failed);
    const endless = transcode(() => new Bluebird(() => {}));
    await delay(25);
    endless.cancel();
    await Bluebird.all(made.slice(0, -1).map((each) => new Promise(function look(resolve) { each.isPending() ? setTimeout(look, 5, resolve) : resolve(); })));
    while (unhandled.length === 0) await delay(5);
    print([results, unhandled, made.map((each) => Reflect.ownKeys(each).length)]);`;
  const { facts, report, rows } = await underRunAlike(
    project,
    unchanged(project, program),
    '--wrap',
    './app.mjs#transcode',
  );
  expect(facts[1]).toEqual([['mine', 6]]);
  expect((await rows()).map(({ elapsed }) => elapsed > 20e6)).toEqual(Array(8).fill(true));
  expect(report.openCalls).toEqual([]);
});

test('a lazy thenable is started only by the program', async ({ project }) => {
  const program = `
    let starts = 0;
    function query() { return { then: (resolve) => setTimeout(resolve, 25, ++starts) }; }
    const pending = query();
    await delay(10);
    print([starts, await pending, starts]);`;
  const { facts, report } = await underRunAlike(project, unchanged(project, program), '--wrap', './app.mjs#query');
  expect([facts, callCounts(report)]).toEqual([[0, 1, 1], { 'wrapped:query': 1 }]);
});

// Each padding lets the stack run out at another place. With a full stack, Node itself may miss that a rejection was handled.
const OVERFLOW = `
  process.on('unhandledRejection', (error) => { if (!(error instanceof RangeError)) throw error; });
  for (let padding = 0; padding < 24; padding++) {
    try { await Reflect.apply(() => outer(), null, Array(padding)); } catch (error) { if (!(error instanceof RangeError)) throw error; }
  }`;

test.for(
  Object.entries({
    run: 'const recurse = () => inner.run(() => recurse() + 1);',
    wrap: 'const recurse = inner.wrap(() => recurse() + 1, () => 1);',
    'run beside the recursion': 'const recurse = () => inner.run(() => 1) + recurse();',
    runAsync: 'const recurse = () => inner.runAsync(() => recurse());',
    wrapAsync: 'const recurse = inner.wrapAsync(() => recurse() + 1);',
  }).flatMap(([name, source]) => [20, 26].map((version) => [name, version, source])),
)('a stack that overflows in %s on Node %i is no misuse, and leaves no call open', async (row, { project, skip }) => {
  const [name, version, source] = row;
  project.node = nodeOf(skip, version);
  const { report } = await project.record(
    project.program(
      `const [inner, whole] = ['inner', 'whole'].map((name) => domain().frames(name));
      ${source}
      const outer = () => whole.${name.endsWith('Async') ? 'runAsync' : 'run'}(recurse);
      ${OVERFLOW}`,
      '--stack-size=150',
    ),
  );
  expect(codesOf(report).filter((code) => ['misuse', 'unfinished'].includes(code))).toEqual([]);
  expect(report.openCalls).toEqual([]);
});

test('a stack that overflows in a function of --wrap leaves no call open', async ({ project }) => {
  const program = `function leaf() { return 1; } const outer = () => leaf() + outer(); ${OVERFLOW}`;
  const [node, file] = unchanged(project, program);
  const { report } = await underRun(project, [node, '--stack-size=150', file], '--wrap', './app.mjs#leaf');
  expect(codesOf(report).filter((code) => ['misuse', 'unfinished'].includes(code))).toEqual([]);
  expect(report.openCalls).toEqual([]);
});
