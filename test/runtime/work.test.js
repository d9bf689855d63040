import { once } from 'node:events';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { burner } from '../support/planted.js';
import { CLI, codesOf, expectBetween, test, total } from '../support/project.js';
import { RIGHTS } from '../support/rights.js';
import { needInstalled, needProgram, root } from '../support/tools.js';
import { h264Clip, linkLibraries, unchanged, underRun, underRunAlike } from '../support/unchanged.js';

const shareOf = ({ work }, name) =>
  total(
    work.filter((each) => each.name === name),
    'share',
  );
const ownedIn = ({ work }) =>
  work.filter(({ kind }) => ['filter', 'codec', 'format'].includes(kind)).map(({ name }) => name);
const strangersIn = (report, ...ran) =>
  ownedIn(report).filter(
    (name) => !ran.includes(name) && !/^(h264|aac|mov,.*|null|format|buffer|buffersink)$/.test(name),
  );

const FFMPEGS = {
  "Debian's": (skip) => needProgram(skip, 'ffmpeg'),
  "conda-forge's": (skip) => needInstalled(skip, 'ffmpeg/bin/ffmpeg'),
};
const clip = (skip) => h264Clip(skip, 'clip.mp4', { size: '640x360', frames: 60 });
const transcode = (skip, filters = 'nlmeans=s=3:p=5:r=7,hflip') => [
  '-v',
  'error',
  '-nostdin',
  '-y',
  '-i',
  clip(skip),
  '-an',
  '-vf',
  filters,
  '-c:v',
  'libx264',
  'out.h264',
];
const spawning = (start) => `const { execFileSync, execSync, spawn } = await load('node:child_process');
  const ended = (child) => (child.stdout?.resume(), once(child, 'close'));
  ${start};
  print(hash.update(fs.readFileSync('out.h264')).digest('hex'));`;
const spawned = (program, args, stdio = 'inherit') =>
  spawning(`await ended(spawn(${JSON.stringify(program)}, ${JSON.stringify(args)}, { stdio: '${stdio}' }))`);

/** Under `run`, with these words in front of it. */
const reportAs = (project, words, command, cli = CLI) =>
  project.json([...words, process.execPath, cli, 'run', '--json', '-o', 'rec', '--', ...command]);

describe('a spawned ffmpeg', () => {
  test.for(Object.keys(FFMPEGS))(
    '%s has its filter and its encoder, and the same output',
    async (build, { project, skip }) => {
      const { report, path } = await underRunAlike(
        project,
        unchanged(project, spawned(FFMPEGS[build](skip), transcode(skip))),
      );
      expect(report.work[0]).toMatchObject({ name: 'nlmeans', kind: 'filter', program: 'ffmpeg' });
      expect([shareOf(report, 'libx264') > 0.05, strangersIn(report, 'nlmeans', 'hflip', 'libx264')]).toEqual([
        true,
        [],
      ]);
      expectBetween(total(report.work, 'share'), 0.9999, 1.0001);
      const inChild = total(
        report.work.filter(({ program }) => program),
        'cpuNs',
      );
      expectBetween(inChild / report.children[0].cpuNs, 0.95, 1.05);
      expect(codesOf(report)).not.toContain('no-symbols');

      const [{ stdout: text }, { stdout: all }] = await Promise.all(
        [[], ['--all']].map((flags) => project.cliOk('report', path, ...flags)),
      );
      expect([/^CPU: nlmeans in ffmpeg \d+%/m.test(text), text.includes('+0x'), all.includes('+0x')]).toEqual([
        true,
        false,
        true,
      ]);
      const { stdout: folded } = await project.cliOk('export', path, '--format', 'folded');
      expect(folded).toMatch(/;nlmeans( ~)?;libavfilter[^;]*\+0x[^;]* \d+$/m);
    },
  );

  test.for([
    ['with pipes', (args) => spawned('ffmpeg', args, 'pipe')],
    ['that is waited for', (args) => spawning(`execFileSync('ffmpeg', ${JSON.stringify(args)})`)],
    ['below a shell', (args) => spawning(`execSync(${JSON.stringify(`true; ffmpeg ${args.join(' ')}; true`)})`)],
    [
      'that a shell turns into',
      (args) =>
        spawned('sh', ['-c', `i=0; while [ $i -lt 30000 ]; do i=$((i+1)); done; exec ffmpeg ${args.join(' ')}`]),
    ],
  ])('%s is sampled too', async ([, programOf], { project, skip }) => {
    const { report } = await underRun(project, unchanged(project, programOf(transcode(skip))));
    expect([report.work[0].name, strangersIn(report, 'nlmeans', 'hflip', 'libx264')]).toEqual(['nlmeans', []]);
  });

  test('needs no privilege, and has its shares with rings for only a few of its threads', async ({ project, skip }) => {
    const args = [
      '-v',
      'error',
      '-f',
      'lavfi',
      '-i',
      'smptebars=d=1:s=1920x1080',
      '-filter_threads',
      '24',
      '-vf',
      'nlmeans=r=5',
      '-f',
      'h264',
      'out.h264',
    ];
    const command = unchanged(project, spawned(needProgram(skip, 'ffmpeg'), args));
    const words = [...project.unprivileged(), 'prlimit', '--memlock=8388608'];
    const report = await reportAs(project, words, command, project.path('node_modules/framescope/dist/cli.js'));
    expect(report.work[0].name).toBe('nlmeans');
  });

  test("goes by its threads' names where perf_event_open is refused", async ({ project, skip }) => {
    const args = transcode(skip, 'nlmeans=s=3:p=5:r=9').toSpliced(-2, 1, 'mpeg4', '-f', 'm4v');
    const command = unchanged(project, spawned(FFMPEGS["conda-forge's"](skip), args));
    const report = await reportAs(project, RIGHTS['under seccomp'](), command);
    expect([report.work[0], ownedIn(report)]).toMatchObject([
      { name: 'vf#0:0', kind: 'thread', program: 'ffmpeg' },
      [],
    ]);
  });

  test('compare names the filter that was added', async ({ project, skip }) => {
    const recorded = async (filters) =>
      (await underRun(project, unchanged(project, spawned('ffmpeg', transcode(skip, filters))))).path;
    const [base, next] = [await recorded('hflip'), await recorded('nlmeans=s=3:p=5:r=7,hflip')];
    expect((await project.cliJson('compare', base, next, '--json')).functions[0].name).toBe('nlmeans');
  });
});

test("a stripped static program has its filter's and its codec's threads", async ({ project }) => {
  const source = join(root, 'test/tools/media_tables.cc');
  await project.succeed([
    'c++',
    '-std=c++20',
    '-O2',
    '-fno-pic',
    '-static',
    '-s',
    '-Wl,--no-eh-frame-hdr',
    source,
    '-o',
    'media',
  ]);
  const { report } = await underRun(
    project,
    unchanged(project, `(await load('node:child_process')).execFileSync('./media');`),
  );
  expect(ownedIn(report)).toEqual(['blur', 'h264']);
  expectBetween(shareOf(report, 'blur') / shareOf(report, 'h264'), 1.5, 6);
});

test('libvips decodes, processes and encodes', async ({ project, skip }) => {
  const vips = needProgram(skip, 'vips');
  await project.succeed([vips, 'gaussnoise', 'noise.png', '5000', '4000']);
  const mainPhaseOf = async (...args) => {
    const program = `(await load('node:child_process')).execFileSync('vips', ${JSON.stringify(args)});`;
    const { phases } = (await underRun(project, unchanged(project, program))).report.work.find(
      ({ name }) => name === 'libvips',
    );
    return Object.keys(phases).sort((a, b) => phases[b] - phases[a])[0];
  };
  expect(await mainPhaseOf('copy', 'noise.png', 'out.png[compression=9,filter=all]')).toBe('encoding');
  expect(await mainPhaseOf('crop', 'out.png', 'last.v', '0', '3990', '10', '10')).toBe('decoding');
  expect(await mainPhaseOf('rank', 'noise.png', 'out.v', '3', '3', '4')).toBe('processing');
});

test("node-av's filters and codecs have their names, and those of a codec's threads are summed", async ({
  project,
  skip,
}) => {
  const program = join(root, 'bench/components-transcode.mjs');
  const filters = 'nlmeans=s=3:p=5:r=7,lutyuv=y=negval';
  const { report, path } = await underRun(project, [process.execPath, program, clip(skip), filters, 'libx264', '{}']);
  expect([report.work[0].name, shareOf(report, 'libx264') > 0.05]).toEqual(['nlmeans', true]);
  expect([strangersIn(report, 'nlmeans', 'lutyuv', 'libx264'), codesOf(report)]).toEqual([[], []]);
  expect(report.scopes.find(({ name }) => name === 'node-av:filter').functions[0].name).toBe('nlmeans');
  const { stdout } = await project.cliOk('report', path, '--all');
  expect(stdout.match(/^ {2}libx264-enc\S* +\d+ /gm)).toHaveLength(1);
});

test("@napi-rs/webcodecs's encoder has its name", async ({ project }) => {
  linkLibraries(project, '@napi-rs/webcodecs');
  const program = `const { VideoEncoder, VideoFrame } = await load('@napi-rs/webcodecs');
    const encoder = new VideoEncoder({ output() {}, error(error) { throw error; } });
    encoder.configure({ codec: 'avc1.64001f', width: 1280, height: 720, hardwareAcceleration: 'prefer-software' });
    const noise = process.getBuiltinModule('crypto').randomBytes(2 * 1280 * 720);
    for (let index = 0; index < 90; index++) {
      const frame = new VideoFrame(noise.subarray(997 * index), { format: 'I420', codedWidth: 1280, codedHeight: 720, timestamp: 33_333 * index });
      encoder.encode(frame);
      frame.close();
    }
    await encoder.flush();
    encoder.close();`;
  const { report } = await underRun(project, unchanged(project, program));
  // In rare runs a sample is named for libaom, which this addon also holds.
  const work = report.work.filter(({ cpuNs }) => cpuNs > 25e6);
  expect([work[0].name, strangersIn({ work }, 'libx264')]).toEqual(['libx264', []]);
});

test("sharp's time goes by the format that it wrote", async ({ project }) => {
  linkLibraries(project, 'sharp');
  const program = `const sharp = await load('sharp');
    const [pixels, raw, used] = [process.getBuiltinModule('crypto').randomBytes(3 * 640 * 480), { width: 640, height: 480, channels: 3 }, {}];
    for (let index = 0; index < 120; index++) {
      const [format, before] = [index % 40 === 20 ? 'avif' : index % 2 ? 'webp' : 'jpeg', process.cpuUsage()];
      await sharp(pixels, { raw }).toFormat(format, { effort: 2 }).toBuffer();
      const { user, system } = process.cpuUsage(before);
      used[format] = (used[format] ?? 0) + 1000 * (user + system);
    }
    print(used);`;
  const { report, printed } = await underRun(project, unchanged(project, program));
  for (const [format, ns] of Object.entries(JSON.parse(printed)))
    expectBetween(shareOf(report, `sharp, ${format}`) - ns / total(report.work, 'cpuNs'), -0.12, 0.12);
  expect([shareOf(report, 'sharp, avif') > 0, shareOf(report, 'sharp, webp') > 0, codesOf(report)]).toEqual([
    true,
    true,
    [],
  ]);
});

test("sharp's time goes by its format in a pool's worker too", async ({ project }) => {
  linkLibraries(project, 'sharp', 'piscina');
  project.write(
    'worker.cjs',
    `const [pixels, raw] = [require('crypto').randomBytes(3 * 640 * 480), { width: 640, height: 480, channels: 3 }];
    module.exports = async () => void (await require('sharp')(pixels, { raw }).webp().toBuffer());`,
  );
  const program = `const pool = new (await load('piscina'))({ filename: ${JSON.stringify(project.path('worker.cjs'))}, maxThreads: 1 });
    for (let index = 0; index < 30; index++) await pool.run(index);`;
  const { report } = await underRun(project, unchanged(project, program));
  expect(shareOf(report, 'sharp, webp')).toBeGreaterThan(4 * shareOf(report, 'sharp'));
});

test('a native function has the name by which JavaScript called it', async ({ project }) => {
  linkLibraries(project, '@napi-rs/canvas');
  const program = `const canvas = (await load('@napi-rs/canvas')).createCanvas(1280, 720);
    function saveFrame() { return canvas.toBuffer('image/png').length + 1; }
    setInterval(() => {}, 10).unref();
    await delay(200);
    for (let index = 0; index < 40; index++) saveFrame();
    await delay(100);`;
  const { report } = await underRun(project, unchanged(project, program));
  expect(report.work[0].name).toBe('@napi-rs/canvas, toBuffer');
  expect(report.findings[0]).toMatchObject({
    function: { name: 'toBuffer', module: '@napi-rs/canvas' },
    caller: { name: 'saveFrame' },
  });
});

test("JavaScript and WebAssembly go by their package, and Node's functions by their public names", async ({
  project,
}) => {
  // (func (param i32) (loop (br_if 0 (local.tee 0 (i32.sub (local.get 0) (i32.const 1))))))
  const wasm = '0061736d0100000001050160017f0003020100070801047370696e00000a10010e000340200041016b22000d000b0b';
  project.write(
    'node_modules/@codec/wasm/index.js',
    `const { spin } = new WebAssembly.Instance(new WebAssembly.Module(Buffer.from('${wasm}', 'hex'))).exports;
    module.exports = (turns) => spin(turns) + 1;`,
  );
  project.write('node_modules/pure/index.js', `module.exports = ${burner('inPackage')}`);
  const program = `${burner('own')}
    const [zlib, pure, wasm] = [await load('node:zlib'), await load('pure'), await load('@codec/wasm')];
    const text = Buffer.from(process.getBuiltinModule('crypto').randomBytes(1e6).toString('hex'));
    const packed = zlib.gzipSync(text);
    const works = [() => own(1e7), () => pure(1e7), () => wasm(3e7), () => zlib.gzipSync(text), () => zlib.gunzipSync(packed)];
    for (const work of works) for (const start = process.cpuUsage(); process.cpuUsage(start).user < 400e3; ) work();`;
  const { report, path } = await underRun(project, unchanged(project, program));
  const names = ['your code', 'pure', '@codec/wasm', 'gzipSync', 'gunzipSync'];
  for (const name of names) expectBetween(report.work.find((each) => each.name === name)?.cpuNs, 250e6, 700e6);
  expect(report.stacks.functions.map(({ name }) => name)).toEqual(
    expect.arrayContaining(['@codec/wasm (WebAssembly)', 'gzipSync']),
  );
  project.write('app.mjs', '');
  expect((await project.report(path)).work).toEqual(report.work);
});

test("OpenSSL's assembly, which calls malloc between its blocks, is not taken for our hooks", async ({ project }) => {
  const program = `const [{ pbkdf2 }, { promisify }] = [await load('node:crypto'), await load('node:util')];
    while (process.cpuUsage().user < 1.5e6) await promisify(pbkdf2)('a', 'salt', 300_000, 64, 'sha512');`;
  const { report } = await underRun(project, unchanged(project, program));
  expect(shareOf(report, 'crypto')).toBeGreaterThan(5 * shareOf(report, 'framescope'));
});

test.for([
  ['in one stall', ''],
  ['between turns of the loop', 'await new Promise(setImmediate);'],
])('work that a thread does in turn has its own stretch of the run, %s', async ([, pause], { project }) => {
  const code = `const { deflateSync } = await load('node:zlib');
    const { pbkdf2Sync, randomBytes } = await load('node:crypto');
    const noise = randomBytes(1 << 17);
    for (const work of [() => deflateSync(noise), () => pbkdf2Sync('a', 'b', 5000, 32, 'sha256')])
      for (const from = process.cpuUsage(); process.cpuUsage(from).user < 1e6; ) { work(); ${pause} }`;
  const { overTime } = (await underRun(project, unchanged(project, code))).report;
  const [{ steps }] = overTime.runs;
  const coresOf = (name) =>
    steps.map(({ coresByComponent }) => coresByComponent[overTime.components.findIndex((each) => each.name === name)]);
  const [first, second] = [coresOf('deflateSync'), coresOf('pbkdf2Sync')];
  expect(second.slice(0, 2)).toEqual([0, 0]);
  expect(first.slice(-2)).toEqual([0, 0]);
  for (const cores of [first, second]) expect(cores.some((own, at) => own > 0.7 * steps[at].cores)).toBe(true);
});

test('the work of a long stall is known, although the program is killed soon after it', async ({ project }) => {
  const { child, result } = project.start(
    project.program(`startCapture({ outputPath: '.', fileName: 'killed', stacks: true });
      const { pbkdf2Sync } = await import('node:crypto');
      setInterval(() => {}, 100);
      setTimeout(() => { for (const from = process.cpuUsage(); process.cpuUsage(from).user < 1e6; ) pbkdf2Sync('a', 'b', 5000, 32, 'sha256'); print('done'); });`),
  );
  await once(child.stdout, 'data');
  const report = () => project.report('killed.fscope');
  await expect
    .poll(async () => (await report()).stalls[0]?.functions?.length ?? 0, { timeout: 60_000 })
    .toBeGreaterThan(0);
  child.kill('SIGKILL');
  await result;
  const { work, stalls, openCalls } = await report();
  expect(work[0]).toMatchObject({ name: 'pbkdf2Sync' });
  expect([stalls.filter(({ elapsed }) => elapsed > 9e8).length, openCalls]).toEqual([1, []]);
});

test("the parts add up to the kernel's count, and a child that is Node counts once", async ({ project }) => {
  project.write('child.cjs', `${burner('inChild')} inChild(4e8);`);
  const program = `const { execSync } = await load('node:child_process');
    execSync(process.execPath + ' child.cjs; true');
    execSync('head -c 300M /dev/zero | sha256sum');
    const ticks = fs.readFileSync('/proc/self/stat', 'utf8').split(' ').slice(13, 17);
    print(1e7 * ticks.reduce((sum, each) => sum + Number(each), 0));`;
  const { report, printed } = await underRun(project, unchanged(project, program));
  expectBetween(total(report.work, 'cpuNs') - JSON.parse(printed), 0, 150e6);
  const inNode = report.children.find(({ command }) => command[2].includes('child.cjs')).cpuNs;
  expectBetween(report.work.find(({ name }) => name === 'your code').cpuNs / inNode, 0.5, 1.05);
  expect(report.work.filter(({ name, share }) => /^(node|sh|dash)$/.test(name) && share > 0.1)).toEqual([]);
  expect(shareOf(report, 'sha256sum')).toBeGreaterThan(0.05);
});
