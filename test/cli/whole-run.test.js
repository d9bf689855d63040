// compare judges whole runs, and real regressions that matched frames would hide fail its gate.
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { burner } from '../support/planted.js';
import { CLI, expectBetween, scopeNamed, test } from '../support/project.js';
import { needProgram, nodeOf } from '../support/tools.js';
import { linkLibraries } from '../support/unchanged.js';

const GATE = ['--together', '--fail-above', '3', '--fail-unknown'];

/** The program knows its side as `isNew`. */
function sidesOf(project, source, imports = '') {
  const file = project.write(
    'app.mjs',
    `${imports} ${burner('work')} const isNew = process.argv[2] === 'new'; ${source}`,
  );
  return ['base', 'new'].map((side) => `${project.node} ${file} ${side}`);
}

/** Gives the comparison, and what a terminal gets of it. */
async function compare(project, sides, ...flags) {
  const { status, stdout } = await project.cli('compare', '--exec', ...sides, '--json', '-o', 'sides', ...flags);
  const shown = await project.run([process.execPath, CLI, 'compare', 'sides/base', 'sides/new', ...GATE.slice(1)], {
    COLUMNS: '100',
  });
  const lines = (shown.stdout + shown.stderr).trimEnd().split('\n');
  expect(
    lines.reduce((rows, line) => rows + (Math.ceil(line.length / 100) || 1), 0),
    lines.join('\n'),
  ).toBeLessThanOrEqual(24);
  return { status, ...JSON.parse(stdout), text: lines.join(' ').replaceAll(/\s+/g, ' ') };
}

describe('the whole run', () => {
  test('of a program that knows nothing of framescope is what the kernel counted', async ({ project }) => {
    const sides = sidesOf(
      project,
      `const held = Buffer.alloc(isNew ? 2e8 : 1, 1);
      await new Promise((resolve) => setTimeout(resolve, isNew ? 1500 : 0));
      const { userCPUTime, systemCPUTime } = process.resourceUsage();
      fs.appendFileSync(process.argv[2], 1e3 * (userCPUTime + systemCPUTime) + ' ');`,
      `import fs from 'node:fs';`,
    );
    const { whole, scopes, text, status } = await compare(project, sides, '--runs', '4', '--html', 'page.html');
    expect([status, scopes, whole.elapsed.verdict, whole.memory.verdict]).toEqual([0, [], 'slower', 'slower']);
    expectBetween(whole.memory.judged.new - whole.memory.judged.base, 1.9e8, 2.1e8);
    const ownNs = project.read('new').trim().split(' ').map(Number);
    whole.cpu.judged.byRun.new.forEach(({ value }, run) => expectBetween(value, ownNs[run], ownNs[run] + 150e6));
    expect(text).toMatch(/^The whole run is [\d,.]+% slower.* Its peak memory is [\d.]+% higher/);
    expect(project.read('page.html')).toContain('The whole run is');
  });

  test('has no peak for a program that is smaller than our copy, from which it starts', async ({ project }) => {
    const { whole } = await compare(project, ['true', 'true'], '--runs', '2');
    expect(whole.memory).toMatchObject({ unknownBecause: 'not-measured', judged: { base: null } });
    expect(whole.cpu.judged.byRun.base).toHaveLength(2);
  });

  test("is in the folders of record, and in a program's own captures, but is not judged between the two", async ({
    project,
  }) => {
    const source = `domain().frames('f').run(() => sleep(Number(process.argv[2])));`;
    const [recorded, capturing] = [source, `startCapture({ outputPath: process.argv[3] }); ${source}`].map((each) =>
      project.program(each),
    );
    for (const ms of ['10', '600']) {
      await project.cliOk('record', '-o', `recorded${ms}`, '--runs', '2', '--', ...recorded, ms);
      project.write(`own${ms}/.keep`, '');
      await project.succeed([...capturing, ms, `own${ms}`]);
    }
    const elapsedOf = async (...sides) => (await project.cliJson('compare', ...sides, '--json')).whole.elapsed;
    for (const kind of ['recorded', 'own'])
      expectBetween((await elapsedOf(`${kind}10`, `${kind}600`)).judged.new, 6e8, 5e9);
    expect((await project.cliOk('report', 'recorded10')).stdout).toMatch(/^.* in\s+the\s+mean\s+of\s+2\s+runs\./);
    expect((await elapsedOf('recorded10', 'own600')).reason).toContain('some runs are whole commands');
    expect((await elapsedOf('own10', 'own600', '--until', '300ms')).judged.new).toBe(null);
  });
});

describe('the gate fails', () => {
  const FRAMES = `import { domain } from 'framescope'; const frame = domain('m').frames('f');`;

  test('for more calls', async ({ project }) => {
    const sides = sidesOf(project, 'for (let id = 0; id < (isNew ? 60 : 30); id++) work(3e6);');
    const result = await compare(project, sides, ...GATE, '--wrap', './app.mjs#work');
    expect(result).toMatchObject({ status: 1, scopes: [{ verdict: 'slower', calls: { base: 30, new: 60 } }] });
    expect(result.text).toContain('It makes 60 calls a run, where the base makes 30');
  });

  test('for one run in five that does six times the work', async ({ project }) => {
    const sides = sidesOf(
      project,
      `if (isNew) fs.appendFileSync('count', 'x');
      const turns = isNew && fs.statSync('count').size === 3 ? 12e6 : 2e6;
      for (let id = 0; id < 30; id++) frame.run(id, () => work(turns));`,
      `import fs from 'node:fs'; ${FRAMES}`,
    );
    expect(await compare(project, sides, ...GATE)).toMatchObject({
      status: 1,
      whole: { cpu: { verdict: 'unknown', oddRuns: [] } },
      scopes: [{ verdict: 'unknown', oddRuns: [] }],
    });
  });

  test('for a child that does more work', async ({ project, skip }) => {
    const ffmpeg = `${needProgram(skip, 'ffmpeg')} -v error -f lavfi -i testsrc2=size=640x360 -c:v libx264 -f null -frames:v`;
    const sides = sidesOf(
      project,
      `frame.run(0, () => execSync('${ffmpeg} ' + (isNew ? 40 : 10) + ' -'));`,
      `import { execSync } from 'node:child_process'; ${FRAMES}`,
    );
    const { status, gate } = await compare(project, sides, ...GATE);
    expect([status, gate.objections[0]]).toEqual([1, { whole: 'cpu', because: 'slower', isProven: true, fails: true }]);
  });

  test('for a helper that does more work, and is never waited for', async ({ project }) => {
    const sides = sidesOf(
      project,
      `if (process.send) { work(isNew ? 6e8 : 1e8); process.send(0); setInterval(() => {}, 1000); }
      else { const helper = fork('app.mjs', [process.argv[2]]); helper.on('message', () => { helper.kill(); process.exit(); }); }`,
      `import { fork } from 'node:child_process';`,
    );
    const { status, whole } = await compare(project, sides, ...GATE, '--auto', '--runs', '2');
    expect(status).toBe(1);
    expect(whole.cpu.change.estimate).toBeGreaterThan(0.5);
  });

  test('for a child that now ends with an error', async ({ project }) => {
    const sides = sidesOf(project, `exec(isNew ? 'false' : 'sleep 1');`, `import { exec } from 'node:child_process';`);
    const { gate } = await compare(project, sides, '--auto', '--fail-above', '3', '--runs', '2');
    expect(gate.objections).toEqual([{ whole: 'elapsed', because: 'failed', isProven: true, fails: true }]);
  });

  test('for a slower range', async ({ project }) => {
    const sides = sidesOf(
      project,
      `for (let id = 0; id < 30; id++) { frame.run(id, () => work(2e6)); domain('m').range('scale').run(id, () => work(isNew ? 6e6 : 2e6)); }`,
      FRAMES,
    );
    const result = await compare(project, sides, ...GATE);
    expect([result.status, scopeNamed(result, 'm:scale').verdict]).toEqual([1, 'slower']);
  });

  test('for calls that all fail, which are not called faster', async ({ project }) => {
    linkLibraries(project, 'sharp');
    const sides = sidesOf(
      project,
      `for (let id = 0; id < 10; id++) {
        const image = sharp({ create: { width: 640, height: 480, channels: 3, background: 'teal' } });
        if (isNew) image.extract({ left: 600, top: 0, width: 200, height: 200 });
        await image.resize(200).jpeg().toBuffer().catch(() => 'placeholder');
      }`,
      `import sharp from 'sharp';`,
    );
    const { text, ...result } = await compare(
      project,
      sides,
      '--auto',
      '--fail-above',
      '3',
      '--runs',
      '2',
      '--html',
      'page.html',
    );
    expect(result).toMatchObject({ status: 1, scopes: [{ unknownBecause: 'failed', failed: { base: 0, new: 10 } }] });
    expect(text).toContain('every call of the new side failed');
    expect(text).not.toContain('faster');
  });

  test('for work between the codecs, and blames the function and no codec', async ({ project, skip }) => {
    project.node = nodeOf(skip, 22);
    linkLibraries(project, 'node-av');
    const clip = join(project.folder, 'clip.mp4');
    await project.succeed([
      needProgram(skip, 'ffmpeg'),
      ...'-v error -f lavfi -i testsrc2=size=1280x720:rate=30 -t 1 -pix_fmt yuv420p'.split(' '),
      clip,
    ]);
    const sides = sidesOf(
      project,
      `Log.setLevel(16);
      const input = await Demuxer.open('clip.mp4');
      const decoder = await Decoder.create(input.video());
      const encoder = await Encoder.create('libx264', { decoder, options: { preset: 'ultrafast' } });
      const bins = new Uint32Array(256);
      function histogram(luma) { for (let pass = 0; pass < 12; pass++) for (let at = 0; at < luma.length; at++) bins[luma[at]]++; }
      async function* checked(frames) { for await (const each of frames) { if (each && isNew) histogram(each.data[0]); yield each; each?.free(); } }
      for await (const packet of encoder.packets(checked(decoder.frames(input.packets(input.video().index))))) packet?.free();
      await input.close();`,
      `import { Decoder, Demuxer, Encoder, Log } from 'node-av';`,
    );
    const { gate, scopes, text } = await compare(project, sides, ...GATE, '--auto', '--stacks');
    expect(gate.objections).toEqual([{ whole: 'cpu', because: 'slower', isProven: true, fails: true }]);
    expect(text).toMatch(/^The whole run is [\d.]+% slower.* histogram \(app.mjs:\d+\) takes about/);
    expect(scopes.length).toBeGreaterThan(2);
    expect(scopes.filter(({ verdict }) => verdict === 'slower')).toEqual([]);
    // Against itself, the noise of the library's scopes is no reason to fail.
    const itself = await project.cli(
      'compare',
      '--exec',
      sides[0],
      sides[0],
      '--json',
      ...GATE,
      '--auto',
      '--runs',
      '3',
    );
    expect(
      JSON.parse(itself.stdout).gate.objections.filter(({ scope, because }) => scope && because !== 'slower'),
    ).toEqual([]);
  });
});

test('a build that drops calls without ids is judged on all of them', async ({ project }) => {
  const sides = sidesOf(project, 'for (let id = 0; id < 20; id++) { work(4e6); if (!isNew) work(1e6); }');
  const { scopes } = await compare(project, sides, '--together', '--wrap', './app.mjs#work', '--runs', '3');
  expect(scopes[0].isOfAllCalls).toBe(true);
  expect(scopes[0].change.estimate).toBeLessThan(0.1);
});
