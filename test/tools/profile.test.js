import { realpathSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { describe, expect } from 'vitest';
import { CLI, parseCsv, test } from '../support/project.js';
import { builtTool, needProgram, onPath } from '../support/tools.js';

const profile = (tool, level, ...rest) => [
  process.execPath,
  CLI,
  'profile',
  '-o',
  'out',
  '--tool',
  tool,
  '--level',
  level,
  ...rest,
];
const withStandIns = (project) => ({ PATH: [project.path('bin'), process.env.PATH].join(delimiter) });

/** Unpacks the archive, and checks that it holds what its meta.json lists. */
async function unpack(project) {
  await project.succeed(['tar', 'xzf', 'out/padata.tgz']);
  const meta = JSON.parse(project.read('bk_profiler_artifact/meta.json'));
  const reports = meta.runs.map((run) =>
    run.reports.map(({ path }) => project.read(`bk_profiler_artifact/${path}`)).join('\n'),
  );
  expect(reports.filter((text) => text === '')).toEqual([]);
  return { ...JSON.parse(project.read('out/result.json')), meta, reports };
}

test.for([
  ['ncu', 'single', /^ncu .* --set basic --launch-count 1 app '640x360>'$/m],
  ['ncu', 'simple', /--set basic --launch-count 5 app/],
  ['ncu', 'standard', /--set full --launch-count 1 app/],
  ['ncu', 'detailed', /--set full --nvtx app/],
  ['fapp', 'standard', /-Hevent=pa11 app[^]*cpu_pa_rep11.csv\n$/],
  ['nsys', 'single', /--trace=nvtx --sample=none --cpuctxsw=none/],
  ['nsys', 'simple', /--trace=nvtx,osrt --sample=none/],
  [
    'perf',
    'detailed',
    /perf stat .*branch-misses[^]*perf record .*--switch-events -e cpu-clock,cycles,instructions,cache-misses,branch-misses/,
  ],
])('a dry run of %s at %s needs no tool, and writes nothing', async ([tool, level, pattern], { project }) => {
  expect(
    (await project.succeed(profile(tool, level, '--dry-run', '--', 'app', '640x360>'), { PATH: '/nonexistent' }))
      .stdout,
  ).toMatch(pattern);
  expect(project.list()).toEqual(['node_modules']);
});

// These tools spend much of their time waiting, and no test here looks at a time.
describe.concurrent('the real tools', () => {
  const RANGES = `domain('m').range('work').run(() => spin(100)); process.exitCode = Number(process.argv[2]);`;

  test("nsys passes on the command's status, keeps its reports, and warns if they hold the environment", async ({
    project,
    skip,
  }) => {
    needProgram(skip, 'nsys');
    const { status, stderr } = await project.run(
      profile('nsys', 'detailed', '--report-format', 'both', '--', ...project.program(RANGES), '5'),
      { SOME_SECRET: 'hunter2' },
    );
    const { profile_data, reports } = await unpack(project);
    expect([status, profile_data.report_kinds]).toEqual([5, ['nsys_report', 'summary_csv', 'summary_text']]);
    expect(reports[0]).toMatch(/m:work[^]*OS Runtime/);
    expect(project.read('bk_profiler_artifact/raw/rep1/profile.sqlite').includes('hunter2')).toBe(
      stderr.includes('holds-environment'),
    );
    expect((await project.run(profile('nsys', 'single', '--', 'true'))).stderr).toContain('never overwrites');
  });

  test('perf counts in one run and samples in another', async ({ project, skip }) => {
    needProgram(skip, 'perf');
    await project.succeed(profile('perf', 'standard', '--', ...project.program(RANGES), '0'));
    const { profile_data, reports } = await unpack(project);
    expect(profile_data).toEqual({
      tool: 'perf',
      level: 'standard',
      report_format: 'text',
      raw_dir: 'raw',
      run_count: 2,
      events: [],
      ncu_options: [],
      report_kinds: ['summary_text'],
    });
    expect(reports).toEqual([expect.stringMatching(/\d +page-faults/), expect.stringMatching(/\d%.* node /)]);
  });

  test.for(['perf', 'nsys'])('a crash under %s is a failure', async (tool, { project, skip }) => {
    needProgram(skip, tool);
    const { status } = await project.cli('profile', '-o', 'out', '--tool', tool, '--', 'sh', '-c', 'kill -SEGV $$');
    expect([status, JSON.parse(project.read('out/result.json')).status]).toEqual([139, 139]);
  });

  test('a failure is still one when perf stat loses its status', async ({ project, skip }) => {
    needProgram(skip, 'perf');
    // The real perf does so by chance, when it is preempted as a short command starts.
    project.write('bin/perf', `#!/bin/sh\n'${onPath('perf')}' "$@" || test "$1 $2" = 'stat record'`, 0o755);
    const { status } = await project.run(profile('perf', 'single', '--', 'sh', '-c', 'exit 6'), withStandIns(project));
    expect([status, (await unpack(project)).status]).toEqual([6, 6]);
    expect(project.list('bk_profiler_artifact/raw/rep1')).toEqual(['perf.data']);
  });

  test("perf passes on the command's status", async ({ project, skip }) => {
    needProgram(skip, 'perf');
    expect((await project.run(profile('perf', 'standard', '--', 'sh', '-c', 'exit 6'))).status).toBe(6);
    expect((await unpack(project)).profile_data.run_count).toBe(1);
  });

  test.for([
    ['nsys', /m:work[^]*OS Runtime/],
    ['perf', /gathered nothing/],
  ])(
    'where perf_event_open is refused, %s drops only what needs it, and says so',
    async ([tool, report], { project, skip }) => {
      needProgram(skip, tool);
      const { stderr } = await project.succeed([
        builtTool('refuse-perf'),
        '1',
        ...profile(tool, 'detailed', '--', ...project.program(RANGES), '0'),
      ]);
      expect(stderr).toMatch(/\[dropped\]: sampling.*seccomp/);
      expect((await unpack(project)).reports).toEqual([expect.stringMatching(report)]);
    },
  );

  test.for(['single', 'simple', 'standard', 'detailed'])(
    "ncu's parser accepts level %s, and without a GPU the cause is given",
    async (level, { project, skip }) => {
      needProgram(skip, 'ncu');
      const { status, stdout, stderr } = await project.run(profile('ncu', level, '--', 'true'));
      expect(stdout + stderr).not.toMatch(/unrecognised|invalid|Use --help/);
      if (!onPath('nvidia-smi') || status !== 0)
        expect([status, stdout + stderr]).toEqual([
          1,
          expect.stringMatching(/failed to connect to the CUDA driver[^]*no NVIDIA GPU or driver/),
        ]);
      expect((await unpack(project)).profile_data.ncu_options.slice(0, 3)).toEqual([
        '--target-processes',
        'all',
        '--set',
      ]);
    },
  );

  test("ncu's parser does refuse a wrong option", async ({ project, skip }) => {
    needProgram(skip, 'ncu');
    expect((await project.run(profile('ncu', 'single', '--no-such-option', '--', 'true'))).stdout).toContain(
      'unrecognised option',
    );
  });
});

describe('stand-ins for what we lack', () => {
  test('fapp runs once for each event set, with the documented arguments', async ({ project }) => {
    project.write(
      'bin/fapp',
      `#!/bin/sh
      [ "$FLIB_FASTOMP" = TRUE ] || exit 98
      case "$1 $2 $4 $5 $6" in
        "-C -d -Hevent=pa"[1-5]" "*) echo "$4" >"$3/data"; shift 4; exec "$@" ;;
        "-A -d   ") cat "$3/data" ;;
        "-A -d -Icpupa -tcsv -o") cp "$3/data" "$7" ;;
        *) exit 99 ;;
      esac`,
      0o755,
    );
    await project.succeed(profile('fapp', 'simple', '--', 'sh', '-c', 'echo ran >>runs'), withStandIns(project));
    const { profile_data, meta, reports } = await unpack(project);
    const events = ['pa1', 'pa2', 'pa3', 'pa4', 'pa5'];
    expect(profile_data).toEqual({
      tool: 'fapp',
      level: 'simple',
      report_format: 'both',
      raw_dir: 'raw',
      run_count: 5,
      events,
      ncu_options: [],
      report_kinds: ['cpu_pa_csv', 'summary_text'],
    });
    expect(meta.runs[4]).toMatchObject({
      name: 'rep5',
      event: 'pa5',
      raw_path: 'raw/rep5',
      reports: [{ path: 'reports/fapp_A_rep5.txt' }, { path: 'reports/cpu_pa_rep5.csv' }],
    });
    expect([project.read('runs'), reports[4]]).toEqual(['ran\n'.repeat(5), '-Hevent=pa5\n\n-Hevent=pa5\n']);
  });

  test("the real ncu imports a run's report, in base units", async ({ project, skip }) => {
    const ncu = needProgram(skip, 'ncu');
    const sample = join(dirname(realpathSync(ncu)), 'extras/samples/instructionMix/sobelDouble.ncu-rep');
    project.write(
      'bin/ncu',
      `#!/bin/sh\nif [ "$1" = -o ]; then cp '${sample}' "$2.ncu-rep"; else exec '${ncu}' "$@"; fi`,
      0o755,
    );
    await project.succeed(profile('ncu', 'single', '--report-format', 'both', '--', 'true'), withStandIns(project));
    expect((await unpack(project)).profile_data.report_kinds).toEqual(['ncu_raw_csv', 'ncu_report', 'summary_text']);
    expect(project.read('bk_profiler_artifact/reports/ncu_import_rep1.txt')).toContain('Sobel');
    const [units, kernel] = parseCsv(project.read('bk_profiler_artifact/raw/rep1/profile_raw.csv'));
    expect(units['gpu__time_duration.sum']).toBe('ns');
    expect(kernel['gpu__time_duration.sum']).toBeGreaterThan(1e5);
  });

  test('an ncu that compresses its report has that file imported', async ({ project }) => {
    project.write('bin/ncu', '#!/bin/sh\nif [ "$1" = -o ]; then echo kernels >"$2.ncu-repz"; else cat "$2"; fi', 0o755);
    await project.succeed(profile('ncu', 'single', '--', 'true'), withStandIns(project));
    expect((await unpack(project)).reports).toEqual(['kernels\n\nkernels\n']);
  });

  test('a perf from before 5.10 still counts, and focus says that it is too old', async ({ project, skip }) => {
    const perf = needProgram(skip, 'perf');
    project.write(
      'bin/perf',
      `#!/bin/sh
      case "$*" in
        *" -h") '${perf}' "$@" 2>&1 | grep -v -e --control -e --quiet ;;
        stat*--quiet* | *--control*) exit 129 ;;
        *) exec '${perf}' "$@" ;;
      esac`,
      0o755,
    );
    await project.succeed(profile('perf', 'single', '--', 'true'), withStandIns(project));
    const focus = [process.execPath, CLI, 'focus', '-o', 'slow', '--frames', '0', '--', 'true'];
    expect((await project.run(focus, withStandIns(project))).stderr).toContain('perf 5.10 or later');
  });

  test('an nsys with a PMU is given its own values for the events, where they are allowed', async ({ project }) => {
    project.write(
      'bin/nsys',
      `#!/bin/sh
      printf '%s\\n' 'Sampling Environment: OK' --cpu-core-events= " '1' CPU Cycles" " '2' Instructions Retired" " '7' Branch Mispredictions"`,
      0o755,
    );
    const { stdout, stderr } = await project.succeed(
      profile('nsys', 'detailed', '--dry-run', '--', 'true'),
      withStandIns(project),
    );
    if (process.getuid() === 0)
      expect([stdout, stderr]).toEqual([
        expect.stringContaining('--event-sample=system-wide --cpu-core-events=1,2,7'),
        expect.stringContaining('cache misses'),
      ]);
    else expect(stdout + stderr).toMatch(/--cpu-core-events=1,2,7|paranoid=0/);
  });
});
