// What is left of a rolling capture when some of it is damaged or was never written, and what salvage leaves alone.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { calls, report } from 'framescope/analysis';
import { expect } from 'vitest';
import { expectBetween, test } from '../support/project.js';
import { ownBoxes, upTo, withSmallDisk } from '../support/running.js';

const ROLLING = `startCapture({ outputPath: '.', fileName: 'out', keepSeconds: 600, keepMegabytes: 1 });
  const range = domain('m').range('r');
  let id = 0;
  const work = async () => { for (let call = 0; call < 2000; call++) range.run(id++, () => {}); await delay(10); };
  while (!fs.existsSync('out.000003.fscope')) await work();
  await work();`;

async function rowsOf(path) {
  const rows = [];
  for await (const row of calls(path, { ranges: true })) rows.push(row);
  return rows;
}

test('whichever byte of an old part is damaged, the rest reads, with a warning and a gap', async ({ project }) => {
  await project.succeed(project.program(ROLLING));
  const [path, part] = [project.path('out.fscope'), project.path('out.000002.fscope')];
  const count = async (each, options) => (await report(each, options)).scopes[0].calls;
  const [sound, all, own, latest] = [
    readFileSync(part),
    await count(path),
    await count(part),
    await count(path, { last: '5ms' }).catch(() => 0),
  ];
  const offsets = fc.sample(fc.nat(sound.length - 1), 8).concat(0, 9, 13, 40, sound.length - 2);
  for (const offset of offsets) {
    writeFileSync(part, sound.with(offset, sound[offset] ^ 0x40));
    const { scopes, gaps = [], warnings } = await report(path);
    expect([gaps.length > 0 || scopes[0].calls === all, warnings], `at ${offset}`).toEqual([
      true,
      expect.arrayContaining([{ code: 'truncated', message: expect.stringContaining(`${part} is damaged`) }]),
    ]);
    expectBetween(scopes[0].calls, all - own, all);
    expect(await report(path, { last: '5ms' }).then(({ scopes: [scope] }) => scope?.calls ?? 0)).toBe(latest);
  }
  await expect(report(part)).rejects.toMatchObject({ code: 'recording-damaged' });
});

test('saveRecent goes back as far as a damaged part', async ({ project }) => {
  const { id } = await project.evaluate(`${ROLLING}
    const bytes = fs.readFileSync('out.000002.fscope');
    fs.writeFileSync('out.000002.fscope', bytes.with(5000, bytes[5000] ^ 1));
    await saveRecent({ outputPath: '.', fileName: 'saved' });
    print({ id });`);
  const ids = (await rowsOf(project.path('saved.fscope'))).map(({ frame }) => frame);
  expect([ids[0], ids.at(-1)]).toEqual([(await rowsOf(project.path('out.000003.fscope')))[0].frame, id - 1]);
});

test('when the disk fills during the first part, the gap starts where its calls end', async ({ project, skip }) => {
  const source = `startCapture({ outputPath: 'disk', keepSeconds: 600 });
    const range = domain('m').range('r');
    const work = async (ms) => { for (const end = Date.now() + ms; Date.now() < end; await delay(5)) for (let more = 0; more < 100; more++) range.run(() => {}); };
    await work(500); failureOf(() => fs.writeFileSync('disk/ballast', Buffer.alloc(1e7))); await work(500);
    fs.rmSync('disk/ballast');
    while (fs.readdirSync('disk').length < 2) await work(100);
    await work(100); stopCapture(); fs.cpSync('disk', 'copy', { recursive: true });`;
  await project.succeed([...(await withSmallDisk(project, skip, 'disk', '4m')), ...project.program(source)]);
  const [{ gaps }, rows] = [await project.report('copy'), await rowsOf(project.path('copy'))];
  const before = rows.findLast(({ start }) => start < gaps[0].untilNs - 200e6);
  expect(gaps).toHaveLength(1);
  expectBetween(gaps[0].sinceNs, before.start, gaps[0].untilNs - 1);
});

test.for([
  ['whole', 0],
  ['torn', 3],
])(
  'a death between a %s write and its checkpoint removes no block, and doubles no call',
  async ([, tornBytes], { project }) => {
    const boxes = ownBoxes();
    await project.run(
      project.program(`startCapture({ outputPath: '.', fileName: 'out' });
      const f = domain('m').frames('f');
      const box = fs.openSync('${boxes.folder}/' + fs.readdirSync('${boxes.folder}')[0], 'r');
      const slots = Buffer.alloc(2 ** 21);
      fs.readSync(box, slots, 0, slots.length, 0);
      fs.writeFileSync('slots', slots);
      for (let id = 0; id < 50; id++) f.run(id, () => {});
      sleep(400);
      for (let id = 50; id < 60; id++) f.run(id, () => {});
      f.run(60, () => process.kill(process.pid, 'SIGKILL'));`),
      boxes.env,
    );
    // The box gets an early checkpoint back, as if the later ones had never been written.
    writeFileSync(join(boxes.folder, boxes.list()[0]), readFileSync(project.path('slots')), { flag: 'r+' });
    const path = project.path('out.fscope');
    const written = readFileSync(path);
    writeFileSync(path, Buffer.concat([written, Buffer.alloc(tornBytes, 1)]));
    const read = async () => [(await rowsOf(path)).map(({ frame }) => frame), (await report(path)).openCalls];
    const expected = [upTo(60), [{ frame: 60, state: 'died' }]];
    expect(await read()).toMatchObject(expected);
    await project.succeed(project.program(`startCapture({ outputPath: '.', fileName: 'next' });`), boxes.env);
    expect([boxes.list(), readFileSync(path).subarray(0, written.length).equals(written)]).toEqual([[], true]);
    expect(await read()).toMatchObject(expected);
  },
);
