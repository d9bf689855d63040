// compare as a gate: its exit status, its comment, and sides that run together.
import { readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { describe, expect } from 'vitest';
import { parse } from 'yaml';
import { focusArguments } from '../../lib/output/compare/focus-hint.ts';
import { runText, steadyRuns, writeSides } from '../support/comparing.js';
import { burner } from '../support/planted.js';
import { CLI, codesOf, expectBetween, test } from '../support/project.js';
import { root } from '../support/tools.js';

const QUIET = [10, 10.1, 9.9];
const NOISY = [10, 12, 8];
const TENTH_MORE = [11, 11.1, 10.9];

test.for([
  [TENTH_MORE, ['--fail-above', '5'], 1, /slower by at least/],
  [TENTH_MORE, ['--fail-above', '9%'], 0, /cannot judge.*may or may not be above 9%/],
  [
    TENTH_MORE,
    ['--fail-above', '9', '--fail-unknown'],
    1,
    /--fail-unknown fails the build.* is slower, and may or may not be above 9%/,
  ],
  [TENTH_MORE, ['--fail-above', '20', '--fail-unknown'], 0, /^$/],
  [[9, 9.1, 8.9], ['--fail-above', '0', '--fail-unknown'], 0, /^$/],
  [QUIET, ['--fail-unknown'], 0, /^$/],
  [NOISY, ['--fail-above', '5'], 0, /cannot judge.*Try --runs \d+/],
  [NOISY, ['--fail-unknown'], 1, /inconclusive/],
  [[20], ['--fail-above', '5'], 0, /cannot judge.*inconclusive/],
  [[9.5, 9.7, 9.8], ['--fail-above', '3', '--fail-unknown'], 0, /^$/],
  [QUIET, ['--together'], 2, /--together says how to record, so it needs --exec/],
  [QUIET, ['--exec', '--together', '--metric', 'elapsed'], 2, /wait for each other/],
])('runs of %j ms against 10, with %j, end with %i', async ([times, flags, status, message], { project }) => {
  writeSides(project, steadyRuns(QUIET), steadyRuns(times));
  expect(await project.cli('compare', 'base', 'new', ...flags)).toMatchObject({
    status,
    stderr: expect.stringMatching(message),
  });
});

test('random stalls are named as such, and folded figures as folded', async ({ project }) => {
  const stalled = QUIET.map((ms, run) => runText(100, (frame) => (frame === 10 * run ? 1000 : 0.99 * ms)));
  writeSides(project, steadyRuns(QUIET, 100), stalled);
  const text = (await project.cliOk('compare', 'base', 'new', '--all')).stdout.replaceAll(/\s+/g, ' ');
  expect(text).toMatch(
    /98% slower.* Random stalls hit other frames in each run: the mean new run loses 990 ms in 1 call/,
  );
  expect(text).toContain('new 1 10 1.00 s 9.90 ms');
  expect(text).toContain("Per frame, with each frame's runs folded by their median");
  expect(text).not.toMatch(/None of the frames|led by/);
});

test('no frame is named when all lose alike', async ({ project }) => {
  writeSides(project, steadyRuns(QUIET), steadyRuns(TENTH_MORE));
  const text = (await project.cliOk('compare', 'base', 'new')).stdout.replaceAll(/\s+/g, ' ');
  expect(text).toMatch(/No frame stands out.*the worst differs by 1.00 ms, and the mean one by 1.00 ms/);
  expect(text).not.toContain('led by');
});

test('a faster side is not explained by the noise in its frames', async ({ project }) => {
  const faster = QUIET.map((ms) => runText(20, (frame) => (frame < 5 ? ms / 2 : 1.01 * ms)));
  writeSides(project, steadyRuns(QUIET), faster);
  const text = (await project.cliOk('compare', 'base', 'new')).stdout.replaceAll(/\s+/g, ' ');
  expect(text).toMatch(/The new side is [\d.]+% faster/);
  expect(text).not.toMatch(/led by|stands out/);
});

test("what goes with the time is not said to go with another metric's difference", async ({ project }) => {
  const runs = (extra) =>
    QUIET.map((ms) => {
      const rows = Array.from({ length: 30 }, (_, frame) => [ms + extra * frame, extra * frame, 5 + extra]);
      return `elapsed_ms,faults,bytes\n${rows.join('\n')}`;
    });
  writeSides(project, runs(0), runs(1));
  const opening = async (...flags) =>
    (await project.cliOk('compare', 'base', 'new', ...flags)).stdout.replaceAll(/\s+/g, ' ').split('frames matched')[0];
  expect(await opening()).toContain('goes with faults');
  expect(await opening('--metric', 'bytes')).not.toContain('goes with');
});

test.for([
  ['cpu', 'No count of events goes closely'],
  ['sleep', 'goes with context-switches'],
])('more time in %s, with more context switches, is told as "%s"', async ([cause, words], { project }) => {
  const runs = (extra) =>
    QUIET.map((ms) => {
      const rows = Array.from({ length: 30 }, (_, frame) => {
        const [more, faults] = [extra * frame, extra * (frame % 2)];
        return [ms + more, ms + (cause === 'cpu' ? more : 0), cause === 'sleep' ? more : 0, more, faults];
      });
      return `elapsed_ms,cause:cpu_ms,Cause Sleep (ms),context-switches,faults\n${rows.join('\n')}`;
    });
  writeSides(project, runs(0), runs(1));
  expect((await project.cliOk('compare', 'base', 'new')).stdout.replaceAll(/\s+/g, ' ')).toContain(words);
});

test("focus is told how to make a library's frames, and is not offered for those of --wrap", () => {
  const given = (madeBy) => focusArguments({ name: 'sharp:pipeline', madeBy }, [{ frame: 7 }]);
  expect([undefined, 'library', 'wrap'].map(given)).toEqual([
    '--frames 7',
    '--frames 7 --scope sharp:pipeline -- node --import framescope/auto …',
    undefined,
  ]);
});

test('an interval that was widened to 0 says why', async ({ project }) => {
  const runsOf = (first) =>
    QUIET.map(
      (ms) =>
        `scope,elapsed_ms\n${Array.from({ length: 20 }, (_, scope) => `s${scope},${scope ? ms : first * ms}`).join('\n')}`,
    );
  writeSides(project, runsOf(1), runsOf(1.05));
  const text = (await project.cliOk('compare', 'base', 'new')).stdout.replaceAll(/\s+/g, ' ');
  expect(text).toMatch(/ s0 inconclusive .* 0% to .*An interval that ends at 0% was widened/);
});

describe('--markdown', () => {
  const runsOf = (names, msOf) =>
    QUIET.map(
      (ms) =>
        `scope,frame,elapsed_ms\n${names.flatMap((name, index) => [0, 1].map((frame) => `"${name}",${frame},${ms * msOf(index)}`)).join('\n')}`,
    );

  test('opens with every verdict, worst first, folds the detail, and keeps names text', async ({ project }) => {
    const names = ['steady', '</details><img src=x> | @someone'];
    writeSides(
      project,
      runsOf(names, () => 1),
      runsOf(names, (index) => 1 + index),
    );
    const { stdout } = await project.cliOk('compare', 'base', 'new', '--markdown');
    const escaped = String.raw`\</details\>\<img src=x\> \| @&#8203;someone`;
    const lines = stdout.split('\n');
    expect(lines[0]).toBe('### framescope: 1 slower, 1 same');
    expect(lines[4]).toContain(`| ${escaped} | slower | elapsed | 20.0 ms | 40.0 ms |`);
    expect(lines[5]).toMatch(/^\| steady \| same /);
    expect(stdout.replaceAll(escaped, '').match(/<[^>]*>/g)).toEqual([
      '<details>',
      '<summary>',
      '</summary>',
      '</details>',
    ]);
    expect(stdout).toMatch(/<details>[^]*Slowest frames[^]*<\/details>/);
  });

  test('says why the build fails', async ({ project }) => {
    writeSides(project, steadyRuns(QUIET), steadyRuns(TENTH_MORE));
    expect(await project.cli('compare', 'base', 'new', '--markdown', '--fail-above', '5')).toMatchObject({
      status: 1,
      stdout: expect.stringContaining('The build fails: :frames is slower by at least'),
    });
  });

  test('fits one comment, however many scopes there are', async ({ project }) => {
    const names = Array.from({ length: 300 }, (_, index) => `${index}${'@'.repeat(200)}`);
    writeSides(
      project,
      runsOf(names, () => 1),
      runsOf(names.slice(100), () => 2),
    );
    const { stdout } = await project.cliOk('compare', 'base', 'new', '--markdown');
    expect(stdout).toMatch(/^### framescope: 200 slower\n[^]*first 50 of 200 scopes[^]*### Warnings/);
    expect(Buffer.byteLength(stdout)).toBeLessThan(65_536);
  });
});

describe('--together', () => {
  const together = (project, source, ...flags) => {
    const command = project
      .program(`${burner('work')}\nconst side = process.env.FRAMESCOPE_SIDE;\n${source}`)
      .join(' ');
    return [process.execPath, CLI, 'compare', '--exec', '--together', command, command, ...flags];
  };
  const FRAMES = `const frame = domain('m').frames('f');
    for (let id = 0; id < 25; id++) frame.run(id, () => work(side === 'new' ? 6e6 : 3e6));`;
  const ONE_FRAME = `domain('m').frames('f').run(0, () => {});`;

  test('runs the sides at once on one CPU of the cpuset, and judges their work in pairs', async ({ project }) => {
    const command = together(
      project,
      `fs.appendFileSync('cpus', /Cpus_allowed_list:\\s*(.*)/.exec(fs.readFileSync('/proc/self/status', 'utf8'))[1] + '\\n');
      ${FRAMES}
      domain('m').range('plain').run(() => {});`,
      ...['--json', '-o', 'sides'],
    );
    const [lastCpu] = /\d+$/.exec(/Cpus_allowed_list:.*/.exec(readFileSync('/proc/self/status', 'utf8'))[0]);
    const result = await project.json([
      ...project.unprivileged(),
      'taskset',
      '-c',
      lastCpu,
      ...command.map((word) => word.replace(root, `${project.path('node_modules/framescope')}/`)),
    ]);
    expect(project.read('cpus')).toBe(`${lastCpu}\n`.repeat(10));
    expect(result).toMatchObject({
      together: true,
      whole: { elapsed: { unknownBecause: 'not-measured' }, cpu: { verdict: 'slower' } },
      scopes: [
        { name: 'm:f', verdict: 'slower', change: { paired: true }, timeMetric: 'task-clock' },
        { name: 'm:plain' },
      ],
    });
    expect(result.scopes[0].judged.metric).toMatch(/^(task-clock|instructions)/);
    expectBetween(result.scopes[0].change.estimate, 0.5, 1.6);
    expect((await project.cliJson('compare', 'sides/base', 'sides/new', '--json')).scopes).toEqual(result.scopes);
    expect((await project.cliOk('compare', 'sides/base', 'sides/new')).stdout).toContain(
      'measures work and not waiting',
    );
  });

  test('counts the work that a call leaves to other threads', async ({ project }) => {
    const { stdout, stderr } = await project.succeed(
      together(
        project,
        `const turns = isMainThread ? new Int32Array(new SharedArrayBuffer(8)) : workerData;
        if (isMainThread) {
          const helper = startWorker(turns);
          await once(helper, 'message');
          const frame = domain('m').frames('f');
          for (let id = 0; id < 30; id++)
            frame.run(id, () => { Atomics.store(turns, 0, id + 1); Atomics.notify(turns, 0); Atomics.wait(turns, 1, id); });
        } else {
          parentPort.postMessage('ready');
          for (let id = 0; id < 30; id++) {
            Atomics.wait(turns, 0, id);
            work(side === 'new' ? 15e6 : 5e6);
            Atomics.store(turns, 1, id + 1);
            Atomics.notify(turns, 1);
          }
        }`,
        ...['--json', '--runs', '2'],
      ),
    );
    expect(stderr).toContain('counting all threads in m:f');
    expectBetween(JSON.parse(stdout).scopes[0].change.estimate, 1.2, 3);
  });

  test('sides that hold each other up get a warning, and a wider interval', async ({ project }) => {
    const result = await project.json(
      together(
        project,
        `while (side === 'new' && !fs.existsSync('done')) await delay(5);
        const frame = domain('m').frames('f');
        for (let id = 0; id < 10; id++) frame.run(id, () => work(1e6));
        if (side === 'new') fs.rmSync('done');
        else fs.writeFileSync('done', '');`,
        ...['--json', '--runs', '2', '--metric', 'task-clock'],
      ),
    );
    expect(codesOf(result)).toContain('ran-apart');
    expect(result.scopes[0].overlap).toBe(0);
    expect(result.scopes[0].verdict).not.toBe('same');
  });

  test('sides that share a socket are told so, and one that fails anyway is not', async ({ project }) => {
    const listening = (path) => `const server = (await import('node:net')).createServer();
      await once(server.on('error', (error) => { fs.writeFileSync('refused', ''); throw error; }).listen(${path}), 'listening');
      while (${path} === 'shared.sock' && !fs.existsSync('refused')) await delay(5);
      ${ONE_FRAME} server.close();`;
    expect(await project.run(together(project, listening("'shared.sock'")))).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/\[cannot-run-together\].*works alone.*share a port, a file.*FRAMESCOPE_SIDE/),
    });
    await project.succeed(together(project, listening("side + '.sock'"), '--runs', '1'));
    const { status, stderr } = await project.run(
      together(project, `${ONE_FRAME} if (side === 'new') process.exit(9);`),
    );
    expect([status, stderr.includes('cannot-run-together')]).toEqual([9, false]);
  });

  test('a side that records nothing is named', async ({ project }) => {
    const command = together(project, ONE_FRAME).with(-1, 'true');
    expect((await project.run(command)).stderr).toContain('The new command ran, but nothing was recorded');
  });

  test('a signal ends both sides, and neither is tried again', async ({ project }) => {
    const { child, result } = project.start(
      together(project, `fs.writeFileSync(side, ''); setInterval(() => {}, 1000);`),
    );
    await expect.poll(() => project.list(), { timeout: 60_000 }).toEqual(expect.arrayContaining(['base', 'new']));
    child.kill('SIGINT');
    expect(await result).toMatchObject({ status: 130, stderr: expect.not.stringContaining('alone') });
  });
});

test("the manual's workflow fails on a planted slowdown, and keeps one comment of its own", async ({ project }) => {
  const [, workflow] = /^```yml\n([^]*?)^```$/m.exec(readFileSync(join(root, 'docs/guides/ci-gate.md'), 'utf8'));
  const [build, compare, post] = parse(workflow).jobs.compare.steps.filter(({ run }) => run);
  // GitHub is out of reach, so its command only notes what it is asked to do. The list of comments is a file.
  project.write(
    'bin/gh',
    `#!/bin/bash
    case "$*" in *--paginate*) jq -r "\${@: -1}" comments.json ;; *) echo "$@" > posted ;; esac`,
    0o755,
  );
  const env = {
    PATH: project.path('bin') + delimiter + process.env.PATH,
    GITHUB_STEP_SUMMARY: 'summary.md',
    GITHUB_REPOSITORY: 'a/b',
    PULL_REQUEST: '7',
    npm_config_offline: 'true',
    npm_config_ignore_scripts: 'true',
  };
  const step = ({ run }) => project.run(['bash', '-e', '-c', run], env);
  const commit = (extra) => {
    project.write(
      'new/bench.mjs',
      `import { domain } from 'framescope'; ${burner('ordinary')} ${burner('planted')}
      const frame = domain('m').frames('f');
      for (let id = 0; id < 50; id++) frame.run(id, () => ordinary(2e6) + ${extra});`,
    );
    return step({ run: 'cd new; git add .; git -c user.name=test -c user.email=test@example.com commit -qm change' });
  };
  project.write('new/package.json', JSON.stringify({ name: 'app', dependencies: { framescope: `file:${root}` } }));
  await step({ run: 'cd new; git init -q; npm install --package-lock-only' });
  await commit('0');
  await commit('planted(2e6)');
  const others = [
    { id: 1, user: { login: 'github-actions[bot]' }, body: 'Coverage' },
    { id: 2, user: { login: 'reader' }, body: '<!-- framescope -->' },
  ];
  project.write('comments.json', JSON.stringify(others));

  expect(await step(build)).toMatchObject({ status: 0 });
  expect(await step(compare)).toMatchObject({ status: 1, stderr: expect.stringContaining('m:f is slower') });
  expect(await step(post)).toMatchObject({ status: 0 });
  expect(project.read('posted')).toBe('api repos/a/b/issues/7/comments -F body=@comment.md\n');
  const comment = project.read('comment.md');
  expect(comment).toMatch(/^### framescope: the whole run is slower, and the gate fails[^]*planted .*takes about/);
  expect(comment).toContain(project.read('summary.md'));

  project.write('comments.json', JSON.stringify([...others, { ...others[0], id: 3, body: comment }]));
  project.write('new/bench.mjs', 'process.exit(3);');
  expect(await step(compare)).toMatchObject({ status: 3 });
  await step(post);
  expect(project.read('comment.md')).toMatch(/^The comparison failed/);
  expect(project.read('posted')).toBe('api -X PATCH repos/a/b/issues/comments/3 -F body=@comment.md\n');
});
