// The package as it is built, where its addon cannot load, and beside a second copy of itself.
import { cpSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { buildSync } from 'esbuild';
import { build } from 'rolldown';
import { describe, expect } from 'vitest';
import { patch } from '../../scripts/patches.mjs';
import { CLI, test } from '../support/project.js';
import { root } from '../support/tools.js';

test.for([
  ['its text', 'node-gyp-build/index.js', /no such text/],
  ['its file', 'node-gyp-build/absent.js', /require/],
])('a patch that does not find %s fails the build', async ([, file, pattern]) => {
  const plugins = [patch(file, pattern, '')];
  await expect(
    build({ cwd: root, platform: 'node', input: 'lib/runtime/addon/load.ts', plugins, write: false }),
  ).rejects.toThrow(`The patch of ${file} no longer matches`);
});

test('the addon needs none of libuv to load', async ({ project }) => {
  const { stdout } = await project.succeed(['nm', '--dynamic', join(root, 'build/Release/framescope.node')]);
  expect(new Set(stdout.match(/\S(?= uv_)/g))).toEqual(new Set(['w']));
});

test('the addon lends JavaScript no memory of its own, which Electron would refuse', async ({ project }) => {
  const { stdout } = await project.succeed(['nm', '--dynamic', join(root, 'build/Release/framescope.node')]);
  expect(stdout).not.toMatch(/napi_create_external_(array)?buffer/);
});

describe('where nothing can be measured', () => {
  const EVERYTHING = `
    const d = domain('m');
    const [frame, capture] = [d.frames('f', { events: ['cycles', 'PAPI_L2_DCM', 'L2_RQSTS:MISS'] }), startCapture({ outputPath: '.' })];
    d.gauge('g').set(1); d.device('gpu', { ticksPerSecond: 1 }).record(frame, 0, 1); await nameThreadPool('io');
    const { counts, unavailable } = openCounters(['task-clock']).measure(() => {});
    print([frame.run(() => 1), await frame.wrapAsync(async () => 2)(), d.stage('s').wait(() => 3), nameNewThreads('t', () => 4), nameThread('name'), counts,
      createReader().read().metrics, stopCapture().files, (await replay(frame, { frame: 0, open() {}, step() {} })).metrics.cycles,
      failureOf(() => d.range('r', { colour: 1 })).code, capabilities().addon.reason === unavailable['task-clock'] && unavailable['task-clock']]);`;
  const expected = (reason) => [
    1,
    2,
    3,
    4,
    'name',
    { 'task-clock': null },
    [],
    [],
    null,
    'invalid-argument',
    expect.stringMatching(reason),
  ];

  test.for(['darwin', 'win32'])(
    'on a pretended %s, functions run and recordings can be read',
    async (platform, { project }) => {
      const pretend = [
        '--import',
        `data:text/javascript,Object.defineProperty(process, 'platform', { value: '${platform}' })`,
      ];
      expect(await project.json(project.program(EVERYTHING, ...pretend))).toEqual(expected(/only on Linux/));
      expect(
        (
          await project.json([
            process.execPath,
            ...pretend,
            CLI,
            'report',
            join(root, 'test/samples/v1.fscope'),
            '--json',
          ])
        ).scopes[0].calls,
      ).toBe(9);
    },
  );

  test('with a damaged addon, capabilities() says what was tried and the cure', async ({ project }) => {
    project.copyLibrary();
    project.write('node_modules/framescope/build/Release/framescope.node', 'damaged');
    expect(await project.evaluate(EVERYTHING)).toEqual(expected(/Tried build\/Release.*npm rebuild framescope/));
  });

  test.for(['esm', 'cjs'])(
    'inside an esbuild bundle as %s, it says to mark the package as external',
    async (format, { project }) => {
      const outfile = project.path(`bundle/out.${format === 'esm' ? 'mjs' : 'cjs'}`);
      project.write(
        'entry.mjs',
        `import { capabilities, domain } from 'framescope'; console.log(JSON.stringify([domain().frames('f').run(() => 1), capabilities().addon]));`,
      );
      const bundle = (external) => {
        buildSync({
          entryPoints: [project.path('entry.mjs')],
          bundle: true,
          platform: 'node',
          format,
          outfile,
          external,
          logLevel: 'silent',
        });
        return project.json([process.execPath, outfile]);
      };
      expect(await bundle([])).toEqual([
        1,
        { available: false, reason: expect.stringContaining('mark framescope as external') },
      ]);
      expect(await bundle(['framescope'])).toEqual([1, { available: true }]);
    },
  );
});

test.for([
  ['one version share a capture', undefined, 'capture-running'],
  ['two versions each have their own', '0.0.1', undefined],
])('two copies of %s, and record counts nothing twice', async ([, version, secondStart], { project }) => {
  const copy = project.copyLibrary();
  cpSync(copy, join(dirname(copy), 'other'), { recursive: true });
  if (version)
    project.write(
      'node_modules/other/package.json',
      JSON.stringify({ ...JSON.parse(project.read('node_modules/other/package.json')), version }),
    );
  const { stdout, scope, report } = await project.record(
    project.program(
      `import * as other from 'other';
    startCapture();
    print(failureOf(() => other.startCapture())?.code ?? null);
    for (const each of [framescope, other]) each.domain('m').frames('f').run(gc);`,
      '--expose-gc',
    ),
  );
  expect([JSON.parse(stdout) ?? undefined, scope.calls, scope.runs, report.processes.length]).toEqual([
    secondStart,
    2,
    1,
    1,
  ]);
  expect(scope.gc.pausedNs).toBeLessThanOrEqual(scope.metrics.elapsed.total);
  expect(new Set(report.threads.map(({ tid }) => tid)).size).toBe(report.threads.length);
});
