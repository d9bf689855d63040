import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { expectBetween, test } from '../support/project.js';
import { needProgram } from '../support/tools.js';
import { LOADERS, unchanged, underRun, underRunAlike } from '../support/unchanged.js';

const BURN = `const { execFile, execSync, spawn, spawnSync } = await load('node:child_process');
  const burn = (ms) => ['-e', 'while (process.cpuUsage().user + process.cpuUsage().system < 1000 * process.argv[1]);', String(ms)];
  const env = {};`;

test('each child has its own CPU time, however it is started and whenever it ends', async ({ project }) => {
  const program = `${BURN}
    await once(execFile(process.execPath, burn(150), { env }), 'exit');
    spawnSync(process.execPath, burn(200), { env });
    execSync(process.execPath + ' -e "' + burn(250)[1] + '" 250; true', { env });
    // These two end while the loop is blocked, so libuv waits for both at once.
    const both = [300, 350].map((ms) => spawn(process.execPath, burn(ms), { env, stdio: 'ignore' }));
    while (!both.every(({ pid }) => fs.readFileSync('/proc/' + pid + '/stat', 'utf8').includes(') Z'))) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
    await Promise.all(both.map((child) => once(child, 'exit')));
    const [missing] = await once(spawn('no-such-program'), 'error');
    print([missing.code, spawnSync('no-such-program').error.code, 'noDeprecation' in process]);`;
  const [node, file] = unchanged(project, program);
  const { report } = await underRunAlike(project, [node, '--pending-deprecation', file]);
  expect(report.children).toHaveLength(5);
  for (const { command, cpuNs, cpuIsLowerBound, pid } of report.children) {
    const wantedNs = 1e6 * Number(/(\d+)(; true)?$/.exec(command.at(-1))[1]);
    expectBetween(cpuNs, wantedNs - 20e6, wantedNs + 45e6);
    expect([cpuIsLowerBound, pid > 0]).toEqual([false, true]);
  }
});

test("a shell's stage is named after its program, if it has only one", async ({ project }) => {
  const scripts = ['cd /tmp && A=1 sleep "0" 2>&1', 'i=0; true', `"/bin/echo" '1|2'`];
  const program = `${BURN} for (const script of ${JSON.stringify(scripts)}) await once(spawn(script, { shell: true }), 'exit');`;
  const { report } = await underRun(project, unchanged(project, program));
  const stageOf = (script) => report.children.find(({ command }) => command[2] === script).stage;
  expect(scripts.map(stageOf)).toEqual(['child:sleep', 'child:sh', 'child:echo']);
});

test('a child that outlives the program has a lower bound', async ({ project }) => {
  const program = `${BURN} spawn('sleep', ['1'], { stdio: 'ignore' }).unref(); await delay(200);`;
  const { report } = await underRun(project, unchanged(project, program));
  expect(report.children).toMatchObject([
    { command: ['sleep', '1'], cpuIsLowerBound: true, cpuNs: expect.any(Number) },
  ]);
});

test("passwords and keys reach the child, and no file of ours, from its command or the program's", async ({
  project,
}) => {
  const secrets = ['hunter2', 'live_1234_abcd', 'sesame'];
  const program = `${BURN}
    const given = String(spawnSync('echo', ['-i', 'rtsp://admin:hunter2@camera/stream1', 'rtmp://ingest/app/live_1234_abcd']).stdout);
    await once(spawn('true -i "srt://relay:9000?passphrase=sesame"', { shell: true }), 'exit');
    print(hash.update(given + process.argv[2]).digest('hex'));`;
  const { report, path } = await underRunAlike(project, [
    ...unchanged(project, program),
    'rtsp://admin:hunter2@camera/stream1',
  ]);
  expect(report.children.map(({ command }) => command.at(-1)).sort()).toEqual([
    'rtmp://ingest/app/***',
    'true -i "srt://relay:9000?passphrase=***"',
  ]);
  expect(report.processes[0].command.at(-1)).toBe('rtsp://***@camera/stream1');
  for (const file of project.list(path))
    expect(secrets.filter((secret) => readFileSync(project.path(path, file)).includes(secret))).toEqual([]);
});

const FFMPEG = `const { spawn } = await load('node:child_process');
  const BYTES = 640 * 360 * 1.5;
  const RAW = ['-f', 'rawvideo', '-s', '640x360', '-pix_fmt', 'yuv420p'];
  const ffmpeg = (...args) => spawn('ffmpeg', ['-v', 'error', ...args], { stdio: ['pipe', 'pipe', 'inherit'] });
  const source = (filter, ...before) => ffmpeg(...before, '-f', 'lavfi', '-i', 'testsrc2=s=640x360:r=30', '-vf', filter, '-frames:v', 40, ...RAW, '-');
  const through = (filter) => ffmpeg(...RAW, '-i', '-', '-vf', filter, ...RAW, '-');
  const picture = Buffer.alloc(BYTES, 'some grain');
  const feed = async ({ stdin }, each) => { for (let index = 0; index < 40; index++) { each?.(); if (!stdin.write(picture)) await once(stdin, 'drain'); } stdin.end(); };
  const read = async ({ stdout }, each) => { for await (const chunk of stdout) { hash.update(chunk); await each?.(chunk.length / BYTES); } print(hash.digest('hex')); };`;

test.for(
  [
    ['a slow filter in ffmpeg', `read(source('nlmeans=r=5'))`, 'child:ffmpeg'],
    [
      'a slow filter between two pipes',
      `const child = through('nlmeans=r=5'); feed(child); read(child)`,
      'child:ffmpeg',
    ],
    [
      'the second of two children',
      `const [first, second] = [source('null'), through('nlmeans=r=5')]; first.stdout.pipe(second.stdin); read(second)`,
      'child:ffmpeg-2',
    ],
    ['a busy reader', `const child = through('null'); feed(child); read(child, (share) => spin(35 * share))`, 'node'],
    ['a reader that waits', `read(source('null'), (share) => delay(35 * share))`, 'node'],
    ['a busy writer', `const child = through('null'); feed(child, () => spin(35)); read(child)`, 'node'],
    ['nobody, for a camera', `read(source('null', '-re'))`, null],
  ].map((each, index) => [...each, LOADERS[index % 2]]),
)('the limit of a pipe is %s', async ([, program, bottleneck, loader], { project, skip }) => {
  needProgram(skip, 'ffmpeg');
  const command = unchanged(project, FFMPEG + program, loader);
  const { report, path } = await (bottleneck === 'child:ffmpeg' ? underRunAlike : underRun)(project, command);
  expect([report.bottleneck, report.tiedStages]).toEqual([bottleneck, []]);
  const sentence = /The limit is ([\w-]+)[.:]/.exec((await project.cliOk('report', path)).stdout)?.[1];
  expect(sentence).toBe(bottleneck?.replace('child:', '').replace('node', 'Node'));
});

test('a child that is blocked on its fourth descriptor waits for Node', async ({ project, skip }) => {
  needProgram(skip, 'ffmpeg');
  const program = `${FFMPEG}
    const child = spawn('ffmpeg', ['-v', 'error', ...RAW, '-i', '-', ...RAW, 'pipe:3'], { stdio: ['pipe', 'pipe', 'inherit', 'pipe'] });
    feed(child);
    await read({ stdout: child.stdio[3] }, (share) => delay(50 * share));`;
  const { report } = await underRunAlike(project, unchanged(project, program));
  expect([report.bottleneck, report.children[0].blocked.descriptor]).toEqual(['node', 3]);
  expect(report.limit.headline).toContain('to read its descriptor 3');
  // On a busy machine, starting the child is a stall.
  expect(report.findings.filter(({ code }) => code !== 'stall')).toEqual([]);
});

const logging = (script, then) =>
  `${BURN} const child = spawn('sh', ['-c', ${JSON.stringify(script)}]); const closed = once(child, 'exit'); ${then}; await closed;`;
const ENDLESS = 'while :; do echo "a line of its log" >&2; done';
const LONG = 'head -c 2M /dev/zero >&2';

test.for([
  ['hangs', logging(ENDLESS, `await delay(1500); child.kill('SIGKILL')`), ['child-blocked']],
  ['is read', logging(LONG, 'child.stderr.resume()'), []],
  ['is read late', logging(LONG, 'await delay(1200); child.stderr.resume()'), []],
  [
    'has room for its log, and sleeps',
    logging('head -c 100K /dev/zero >&2; exec sleep 9', `await delay(1200); child.kill()`),
    [],
  ],
])('a child whose stderr is a pipe %s', async ([, program, codes], { project }) => {
  const { report } = await underRun(project, unchanged(project, program));
  const findings = report.findings.filter(({ code }) => code !== 'stall');
  expect(findings.map(({ code }) => code)).toEqual(codes);
  for (const { message } of findings) expect(message).toMatch(/^sh hung on its stderr.*stderr\.resume\(\)/);
  if (codes.length > 0) expect(report.stages[0].blocked).toBeGreaterThan(0.5);
});

test("ffmpeg's speed is the last that it printed to the program", async ({ project, skip }) => {
  needProgram(skip, 'ffmpeg');
  const program = `${BURN} const args = ['-f', 'lavfi', '-i', 'testsrc2=d=3', '-f', 'null', '-'];
    const text = async (stream) => (await stream.toArray()).join('');
    const quiet = ['-v', 'error', '-progress', 'pipe:3', ...args];
    const logs = [await text(spawn('ffmpeg', args).stderr), String(spawnSync('ffmpeg', args).stderr)];
    logs.push(await text(spawn('ffmpeg', quiet, { stdio: ['ignore', 'ignore', 'ignore', 'pipe'] }).stdio[3]));
    await once(spawn('ffmpeg', args, { stdio: 'ignore' }), 'exit');
    await delay(50);
    print(logs.map((log) => Number(log.split('speed=').at(-1).split('x')[0])));`;
  const { report, printed } = await underRun(project, unchanged(project, program));
  const speeds = report.children.map(({ speed }) => speed);
  expect(speeds.sort()).toEqual([...JSON.parse(printed), undefined].sort());
});
