import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, constants, openSync, readSync, writeSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, onTestFinished } from 'vitest';
import { contrasted } from '../../lib/analysis/stacks/focus-result.ts';
import { focusDocument } from '../../lib/output/focus-document.ts';
import { openPage } from '../support/browser.js';
import { example, testClip } from '../support/clip.js';
import { NSYS_MAY_CRASH } from '../support/nsys.js';
import { burner } from '../support/planted.js';
import { CLI, codesOf, expectBetween, Project, test } from '../support/project.js';
import { builtTool, needProgram, nodeOf } from '../support/tools.js';

const BURNERS = `${burner('onlyInSlowFrames')}\n${burner('inAllTheRest')}\nconst frame = domain('m').frames('f');`;
const THREE_SLOW = `${BURNERS}
  console.log('own output');
  for (let id = 0; id < 150; id++) frame.run(id, () => ([20, 21, 90].includes(id) ? onlyInSlowFrames(6e7) : inAllTheRest(2e6)));`;

const shareOf = ({ functions }, name) => functions.find((each) => each.name.startsWith(name))?.total ?? 0;

/** The arguments of a focus that prints JSON. */
const focusOn = (folder, flags, command) => ['focus', '-o', folder, '--json', ...flags, '--', ...command];

async function recorded(project, folder, command, ...flags) {
  await project.cliOk('record', '-o', folder, ...flags, '--', ...command);
  return project.path(folder);
}

// nsys mostly waits, so perf has its turn meanwhile.
describe('from one recording', () => {
  let owner, path, slowestNs;
  beforeAll(async () => {
    owner = new Project();
    path = await recorded(owner, 'rec', owner.program(THREE_SLOW), '--runs', '3');
    slowestNs = (await owner.report(path)).scopes[0].metrics.elapsed.max;
  });
  afterAll(() => owner.remove());

  test.concurrent.for(['perf', 'nsys'])(
    'with the real %s, --slowest puts the slow frames’ function on top, and the other under 2%%',
    NSYS_MAY_CRASH,
    async (tool, { project, skip }) => {
      needProgram(skip, tool);
      const inSubfolder = ['sh', '-c', 'mkdir in; cd in; "$0" ../"$1"', ...project.program(THREE_SLOW)];
      const before = project.list();
      const result = await project.cliJson(
        ...focusOn('out', ['--slowest', '2.5', '--from', path, '--tool', tool], inSubfolder),
      );
      expect(result).toMatchObject({ frames: [20, 21, 90], scope: 'm:f', calls: 3 });
      expect(result.functions[0].name).toMatch(/^onlyInSlowFrames \(program0.mjs:\d+\)$/);
      expect(shareOf(result, 'inAllTheRest')).toBeLessThan(0.02);
      expect(
        [result.ordinary.functions[0].name, result.ordinary.functions.at(-1).name].map((name) => name.split(' ')[0]),
      ).toEqual(['onlyInSlowFrames', 'inAllTheRest']);
      expectBetween(result.samples / result.predictedSamples, 0.3, 6);
      expect(
        project
          .read('out/stacks.folded')
          .trim()
          .split('\n')
          .reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0),
      ).toBe(result.samples);
      expect(project.list('out')).toContain(tool === 'perf' ? 'perf.data' : 'run0.3.nsys-rep');
      expect([project.list(), project.list('in')]).toEqual([[...before, 'in', 'out'].sort(), []]);
      // nsys stalls for about 0.7 s after each frame.
      expect((await project.report('out')).scopes[0].metrics.elapsed.max).toBeLessThan(2 * slowestNs + 400e6);
    },
  );
});

test.concurrent.for(['perf', 'nsys'])(
  '%s follows frames on several workers, and leaves out a worker that is in another frame',
  NSYS_MAY_CRASH,
  async (tool, { project, skip }) => {
    needProgram(skip, tool);
    // The third worker is busy in its own frame for as long as the chosen two work.
    const program = project.program(`${BURNERS}
      const { id, counts } = workerData ?? { counts: new Int32Array(new SharedArrayBuffer(8)) };
      const [BEGUN, DONE] = [0, 1];
      if (isMainThread) for (const id of [0, 1, 2]) startWorker({ id, counts });
      else frame.run(id, () => {
        for (Atomics.add(counts, BEGUN, 1); Atomics.load(counts, BEGUN) < 3; ) sleep(10);
        if (id < 2) for (let left = 100 * (1 + id); left > 0; left--) onlyInSlowFrames(1e6);
        else while (Atomics.load(counts, DONE) < 2) inAllTheRest(1e6);
        Atomics.add(counts, DONE, 1);
      });`);
    const result = await project.cliJson(
      ...focusOn('out', ['--frames', '0-1,7-9,500', '--tool', tool, '--no-ordinary'], program),
    );
    expect(result).toMatchObject({ frames: [0, 1], neverRan: ['7-9', '500'] });
    expect(codesOf(result)).toEqual(['frames-never-ran']);
    // How much V8's compiler and its builtins take beside it depends on how busy the machine is.
    expect([result.functions[0].name.split(' ')[0], shareOf(result, 'inAllTheRest')]).toEqual(['onlyInSlowFrames', 0]);
  },
);

test('where perf is missing, the built-in sampler does the same job', async ({ project }) => {
  const command = [process.execPath, CLI, 'focus', '-o', 'out', '--frames', '20,21,90', '--json', '--'];
  const { stdout, stderr } = await project.succeed([...command, ...project.program(THREE_SLOW)], { PATH: '/none' });
  const result = JSON.parse(stdout);
  expect([result.tool, result.calls, stderr]).toEqual(['builtin', 3, expect.stringContaining('built-in sampler')]);
  expect([result.functions[0].name, result.ordinary.functions[0].name]).toEqual(
    Array(2).fill(expect.stringMatching(/^onlyInSlowFrames \(program0.mjs:\d+\)$/)),
  );
  expect(shareOf(result, 'inAllTheRest')).toBe(0);
  expect(project.read('out/stacks.folded')).toMatch(/;onlyInSlowFrames \(program0.mjs:\d+\) \d+$/m);
});

test('frames that are not slow again get a warning, and no function is called hotter', async ({ project, skip }) => {
  needProgram(skip, 'perf');
  const program = project.program(`${BURNERS}
    const stalled = fs.existsSync('out') ? 70 : 30;
    for (let id = 0; id < 100; id++) frame.run(id, () => inAllTheRest(4e6) + (id === stalled && onlyInSlowFrames(2e8)));`);
  const path = await recorded(project, 'rec', program);
  const result = await project.cliJson(...focusOn('out', ['--slowest', '1', '--from', path], program));
  expect([result.frames, codesOf(result), result.ordinary]).toEqual([
    [30],
    expect.arrayContaining(['not-slow-again']),
    undefined,
  ]);
});

test('functions are ranked by their cost a call, not by their share', () => {
  const profile = (samples, a) => ({
    calls: 1,
    samples,
    functions: [
      { name: 'a', self: a },
      { name: 'b', self: 1 - a },
    ],
  });
  expect(contrasted(profile(100, 0.9), profile(200, 0.5)).functions.map(({ name, excess }) => [name, excess])).toEqual([
    ['a', expect.closeTo(-0.1)],
    ['b', expect.closeTo(-0.9)],
  ]);
});

test('a function is hotter only if it has the samples to show it', () => {
  const profile = (calls, counts) => {
    const samples = Object.values(counts).reduce((sum, count) => sum + count);
    return {
      calls,
      samples,
      functions: Object.entries(counts).map(([name, count]) => ({ name, self: count / samples })),
    };
  };
  const strays = Object.fromEntries(Array.from({ length: 70 }, (_, index) => [`stray${index}`, 1 + (index % 4)]));
  const slow = profile(1, { planted: 900, usual: 55, ...strays });
  const ordinary = contrasted(slow, profile(200, { usual: 10_000 }));
  const [{ panels }] = focusDocument({ ...slow, frames: [30], ordinary }, { notes: [] });
  const hotter = panels.find(({ title }) => title?.startsWith('Hotter than in ordinary frames'));
  expect(hotter.rows.map(([name]) => name.text)).toEqual(['planted']);
});

test('a script that replaces NODE_OPTIONS gets the cure, which gives the names', async ({ project, skip }) => {
  needProgram(skip, 'perf');
  const [, program] = project.program(`${BURNERS}
    frame.run(0, () => { for (let left = 200; left > 0; left--) onlyInSlowFrames(1e6); });`);
  const scripts = {
    replace: `NODE_OPTIONS=--no-warnings node ${program}`,
    add: `NODE_OPTIONS="$NODE_OPTIONS --no-warnings" node ${program}`,
  };
  project.write('package.json', JSON.stringify({ scripts }));
  const focus = (name) => project.cliJson('focus', '-o', name, '--frames', '0', '--json', '--', 'npm', 'run', name);
  expect((await focus('replace')).warnings).toEqual([
    { code: 'no-symbols', message: expect.stringContaining('$NODE_OPTIONS') },
  ]);
  expect(await focus('add')).toMatchObject({
    warnings: [],
    functions: { 0: { name: expect.stringMatching(/^onlyInSlow/) } },
  });
});

test('on Node 26, a function whose loop is replaced has one name', async ({ project, skip }) => {
  needProgram(skip, 'perf');
  project.node = nodeOf(skip, 26);
  const program = project.program(`${BURNERS} frame.run(0, () => onlyInSlowFrames(3e8));`);
  const { functions } = await project.cliJson('focus', '-o', 'out', '--frames', '0', '--json', '--', ...program);
  expect(functions.filter(({ name }) => name.includes('onlyInSlow'))).toMatchObject([
    { name: expect.stringMatching(/^onlyInSlowFrames \(/) },
  ]);
});

test('an nsys that dies is named as the cause, and the program goes on', async ({ project, skip }) => {
  needProgram(skip, 'nsys');
  const program = project.program(`
    const read = (pid, file) => { try { return fs.readFileSync('/proc/' + pid + '/' + file, 'utf8'); } catch { return ''; } };
    const session = 'profile-' + /PPid:\\s*(\\d+)/.exec(read(process.ppid, 'status'))[1];
    const agent = fs.readdirSync('/proc').find((pid) => read(pid, 'cmdline').split('\\0').includes(session));
    domain().frames('f').run(0, () => {
      process.kill(Number(agent), 'SIGKILL');
      for (let left = 3000; left > 0 && !fs.existsSync('focus-ended'); left--) sleep(10);
    });
    fs.writeFileSync('went-on', '');`);
  const { child, result } = project.start([
    process.execPath,
    CLI,
    ...focusOn('out', ['--frames', '0', '--tool', 'nsys'], program),
  ]);
  await once(child, 'exit');
  project.write('focus-ended', '');
  expect(await result).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('nsys ended before the program did'),
  });
  expect(project.list()).toContain('went-on');
});

test('native and WebAssembly dav1d are contrasted and drawn as a flame graph', async ({ project, skip }) => {
  needProgram(skip, 'perf');
  const native = example('decode.mjs', testClip(), '--workers', '0');
  const wasm = [...native, '--wasm'];
  const [base, next] = [await recorded(project, 'base', native), await recorded(project, 'new', wasm)];
  const choice = ['--slowest', '10', '--from', next, '--against', base, '--no-ordinary'];
  const inNative = await project.cliJson(
    ...focusOn('native', [...choice, '--runs', '2', '--call-graph', 'fp'], native),
  );
  const inWasm = await project.cliJson(...focusOn('wasm', [...choice, '--versus', 'native'], wasm));
  expect([inNative.calls, inWasm.calls, inNative.frames]).toEqual([18, 9, inWasm.frames]);
  expect(codesOf(inNative)).not.toContain('no-symbols');
  expect(inNative.functions[0]).toMatchObject({
    name: expect.stringMatching(/^node-av.node\+0x/),
    module: 'node-av.node',
  });
  expect(['node::Start', 'decodeFile (decode.mjs:'].map((name) => shareOf(inWasm, name) > 0.4)).toEqual([true, true]);
  expect(inWasm.versus.functions[0].name).toContain('(WebAssembly)');

  const page = await openPage(skip, project.path('wasm/focus.html'));
  const [flames, hottest] = [page.locator('.graph'), page.locator('.graph g.frame[name*=WebAssembly] rect').last()];
  await hottest.dispatchEvent('click');
  await expect
    .poll(async () => (await hottest.boundingBox()).width / (await flames.boundingBox()).width)
    .toBeGreaterThan(0.95);
});

test('focus fails when its only frame began and never ended, and says so', async ({ project, skip }) => {
  needProgram(skip, 'perf');
  const program = project.program(`for (const id of [0, 1]) domain().frames('f').next(id);`);
  const { status, stdout } = await project.cli('focus', '-o', 'out', '--frames', '1', '--json', '--', ...program);
  expect([status, JSON.parse(stdout).warnings]).toEqual([
    1,
    [{ code: 'frames-never-ran', message: expect.stringContaining('began and never ended') }],
  ]);
});

describe('before the program is run', () => {
  const focus = (project, tool) => [
    process.execPath,
    CLI,
    'focus',
    '-o',
    'out',
    '--frames',
    '1',
    '--tool',
    tool,
    '--',
    ...project.program(`fs.writeFileSync('ran', '');`),
  ];

  test.for(['perf', 'nsys'])(
    'a missing %s, or a kernel that forbids sampling, gives the cause and the cure',
    async (tool, { project, skip }) => {
      needProgram(skip, tool);
      expect(await project.run(focus(project, tool), { PATH: '/nonexistent' })).toMatchObject({
        status: 1,
        stderr: expect.stringMatching(/is not on PATH. Install/),
      });
      expect(await project.run([builtTool('refuse-perf'), '1', ...focus(project, tool)])).toMatchObject({
        status: 1,
        stderr: expect.stringContaining('PERFMON'),
      });
      expect(project.list().filter((name) => ['ran', 'out'].includes(name))).toEqual([]);
    },
  );

  test('too few samples are predicted, and then the failure of the program is passed on', async ({ project, skip }) => {
    needProgram(skip, 'perf');
    project.write('from.csv', 'frame,elapsed_ms\n1,2\n2,1');
    const { status, stderr } = await project.cli(
      'focus',
      '-o',
      'out',
      '--slowest',
      '1',
      '--from',
      'from.csv',
      '--',
      'sh',
      '-c',
      'exit 7',
    );
    expect([status, stderr]).toEqual([7, expect.stringContaining('Only 20 samples predicted')]);
  });
});

describe("a perf of the user's own, here a stand-in that lists its commands", () => {
  function listen(project, isAnswering = true) {
    execFileSync('mkfifo', [project.path('ctl'), project.path('ack')]);
    const [control, ack] = ['ctl', 'ack'].map((name) =>
      openSync(project.path(name), constants.O_RDWR | constants.O_NONBLOCK),
    );
    const [commands, buffer] = [[], Buffer.alloc(100)];
    const timer = setInterval(() => {
      try {
        commands.push(buffer.toString('utf8', 0, readSync(control, buffer)).trim());
        if (isAnswering) writeSync(ack, 'ack\n\0');
      } catch {
        // Nothing has been sent.
      }
    }, 2);
    let isOpen = true;
    const close = () => {
      clearInterval(timer);
      if (isOpen) [control, ack].forEach(closeSync);
      isOpen = false;
    };
    onTestFinished(close);
    return { commands, close };
  }
  const env = { FRAMESCOPE_FRAMES: '2-4,8', FRAMESCOPE_PERF_CONTROL: 'ctl,ack' };
  const TEN = `const frame = domain().frames('f'); for (let id = 0; id < 10; id++) frame.run(() => {}); print('done');`;

  test.for([
    ['neighbours', TEN, 2],
    [
      'next()',
      `const frame = domain().frames('f'); for (let id = 0; id < 10; id++) frame.next(BigInt(id)); frame.end();`,
      2,
    ],
    [
      'overlapping spans',
      `const frame = domain().frames('f'); await Promise.all([4, 8, 9].map((id) => frame.runAsync(id, () => delay(id))));`,
      1,
    ],
    [
      'a worker that ends inside a frame',
      `if (isMainThread) await inWorkers(1); else domain().frames('f').run(8, () => process.exit());`,
      1,
    ],
    [
      'a child process',
      `import { execFileSync } from 'node:child_process';
      domain().frames('f').run(8, () => process.argv[2] ?? execFileSync(process.execPath, [process.argv[1], 'child']));`,
      1,
    ],
  ])('stays on without gaps through %s', async ([, source, stretches], { project }) => {
    const { commands } = listen(project);
    await project.succeed(project.program(source), env);
    expect(commands.join(' ').replaceAll(/(enable )+/g, 'enable ')).toBe(
      Array(stretches).fill('enable disable').join(' '),
    );
  });

  test('that is silent, dead or absent gets one warning, and never hangs the pipeline', async ({ project }) => {
    const expectGoesOn = ({ status, stdout, stderr }, cause) =>
      expect([status, stdout.includes('done'), stderr.match(/warning: .*/g)]).toEqual([
        0,
        true,
        [expect.stringContaining(cause)],
      ]);
    const { close } = listen(project, false);
    expectGoesOn(await project.run(project.program(TEN), env), 'did not answer');
    const { child, result } = project.start(project.program(`print('started'); ${TEN}`), env);
    await once(child.stdout, 'data');
    close();
    expectGoesOn(await result, 'perf has ended');
    expectGoesOn(await project.run(project.program(TEN), env), 'no perf is reading');
  });
});

describe('replay', () => {
  test('opens, warms up, measures and disposes for each repetition, and measures that frame alone', async ({
    project,
  }) => {
    const [log, { metrics, repeat }] = await project.evaluate(`
      const log = [];
      const pages = (count) => touchPages(new Uint8Array(new WebAssembly.Memory({ initial: 30 }).buffer, 0, count * 4096));
      const result = await replay(domain().frames('f'), { frame: 5, warmup: 2, repeat: 2,
        open: async (first) => { log.push('open ' + first); return { async [Symbol.asyncDispose]() { await delay(1); log.push('close'); } }; },
        step(state, frame) { log.push(frame); pages(frame === 5 ? 100 : 400); } });
      print([log, result]);`);
    expect([log, repeat, metrics.elapsed.count]).toEqual([[0, 1].flatMap(() => ['open 3', 3, 4, 5, 'close']), 2, 2]);
    expectBetween(metrics['page-faults'].min, 100, 200);
  });

  test("counts all threads' work for an asynchronous step, and disposes after a throw", async ({ project }) => {
    const [{ metrics }, message, disposed, wrong] = await project.evaluate(`import { pbkdf2 } from 'node:crypto';
      const scope = domain().frames('f');
      let disposed = 0;
      const open = () => ({ [Symbol.dispose]: () => disposed++ });
      print([await replay(scope, { frame: 0, repeat: 1, open: () => null, step: () => new Promise((resolve) => pbkdf2('a', 'b', 400000, 32, 'sha256', resolve)) }),
        await replay(scope, { frame: 1, open, step() { throw new Error('own'); } }).catch(({ message }) => message), disposed,
        await replay(scope, { frame: 1, warmup: 2, open, step() {} }).catch(({ code }) => code)]);`);
    expect([metrics['task-clock'].min > 20e6, message, disposed, wrong]).toEqual([true, 'own', 1, 'invalid-argument']);
  });

  test('gives a real AV1 frame the same pixels every time, and under focus gathers its samples', async ({
    project,
    skip,
  }) => {
    needProgram(skip, 'perf');
    const { stdout, stderr } = await project.cliOk(
      'focus',
      '-o',
      'out',
      '--frames',
      '61',
      '--json',
      '--',
      ...example('replay.mjs', testClip(), '61', '100'),
    );
    expect(stderr).toContain('the same pixels all 100 times');
    expect(JSON.parse(stdout)).toMatchObject({
      frames: [61],
      calls: 100,
      samples: expect.toSatisfy((samples) => samples > 1000),
    });
  });
});
