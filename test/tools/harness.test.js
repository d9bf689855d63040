import { readFileSync } from 'node:fs';
import { machine } from 'node:os';
import { join } from 'node:path';
import { toJsonSchema } from '@valibot/to-json-schema';
import { describe, expect } from 'vitest';
import { ConfigFile } from '../../lib/tools/harness/config.ts';
import { matrixOf } from '../../lib/tools/harness/matrix.ts';
import { configSchema } from '../../lib/tools/harness/schema.ts';
import { isRunning } from '../../lib/tools/launch/signals.ts';
import { openPage, scrollsSideways } from '../support/browser.js';
import { querySqlite } from '../support/nsys.js';
import { CLI, parseCsv, test, total } from '../support/project.js';
import { builtTool, needProgram, root } from '../support/tools.js';

const tableOf = (project, folder = 'results/bench') => parseCsv(project.read(`${folder}/results.csv`));
const bench = (project, yaml, ...flags) => project.cli('bench', project.write('bench.yaml', yaml), ...flags);

function exampleConfig(project) {
  const text = readFileSync(join(root, 'examples/bench.yaml'), 'utf8');
  return project.write(
    'bench.yaml',
    text.replace(
      "out_dir: '{root_dir}/output'",
      `root_dir: '${join(root, 'examples')}'\n  out_dir: '${project.path('results')}'`,
    ),
  );
}

test('the example encodes at two presets under the real nsys, and its columns agree with nsys stats', async ({
  project,
  skip,
}) => {
  needProgram(skip, 'nsys');
  await project.cliOk('bench', exampleConfig(project));
  const rows = tableOf(project);
  expect(rows).toMatchObject(
    [8, 11].map((preset) => ({
      preset,
      status: 'ok',
      timed_by: 'nsys',
      frame_scope: 'media:encode',
      frames: 31,
      notes: null,
    })),
  );
  for (const row of rows) {
    expect([row.output_size, row.encode_time, row.frame_p50].every((figure) => figure > 0)).toBe(true);
    const sqlite = `${row.id}.sqlite`;
    const { stdout } = await project.succeed([
      'nsys',
      'stats',
      '--quiet',
      '--report=osrt_sum',
      '--format=csv',
      `--sqlite=${sqlite}`,
      row.nsys_report_path,
    ]);
    expect(row.osrt_total_ms).toBeCloseTo(total(parseCsv(stdout), 'Total Time (ns)') / 1e6, 5);
    const leaves = await querySqlite(
      project,
      sqlite,
      'select (select value from StringIds where id = symbol) from SAMPLING_CALLCHAINS where stackDepth = 0',
    );
    const counts = new Map();
    for (const [name] of leaves) counts.set(name, (counts.get(name) ?? 0) + 1);
    expect(counts.get(row.cpu_sampling_top1_func)).toBe(Math.max(...counts.values()));
  }
});

test('in a locked-down container, only the sampling column is empty', async ({ project, skip }) => {
  needProgram(skip, 'nsys');
  await project.succeed([
    builtTool('refuse-perf'),
    '1',
    process.execPath,
    CLI,
    'bench',
    exampleConfig(project),
    '--shard',
    '2/2',
  ]);
  expect(tableOf(project)).toMatchObject([
    { preset: 11, status: 'ok', cpu_sampling_top1_func: null, osrt_total_ms: expect.any(Number), frames: 31 },
  ]);
});

test('the real perf at a level, a bottleneck, and the results page in Chromium', async ({ project, skip }) => {
  needProgram(skip, 'perf');
  const [, program] = project.program(
    `for (let i = 0; i < 5; i++) { domain('m').stage('s').wait(() => {}); spin(5); }`,
  );
  expect(
    await bench(
      project,
      `
profiler: { enabled: true, tool: perf, level: standard, apply_to: [profiled] }
jobs:
  - { name: profiled, command: '{node} ${program}', parameters: { label: '</script><b>' } }
  - { name: plain, command: 'true' }`,
    ),
  ).toMatchObject({ status: 0 });
  expect(tableOf(project)).toMatchObject([
    { bottleneck: 'm:s', timed_by: 'clock, with the profiler' },
    { bottleneck: null, output_size: null, timed_by: 'clock' },
  ]);
  const page = await openPage(skip, project.path('results/bench/index.html'), {
    viewport: { width: 400, height: 700 },
  });
  expect(await page.locator('tbody tr').first().locator('td').nth(2).innerText()).toBe('perf / standard\ntext, 2 runs');
  await page.getByRole('link', { name: 'profiled label=</script><b>' }).click();
  const result = page.locator('section:has(:target)');
  expect(await result.innerText()).toMatch(
    /PA Data Summary\s+Tool\s+perf\s+Level\s+standard[^]*Report kinds\s+summary_text/,
  );
  expect(
    readFileSync(new URL(await result.getByRole('link').last().getAttribute('href'), page.url())).length,
  ).toBeGreaterThan(1000);
  expect([await page.locator('b').count(), await scrollsSideways(page)]).toEqual([0, false]);
});

test("a value with spaces, quotes or ; stays one argument, and the machine's binary is picked", async ({ project }) => {
  project.write(`my "bin"; dir/tool`, '#!/bin/sh\nprintf "%s|" "$@" >"$OUT"', 0o755);
  const { status } = await bench(
    project,
    String.raw`
binaries:
  linux_x86_64: { tool: '{root_dir}/my "bin"; dir/tool' }
  linux_aarch64: { tool: '{root_dir}/my "bin"; dir/tool' }
  other: { tool: wrong }
inputs: ["=a 'b'; $(touch hacked) {{tag}}"]
jobs:
  - name: job
    command: '{tool} --in={input} {version} "x y"'
    parameters: { version: 1.10 }
    env: { OUT: '{output}' }
    output: seen`,
  );
  expect([status, project.read('seen')]).toEqual([0, "--in==a 'b'; $(touch hacked) {tag}|1.10|x y|"]);
  expect(tableOf(project)).toMatchObject([{ output_size: 44 }]);
});

test('failures and time-outs are rows, the rest go on, and a second run does only those again', async ({ project }) => {
  const yaml = `
jobs:
  - { name: failing, command: [sh, -c, 'test -e mended || {{ cat complaint.txt; exit 3; }}'] }
  - { name: hanging, command: [sh, -c, 'test -e mended || {{ sleep 60 & echo $! >child; wait; }}'], timeout: 0.5 }
  - { name: absent, command: ./no-such-program }
  - { name: good, command: [sh, -c, 'echo ran >>runs'] }`;
  project.write('complaint.txt', 'Error: no codec');
  expect((await bench(project, yaml)).status).toBe(1);
  expect(tableOf(project).map(({ status, error, encode_time }) => [status, error, encode_time === null])).toEqual([
    ['failed', expect.stringContaining('status 3: Error: no codec'), true],
    ['timeout', 'it was stopped after 0.5 s', true],
    ['failed', expect.stringContaining('not found'), true],
    ['ok', null, false],
  ]);
  await expect.poll(() => isRunning(Number(project.read('child'))), { timeout: 20_000 }).toBe(false);
  project.write('mended', '');
  await bench(project, yaml);
  expect([tableOf(project).map(({ status }) => status), project.read('runs')]).toEqual([
    ['ok', 'ok', 'failed', 'ok'],
    'ran\n',
  ]);
});

test('Ctrl-C ends the job, and gives the status of SIGINT', async ({ project }) => {
  const { status, stderr } = await bench(
    project,
    "jobs: [{ name: a, command: [sh, -c, 'kill -INT $PPID; exec sleep 60'] }]",
  );
  expect([status, stderr]).toEqual([130, expect.stringContaining('Run it again to resume')]);
});

test('a row runs again when its binary changes, and its error is the message and not the stack', async ({
  project,
}) => {
  project.write('good.js', '');
  project.write('bad.js', "(function invalidParameterError() { throw new Error('effort is 0 to 6'); })();");
  const config = (script) =>
    `binaries: { linux_${machine()}: { encoder: ${script} } }\njobs: [{ name: a, command: '{node} {encoder}' }]`;
  expect((await bench(project, config('good.js'))).status).toBe(0);
  expect((await bench(project, config('bad.js'))).status).toBe(1);
  expect(tableOf(project)).toMatchObject([{ error: expect.stringMatching(/^status 1: (Error: )?effort is 0 to 6/) }]);
});

test('output_size is what the job wrote, to a file or a folder', async ({ project }) => {
  project.write('old', 'from an earlier night');
  await bench(
    project,
    `jobs:
    - { name: idle, command: 'true', output: old }
    - { name: segments, command: [sh, -c, 'mkdir -p "$0/v"; printf 123 > "$0/a"; printf 45 > "$0/v/b"', '{output}'] }`,
  );
  expect(tableOf(project).map(({ output_size }) => output_size)).toEqual([null, 5]);
});

test('shards that ran apart merge into one table', async ({ project }) => {
  const yaml = `{ repeats: 2, inputs: [a, b], jobs: [{ name: job, command: 'true {input}', parameters: { x: [1, 2], y: [3] } }] }`;
  for (const shard of [1, 2, 3])
    await project.cliOk('bench', project.write(`${shard}/bench.yaml`, yaml), '--shard', `${shard}/3`);
  expect([1, 2, 3].map((shard) => tableOf(project, `${shard}/results/bench`).length)).toEqual([3, 3, 2]);
  await project.succeed(['sh', '-c', 'for shard in 1 2 3; do cp -r $shard/results .; done']);
  await bench(project, yaml, '--merge');
  expect(
    tableOf(project)
      .map(({ input, x, repeat }) => `${input}${x}${repeat}`)
      .join(' '),
  ).toBe('a11 a21 b11 b21 a12 a22 b12 b22');
});

describe('a mistake is named with its line before anything runs', () => {
  const withMistake = (mistake) => `jobs:\n  - { name: a, command: touch ran }\n${mistake}\n`;

  test('even one that shows only when a later job is filled in', async ({ project }) => {
    expect(await bench(project, withMistake('  - name: b\n    command: x {outptu}'))).toMatchObject({
      status: 2,
      stderr: expect.stringContaining(
        'bench.yaml, line 4: there is no placeholder {outptu} here. Did you mean "output"?',
      ),
    });
    expect(project.list()).toEqual(['bench.yaml', 'node_modules']);
  });

  test.for([
    ['repeets: 2', 'line 3: there is no key "repeets" here. Did you mean "repeats"?'],
    ['  - name: b\n    comand: x', 'line 4: there is no key "comand" here. Did you mean "command"?'],
    ['  - name: b', 'line 3: jobs.1.command is missing'],
    ['  - name: b\n    command: {node}', 'line 4: jobs.1.command must be'],
    ['  - name: b\n    command: x "open', 'line 4: the command cannot be split'],
    ['  - { name: a, command: x }', 'line 3: two jobs are named "a"'],
    ['profiler:\n  apply_to: [b]', 'line 4: there is no job "b"'],
    ['profiler:\n  enabled: true', 'line 3: give the profiler either'],
    ['profiler:\n  command: nsys {profile_pth}', 'line 4: there is no placeholder {profile_pth}'],
    ['timeout: soon', 'line 3: timeout must be number'],
    ['repeats: 1000000', 'line 2: the matrix has over 100,000 rows'],
    ['jobs: []', 'line 3: Map keys must be unique'],
  ])('%j', ([mistake, message], { project }) => {
    const path = project.path(project.write('bench.yaml', withMistake(mistake)));
    expect(() => matrixOf(new ConfigFile(path))).toThrow(
      expect.objectContaining({ code: 'config-invalid', message: expect.stringContaining(`bench.yaml, ${message}`) }),
    );
  });
});

test.for([
  ['UTF-16', '\ufeff', 'utf16le', 'é', { status: 0, stdout: expect.stringContaining('é') }],
  ["Windows-1252's comments", '', 'latin1', 'e', { status: 0 }],
  ["Windows-1252's values", '', 'latin1', 'é', { status: 2, stderr: expect.stringMatching(/line 3: .* as UTF-8/) }],
])('accents in %s are never misread', async ([, mark, encoding, word, expected], { project }) => {
  const yaml = Buffer.from(`${mark}# Durée\njobs:\n  - { name: a, command: echo ${word} }\n`, encoding);
  expect(await bench(project, yaml, '--dry-run')).toMatchObject(expected);
});

test('a line may end with a return alone', async ({ project }) => {
  const { stdout } = await bench(project, '# note\rjobs:\r  - { name: a, command: echo 1 }\r', '--dry-run');
  expect(stdout).toBe('echo 1\n');
});

test('the JSON Schema is that of the reader', async () => {
  await expect(`${JSON.stringify(toJsonSchema(configSchema), null, 2)}\n`).toMatchFileSnapshot(
    '../../docs/bench.schema.json',
  );
});
