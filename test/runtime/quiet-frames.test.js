// A frame's counts stay true although most are found without asking the kernel.
import fc from 'fast-check';
import { expect } from 'vitest';
import { buildAddon, loadAddon } from '../support/addons.js';
import { test } from '../support/project.js';
import { needFullRights, RIGHTS } from '../support/rights.js';
import { needProgram } from '../support/tools.js';

const [SPIN, TOUCH, READ, SLEEP, SHARE_CORE] = [0, 1, 2, 3, 4];
const kindOf = (weight, kind, min, max) => ({
  weight,
  arbitrary: fc.tuple(fc.constant(kind), fc.integer({ min, max })),
});
const WORK = fc.oneof(
  kindOf(40, SPIN, 0, 300),
  kindOf(4, SPIN, 1000, 3000),
  ...[TOUCH, READ].flatMap((kind) => [kindOf(8, kind, 1, 4), kindOf(2, kind, 5, 200)]),
  kindOf(6, SLEEP, 50, 2000),
  kindOf(1, SHARE_CORE, 10_000, 15_000),
);
const EVENTS = ['page-faults', 'context-switches', 'task-clock'];

test.for(Object.keys(RIGHTS).flatMap((rights) => ['begin', 'next'].map((method) => [rights, method])))(
  '%s, each frame of a seeded mix agrees with getrusage and the CPU clock, by %s()',
  async ([rights, method], { project, skip }) => {
    await buildAddon(project, 'frame_work');
    // Each frame has its work, and some that comes before it and must not be counted.
    const plan = fc.sample(fc.tuple(WORK, WORK), 600);
    const { rows, stdout } = await project.record([
      ...(await RIGHTS[rights](project, skip)),
      ...project.program(`${loadAddon('{ work, account }', 'frame_work')}
      const [frame, plan] = [domain().frames('f'), ${JSON.stringify(plan)}];
      const accounts = plan.map(() => [0, 1, 2, 3].map(() => new Float64Array(3).fill(1)));
      plan.forEach(([[kind, amount], before], id) => {
        if (${method === 'begin'}) work(...before);
        account(accounts[id][0]); frame.${method}(id); account(accounts[id][1]);
        work(kind, amount);
        account(accounts[id][2]);
        if (${method === 'begin'} || id === plan.length - 1) { frame.end(); account(accounts[id][3]); }
      });
      if (${method === 'next'}) for (let id = 1; id < plan.length; id++) accounts[id - 1][3] = accounts[id][1];
      console.log(JSON.stringify(accounts.map((four) => four.map((each) => [...each]))));`),
    ]);
    // The kernel's accounts from just inside and just outside a frame bound its true counts.
    const accounts = JSON.parse(stdout);
    const [faults, switches, time] = EVENTS.map((event, index) =>
      accounts.map(([outerStart, innerStart, innerEnd, outerEnd], id) => ({
        id,
        counted: rows[id][event],
        least: innerEnd[index] - innerStart[index],
        most: outerEnd[index] - outerStart[index],
      })),
    );
    for (const frames of [faults, switches]) {
      expect(frames.filter(({ counted, least, most }) => !(counted >= least && counted <= most))).toEqual([]);
      expect(frames.filter(({ least, most }) => least === most && least > 0).length).toBeGreaterThan(20);
    }
    // A hypervisor can take time from a short frame unseen, so a few may be off.
    const off = time.filter(
      ({ counted, least, most }) => !(counted >= 0.99 * least - 2000 && counted <= 1.01 * most + 2000),
    );
    expect(off.length, JSON.stringify(off)).toBeLessThan(0.05 * plan.length);
  },
);

test('with full rights, strace sees next to no system call in 10,000 quiet frames', async ({ project, skip }) => {
  needProgram(skip, 'strace');
  await needFullRights(project, skip);
  const program = project.program(`startCapture();
    const frame = domain().frames('f');
    const run = (count) => { for (let id = 0; id < count; id++) { frame.begin(id); frame.end(); } };
    run(100_000);
    for (let turn = 0; turn < 5; turn++) { fs.existsSync('from'); run(10_000); fs.existsSync('until'); }`);
  await project.succeed(['strace', '-o', 'calls', ...program]);
  // strace makes each system call a switch, after which the next frame is not quiet either. So one can set off a burst.
  const counts = [...project.read('calls').matchAll(/"from"(.*?)"until"/gs)].map(
    ([, between]) => between.split('\n').length,
  );
  expect(counts.toSorted((a, b) => a - b)[2], counts.join()).toBeLessThan(200);
});
